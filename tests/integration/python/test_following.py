"""perfq.query, and the work that it follows."""

import contextvars
import queue
import subprocess
import sys
import threading
from concurrent.futures import Future

import pytest
from site_packages import ENV, PROGRAMS, use_here

use_here()
import perfq
from work import cost, touch, units


@pytest.fixture(autouse=True)
def counting():
    perfq.configure(enabled=True, events=["page-faults", "task-clock"], sample_every=1)


@pytest.mark.parametrize(
    ("program", "argument", "output"),
    [
        ("on_loops.py", "asyncio", "asyncio"),
        ("on_loops.py", "uvloop", "uvloop"),
        ("on_gevent.py", "patched", "gevent"),
        ("on_gevent.py", "plain", "gevent"),
    ],
)
def test_a_query_follows_its_work_and_only_that(program, argument, output):
    command = [sys.executable, "-X", "faulthandler", PROGRAMS / program, argument]
    done = subprocess.run(command, env=ENV, capture_output=True, text=True, check=False)
    assert (done.stderr, done.stdout, done.returncode) == ("", output + "\n", 0)


def test_a_futures_callback_belongs_to_the_query_that_added_it():
    future = Future()

    def complete():
        with other:
            future.set_result(None)

    other = perfq.query("other")
    with perfq.query("adds") as adds:
        future.add_done_callback(lambda _: touch(2))
        contextvars.Context().run(complete)
    assert (cost(adds), cost(other)) == (2, 0)


def test_a_result_has_counts_labels_and_its_parent():
    with perfq.query("report \udcff", tenant="north", name=7) as outer:
        touch(1)
        with perfq.query("part") as inner:
            touch(2)
        assert perfq.label(rows=3)
        assert not outer.result

    result = outer.result
    assert (cost(outer), units(result.own("page-faults")), cost(inner)) == (3, 1, 2)
    assert (result.name, result.parent_id, inner.result.parent_id) == ("report ?", None, result.id)
    assert result.labels == {"tenant": "north", "name": "7", "rows": "3"}
    assert list(result) == ["page-faults", "task-clock"]
    assert result["faults"] == result["page-faults"]
    assert result.wall_ns > inner.result.wall_ns > 0
    assert (result["cycles"], result.status("cycles"), "cycles" in result) == (None, None, False)


@pytest.mark.parametrize("settings", [{"enabled": False}, {"sample_every": 2**32 - 1}])
def test_a_query_that_is_not_counted_has_an_empty_result(settings):
    perfq.configure(**settings)
    with perfq.query("report") as outer, perfq.query("part") as inner:
        assert perfq.label(rows=3)
    for result in outer.result, inner.result:
        assert (dict(result), result["page-faults"], result.wall_ns) == ({}, None, None)


def test_a_decorated_function_is_a_query_at_each_call():
    @perfq.query("countdown")
    def countdown(n):
        touch(1)
        return countdown(n - 1) if n else 1 / 0

    with perfq.query("outer") as outer:
        with pytest.raises(ZeroDivisionError):
            countdown(2)
        touch(1)
    assert (cost(outer), units(outer.result.own("page-faults"))) == (4, 1)
    assert countdown.__name__ == "countdown"


def test_a_decorated_generator_is_not_charged_for_its_consumer():
    @perfq.query("rows")
    def rows():
        try:
            touch((yield "first"))
            yield "second"
        finally:
            touch(1)

    with perfq.query("outer") as outer:
        steps = rows()
        assert next(steps) == "first"
        touch(1)
        assert steps.send(4) == "second"
        steps.close()
    assert (cost(outer), units(outer.result.own("page-faults"))) == (6, 1)


def test_a_thread_is_followed_and_a_queue_needs_carry():
    jobs = queue.SimpleQueue()
    older = threading.Thread(target=lambda: [job(2) for job in iter(jobs.get, None)])
    older.start()

    with perfq.query("outer") as outer:
        newer = threading.Thread(target=touch, args=[1])
        newer.start()
        for job in touch, perfq.carry(touch), None:
            jobs.put(job)
        older.join()
        newer.join()
    assert cost(outer) == 3


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="needs a name"):
        perfq.query(touch)
    with pytest.raises(ValueError, match="16 labels"):
        perfq.query("report", **{f"label{n}": n for n in range(17)})
    with pytest.raises(ValueError, match="page-faults"):
        perfq.configure(enabled=False, events="page-fualts")
    with pytest.raises(ValueError, match="sample_every"):
        perfq.configure(enabled=False, sample_every=0)
    with perfq.query("once") as once, pytest.raises(RuntimeError, match="open already"), once:
        pass
    assert once.result
