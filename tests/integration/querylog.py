"""A perfqd with a query log, and results of the test's choosing in it."""

import contextlib
import json
import shutil
import sqlite3

from batches import Submitter, cell, result
from client import Client
from harness import NAME, PERFQCTL, SOURCE, wait_for

SECOND = 10**9
MINUTE = 60 * SECOND
NOON = 1_772_366_400 * SECOND  # 2026-03-01 12:00 UTC
LARGEST = 2**64 - 1
AWKWARD_NAME = "=1+1 \"q\" \\ 'x'\n\t\x1b[31m\x7f\x9b\u202e é 日本 😀\U000e0001;@a"

# What log/samples/version-1.db was made from, by application.
SAMPLE = {
    "shop": [
        result(
            "load cart",
            {"task-clock": 2_000_000, "page-faults": 30},
            id=2,
            parent_id=1,
            start_ns=NOON + 1_500,
            wall_ns=4_000_000,
        ),
        result(
            "checkout",
            {"task-clock": 5_000_000, "page-faults": 100},
            own={"task-clock": 3_000_000, "page-faults": 70},
            labels={"tenant": "north", "": AWKWARD_NAME},
            id=1,
            start_ns=NOON + 1,
            wall_ns=10_000_000,
        ),
    ],
    "=report": [
        result(
            AWKWARD_NAME,
            {
                "cycles": cell(4000, "scaled", 0.25, flags=1),
                "instructions": 6000,
                "cache-misses": "denied",
                "mem_load.l1_miss": LARGEST,
                "power/energy-pkg/": cell(3, flags=2),
                "user-time": 7_000_000,
            },
            units={"power/energy-pkg/": "Joules", "user-time": "ns"},
            scales={"power/energy-pkg/": 0.5},
            id=7,
            start_ns=NOON + MINUTE - 1,
            wall_ns=2 * SECOND,
            sample_every=10,
        )
    ],
}


class LogFile:
    def __init__(self, bus, path):
        self.bus = bus
        self.path = path

    def sql(self, statement, *arguments):
        with contextlib.closing(sqlite3.connect(self.path, 30, isolation_level=None)) as db:
            return db.execute(statement, arguments).fetchall()

    def value(self, statement, *arguments):
        ((value,),) = self.sql(statement, *arguments)
        return value

    def command(self, *arguments):
        return PERFQCTL, *arguments, "--log", self.path

    def ctl(self, *arguments, env=None, **options):
        return self.bus.run(*self.command(*arguments), env={"TZ": "UTC"} | (env or {}), **options)

    def json(self, *arguments, **options):
        lines = self.ctl(*arguments, "--json", **options).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def names(self, *arguments):
        return [line["name"] for line in self.json(*arguments)]


def stored_sample(bus, version=1):
    """A copy, at perfqd's usual place."""
    path = bus.folder / "state/perfq/query-log.db"
    path.parent.mkdir(parents=True)
    shutil.copy(SOURCE / f"tests/integration/log/samples/version-{version}.db", path)
    return LogFile(bus, path)


class Log(LogFile):
    """Starts perfqd with `arguments`. Without a `path` the log is at its usual place."""

    def __init__(self, bus, *arguments, path=None):
        super().__init__(bus, path or bus.folder / "state/perfq/query-log.db")
        self.errors = bus.folder / f"perfqd-{len(bus.children)}.err"
        with self.errors.open("w") as errors:
            self.process = self.start([*arguments, *(["--log", path] if path else [])], errors)
        self.client = Client(bus)
        self.apps = {}

    def start(self, arguments, errors):
        return self.bus.start_perfqd(*arguments, stderr=errors)

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        assert self.process.wait() == (-9 if kill else 0)
        owned = "org.freedesktop.DBus.NameHasOwner", "s", NAME
        wait_for(lambda: self.client.call(*owned, to="org.freedesktop.DBus") == (False,))

    def messages(self):
        return self.errors.read_text().splitlines()

    def error(self):
        return self.client.properties()["LogError"]

    def counts(self):
        """Rows written, rate-limited and failed."""
        root = self.client.properties()
        return tuple(root[f"LogRows{kind}"] for kind in ("Written", "RateLimited", "Failed"))

    def submit(self, *results, app="shop", repeat=1):
        if app not in self.apps:
            self.apps[app] = Submitter(self.bus, app)
        data = b"".join(results)
        step = 2**20 // len(data)
        for done in range(0, repeat, step):
            self.apps[app].submit(data * min(step, repeat - done))

    def add(self, *results, app="shop", repeat=1):
        """Returns counts() once the log has dealt with them."""
        expected = sum(self.counts()) + len(results) * repeat
        self.submit(*results, app=app, repeat=repeat)
        wait_for(lambda: sum(self.counts()) == expected)
        return self.counts()

    def add_days(self, first=0, days=3):
        """Fifty names in each sixth minute of each third hour. Query “qN” has N faults."""
        for day in range(first, first + days):
            minutes = [day * 1440 + h * 60 + m for h in range(0, 24, 3) for m in range(0, 60, 6)]
            starts = [NOON + minute * MINUTE for minute in minutes]
            self.add(
                *(
                    result(f"q{i}", {"page-faults": i}, start_ns=s)
                    for s in starts
                    for i in range(50)
                )
            )
        return self

    def add_sample(self):
        for app, results in SAMPLE.items():
            self.add(*results, app=app)
        return self
