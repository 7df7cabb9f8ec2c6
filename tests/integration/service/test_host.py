"""What being connected does to the host process."""

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from apps import App
from buses import in_user_namespace
from client import Refused
from harness import wait_for


def threads(pid):
    """The status file of each thread, by its name."""
    tasks = Path(f"/proc/{pid}/task").iterdir()
    return {(task / "comm").read_text().strip(): (task / "status").read_text() for task in tasks}


def count_switches(pid):
    return sum(
        int(n) for n in re.findall(r"ctxt_switches:\s*(\d+)", "".join(threads(pid).values()))
    )


def is_quiet(*pids):
    before = [count_switches(pid) for pid in pids]
    time.sleep(0.6)
    return before == [count_switches(pid) for pid in pids]


def pid_of(client, name):
    with suppress(Refused):
        return client.ask_bus("GetConnectionUnixProcessID", "s", name)
    return None


def test_no_thread_starts_before_connecting(bus):
    app = App(bus, None, enabled=True)
    app.query()
    assert list(threads(app.pid)) == ["scripted-app"]


def test_our_one_thread_has_a_name_and_blocks_signals(bus, perfqd):
    app = App(bus)
    assert app.threads() == ["perfq-bus", "scripted-app"]
    blocked = int(re.search(r"SigBlk:\s*(\w+)", threads(app.pid)["perfq-bus"])[1], 16)
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM, signal.SIGPROF:
        assert blocked >> (number - 1) & 1


def test_no_signal_is_caught_or_ignored(bus, perfqd):
    def dispositions():
        masks = re.findall(r"Sig(?:Ign|Cgt):\s*(\w+)", threads(app.pid)["scripted-app"])
        # glibc takes these two for itself when a first thread starts.
        return [int(mask, 16) & ~(1 << 31 | 1 << 32) for mask in masks]

    app = App(bus, None, enabled=True)
    before = dispositions()
    app.do("connect", name="app")
    app.sync()
    bus.daemon.kill()
    wait_for(lambda: "error" in app.attempt("sync"))
    assert dispositions() == before


def test_stranger_on_the_bus_gets_an_answer(bus, client):
    app = App(bus)
    names = [name for name in client.ask_bus("ListNames") if name.startswith(":")]
    (name,) = (n for n in names if pid_of(client, n) == app.pid)
    assert client.call("org.freedesktop.DBus.Peer.Ping", to=name) == ()
    with pytest.raises(Refused, match="UnknownMethod"):
        client.call("Control.SetEnabled", "b", True, to=name)
    assert not app.settings()["enabled"]


def test_nothing_wakes_while_idle(bus, perfqd):
    connected = App(bus, enabled=True)
    connected.query(repeat=10)
    assert count_switches(connected.pid) > 0
    wait_for(lambda: is_quiet(connected.pid, perfqd.pid))


def test_nothing_wakes_while_workers_are_idle(bus, perfqd):
    app = App(bus, enabled=True)
    workers = [app.spawn() for _ in range(3)]
    workers[0].query()
    wait_for(lambda: is_quiet(app.pid, perfqd.pid, *(worker.pid for worker in workers)))


def test_nothing_wakes_while_waiting_for_a_service(bus):
    app = App(bus, None, enabled=True)
    app.do("connect", name="early")
    app.query()
    wait_for(lambda: is_quiet(app.pid))


def test_reconnection_backs_off(bus):
    app = App(bus, None)
    app.do("connect", name="lost", bus=f"unix:path={bus.folder}/nothing")
    wait_for(lambda: is_quiet(app.pid))


def test_disconnecting_delivers_and_gives_everything_back(bus, client):
    def resources():
        return len(list(Path(f"/proc/{app.pid}/fd").iterdir())), sorted(threads(app.pid))

    app = App(bus, enabled=True)
    app.query()
    connected = resources()
    for _ in range(10):
        app.query(repeat=10)
        app.do("disconnect")
        app.query()
        app.do("connect", name="app")
    app.sync()

    assert client.properties()["ResultsReceived"] == 101
    wait_for(lambda: len(client.apps()) == 1 and resources() == connected)


def test_child_does_not_keep_its_parent_on_the_bus(bus, client):
    app = App(bus)
    app.do("fork")
    app.process.kill()
    wait_for(lambda: not client.apps())
    app.process.stdin.close()


def test_child_of_an_unconnected_process_can_connect(bus, client):
    app = App(bus, None, enabled=True)
    app.query()
    child = app.do("fork")["pid"]
    app.do("connect", name="worker")
    app.sync()
    assert client.app("worker")["Pid"] == child
    app.query()
    assert app.do("exit") == {"status": 0}
    wait_for(lambda: client.properties()["ResultsReceived"] == 1)


def test_cancelled_thread_leaves_the_connection_whole(bus, client):
    app = App(bus, enabled=True)
    app.query()
    app.do("sync", cancelled=True)
    app.do("connect", name="again", cancelled=True)
    app.query()
    app.do("disconnect", cancelled=True)
    wait_for(lambda: client.properties()["ResultsReceived"] == 2)
    app.exit()


def test_name_and_bus_have_defaults(bus, client):
    app = App(bus, None, env={"DBUS_SESSION_BUS_ADDRESS": ""})
    assert "has not connected" in app.attempt("sync")["error"]
    # The harness's bus is at $XDG_RUNTIME_DIR/bus.
    app.do("connect")
    app.sync()
    assert client.app("scripted-app")["Pid"] == app.pid


def test_variable_names_the_application(bus, client):
    app = App(bus, "in the code", env={"PERFQ_APP": "outside"})
    assert client.app("outside")["Pid"] == app.pid


def test_connects_from_a_user_namespace(bus, client):
    App(bus, "contained", prefix=in_user_namespace(1000))
    assert client.app("contained")["Uid"] == os.getuid()


def test_bus_of_a_run_wins_and_needs_no_call(bus, client):
    client.call("Control.SetEvents", "s", "page-faults")
    client.call("Control.SetEnabled", "b", True)
    app = App(bus, None, env={"PERFQ_RUN_BUS": bus.address, "PERFQ_BUS": "none"})
    assert app.query(pages=100)["values"] == {"page-faults": 100}
    app.do("connect", name="other", bus="system")
    app.query()
    app.exit()
    assert client.properties()["ResultsReceived"] == 2
