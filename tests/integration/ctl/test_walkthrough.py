"""The commands of "A query is slow: now what?" show what the page says that they do."""

import os
import re
import shutil
import sys
from pathlib import Path

from commands import ctl_json
from harness import BUILD, PERFQCTL, SOURCE, wait_for

PAGE = (SOURCE / "docs/slow-query.md").read_text()
ITEMS = re.escape("SELECT sum(price) FROM items WHERE order_id = ?")
FOLDERS = PERFQCTL.parent, Path(sys.executable).parent, os.environ["PATH"]
ENV = {"PATH": ":".join(map(str, FOLDERS)), "PYTHONPATH": str(BUILD / "libperfq/hosts/python")}

# By a part of a command, what both its output and the page's must have.
FINDINGS = {
    "top": rf"GET /orders\n.*{ITEMS}|{ITEMS}\n.*GET /orders",
    "stats": rf" 1 +7999  {ITEMS}",
    "--sort wall": r"\n *\d+ .* shop .* GET /orders",
    "--id": rf"(?s)tenant=.* 1.60 M  GET /orders\n.* 1.60 M    200 x {ITEMS}",
    "profile": rf"(?s){ITEMS}.*sqlite3VdbeExec",
    "--baseline-log slow.db": r"10 → 10 .* -99\.\d%  GET /orders",
    "--fail-if": rf"Failed: 5 names compared, 0 new, 0 gone.\n\n.*\n.*{ITEMS}\n.*GET /orders\n",
}


def test_the_walkthrough(bus, perfqd):
    def count_requests():
        return sum(row["count"] for row in ctl_json(bus, "stats", "--name=GET"))

    shutil.copy(SOURCE / "docs/examples/orders.py", bus.folder)
    options = {"env": ENV, "cwd": bus.folder}
    unseen, output, shop = dict(FINDINGS), "", None

    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ |```).*\n)*)", PAGE, re.M):
        if command.endswith(" &"):
            shop = bus.spawn("sh", "-c", f"exec {command[:-2]}", **options)
            continue
        if command == "kill %1":
            shop.terminate()
            shop.wait()
            continue
        if command == "perfqctl top":
            wait_for(lambda: count_requests() >= 2)

        # A reader takes the ID from the output before.
        typed = re.sub(r"(?<=--id )\d+", lambda _, o=output: re.search(r"\n *(\d+)", o)[1], command)
        done = bus.run("sh", "-c", typed, check=False, **options)
        output = done.stdout
        if "profile" in command and done.returncode == 1 and "perf_event_paranoid" in done.stderr:
            del unseen["profile"]
            continue

        assert done.returncode == (3 if "--fail-if" in command else 0), done.stderr
        assert "left running" not in done.stderr
        for part in [part for part in unseen if part in command]:
            pattern = unseen.pop(part)
            assert re.search(pattern, output) and re.search(pattern, shown)
    assert unseen == {}
