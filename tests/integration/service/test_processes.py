"""One application of many processes: forks, kills, daemonising, and relays that come and go."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import pytest
from apps import App, Flood
from buses import require_namespaces
from client import Client, until, vardict
from harness import wait_for


def counts(client):
    totals = {}
    for row in client.statistics():
        totals[row["name"]] = totals.get(row["name"], 0) + row["count"]
    return totals


def list_children(pid):
    statuses = Path("/proc").glob("[0-9]*/status")
    return [int(status.parent.name) for status in statuses if is_child(status, pid)]


def is_child(status, pid):
    with suppress(OSError):
        return f"\nPPid:\t{pid}\n" in status.read_text()
    return False


def descriptors(app):
    return [os.readlink(fd) for fd in Path(f"/proc/{app.pid}/fd").iterdir()]


def test_descendants_are_counted_with_no_thread_or_socket(bus, client):
    app = App(bus, enabled=True, events="page-faults")
    app.do("use-gdbus")
    hosts_own = sum(link.startswith("socket:") for link in descriptors(app)) - 2
    child = app.spawn()
    grandchild = child.spawn()
    ids = {app.query()["id"]}
    for worker in child, grandchild:
        ids.add(worker.query()["id"])
        assert worker.query("work", pages=100)["values"] == {"page-faults": 100}
        assert worker.threads() == ["scripted-app"]
        assert sum(link.startswith("socket:") for link in descriptors(worker)) == hosts_own

    grandchild.sync()
    assert len(ids) == 3
    assert counts(client) == {"query": 3, "work": 2}
    assert [found["ResultsMade"] for found in client.apps()] == [5]


def test_worker_wakes_an_idle_relay(bus, client):
    app = App(bus, enabled=True)
    worker = app.spawn()
    for n in 1, 2:
        # The relay stops its timer after 120 ms.
        time.sleep(0.3)
        worker.query()
        wait_for(lambda n=n: counts(client) == {"query": n})


def slow_down(bus, app, call, delay):
    """Holds up each of that system call, in every thread that the process has."""
    options = "-qq", "-o/dev/null", f"-etrace={call}", f"-einject={call}:{delay}"
    tracer = bus.spawn("strace", *options, "-fp", str(app.pid))
    tasks = list(Path(f"/proc/{app.pid}").glob("task/*/status"))
    wait_for(
        lambda: (
            tracer.poll() is not None
            or all("TracerPid:\t0" not in task.read_text() for task in tasks)
        )
    )
    if tracer.poll() is not None:
        pytest.skip("may not trace another process")


def test_relay_that_is_rung_as_it_falls_asleep_stays_awake(bus, client):
    app = App(bus, enabled=True)
    worker = app.spawn()
    worker.query("first")
    slow_down(bus, app, "ppoll", "delay_enter=200ms")
    # The relay has looked for results by the time that the worker goes on to write its own.
    slow_down(bus, worker, "sendto", "delay_exit=600ms")
    app.sync()
    worker.query()
    wait_for(lambda: counts(client) == {"first": 1, "query": 1}, timeout=10)


def test_workers_follow_the_operator_from_their_next_query(bus, client):
    app = App(bus)
    worker = app.spawn()
    assert worker.query() == {}
    assert client.call("Control.SetEvents", "s", "minor-faults") == (0,)
    assert client.call("Control.SetEnabled", "b", True) == (0,)
    assert list(worker.query()["values"]) == ["minor-faults"]

    worker.sync()
    assert [event["status"] for event in client.app("app")["EventStatus"]] == ["counted"]
    client.call("Control.Reset")
    assert worker.query() == {}
    assert worker.perf_descriptors() == 0


def test_setter_in_a_child_holds_there_until_the_operator_speaks(bus, client):
    app = App(bus, enabled=True, events="page-faults")
    child, sibling = app.spawn(), app.spawn()
    child.settings(events="cs")
    grandchild = child.spawn()
    app.settings(sample_every=2)
    app.sync()

    family = app, sibling, child, grandchild
    assert [(one.settings()["events"], one.settings()["sample_every"]) for one in family] == [
        *[("page-faults", 2)] * 2,
        *[("context-switches", 1)] * 2,
    ]
    assert client.app("app")["EventList"] == "page-faults"
    client.call("Control.SetSampleEvery", "u", 3)
    for one in family:
        assert one.settings() == {"enabled": True, "events": "page-faults", "sample_every": 3}


def test_refusal_is_said_once_by_all_workers(bus, client):
    app = App(bus, enabled=True, events="cs:u")
    workers = [app.spawn() for _ in range(4)]
    for worker in workers:
        worker.query()
    client.call("Control.SetEvents", "s", "migrations:u")
    for worker in workers:
        worker.query()
    messages = app.messages.read_text()
    assert (messages.count("context-switches:u"), messages.count("cpu-migrations:u")) == (1, 1)


def test_child_that_connects_is_an_application_of_its_own(bus, client):
    app = App(bus, enabled=True)
    path = client.app("app")["path"]
    own, leaving = app.spawn(), app.spawn()
    own.do("connect", name="own")
    own.query(repeat=2)
    own.sync()
    leaving.do("disconnect")
    leaving.query()
    leaving.exit()
    app.query()
    app.sync()

    assert (client.app("own")["Pid"], client.app("own")["ResultsMade"]) == (own.pid, 2)
    assert (client.app("app")["path"], client.app("app")["ResultsMade"]) == (path, 1)


@pytest.mark.parametrize("end", ["_exit", "exec", "SIGSEGV", "SIGKILL"])
def test_results_outlive_their_worker(bus, perfqd, client, end):
    app = App(bus, enabled=True)
    worker = app.spawn()
    app.process.send_signal(signal.SIGSTOP)
    worker.query(repeat=500)
    if end.startswith("SIG"):
        os.kill(worker.pid, signal.Signals[end])
    else:
        worker.send(end.strip("_"), abruptly=True)
    worker.exit()

    app.process.send_signal(signal.SIGCONT)
    wait_for(lambda: counts(client) == {"query": 500})


def test_every_result_of_killed_and_stopped_workers_is_accounted_for(bus, client):
    app = App(bus, enabled=True, events="task-clock")
    rand = random.Random(1)
    floods = []
    for _ in range(24):
        floods.append(Flood(app))
        time.sleep(rand.uniform(0, 0.003))
        os.kill(floods[-1].worker.pid, rand.choice([signal.SIGSTOP, signal.SIGKILL]))

    app.sync()
    app.query("beside the stopped", repeat=1000)
    app.sync()
    assert counts(client)["beside the stopped"] == 1000
    for flood in floods:
        flood.worker.kill()
    app.sync()

    # A worker may have died between a result and its own count of it.
    found, complete = client.app("app"), sum(flood.count() for flood in floods) + 1000
    assert complete <= found["ResultsMade"] <= complete + len(floods)
    assert found["ResultsDelivered"] == sum(counts(client).values())


def test_signal_handler_may_exit_in_the_middle_of_a_result(bus, client):
    app = App(bus, enabled=True, events="duration-time")
    for _ in range(30):
        flood = Flood(app)
        os.kill(flood.worker.pid, signal.SIGTERM)
        flood.worker.wait_until_dead()


@pytest.mark.parametrize("end", ["exit", "_exit", "kill"])
def test_daemon_goes_on_when_its_parent_has_gone(bus, client, end):
    app = App(bus, "daemon", enabled=True, events="page-faults")
    app.query()
    app.sync()
    workers = [app.spawn() for _ in range(4)]
    log = bus.folder / "host's own file"
    log.touch()
    for worker in workers:
        worker.do("close-all", reopen=8, path=str(log))
    if end == "kill":
        app.kill()
    else:
        app.send("exit", abruptly=end == "_exit")
        app.wait_until_dead()

    for worker in workers:
        worker.send("query", name="query", repeat=10)
    for worker in workers:
        worker.receive()
    wait_for(lambda: [found["ResultsMade"] for found in client.apps()] == [41])
    assert sum(worker.threads().count("perfq-bus") for worker in workers) == 1

    client.call("Control.SetEvents", "s", "minor-faults")
    assert [list(worker.query()["values"]) for worker in workers] == [["minor-faults"]] * 4
    for worker in workers:
        worker.exit()
    assert counts(client) == {"query": 45}
    assert log.read_text() == ""


def test_last_process_delivers_at_exit_what_a_killed_relay_left(bus, client):
    app = App(bus, enabled=True)
    worker = app.spawn()
    app.process.send_signal(signal.SIGSTOP)
    worker.query(repeat=7)
    app.kill()
    worker.exit()
    assert counts(client) == {"query": 7}


def test_takeover_needs_no_lock_that_the_parent_held(bus, client):
    app = App(bus, enabled=True, env={"G_SLICE": "always-malloc"})
    app.do("churn")
    workers = [app.spawn() for _ in range(30)]
    app.kill()
    for n, worker in enumerate(workers, 1):
        worker.query()
        worker.sync()
        client.call("Control.SetEvents", "s", ["default", "cs,faults"][n % 2])
        assert counts(client) == {"query": n}
        worker.kill()


def test_prepared_application_has_a_relay_only_where_it_runs_one(bus, client):
    app = App(bus, None, enabled=True)
    app.do("prepare", name="server")
    worker, first, second = app.spawn(), app.spawn(), app.spawn()
    worker.query(repeat=3)
    first.send("relay")
    worker.sync()
    assert client.app("server")["Pid"] == first.pid

    first.kill()
    worker.query(repeat=4)
    assert "not answered" in worker.attempt("sync", timeout_ms=100)["error"]
    second.send("relay")
    worker.sync()
    assert [one.threads() for one in (app, worker, second)] == [["scripted-app"]] * 3

    worker.query(repeat=5)
    os.kill(second.pid, signal.SIGTERM)
    assert second.receive() == {}
    assert counts(client) == {"query": 12}


def test_relay_that_is_cancelled_before_it_runs_delivers(bus, client):
    app = App(bus, None, enabled=True)
    app.do("prepare", name="server")
    app.query(repeat=3)
    app.do("relay", once=True)
    assert counts(client) == {"query": 3}


def test_processes_are_counted_while_they_live(bus, client):
    def members():
        found = client.app("app")
        return found["Processes"], found["Pids"]

    app = App(bus)
    workers = [app.spawn() for _ in range(4)]
    everyone = sorted(one.pid for one in [app, *workers])
    wait_for(lambda: members() == (5, everyone))

    # The relay is asleep by then, and nothing tells it.
    time.sleep(0.3)
    workers.pop().kill()
    wait_for(lambda: members()[0] == 4)
    workers.pop().exit()
    wait_for(lambda: members()[0] == 3)
    workers[1].send("exec")
    wait_for(lambda: workers[1].threads() == ["cat"])
    app.sync()
    assert members() == (2, sorted([app.pid, workers[0].pid]))


def take_pids(client, batches, n):
    """The pid of each name, from the next `n` results."""
    pids = {}
    while n > 0:
        subscription, _, tables = until(lambda: batches).pop(0)
        client.call("Results.Acknowledge", "u", subscription)
        for table in tables:
            n -= len(table["name"])
            pids |= {table["strings"][name]: table["pid"] for name in table["name"]}
    return pids


def test_each_result_has_its_own_pid(bus, client):
    app = App(bus, enabled=True)
    workers = [app.spawn() for _ in range(70)]
    picky = Client(bus)
    all_batches, own_batches = client.listen("Batch"), picky.listen("Batch")
    client.call("Results.Subscribe", "a{sv}", {})
    picky.call("Results.Subscribe", "a{sv}", vardict(pid=workers[3].pid))
    for _ in range(2):
        for one in app, *workers:
            one.query(str(one.pid))

    assert take_pids(client, all_batches, 142) == {str(one.pid): one.pid for one in [app, *workers]}
    assert take_pids(picky, own_batches, 2) == {str(workers[3].pid): workers[3].pid}


def test_pids_of_another_namespace_are_translated(bus, client):
    require_namespaces()
    app = App(bus, enabled=True, prefix=["unshare", "--pid", "--fork", "--kill-child"])
    worker = app.spawn()
    (master,), (child,) = list_children(app.pid), list_children(*list_children(app.pid))
    batches = client.listen("Batch")
    client.call("Results.Subscribe", "a{sv}", {})
    app.query("master")
    worker.query("worker")

    assert worker.pid < 10
    assert take_pids(client, batches, 2) == {"master": master, "worker": child}
    assert client.app("app")["Pids"] == sorted([master, child])


@pytest.mark.parametrize("victim", ["perfqd", "bus"])
def test_batch_that_a_killed_relay_had_sent_arrives_once(bus, perfqd, client, victim):
    process = perfqd if victim == "perfqd" else bus.daemon
    app = App(bus, enabled=True)
    worker = app.spawn()
    app.sync()
    process.send_signal(signal.SIGSTOP)
    app.process.send_signal(signal.SIGSTOP)
    # More than a socket holds, so that a stopped bus has only a part of it.
    worker.query("x" * 1000, repeat=400)
    app.process.send_signal(signal.SIGCONT)
    worker.attempt("sync", timeout_ms=200)
    app.kill()
    process.send_signal(signal.SIGCONT)

    worker.sync()
    found = client.app("app")
    assert found["Pid"] == worker.pid
    assert (found["ResultsDelivered"], found["ResultsDropped"]) == (400, 0)
    assert counts(client) == {"x" * 1000: 400}
