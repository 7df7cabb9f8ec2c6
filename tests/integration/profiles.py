"""Runs an application with known hot functions, and reads profiles of it."""

import re
import signal
import subprocess
from pathlib import Path

from harness import APP_BUILD, PERFQCTL, wait_for

PROGRAM = APP_BUILD / "tests/integration/ctl/profiled-app"


def start(bus, *arguments, program=PROGRAM, prefix=(), env=None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    app = bus.spawn(*prefix, program, *arguments, env=env, **pipes)
    assert app.stdout.readline() == "ready\n"
    return app


def cpu_seconds(pid):
    """With that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].split()
    return sum(map(int, fields[11:15])) / 100


def is_sampling(pid):
    try:
        return any(
            it.read_text() == "unwinder\n" for it in Path(f"/proc/{pid}/task").glob("*/comm")
        )
    except OSError:
        return False


def begin(bus, *arguments, ctl=(PERFQCTL,)):
    """Returns perfqctl's process once it is sampling."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    profiler = bus.spawn(*ctl, "profile", "--duration=1h", *map(str, arguments), **pipes)

    def has_begun():
        assert profiler.poll() is None, profiler.stderr.read()
        return is_sampling(profiler.pid)

    wait_for(has_begun)
    return profiler


def end(profiler):
    profiler.send_signal(signal.SIGINT)
    output, notes = profiler.communicate(timeout=60)
    assert profiler.returncode == 0, notes
    return output, notes


def let_work(app, seconds):
    goal = cpu_seconds(app.pid) + seconds
    wait_for(lambda: cpu_seconds(app.pid) >= goal, 120)


def sample(bus, app, *arguments, seconds=0.5, **options):
    """Profiles while `app` uses that much CPU time. Returns the output and the notes."""
    profiler = begin(bus, *arguments, **options)
    let_work(app, seconds)
    return end(profiler)


class Folded:
    def __init__(self, text, notes=""):
        self.notes = notes
        pairs = (line.rsplit(" ", 1) for line in text.split("\n")[:-1])
        self.lines = [(stack.split(";"), int(amount)) for stack, amount in pairs]

    def amount(self, query=None, function=None):
        return sum(
            amount
            for (name, *frames), amount in self.lines
            if query in (None, name) and (function is None or function in frames)
        )

    def share(self, query, function, other):
        return self.amount(query, function) / sum(self.amount(query, f) for f in (function, other))

    def queries_of(self, function):
        """Leaves out the samples that are said to have no known query."""
        names = {name for (name, *frames), _ in self.lines if function in frames}
        return names - {"(unknown query)", "not yet named"}

    def noted(self, what):
        """The part of the samples that a note such as "stacks are cut" is about."""
        found = re.search(rf"(\d+) of (\d+) {what}", self.notes)
        return int(found[1]) / int(found[2]) if found else 0


def fold(bus, app, *arguments, **options):
    return Folded(*sample(bus, app, "--format=folded", *arguments, **options))
