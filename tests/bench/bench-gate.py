#!/usr/bin/python3 -B
"""How often "perfqctl compare --fail-if" fails the same program, and catches a slower one."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

PERFQCTL = Path(os.environ["PERFQ_BUILD_DIR"]) / "service/ctl/perfqctl"
PAIRS = 20
FIELDS = "app-vm-steps", "task-clock", "mean", "p95"
FACTORS = 1.2, 1.5, 2, 3

# Like a test suite, it runs twenty statements one after another, each thirty times. Each argument
# multiplies the work of one of them.
PROGRAM = """
import sqlite3, sys
db = sqlite3.connect(":memory:")
db.executescript('''
  CREATE TABLE t (id INTEGER PRIMARY KEY, s);
  WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 20000)
  INSERT INTO t SELECT i, printf('%x', i * 2654435761) FROM n''')
kinds = "sum(id)", "max(upper(s))", "count(DISTINCT s)", "length(group_concat(s))", "sum(s < 'a')"
factors = dict(zip(range(0, 20, 6), map(float, sys.argv[1:])))
for i in range(20):
    for _ in range(30):
        sql = f"SELECT {kinds[i % 5]} AS q{i} FROM t WHERE id <= ?"
        db.execute(sql, [2000 * factors.get(i, 1)]).fetchall()
"""

# It copies memory and rests by turns, so that no two runs meet the same load.
NEIGHBOUR = """
import random, time
data = bytearray(32 << 20)
while True:
    end = time.monotonic() + random.uniform(0, 2)
    while time.monotonic() < end:
        bytes(data)
    time.sleep(random.uniform(0, 1))
"""


def record(log, factors=()):
    options = ["--events=default,sqlite", "--app=suite", "--log", log]
    command = [sys.executable, "-c", PROGRAM, *map(str, factors)]
    subprocess.run([PERFQCTL, "run", *options, "--", *command], check=True, capture_output=True)
    return log


def list_failures(before, after, fields):
    """The names that fail a gate of 10% on each of `fields`."""
    conditions = [f"--fail-if={field}>+10%" for field in fields]
    command = [PERFQCTL, "compare", "--json", "--baseline-log", before, "--log", after, *conditions]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.returncode in (0, 3), done.stderr
    return [line["name"] for line in map(json.loads, done.stdout.splitlines()) if line["failed"]]


def record_beside_neighbours(folder):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    neighbours = [subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) for _ in range(4)]
    try:
        same, slower = [record(folder / "first.db")], []
        for i in range(PAIRS):
            slower.append(record(folder / f"slower-{i}.db", FACTORS))
            same.append(record(folder / f"same-{i}.db"))
        return same, slower
    finally:
        for neighbour in neighbours:
            neighbour.kill()
            neighbour.wait()


def judge(same, slower, fields):
    counts = Counter({"same": 0} | {f"x{factor}": 0 for factor in FACTORS})
    for i in range(PAIRS):
        counts["same"] += bool(list_failures(same[i], same[i + 1], fields))
        names = list_failures(same[i], slower[i], fields)
        for place, factor in enumerate(FACTORS):
            counts[f"x{factor}"] += any(f" q{6 * place} " in name for name in names)
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        logs = record_beside_neighbours(Path(folder))
        figures = {field: judge(*logs, [field]) for field in FIELDS}
        figures["all"] = judge(*logs, [*FIELDS, "count"])
    if options.json:
        print(json.dumps({"benchmark": "gate", "pairs": PAIRS, "failed": figures}))
        return

    print(f"{f'Gates of +10% that failed, of {PAIRS}':36}", *(f"{n:>5}" for n in figures["all"]))
    for field, counts in figures.items():
        print(f"  {field:34}", *(f"{count:5}" for count in counts.values()))


main()
