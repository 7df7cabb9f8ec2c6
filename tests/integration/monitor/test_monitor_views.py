"""Each view shows values that are known beforehand."""

import signal

import pytest
from apps import App
from batches import Submitter, cell, result
from querylog import Log
from window import QUICK, Window


@pytest.fixture
def shop(bus, perfqd, window):
    submitter = Submitter(bus, "shop", enabled=True)
    window.press("alt+1")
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


def test_a_table_gains_its_rows_as_it_is_scrolled(shop, window):
    shop.submit(*(result(f"q{n}", {"page-faults": n}) for n in range(90)))
    live = window.table("Live queries")
    window.until(live.read)
    window.press("ctrl+f", "Return")
    window.until(lambda: window.press("End") or live.cells(90)[-1]["Query"].name == "q0")


def test_top_starts_from_the_service_and_opens_a_name(bus):
    log = Log(bus)
    name = "SELECT " + "a_long_column_name, " * 9 + "b FROM <t>"
    often = (
        result(name, {"page-faults": n}, own={"page-faults": 1}, wall_ns=100_000 + n % 7)
        for n in range(1, 41)
    )
    log.add(*often, result("slow", {"page-faults": 900, "cycles": 5}, wall_ns=2_000_000))

    with Window(bus, env=QUICK) as window:
        top = window.table("Top queries")
        columns = "Query", "Wall Time\nTotal", "Count", "page-faults\nMean", "cycles\nMean"
        short = "SELECT … FROM <t>"
        by_time = [(short, "4.00 ms", "40", "20.5", "—"), ("slow", "2.00 ms", "1", "900", "5")]
        window.until(lambda: top.read(*columns) == by_time)
        window.choose("Events as", "End")
        window.until(lambda: top.read("page-faults\nSelf Total") == [("40",), ("900",)])

        window.click(top.cells()[0]["Query"])
        assert window.shows("FROM <t>") == name
        window.shows("40 queries of shop since")
        figures = window.table("Figures")
        faults = ("page-faults", "20.5", "40", "820", "40")
        columns = "Metric", "Mean", "Maximum", "Total", "Self Total"
        window.until(lambda: figures.read(*columns)[1] == faults)

        # The dearest are from both the log and the window's own results, and none comes twice.
        window.choose("Metric", "End")
        log.add(result(name, {"page-faults": 77}), result(name + "2", {"page-faults": 99}))
        dearest = window.table("Dearest queries")
        expected = [(str(n),) for n in (77, *range(40, 31, -1))]
        window.until(lambda: dearest.read("page-faults") == expected)
        window.shows("1 query · p50 77")
        timeline = window.find("image", "Chart over time")
        window.until(lambda: timeline.description.startswith("Mean of page-faults: 77 at"))

        # Clearing is the window's own affair.
        window.press("Escape", "ctrl+l")
        window.shows("No Queries in This Period")
        log.add(result("slow", {"page-faults": 4}))
        window.until(lambda: top.read("Count", "page-faults\nSelf Total") == [("1", "4")])
        window.press("alt+a")
        window.until(lambda: top.read("Count") == [("41",), ("2",), ("1",)])
        window.quit()


def test_detail_by_keyboard(bus, perfqd, window):
    app = App(bus, "shop", enabled=True, events="page-faults")
    window.shows("Waiting for Queries")
    window.press("alt+1")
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
    window.press("alt+n")
    window.shows("1 query of shop since")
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


def test_profile_shows_what_perfqctl_says(bus, shop, window):
    def answer(script):
        program = bus.folder / "bin/perfqctl"
        program.parent.mkdir(exist_ok=True)
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)

    shop.submit(result("-a;<b>", {"page-faults": 1}))
    window.press("alt+2")
    window.until(window.table("Top queries").read)
    window.press("ctrl+f", "Return", "Return")
    answer('echo "perfqctl: <no> $*" >&2; exit 1')
    window.activate(window.find("button", "Profile"))
    window.shows("perfqctl: <no> profile --app=shop --name=-a;<b> --duration=10s --format=folded")

    stacks = r"-a:<b>;main;<hot> 750000\n-a:<b>;main;cold 250000\n-a:<b>2;main 5\n"
    started = bus.folder / "started"
    answer(
        f"""trap "printf -- '{stacks}'; echo 3 stacks were cut. >&2; exit 0" INT
        touch {started}; while sleep 0.05; do :; done"""
    )
    window.activate(window.find("button", "Try Again"))
    window.until(started.exists)
    window.activate(window.find("button", "Stop"))
    window.shows("1.00 s (100%) in all")
    assert window.shows("3 stacks were cut.").startswith("The shares are rough")
    window.press("Down", "Down")
    window.shows("750 ms (75.0%) in <hot>")
    window.click(window.find("image", "Flame graph"))
    window.press("Home", "ctrl+f")
    window.type("COLD")
    window.shows("250 ms (25.0%) in matches · 1.00 s (100%) in all")

    answer("echo There were no samples. >&2")
    window.activate(window.find("button", "Profile again"))
    window.shows("There were no samples.")
    window.press("Escape")
    window.table("Figures")
