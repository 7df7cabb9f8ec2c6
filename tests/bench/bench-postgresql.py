#!/usr/bin/python3 -B
"""What the extension adds to "pgbench -S", beside pg_stat_statements with pg_stat_kcache.

Each setting has a server of its own, and they take short turns on one CPU. A turn's cost is the CPU
time of the backend and of pgbench, which is charged for part of each switch between them. The
relay's time is spread over all turns.
"""

import argparse
import contextlib
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

INTEGRATION = Path(os.environ["PERFQ_SOURCE_DIR"]) / "tests/integration"
sys.path += [str(INTEGRATION), str(INTEGRATION / "postgresql")]

from cluster import Cluster, Installation
from harness import wait_for

TURN = 500
# Enough to fill the backend's caches and the session's log.
WARM_TURNS = 6
CONNECTIONS = 150
PEERS = "pg_stat_statements + pg_stat_kcache"

# Added to pgbench's own script, this makes it wait for each turn.
GATE = f"""\\set n :n + 1
\\if :n % {TURN} = 0
\\shell echo && read line
\\endif
"""


def list_settings(bus):
    counting = {"perfq.enabled": "on", "perfq.bus": bus.address}
    return {
        "nothing": {"shared_preload_libraries": ""},
        PEERS: {"shared_preload_libraries": "pg_stat_statements,pg_stat_kcache"},
        "perfq": counting,
        "perfq, no bus": counting | {"perfq.bus": "none"},
        "perfq, sample_every 100": counting | {"perfq.sample_every": 100},
        "perfq, off": counting | {"perfq.enabled": "off"},
    }


def read_cpu_us(*pids):
    stats = (Path(f"/proc/{pid}/schedstat").read_text() for pid in pids if pid)
    return sum(int(line.split()[0]) for line in stats) / 1000


class Driver:
    """A pgbench that is waiting for its turn."""

    def __init__(self, cluster, script, protocol):
        self.pgbench = cluster.installation.spawn(
            *["pgbench", "-h", cluster.folder, "-U", "postgres", "-n", "-t", 10**9],
            *["-M", protocol, "-D", "n=0", "-f", script, "postgres"],
            **dict.fromkeys(["stdin", "stdout"], subprocess.PIPE),
            stderr=subprocess.DEVNULL,
        )
        self.await_gate()
        (self.backend,) = wait_for(lambda: cluster.find_children("[local]"))
        self.relay = cluster.find_relay()
        for pid in self.pgbench.pid, self.backend:
            os.sched_setaffinity(pid, [max(os.sched_getaffinity(0))])
        for _ in range(WARM_TURNS):
            self.take_turn()

    def close(self):
        self.pgbench.kill()
        self.pgbench.communicate()

    def await_gate(self):
        while (line := self.pgbench.stdout.readline()) != "\n":
            assert line, "pgbench has ended"

    def take_turn(self):
        before = read_cpu_us(self.pgbench.pid, self.backend)
        print(file=self.pgbench.stdin, flush=True)
        self.await_gate()
        return (read_cpu_us(self.pgbench.pid, self.backend) - before) / TURN


def subtract_nothing(samples):
    """The quartiles of each setting's difference from the turn of "nothing" beside it."""
    return {
        name: statistics.quantiles(map(float.__sub__, own, samples["nothing"]))
        for name, own in samples.items()
    }


def measure_statements(clusters, script, protocol, n_turns):
    with contextlib.ExitStack() as stack:
        drivers = {
            name: stack.enter_context(contextlib.closing(Driver(cluster, script, protocol)))
            for name, cluster in clusters.items()
        }
        relays = {name: read_cpu_us(driver.relay) for name, driver in drivers.items()}
        turns = {name: [] for name in drivers}
        for _ in range(n_turns):
            for name, driver in drivers.items():
                turns[name].append(driver.take_turn())
        for name, driver in drivers.items():
            relay = (read_cpu_us(driver.relay) - relays[name]) / (n_turns * TURN)
            turns[name] = [turn + relay for turn in turns[name]]
    for cluster in clusters.values():
        wait_for(lambda cluster=cluster: not cluster.find_children("[local]"))
    return {"without": statistics.median(turns["nothing"]), "added": subtract_nothing(turns)}


def measure_connections(clusters):
    times = {name: [] for name in clusters}
    for _ in range(CONNECTIONS):
        for name, cluster in clusters.items():
            start = time.perf_counter()
            session = cluster.connect()
            session.run("SELECT 1")
            times[name].append((time.perf_counter() - start) * 1e6)
            cluster.close_sessions()
            # Its exit must not be timed as part of the next one's start.
            while os.path.exists(f"/proc/{session.pid}"):
                time.sleep(0.001)
    return {"without": statistics.median(times["nothing"]), "added": subtract_nothing(times)}


def run(installation, stack, n_turns):
    bus = stack.enter_context(installation.make_bus())
    bus.start_perfqd(stderr=subprocess.DEVNULL)
    clusters = {
        name: stack.enter_context(Cluster(installation, settings))
        for name, settings in list_settings(bus).items()
    }
    for cluster in clusters.values():
        cluster.close_sessions()
        cluster.pgbench("-iq")

    script = installation.folder / "select-only.sql"
    script.write_text(
        installation.run("pgbench", "--show-script=select-only").strip() + "\n" + GATE
    )
    script.chmod(0o644)
    figures = {
        f"{protocol} statement": measure_statements(clusters, script, protocol, n_turns)
        for protocol in ("simple", "prepared")
    }
    return figures | {"connection and first statement": measure_connections(clusters)}


def print_table(figures):
    for title, measured in figures.items():
        heading = f"PostgreSQL, {title} ({measured['without']:.0f} us)"
        print(f"{heading:56} {'adds, us':>9} {'quartiles':>18} {'ratio':>6}")
        peers = measured["added"][PEERS][1]
        for name, (low, median, high) in list(measured["added"].items())[1:]:
            ratio = f"{median / peers:6.2f}" if "connection" not in title else ""
            print(f"  {name:54} {median:9.2f} {f'{low:.2f} to {high:.2f}':>18} {ratio}")
    print("The aims are ratios of 1.25, and 0.5 when sampling, and 600 us for a connection.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")
    parser.add_argument("--turns", type=int, default=150, help=f"of {TURN} statements each (150)")
    options = parser.parse_args()

    with Installation() as installation, contextlib.ExitStack() as stack:
        if not installation.has_module("pg_stat_kcache"):
            print("Leaving out PostgreSQL, whose server has no pg_stat_kcache.", file=sys.stderr)
            return
        figures = run(installation, stack, options.turns)
    if options.json:
        print(json.dumps({"benchmark": "postgresql"} | figures))
    else:
        print_table(figures)


main()
