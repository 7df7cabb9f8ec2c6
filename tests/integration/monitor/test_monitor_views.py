"""Each view shows values that are known beforehand."""

import signal

import pytest
from apps import App
from batches import Submitter, cell, result


@pytest.fixture
def shop(bus, perfqd, window):
    submitter = Submitter(bus, "shop", enabled=True)
    window.shows("Waiting for Queries")
    return submitter


def test_live_table(shop, window):
    markup = "<b>a</b> &amp; <"
    shop.submit(
        result("exact", {"cycles": 200, "instructions": 500}, wall_ns=1_500_000),
        result("scaled", {"cycles": cell(300, "scaled", 0.25), "instructions": 150}),
        result("partial", {"cycles": cell(100, "partial"), "instructions": 100}),
        result(markup, {"cycles": "denied", "instructions": 1}),
    )
    live = window.table("Live queries")

    def shows(*names):
        window.until(lambda: live.read("Query") == [(name,) for name in names])

    window.until(lambda: "ipc" in live.headers())
    window.click(live.headers()["cycles"])
    shows("scaled", "exact", "partial", markup)
    assert live.read("Wall Time", "cycles", "ipc") == [
        ("1.00 µs", "~300", "~0.500"),
        ("1.50 ms", "200", "2.50"),
        ("1.00 µs", ">100", "—"),
        ("1.00 µs", "—", "—"),
    ]
    scaled, exact, partial, denied = (row["cycles"].description for row in live.cells())
    assert "25% of the time" in scaled and "too low" in partial
    assert (exact, denied) == ("", "Denied.")

    window.click(live.headers()["cycles"])
    shows("partial", "exact", "scaled", markup)
    window.open_menu("alt+s")
    window.press("Up", "Return")
    shows("scaled", "exact", "partial", markup)

    window.press("ctrl+f")
    window.type("AL")
    shows("scaled", "partial")
    window.type("z")
    window.shows("No Matching Queries")

    window.press("Escape", "ctrl+p")
    window.shows("Paused")
    shop.submit(result("skipped", {"cycles": 900}) * 3)
    window.shows("3 skipped")
    window.press("ctrl+p")
    window.until(lambda: not any("Paused" in text for text in window.root.texts()))
    shop.submit(result("resumed", {"cycles": 800}))
    shows("resumed", "scaled", "exact", "partial", markup)


def test_wide_table_has_fewer_rows(shop, window):
    shop.submit(result("q", {f"event-{n}": n for n in range(56)}) * 81)
    window.shows("81 queries")
    assert "Limited to 81 queries" not in window.root.texts()
    shop.submit(result("q", {f"event-{n}": n for n in range(56)}) * 500)
    window.shows("Limited to 82 queries")


def test_top_and_charts(shop, window):
    shop.submit(
        *(result("often", {"page-faults": n}, wall_ns=1000) for n in range(1, 41)),
        result("slow", {"page-faults": 2, "cycles": "denied"}, wall_ns=2_000_000),
    )
    window.table("Live queries")
    window.press("alt+2")
    top = window.table("Top queries")
    by_time = [("slow", "1", "2.00 ms"), ("often", "40", "1.00 µs")]
    window.until(lambda: top.read("Query", "Count", "Mean") == by_time)

    window.choose("Metric", "Down")
    by_faults = ("often", "820", "20.5", "20", "38", "40")
    window.until(lambda: top.read("Query", "Total", "Mean", "p50", "p95", "p99")[0] == by_faults)

    window.click(top.cells()[0]["Query"])
    window.shows("40 queries · p50 20 · p95 38 · p99 40")
    timeline = window.find("image", "Chart over time")
    window.until(lambda: timeline.description.startswith("Mean of page-faults: 20.5 at"))
    window.activate(window.find("button", "Maximum"))
    window.until(lambda: timeline.description.startswith("Maximum of page-faults: 40 at"))

    for _ in range(2):
        window.press("ctrl+f")
        window.until(lambda: "search box" in dict(window.root.walk()).values())
        window.press("Escape")
        window.until(lambda: "search box" not in dict(window.root.walk()).values())

    window.choose("Metric", "End")
    window.shows("No Values for This Metric")


def test_detail_by_keyboard(bus, perfqd, window):
    app = App(bus, "shop", enabled=True, events="page-faults")
    window.shows("Waiting for Queries")
    work = {"pages": 100, "child": "<i>scan", "child_pages": 20, "helper_pages": 3}
    app.query("checkout", labels={"user": "<ann>", "a": "b" * 500}, **work)
    live = window.table("Live queries")
    window.until(lambda: len(live.read()) == 2)
    window.press("ctrl+f", "Return", "Return")

    children = window.table("Children")
    columns = "Query", "page-faults\nTotal", "page-faults\nSelf"
    family = [("checkout", "123", "103"), ("     <i>scan", "20", "20")]
    window.until(lambda: children.read(*columns) == family)
    threads = window.table("Threads")
    window.until(lambda: threads.read("page-faults") == [("100",), ("3",)])
    assert threads.read("Thread")[0] == (str(app.pid),)
    assert {"user", "<ann>", f"shop, process {app.pid}"} <= set(window.root.texts())

    window.click(children.cells()[1]["Query"])
    window.until(lambda: threads.read("page-faults") == [("20",)])
    window.press("alt+p")
    window.shows("<ann>")
    window.press("Escape")
    window.table("Live queries")


def test_every_result_is_shown_or_counted_as_dropped(shop, window):
    window.shows("None dropped")
    window.process.send_signal(signal.SIGSTOP)
    for _ in range(40):
        shop.submit(result("q", {f"event-{n}": n for n in range(30)}) * 500)
    window.process.send_signal(signal.SIGCONT)

    def counts():
        found = [text.split()[0] for text in window.root.texts() if " results" in text]
        return len(found) == 2 and sum(map(int, found))

    window.until(lambda: counts() == 20_000)
    shop.submit(dropped=5)
    window.until(lambda: counts() == 20_005)
