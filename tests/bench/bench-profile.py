#!/usr/bin/python3 -B
"""What "perfqctl profile" costs the host and itself, and how good its stacks and shares are."""

import argparse
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

INTEGRATION = Path(os.environ["PERFQ_SOURCE_DIR"]) / "tests/integration"
sys.path += [str(INTEGRATION), str(INTEGRATION / "postgresql")]

from harness import BUILD, PERFQCTL, Bus, wait_for
from profiles import Folded, begin, end, fold, start

ROUNDS = 10
TURN_S = 0.5
PEER = "perf record --call-graph dwarf"

SQL = """
CREATE TABLE t AS SELECT value AS i, hex(randomblob(8)) AS s FROM generate_series(1, 2000000);
CREATE INDEX by_s ON t (s);
SELECT count(*) FROM t JOIN t AS u USING (s) WHERE t.s LIKE '%A%';
"""
PYTHON = """
import json, re, sqlite3
db = sqlite3.connect(":memory:")
db.execute("CREATE TABLE t (i INTEGER PRIMARY KEY, doc)")
for i in range(400000):
    db.execute("INSERT INTO t VALUES (?, ?)", (i, json.dumps({"i": i, "tags": list("abc")})))
    (doc,) = db.execute("SELECT doc FROM t WHERE i = ?", (i // 2,)).fetchone()
    re.findall(r"\\w+", str(sorted(json.loads(doc))))
"""


def time_turn(app):
    """The mean length of the application's fixed work, from now on for a while."""
    first = time.monotonic() * 1e6
    lengths = []
    while sum(lengths) < TURN_S * 1e6:
        begun, ended = map(int, app.stdout.readline().split())
        if begun >= first:
            lengths.append(ended - begun)
    return statistics.mean(lengths)


def time_under_perf(bus, app):
    options = ["-F99", "-etask-clock", "--call-graph=dwarf", "--no-buildid", "--no-bpf-event", "-q"]
    perf = bus.spawn("perf", "record", *options, f"-p{app.pid}", "-o", bus.folder / "perf.data")
    time.sleep(TURN_S)
    length = time_turn(app)
    perf.send_signal(signal.SIGINT)
    return length if perf.wait() in (0, -signal.SIGINT) else None


def measure_slowdown(bus):
    """The host has a CPU of its own, and turns with and without a profiler alternate."""
    cpus = os.sched_getaffinity(0)
    app = start(bus, "timed", prefix=["taskset", "-c", str(max(cpus))])
    os.sched_setaffinity(0, cpus - {max(cpus)} or cpus)
    ratios = {"perfqctl profile": [], PEER: []}
    for _ in range(ROUNDS):
        alone = time_turn(app)
        profiler = begin(bus, "--format=folded")
        ratios["perfqctl profile"].append(time_turn(app) / alone)
        end(profiler)
        if shutil.which("perf") and (length := time_under_perf(bus, app)):
            ratios[PEER].append(length / alone)
    app.kill()
    os.sched_setaffinity(0, cpus)
    return {name: 100 * (statistics.median(own) - 1) for name, own in ratios.items() if own}


def measure_shares(bus):
    app = start(bus, "split")
    profile = fold(bus, app, f"--app={app.pid}", "--frequency=999", seconds=8)
    app.kill()
    shares = [
        (profile.amount(query, function) / profile.amount(), truth)
        for query, function, truth in [
            ("first", "spin_left", 0.3),
            ("first", "spin_right", 0.1),
            ("second", "spin_left", 0.1),
            ("second", "spin_right", 0.3),
            ("(no query)", "spin_outside", 0.2),
        ]
    ]
    return max(100 * abs(share - truth) for share, truth in shares)


def measure_memory(bus, is_whole):
    """Unless it is whole, a thirtieth of the time has as many samples."""
    app = start(bus, "split", "100")
    frequency, seconds = (99, 600) if is_whole else (2970, 20)
    profiler = begin(bus, f"--app={app.pid}", "--format=folded", f"--frequency={frequency}")
    time.sleep(seconds)
    status = Path(f"/proc/{profiler.pid}/status").read_text()
    end(profiler)
    app.kill()
    return int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6


def get_complete(profile):
    return 100 * (1 - profile.amount(function="[cut]") / profile.amount())


def measure_run(bus, *command, **options):
    path = bus.folder / "run.folded"
    bus.run(PERFQCTL, "run", "--profile", path, "--", *command, **options)
    return get_complete(Folded(path.read_text()))


def measure_postgres():
    from client import Client
    from cluster import Cluster, Installation

    with Installation() as installation, installation.make_bus() as bus:
        bus.start_perfqd(stderr=subprocess.DEVNULL)
        with Cluster(installation, {"perfq.bus": bus.address, "perfq.enabled": "on"}) as cluster:
            cluster.pgbench("-iq")
            wait_for(Client(bus).apps)
            profiler = begin(bus, "--format=folded", "--frequency=499")
            cluster.pgbench("-T5", "-c2")
            return get_complete(Folded(*end(profiler)))


def run(bus, is_whole):
    bus.start_perfqd("--no-log", "--no-signals")
    figures = {
        "slowdown_percent": measure_slowdown(bus),
        "share_error_points": measure_shares(bus),
        "peak_mb": measure_memory(bus, is_whole),
        "complete_percent": {
            "sqlite3": measure_run(bus, "sqlite3", input=SQL),
            "python3": measure_run(bus, sys.executable, "-c", PYTHON),
        },
    }
    if (BUILD / "libperfq/hosts/postgresql/perfq.so").exists():
        figures["complete_percent"]["postgres"] = measure_postgres()
    return figures


def print_table(figures):
    rows = [
        *(
            (f"host slower at 99 Hz, {n}, %", v, "1")
            for n, v in figures["slowdown_percent"].items()
        ),
        *((f"complete stacks of {n}, %", v, "99") for n, v in figures["complete_percent"].items()),
        ("worst error of a share, points", figures["share_error_points"], "2.5"),
        ("perfqctl's peak memory with 100 threads, MB", figures["peak_mb"], "200"),
    ]
    print(f"{'Profiles':62} {'measured':>9} {'target':>7}")
    for title, value, target in rows:
        print(f"  {title:60} {value:9.2f} {'' if PEER in title else target:>7}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    parser.add_argument("--whole", action="store_true", help="measure memory over ten minutes")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, Bus(Path(folder)) as bus:
        figures = run(bus, options.whole)
    if options.json:
        print(json.dumps({"benchmark": "profile"} | figures))
    else:
        print_table(figures)


main()
