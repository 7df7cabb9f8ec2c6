"""Runs perfqctl, and reads what it prints."""

import json
import re

from harness import PERFQCTL, wait_for

AWKWARD = 'a\x1b[2J\x1b]0;t\x07\n"b"\\n\r\x9b\u202e'
AWKWARD_SHOWN = 'a\\x1b[2J\\x1b]0;t\\x07\\n"b"\\n\\r\\x9b\\u202e'


def ctl(bus, *arguments, status=0, **options):
    done = bus.run(PERFQCTL, *map(str, arguments), check=False, encoding="utf-8", **options)
    assert done.returncode == status, f"{done.stdout}{done.stderr}"
    return done


def objects(text):
    return [json.loads(line) for line in text.split("\n")[:-1]]


def ctl_json(bus, *arguments, **options):
    return objects(ctl(bus, *arguments, "--json", **options).stdout)


def table(text, title):
    """The rows, as dictionaries, of the first table with that column."""
    lines = [re.split("  +", line.strip()) for line in text.split("\n")]
    start = next(i for i, cells in enumerate(lines) if title in cells)
    rows = []
    for cells in lines[start + 1 :]:
        if len(cells) != len(lines[start]):
            return rows
        rows.append(dict(zip(lines[start], cells, strict=True)))
    return rows


class Running:
    """A command that goes on, with its output in files."""

    def __init__(self, bus, *arguments, stdout=None):
        self.out = bus.folder / f"ctl-{len(bus.children)}.out"
        self.err = self.out.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = bus.spawn(
                PERFQCTL, *map(str, arguments), stdout=stdout or out, stderr=err, encoding="utf-8"
            )

    def output(self):
        return self.out.read_text("utf-8", "replace")

    def wait_for_message(self, text, times=1):
        wait_for(lambda: self.err.read_text("utf-8", "replace").count(text) >= times)
        return self

    def finish(self):
        assert self.process.wait(30) == 0, self.err.read_text("utf-8")
        return self.output()
