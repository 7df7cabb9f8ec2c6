"""The introspection data and the overrides, as a Python program sees them."""

import asyncio
import mmap
import resource
import threading

import gi.overrides
import pytest
from client import until
from harness import BUILD, SOURCE

gi.require_version("GIRepository", "2.0")
from gi.repository import GIRepository

# This build's, ahead of any installed copy.
GIRepository.Repository.prepend_search_path(str(BUILD / "libperfq/bindings"))
GIRepository.Repository.prepend_library_path(str(BUILD / "libperfq"))
gi.overrides.__path__.insert(0, str(SOURCE / "libperfq/bindings/gi/overrides"))

gi.require_version("Perfq", "1.0")
from gi.repository import GLib, GObject, Perfq

ROUNDS = 10
current = Perfq.Query.get_current


@pytest.fixture
def counters():
    counters = Perfq.EventsCounters(enabled=True)
    counters.set_event_list("page-faults,task-clock")
    yield counters
    assert current() is None


def touch(pages):
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1


class Faults:
    """Sums the page faults of its `with` blocks, as the kernel's own accounting has them.

    The interpreter adds faults of its own, so a query's count is known to lie between that of
    the blocks inside it and that of a block around it.
    """

    count = 0

    def __enter__(self):
        self.count -= self.of_this_thread()
        return self

    def __exit__(self, *_):
        self.count += self.of_this_thread()

    @staticmethod
    def of_this_thread():
        usage = resource.getrusage(resource.RUSAGE_THREAD)
        return usage.ru_minflt + usage.ru_majflt


@pytest.mark.parametrize("start", [Perfq.Query.begin, lambda *both: Perfq.Query.new(*both, None)])
def test_a_with_block_counts_and_ends(counters, start):
    for _ in range(ROUNDS):
        with Faults() as around, start(counters, "block") as query, Faults() as inside:
            touch(100)
        touch(50)
        assert 100 <= inside.count <= query.get_result()["page-faults"] <= around.count


def test_an_exception_ends_the_query(counters):
    with pytest.raises(KeyError), Perfq.Query.begin(counters, "fails") as query:
        raise KeyError
    assert query.get_result().get_name() == "fails"


def test_a_result_reads_like_a_mapping(counters):
    with Perfq.Query.begin(counters, "read") as query:
        pass
    result = query.get_result()
    assert result["Faults"] == result["page-faults"] == result.get_value("page-faults").value
    assert result["cycles"] is None
    assert list(result) == ["page-faults", "task-clock"]
    assert dict(result) == {event: result[event] for event in result}


def test_all_of_it_works_while_counting_is_off():
    query = Perfq.Query.begin(Perfq.EventsCounters(), "off")
    with query, query.entered():
        assert asyncio.run(query.wrap_coroutine(asyncio.sleep(0, "value"))) == "value"
    assert query.get_result() is None


def test_a_worker_thread_adds_its_part(counters):
    def work(query, around, inside):
        with around, query.entered(), inside:
            touch(300)
        touch(50)

    for _ in range(ROUNDS):
        query, around, inside = Perfq.Query.new(counters, "threads", None), Faults(), Faults()
        worker = threading.Thread(target=work, args=[query, around, inside])
        worker.start()
        worker.join()
        work(query, around, inside)
        query.end()
        assert query.get_result().get_n_threads() == 2
        assert 600 <= inside.count <= query.get_result()["page-faults"] <= around.count


def test_a_child_that_spans_an_await_is_suspended_with_its_coroutine(counters):
    async def work(around_child):
        touch(100)
        with around_child, Perfq.Query.begin(counters, "child") as child:
            touch(20)
            await asyncio.sleep(0)
            assert current() == child
            touch(30)
        return child

    async def stand_by(between):
        assert current() is None
        with between:
            touch(1000)

    async def check_one_round():
        parent = Perfq.Query.new(counters, "parent", None)
        around_child, between = Faults(), Faults()
        with Faults() as around_parent:
            steps = parent.wrap_coroutine(work(around_child))
            child, _ = await asyncio.gather(steps, stand_by(between))
        parent.end()

        of_child = child.get_result()["page-faults"]
        of_parent = parent.get_result()["page-faults"]
        assert 50 <= of_child <= around_child.count - between.count
        assert 100 + of_child <= of_parent <= around_parent.count - between.count

    for _ in range(ROUNDS):
        asyncio.run(check_one_round())


def test_a_coroutine_passes_on_its_exception(counters):
    async def fail():
        await asyncio.sleep(0)
        raise KeyError("cause")

    with pytest.raises(KeyError, match="cause"):
        asyncio.run(Perfq.Query.new(counters, "fails", None).wrap_coroutine(fail()))


def test_a_cancelled_coroutine_cleans_up_inside_its_query(counters):
    query = Perfq.Query.new(counters, "cancelled", None)
    seen = []

    async def wait():
        try:
            await asyncio.Event().wait()
        finally:
            seen.append(current())

    async def cancel():
        task = asyncio.create_task(query.wrap_coroutine(wait()))
        await asyncio.sleep(0)
        task.cancel()
        await task

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    assert seen == [query]


def test_the_signal_carries_the_result(counters):
    results = []
    counters.attach(None)
    counters.connect("query-finished", lambda _, result: results.append(result))
    with Perfq.Query.begin(counters, "signalled") as query:
        query.set_label("key", "value")
    until(lambda: results)
    assert results[0]["page-faults"] == query.get_result()["page-faults"]
    assert (results[0].dup_label_keys(), results[0].get_label("key")) == (["key"], "value")


def test_a_bad_list_raises_its_error(counters):
    with pytest.raises(GLib.Error, match="page-faults") as raised:
        counters.set_event_list("page-fault")
    assert raised.value.matches(Perfq.error_quark(), Perfq.Error.UNKNOWN_EVENT)


def test_the_lists_come_through_with_their_owners_right():
    # A wrong transfer annotation frees something twice, in a later round.
    for _ in range(3):
        events = Perfq.parse_event_list("faults,cs")
        assert [event.get_name() for event in events] == ["page-faults", "context-switches"]
        assert "faults" in events[0].get_aliases()
        assert "task-clock" in [event.get_name() for event in Perfq.list_events()]
        assert "default" in Perfq.list_presets()
        assert "ipc" in Perfq.list_metrics()
        (value,) = Perfq.probe_events("task-clock")
        assert value.get_event().get_unit() == "ns"
        assert value.get_status() == Perfq.EventStatus.COUNTED


def test_the_application_counts_events_of_its_own(counters):
    counters.set_event_list("app-sent")
    counters.declare_event("app-sent", "bytes", None)
    with Perfq.Query.begin(counters, "send") as query:
        assert query.wants_counts()
        query.add_count("app-sent", 2**40)
    assert dict(query.get_result()) == {"app-sent": 2**40}
    assert query.get_result().get_event(0).get_kind() == Perfq.EventKind.APP
    with pytest.raises(GLib.Error, match="cannot name"):
        counters.declare_event("sent", None, None)


def test_a_metric_names_its_inputs():
    inputs, status = Perfq.metric_find_inputs("ipc", lambda event: Perfq.EventStatus.SCALED)
    assert (inputs, status) == (["instructions", "cycles"], Perfq.EventStatus.SCALED)
    assert Perfq.metric_evaluate("ipc", 1, [300, 200]) == (True, 1.5)


def test_a_metric_takes_its_values_from_a_callback():
    values = {"instructions": 300, "cycles": 200}
    assert Perfq.metric_compute("ipc", 1, lambda event: (True, values[event])) == (True, 1.5)


def test_promises_that_the_abi_check_cannot_see():
    assert (Perfq.Error.UNKNOWN_EVENT, Perfq.Error.SYNTAX, Perfq.Error.LIMIT) == (0, 1, 2)
    properties = {each.name: each.value_type for each in Perfq.EventsCounters.list_properties()}
    promised = {
        "enabled": GObject.TYPE_BOOLEAN,
        "event-list": GObject.TYPE_STRING,
        "sample-every": GObject.TYPE_UINT,
    }
    assert properties.items() >= promised.items()


@pytest.mark.parametrize("name", ["EventsCounters", "EventInfo", "DescriptorsHolder"])
def test_no_method_hides_one_of_gobject(name):
    methods = {method.get_name() for method in getattr(Perfq, name).__info__.get_methods()}
    assert methods
    assert methods & set(dir(GObject.Object)) == set()
