#!/usr/bin/python3 -B
"""How quickly perfq-monitor answers, and how large it grows, at 50,000 results a second.

A real perfqd is fed by a real application, or for the `all` preset by prepared batches in which
every event has a number, as on a machine with a PMU. While the real window is worked by keyboard
under Xvfb, a question goes to its main loop every 5 ms: the wait for the answer is what input
would wait.
"""

import argparse
import contextlib
import itertools
import json
import mmap
import os
import random
import re
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

INTEGRATION = Path(os.environ["PERFQ_SOURCE_DIR"]) / "tests/integration"
sys.path += [str(INTEGRATION), str(INTEGRATION / "monitor")]

from apps import App
from batches import Submitter, events_record, result
from client import Client
from harness import Bus
from window import Window

RATE = 50_000
BURSTS_PER_SECOND = 100
BURST = RATE // BURSTS_PER_SECOND
NAME = "SELECT name, total FROM orders WHERE region = ? ORDER BY total -- "
STEP_SECONDS = 0.55
VIEWS = ["alt+2", "alt+3", "alt+1"]
# See each view and a name's page; filter, open a query and undo both; sort the other way and
# back; open the event picker.
STEPS = ["alt+2", "ctrl+f Return Return", "", "Escape", "alt+3", "alt+1"]
STEPS += ["ctrl+f 4 2", "Return Return", "Escape", "ctrl+f Escape"]
STEPS += ["alt+s", "Up Return", "alt+s", "Up Return", "ctrl+e", "Escape"]


@contextlib.contextmanager
def repeating(step):
    """Calls step(0), step(1) and so on in another thread."""
    done = threading.Event()

    def loop():
        for number in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            step(number)

    thread = threading.Thread(target=loop)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class Load:
    """Queries that each have a label and a child."""

    def __init__(self, bus, events, n_names):
        self.n_names = n_names
        self.app = App(bus, "shop", enabled=True, events=events)
        self.made = 0

    def burst(self, number=0):
        if number == 0:
            self.start = time.monotonic()
        self.send(number)
        self.made += BURST
        time.sleep(max(0, self.start + (number + 1) / BURSTS_PER_SECOND - time.monotonic()))

    def send(self, number):
        # The application starts its numbers again in each burst, so the name has one too.
        names = min(BURST // 2, self.n_names)
        name = f"{NAME}{number % (self.n_names // names)}."
        self.app.query(name, names=names, repeat=BURST // 2, child="scan", labels={"user": "ann"})

    def finish(self):
        self.app.sync()


class PreparedLoad(Load):
    """Counting all events that often would take a core from the service and the window."""

    START, BURST_ID = 0x1122334455667788, 0x7A6B5C4D

    def __init__(self, bus, events, n_names):
        (presets,) = Client(bus).call("Results.ListPresets", "a{sv}", {})
        names = next(preset["events"] for preset in presets if preset["name"] == events)
        self.app = Submitter(bus, "shop", enabled=True)
        self.made = 0
        self.batch = header = events_record(names)
        for n in range(BURST // 2):
            own = {name: random.randrange(1, 10**6) for name in names}
            total = {name: 2 * value for name, value in own.items()}
            facts = {"start_ns": self.START, "wall_ns": random.randrange(10**4, 10**6)}
            parent = self.BURST_ID << 32 | 2 * n
            labels = {"user": "ann"}
            pair = [
                result("scan", own, id=parent + 1, parent_id=parent, **facts),
                result(f"{NAME}{n % n_names}", total, own=own, id=parent, labels=labels, **facts),
            ]
            self.batch += b"".join(one.removeprefix(header) for one in pair)

    def send(self, number):
        batch = self.batch.replace(struct.pack("Q", self.START), struct.pack("Q", time.time_ns()))
        batch = batch.replace(struct.pack("I", self.BURST_ID), struct.pack("I", number + 1))
        self.app.submit(batch, sync=False)

    def finish(self):
        self.app.submit()


def megabytes(window, field):
    status = Path(f"/proc/{window.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s*(\d+)", status)[1]) * 1024 / 1e6


def cpu_seconds(window):
    fields = Path(f"/proc/{window.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def time_redraw(window, key):
    """From starting xdotool until the view switcher's pixels have changed."""
    with (window.bus.folder / "Xvfb_screen0").open("rb") as file:
        screen = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    line = slice(len(screen) - (760 - 14) * 1280 * 4, len(screen) - (760 - 15) * 1280 * 4)
    before, start = screen[line], time.monotonic()
    window.bus.spawn("xdotool", "key", "--delay", "0", key, env=window.env)
    while screen[line] == before:
        assert time.monotonic() < start + 10, f"{key} changed nothing"
        time.sleep(0.001)
    return time.monotonic() - start


def measure(window, steps):
    waits, redraws = [], []

    def ask(_):
        start = time.monotonic()
        assert window.root.name
        waits.append(time.monotonic() - start)
        time.sleep(0.005)

    with repeating(ask):
        for step in steps:
            end = time.monotonic() + STEP_SECONDS
            if step in VIEWS:
                redraws.append(time_redraw(window, step))
            elif step:
                window.press(*step.split())
            time.sleep(max(0, end - time.monotonic()))

    waits.sort()
    return {
        "answer_p50_ms": waits[len(waits) // 2] * 1000,
        "answer_p99_ms": waits[len(waits) * 99 // 100] * 1000,
        "answer_max_ms": waits[-1] * 1000,
        "key_to_pixels_max_ms": max(redraws) * 1000,
        "resident_mb": megabytes(window, "VmRSS"),
        "peak_resident_mb": megabytes(window, "VmHWM"),
    }


def run(bus, window, events, options):
    load = (PreparedLoad if events == "all" else Load)(bus, events, max(options.names, 1))
    window.shows("Waiting for Queries")

    window.press("alt+1")
    loaded = []
    cpu_before = cpu_seconds(window)
    with repeating(load.burst):
        for _ in range(options.rounds):
            loaded.append(measure(window, [""] * 2 * (not loaded) + STEPS))
    rate = load.made / (time.monotonic() - load.start)
    load.finish()
    cpu = cpu_seconds(window) - cpu_before
    quiet = measure(window, [""] + VIEWS)

    taken = int(re.search(r"\d+", window.shows(" results"))[0])
    return {
        "events": events,
        "rate": rate,
        "made": load.made,
        "taken": taken,
        "cpu_us_per_result": cpu * 1e6 / taken,
        "loaded": loaded,
        "quiet": quiet,
    }


def print_table(figures):
    holds = figures["taken"] == figures["made"] and figures["rate"] >= RATE * 0.99
    print(
        f"perfq-monitor with `{figures['events']}`, every one of {RATE:,} results a second: ",
        end="",
    )
    print("yes" if holds else "NO")
    print("It took {taken:,} of {made:,}, at {rate:,.0f} a second,".format(**figures), end="")
    print(" with {cpu_us_per_result:.1f} µs of CPU time for each.".format(**figures))
    columns = {f"round {n}": one for n, one in enumerate(figures["loaded"], 1)}
    columns["no load"] = figures["quiet"]
    print(f"{'':22}" + "".join(f"{title:>10}" for title in columns))
    for key in figures["quiet"]:
        print(f"{key:22}" + "".join(f"{column[key]:10.1f}" for column in columns.values()))
    print("The first round also builds each view. The aims are 100 ms and 250 MB.\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    parser.add_argument("--rounds", type=int, default=2, help="of 8 seconds each (2)")
    parser.add_argument("--events", help="one event list, in place of default and then all")
    parser.add_argument("--names", type=int, default=250, help="different query names (250)")
    options = parser.parse_args()

    for events in [options.events] if options.events else ["default", "all"]:
        with tempfile.TemporaryDirectory() as folder, Bus(Path(folder)) as bus:
            bus.start_perfqd(stderr=subprocess.DEVNULL)
            with Window(bus) as window:
                figures = run(bus, window, events, options)
        if options.json:
            print(json.dumps({"benchmark": "monitor"} | figures))
        else:
            print_table(figures)


main()
