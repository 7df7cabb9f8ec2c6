"""The SQLite extension and the preload library, with perfqd."""

import resource
import signal
import subprocess
import sys

import pytest
from harness import BUILD, wait_for
from signals import record_signals

EXTENSION = str(BUILD / "libperfq/hosts/sqlite/libperfq-sqlite")
SHELL = ["sqlite3", "-batch", "-init", "/dev/null", "-cmd", f".load '{EXTENSION}'"]
PRELOAD = {"LD_PRELOAD": str(BUILD / "libperfq/hosts/preload/libperfq-preload.so")}

FORKING_HOST = f"""
import os, sqlite3
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension({EXTENSION!r})
assert len(os.listdir("/proc/self/task")) == 1
if os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.wait()[1]))
# Each attempt waits 250 ms.
assert any(db.execute("SELECT perfq_connect('worker')").fetchall()[0][0] for _ in range(120))
db.execute("SELECT 'secret' AS from_the_child").fetchall()
"""

CONNECTED_HOST = f"""
import ctypes, sqlite3
perfq = ctypes.CDLL("{BUILD}/libperfq/libperfq-1.so")
perfq.perf_events_counters_get_default.restype = ctypes.c_void_p
counters = ctypes.c_void_p(perfq.perf_events_counters_get_default())
perfq.perf_events_counters_connect_service(counters, b"shop", None)
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension({EXTENSION!r})
db.execute("SELECT 1 AS mine").fetchall()
assert perfq.perf_events_counters_sync(counters, 30000, None)
"""

PREFORK_HOST = f"""
import ctypes, os, sqlite3, sys

def open_database():
    db = sqlite3.connect(":memory:")
    if "LD_PRELOAD" not in os.environ:
        db.enable_load_extension(True)
        db.load_extension({EXTENSION!r})
    return db

if sys.argv[1] == "database":
    open_database()
else:
    perfq = ctypes.CDLL("{BUILD}/libperfq/libperfq-1.so")
    perfq.perf_events_counters_get_default.restype = ctypes.c_void_p
    counters = ctypes.c_void_p(perfq.perf_events_counters_get_default())
    perfq.perf_events_counters_connect_service(counters, None, None)

for _ in range(3):
    if os.fork() == 0:
        open_database().execute("SELECT 1 AS worker").fetchall()
        os._exit(len(os.listdir("/proc/self/task")) - 1)
    assert os.wait()[1] == 0
sys.stdin.read()
"""


def test_bus_settings_apply_and_results_arrive(bus):
    bus.start_perfqd()
    seen = record_signals(bus)
    bus.call("Control.SetEvents", "s", "page-faults")
    bus.call("Control.SetEnabled", "b", "true")

    # Loading waits only 250 ms, which a busy machine can miss.
    sql = "SELECT 'secret' AS a; SELECT events FROM perfq_query_log;"
    wait_for(lambda: '{"page-faults":' in bus.run(*SHELL, input=sql).stdout)
    wait_for(lambda: "QueryFinished ('sqlite3', 'SELECT ? AS a'," in seen.read_text())
    assert "secret" not in seen.read_text()


def test_forking_host_connects_later(bus):
    bus.start_perfqd()
    seen = record_signals(bus)
    bus.call("Control.SetEnabled", "b", "true")

    bus.run(sys.executable, "-c", FORKING_HOST, env={"PERFQ_BUS": "none"})
    wait_for(lambda: "('worker', 'SELECT ? AS from_the_child'," in seen.read_text())


@pytest.mark.parametrize("parent_has", ["database", "library"])
@pytest.mark.parametrize("way", [{}, PRELOAD], ids=["extension", "preload"])
def test_workers_use_their_parents_connection(bus, client, way, parent_has):
    env = way | {"PERFQ_ENABLED": "1", "PERFQ_EVENTS": "sqlite", "PERFQ_APP": "shop"}
    host = bus.spawn(sys.executable, "-c", PREFORK_HOST, parent_has, env=env, stdin=subprocess.PIPE)
    wait_for(lambda: [row["count"] for row in client.statistics()] == [3])

    (row,) = client.statistics()
    assert (row["app"], row["total-sum"][row["events"].index("app-rows")]) == ("shop", 3)
    assert [app["Name"] for app in client.apps()] == ["shop"]
    host.stdin.close()
    assert host.wait() == 0


@pytest.mark.parametrize("way", [{}, PRELOAD], ids=["extension", "preload"])
def test_shell_survives_any_limit_on_descriptors(bus, client, way):
    def run_shell(command, limit, env):
        def set_limit():
            resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

        options = {"env": env, "check": False, "preexec_fn": set_limit}
        done = bus.run(*command, ":memory:", f"SELECT 7 AS with_{limit}", **options)
        return done.returncode, done.stdout

    counting = way | {"PERFQ_ENABLED": "1"}
    for limit in [*range(3, 21), 64]:
        alone = run_shell(SHELL[:-2], limit, {})
        assert run_shell(SHELL[:-2] if way else SHELL, limit, counting) == alone, limit

    assert alone == (0, "7\n")
    wait_for(lambda: client.statistics(name="*with_64"))


def test_host_keeps_the_name_that_it_chose(bus):
    bus.start_perfqd()
    seen = record_signals(bus)
    bus.run(sys.executable, "-c", CONNECTED_HOST, env={"PERFQ_ENABLED": "1"})
    wait_for(lambda: "('shop', 'SELECT ? AS mine'," in seen.read_text())


def test_stopped_service_does_not_stop_the_host(bus):
    bus.start_perfqd().send_signal(signal.SIGSTOP)
    sql = "SELECT perfq_connect(); SELECT count(*) FROM perfq_query_log;"
    assert bus.run(*SHELL, input=sql, env={"PERFQ_ENABLED": "1"}).stdout == "0\n1\n"


def test_host_still_ends_when_its_reader_does(bus, perfqd, client):
    shell = bus.spawn(*SHELL, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    wait_for(client.apps)
    shell.stdout.close()
    shell.stdin.write("SELECT 1;\n")
    shell.stdin.close()
    assert shell.wait() == -signal.SIGPIPE
