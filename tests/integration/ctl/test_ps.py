"""perfqctl ps, and the event that tells how long a query was blocked."""

import os
import signal
import time

import pytest
from apps import App
from commands import AWKWARD, AWKWARD_SHOWN, ctl, ctl_json, table
from harness import wait_for

pytestmark = pytest.mark.usefixtures("perfqd")


def hang(bus, process, name, **work):
    process.send("query", name=name, sleeps=1, sleep_us=600_000_000, **work)
    wait_for(lambda: process.pid in [query["pid"] for query in ctl_json(bus, "ps")])


def names(bus, *arguments):
    return [query["name"] for query in ctl_json(bus, "ps", *arguments)]


def test_lists_the_threads_of_every_process_oldest_first(bus):
    shop, till = App(bus, "shop", enabled=True), App(bus, "till", enabled=True)
    workers = [shop.spawn() for _ in range(2)]
    workers[1].query("over")
    assert "No matching query is running" in ctl(bus, "ps").stderr

    earliest = time.monotonic_ns()
    hang(bus, workers[0], "oldest")
    latest = time.monotonic_ns()
    hang(bus, till, AWKWARD)
    hang(bus, shop, "x" * 1024)
    least = time.monotonic_ns() - latest
    queries = ctl_json(bus, "ps")

    assert [(q["app"], q["pid"], q["thread_id"], q["name"]) for q in queries] == [
        ("shop", workers[0].pid, workers[0].pid, "oldest"),
        ("till", till.pid, till.pid, AWKWARD),
        ("shop", shop.pid, shop.pid, "x" * 1024),
    ]
    assert least <= queries[0]["age_ns"] <= time.monotonic_ns() - earliest
    assert table(ctl(bus, "ps").stdout, "AGE")[1]["NAME"] == AWKWARD_SHOWN

    assert names(bus, "--app=till") == [AWKWARD]
    assert names(bus, "--app", workers[0].pid) == names(bus, "--name=OLD") == ["oldest"]
    assert names(bus, "--slower-than=1h") == []
    assert len(names(bus, "--slower-than=1us")) == 3
    assert "only an age" in ctl(bus, "ps", "--where=page-faults>1", status=2).stderr

    workers[0].kill()
    assert names(bus, "--app=shop") == ["x" * 1024]


def test_a_parent_that_was_killed_in_a_query_is_not_listed(bus):
    shop = App(bus, "shop", enabled=True)
    worker = shop.spawn()
    hang(bus, shop, "parent")
    shop.process.kill()
    shop.process.wait()
    hang(bus, worker, "heir")
    assert names(bus) == ["heir"]
    worker.kill()


def test_a_new_connection_gets_new_trails(bus):
    shop = App(bus, "shop", enabled=True)
    shop.query()
    shop.do("connect", name="till")
    shop.sync()
    hang(bus, shop, "later")
    assert [query["app"] for query in ctl_json(bus, "ps")] == ["till"]


def test_says_what_it_cannot_see(bus):
    App(bus, "off")
    App(bus, "sparse", enabled=True, sample_every=100)
    stopped = App(bus, "stopped", enabled=True)
    os.kill(stopped.pid, signal.SIGSTOP)
    os.waitid(os.P_PID, stopped.pid, os.WSTOPPED)

    notes = ctl(bus, "ps").stderr
    assert "Counting is off in off" in notes
    assert "counts one query in 100, and only those can be seen" in notes
    assert f"stopped ({stopped.pid}) did not answer" in notes
    assert "No matching query" not in notes


def test_three_events_split_a_querys_time(bus):
    events = "task-clock,run-delay,blocked-time,voluntary-switches"
    app = App(bus, "shop", enabled=True, events=events)
    busy = [app.query(pages=200)["values"] for _ in range(20)]
    assert {values["blocked-time"] for values in busy if not values["voluntary-switches"]} == {0}

    result = app.query(pages=20000, sleeps=10, sleep_us=20000)
    assert result["values"]["blocked-time"] >= 0.97 * 10 * 20e6
    assert sum(result["values"].values()) == pytest.approx(result["wall_ns"], rel=0.03)
