"""What being connected does to the host process."""

import re
import signal
import time
from pathlib import Path

from apps import App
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


def fork_when_quiet(app):
    """The app's own use of GLib in the child could meet a lock that a busy thread held."""
    wait_for(lambda: is_quiet(app.pid))
    app.do("fork")


def test_no_thread_starts_before_connecting(bus):
    app = App(bus, None, enabled=True)
    app.query()
    assert list(threads(app.pid)) == ["scripted-app"]


def test_our_threads_have_names_and_block_signals(bus, perfqd):
    ours = threads(App(bus).pid)
    del ours["scripted-app"]
    assert "perfq-bus" in ours
    for status in ours.values():
        blocked = int(re.search(r"SigBlk:\s*(\w+)", status)[1], 16)
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM, signal.SIGPROF:
            assert blocked >> (number - 1) & 1


def test_nothing_wakes_while_idle(bus, perfqd):
    connected = App(bus, enabled=True)
    connected.query(repeat=10)
    assert count_switches(connected.pid) > 0
    wait_for(lambda: is_quiet(connected.pid, perfqd.pid))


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


def test_child_of_a_connected_process_counts_for_itself_and_says_why(bus, client):
    app = App(bus, enabled=True, events="page-faults")
    app.query("parent")
    fork_when_quiet(app)
    app.query("child")
    assert app.query("child", pages=100)["values"] == {"page-faults": 100}
    app.do("connect", name="child")
    assert "forked" in app.attempt("sync")["error"]
    app.do("disconnect")
    assert app.do("exit") == {"status": 0}

    app.query("parent")
    app.sync()
    assert [(row["name"], row["count"]) for row in client.statistics()] == [("parent", 2)]
    assert app.messages.read_text().count("Connect after the last fork") == 1


def test_child_does_not_keep_its_parent_on_the_bus(bus, client):
    app = App(bus)
    fork_when_quiet(app)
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


def test_child_of_a_host_that_used_gdbus_does_not_hang(bus, perfqd):
    app = App(bus, None, enabled=True, events="page-faults")
    app.do("use-gdbus")
    fork_when_quiet(app)
    app.do("connect", name="child")
    assert "forked from one that had used GDBus" in app.attempt("sync", timeout_ms=100)["error"]
    app.do("disconnect")
    app.query()
    assert app.query(pages=100)["values"] == {"page-faults": 100}
    assert app.do("exit") == {"status": 0}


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
