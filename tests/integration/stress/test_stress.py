"""Everything at once: stress-host checks its own counts while this file changes its settings over
the bus, and kills and stops perfqd and the bus. PERFQ_STRESS_SECONDS makes it longer, with a random
seed unless PERFQ_STRESS_SEED gives one. A seed repeats the choices, but not the threads' timing."""

import json
import os
import random
import signal
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest
from gi.repository import Gio, GLib
from harness import BUILD, NAME, ROOT, wait_for

HOST = BUILD / "tests/integration/stress/stress-host"
LONG = os.environ.get("PERFQ_STRESS_SECONDS")
SECONDS = float(LONG or 5)
SEED = int(os.environ.get("PERFQ_STRESS_SEED") or (random.getrandbits(31) if LONG else 1))

LISTS = ["page-faults", "default", "faults,cs,migrations", "page-faults,cpu-clock", "misspelt"]

SUMMARY = (
    "Checked {checked} fault counts ({exact} had only one right value) and {watched} breakpoint "
    "counts, across {lists} lists set in the host, {applied} set over the bus, {forks} forks and "
    "{exits} threads that exited inside a query"
)

# What tables and caches that never shrink may keep.
HEAP_SLACK = 128 * 1024

# Allocators that keep nothing back, so that the host's memory and mappings are what it holds.
HOST_ENV = {
    "G_SLICE": "always-malloc",
    "GLIBC_TUNABLES": "glibc.pthread.stack_cache_size=0:glibc.malloc.arena_max=1"
    ":glibc.malloc.tcache_count=0",
}


class Operator(threading.Thread):
    """Changes the event list as fast as perfqd answers, on whichever bus there is."""

    def __init__(self, address):
        super().__init__(daemon=True)
        self.address = address
        self.random = random.Random(SEED)
        self.stopping = threading.Event()
        self.applied = 0

    def run(self):
        flags = Gio.DBusConnectionFlags
        flags = flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION
        connection = None
        while not self.stopping.wait(0.003):
            with suppress(GLib.Error):
                if connection is None or connection.is_closed():
                    connection = Gio.DBusConnection.new_for_address_sync(self.address, flags)
                events = GLib.Variant("(s)", [self.random.choice(LISTS)])
                reply = connection.call_sync(
                    NAME, ROOT, f"{NAME}.Control", "SetEvents", events, None, 0, 2000
                )
                self.applied += reply[0] == 0


class Saboteur:
    """Each mishap ends with the bus and perfqd running again."""

    def __init__(self, bus):
        self.bus = bus
        self.random = random.Random(SEED)
        self.start_perfqd()

    def start_perfqd(self):
        self.perfqd = self.bus.start_perfqd()

    def linger(self):
        time.sleep(self.random.uniform(0, 0.4))

    def freeze(self, process):
        process.send_signal(signal.SIGSTOP)
        self.linger()
        process.send_signal(signal.SIGCONT)

    def end_perfqd(self, number):
        assert self.perfqd.poll() is None, "perfqd died by itself"
        self.perfqd.send_signal(number)
        assert self.perfqd.wait(60) in (0, -signal.SIGKILL)

    def stop_perfqd(self):
        self.freeze(self.perfqd)

    def stop_bus(self):
        self.freeze(self.bus.daemon)

    def kill_perfqd(self):
        self.end_perfqd(self.random.choice([signal.SIGKILL, signal.SIGTERM]))
        self.linger()
        self.start_perfqd()

    def kill_bus(self):
        assert self.perfqd.poll() is None, "perfqd died by itself"
        self.bus.daemon.kill()
        self.bus.daemon.wait()
        self.bus.daemon.stdout.close()
        self.perfqd.wait(60)
        self.linger()
        self.bus.start()
        self.start_perfqd()

    def strike(self):
        """Every kind of mishap once."""
        for mishap in self.random.sample(
            [self.stop_perfqd, self.stop_bus, self.kill_perfqd, self.kill_bus], k=4
        ):
            self.linger()
            mishap()


def run_round(bus, host, disturb, seconds):
    """Returns the host's report, with how many lists it took from the bus."""
    operator = Operator(bus.address)
    deadline = time.monotonic() + seconds
    print(file=host.stdin, flush=True)
    operator.start()

    while host.poll() is None and time.monotonic() < deadline:
        disturb()
    wait_for(lambda: operator.applied > 0 or host.poll() is not None)

    operator.stopping.set()
    operator.join()
    assert host.poll() is None, "the host died"
    print(file=host.stdin, flush=True)
    report = host.stdout.readline()
    assert report.startswith("{"), f"the host died: {report}"
    return json.loads(report) | {"applied": operator.applied}


def holdings(pid):
    process = Path(f"/proc/{pid}")
    maps = [line.split() for line in (process / "maps").read_text().splitlines()]
    sizes = [[int(end, 16) for end in row[0].split("-")] for row in maps if "[heap]" not in row]
    targets = [os.path.realpath(fd) for fd in (process / "fd").iterdir()]
    return {
        "descriptors": len(targets),
        "counters": sum("perf_event" in target for target in targets),
        "counters' mappings": sum("perf_event" in row[-1] for row in maps),
        "mapped bytes": sum(end - start for start, end in sizes),
    }


@pytest.fixture(autouse=True)
def tell(tmp_path):
    """Gives a function that prints. The programs have much to say about the mishaps, so their
    standard error is held back, and shown at the end without that."""
    path = tmp_path / "stderr"
    with os.fdopen(os.dup(2), "w") as stderr, path.open("a") as held:
        os.dup2(held.fileno(), 2)
        yield lambda text: print(text, file=stderr, flush=True)
        os.dup2(stderr.fileno(), 2)
        for line in path.read_text(errors="replace").splitlines():
            if "-Message: " not in line and not line.startswith("dbus-daemon["):
                print(line, file=stderr)


def test_counts_stay_exact_and_nothing_leaks(bus, tell):
    tell(f"Stressing for {SECONDS:g} s with the seed {SEED}")
    saboteur = Saboteur(bus)
    host = bus.spawn(HOST, str(SEED), env=HOST_ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    # GLib keeps a thread and some tables from its first connection on.
    first = run_round(bus, host, saboteur.linger, 0.5)
    before = holdings(host.pid)
    last = run_round(bus, host, saboteur.strike, SECONDS)
    tell(SUMMARY.format(**last))

    with suppress(AssertionError):
        wait_for(lambda: all(n <= before[key] for key, n in holdings(host.pid).items()))
    after = holdings(host.pid)
    assert all(after[key] <= before[key] for key in before), (before, after)
    assert after["counters"] == after["counters' mappings"] == 0
    assert last["heap"] <= first["heap"] + HEAP_SLACK

    assert last["exact"] >= last["checked"] // 4 > 0
    assert min(last["lists"], last["forks"], last["exits"]) > 0
    assert last["watched"] > 0 or os.geteuid() != 0

    host.stdin.close()
    assert host.wait(60) == 0
