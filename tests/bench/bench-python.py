#!/usr/bin/python3 -B
"""What the Python package adds to a Flask request and to a task's step, in CPU time.

The package changes the whole process, so each case has a process of its own. They take short turns
on one processor, and each figure is the median of the rounds.
"""

import argparse
import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

INTEGRATION = Path(os.environ["PERFQ_SOURCE_DIR"]) / "tests/integration"
sys.path += [str(INTEGRATION), str(INTEGRATION / "python")]

REQUESTS = 200
STEPS = 4000

# The work, the case, what it is compared with, and the target.
ROWS = [
    ("flask", "off", "ratio", 1.01),
    ("flask", "on", "ratio", 1.05),
    ("asyncio", "on", "adds_ns", 1500),
    ("uvloop", "on", "adds_ns", 1500),
    ("block", "off", "adds_ns", None),
    ("block", "on", "adds_ns", None),
]
TITLES = {
    "flask": "a minimal Flask request",
    "asyncio": "a task's step on asyncio",
    "uvloop": "a task's step on uvloop",
    "block": "an empty `with perfq.query`",
}


def prepare_flask(perfq):
    import flask
    from werkzeug.test import create_environ

    app = flask.Flask(__name__)
    app.add_url_rule("/orders/<int:id>", "order", lambda id: "ok")
    application = perfq.WSGIMiddleware(app) if perfq else app
    environ = create_environ("/orders/7")

    def serve():
        for _ in range(REQUESTS):
            body = application(dict(environ), lambda status, headers: None)
            assert b"".join(body) == b"ok"
            body.close()
        return REQUESTS

    return serve


def prepare_steps(perfq, loop):
    async def take_steps():
        with perfq.query("steps") if perfq else contextlib.nullcontext():
            for _ in range(STEPS // 2):
                await asyncio.sleep(0)

    async def take_turns():
        await asyncio.gather(take_steps(), take_steps())
        return STEPS

    return lambda: loop.run_until_complete(take_turns())


def prepare_blocks(perfq):
    def run_blocks():
        for _ in range(STEPS):
            if perfq:
                with perfq.query("block"):
                    pass
        return STEPS

    return run_blocks


def answer_turns(work, case):
    """For each line of input, prints the CPU time of one operation, with the relay's share."""
    perfq = None
    if case != "without":
        import perfq

        perfq.connect()
        perfq.configure(enabled=case == "on")

    if work == "flask":
        run = prepare_flask(perfq)
    elif work == "block":
        run = prepare_blocks(perfq)
    else:
        run = prepare_steps(perfq, __import__(work).new_event_loop())

    before = time.process_time_ns()
    for _ in sys.stdin:
        count = run()
        now = time.process_time_ns()
        print((now - before) / count, flush=True)
        before = now


def take_turn(process):
    print(file=process.stdin, flush=True)
    return float(process.stdout.readline())


def measure(bus, env, work, case, rounds):
    # One process can be a few percent faster than its twin, so several pairs share the rounds.
    pairs = []
    for seed in range(3):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        options["env"] = env | {"PYTHONHASHSEED": str(seed)}
        command = sys.executable, __file__, "--answer", work
        without, counted = (bus.spawn(*command, each, **options) for each in ("without", case))
        with without, counted:
            for process in without, counted:
                os.sched_setaffinity(process.pid, {min(os.sched_getaffinity(0))})
                take_turn(process)
            pairs += [(take_turn(without), take_turn(counted)) for _ in range(rounds)]
    return {
        "without_ns": statistics.median(without for without, _ in pairs),
        "adds_ns": statistics.median(counted - without for without, counted in pairs),
        "ratio": statistics.median(counted / without for without, counted in pairs),
    }


def print_table(rows):
    print(f"{'The Python package':34}{'Without':>11}{'Adds':>11}{'Ratio':>8}  Target")
    for row in rows:
        ratio = f"{row['ratio']:.3f}" if row["work"] != "block" else ""
        target = f"{row['target'] or ''}{' ns' * (row['of'] == 'adds_ns' and bool(row['target']))}"
        title = f"{TITLES[row['work']]}, {row['case']}"
        print(f"{title:34}{row['without_ns']:8.0f} ns{row['adds_ns']:8.0f} ns{ratio:>8}  {target}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    parser.add_argument("--rounds", type=int, default=11, help="for each pair of processes (11)")
    parser.add_argument("--answer", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.answer:
        return answer_turns(*options.answer)

    from harness import Bus
    from site_packages import ENV

    with tempfile.TemporaryDirectory() as folder, Bus(Path(folder)) as bus:
        bus.start_perfqd(stderr=subprocess.DEVNULL)
        rows = [
            {"work": work, "case": case, "of": of, "target": target}
            | measure(bus, ENV, work, case, options.rounds)
            for work, case, of, target in ROWS
        ]
    if options.json:
        print(json.dumps({"benchmark": "python", "rows": rows}))
    else:
        print_table(rows)


main()
