"""Runs "perfqctl run" where there is no session bus."""

import os
import subprocess
import sys
from pathlib import Path

from commands import objects
from harness import PERFQCTL

RUN = [PERFQCTL, "run"]
SHELL = "sqlite3 :memory: 'SELECT 1'"
ENV = {key: value for key, value in os.environ.items() if not key.startswith(("DBUS_", "XDG_"))} | {
    "LC_ALL": "C.UTF-8",
    "PYTHONUNBUFFERED": "1",
}


def python(script):
    """A command that runs `script` with a database `db`."""
    start = "import os, signal, sqlite3, sys, time\ndb = sqlite3.connect(':memory:')\n"
    return [sys.executable, "-c", start + script]


def run(*arguments, status=0, env=None, start=RUN, **options):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 200} | options
    argv = [*start, *map(str, arguments)]
    done = subprocess.run(argv, env=ENV | (env or {}), check=False, **options)
    assert done.returncode == status, f"{done.stdout}{done.stderr}"
    return done


def rows(*arguments, **options):
    """The report's objects, by name. There must be nothing else on standard error."""
    return {row["name"]: row for row in objects(run("--json", *arguments, **options).stderr)}


def counts(*arguments, **options):
    return {name: row["count"] for name, row in rows(*arguments, **options).items()}


def launch(*arguments, **options):
    """Starts a run in a process group of its own, with pipes."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    argv = [*RUN, *map(str, arguments)]
    return subprocess.Popen(argv, env=ENV, encoding="utf-8", process_group=0, **pipes | options)


def state(pid):
    """The letter that ps shows, and Z too for a process that has gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def children(pid):
    """By name."""
    pids = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {Path(f"/proc/{child}/comm").read_text().strip(): int(child) for child in pids}
