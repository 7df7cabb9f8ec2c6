"""History reads the query log, with a service or without."""

from batches import result
from querylog import MINUTE, NOON, Log, stored_sample
from window import QUICK, Window

ENV = QUICK | {"TZ": "UTC"}


def test_a_log_of_the_first_release_opens_with_no_service(bus):
    with Window(bus, stored_sample(bus).path, env=ENV) as window:
        window.shows("2026-03-01 12:00 to 12:01")
        names = window.table("Logged queries")
        rows = [("checkout", "10.0 ms", "100"), ("load cart", "4.00 ms", "30")]
        window.until(
            lambda: names.read("Query", "Wall Time\nTotal", "page-faults\nMean")[1:] == rows
        )
        assert "sampled queries" in names.cells()[0]["Count"].description
        window.shows("1 event cannot be counted: cache-misses.")

        window.click(names.cells()[1]["Query"])
        dearest = window.table("Dearest queries")
        window.until(
            lambda: dearest.read("Started", "Wall Time") == [("Mar 1 12:00:00", "10.0 ms")]
        )
        assert not window.root.find("button", "Profile")
        window.quit()


def test_a_name_over_hours(bus):
    log = Log(bus)
    for minute, faults in (0, 10), (70, 20), (130, 30), (130, 50), (179, 70):
        log.add(result("search", {"page-faults": faults}, start_ns=NOON + minute * MINUTE))
    log.add(result("search more", {"page-faults": 999}, start_ns=NOON + 130 * MINUTE, wall_ns=1))
    log.stop()

    with Window(bus, log.path, env=ENV) as window:
        names = window.table("Logged queries")
        window.until(lambda: names.read("Count", "page-faults\nMean")[0] == ("5", "36"))
        window.choose("Period", "Home", "Down", "Down")
        window.shows("2026-03-01 14:00 to 15:00")
        window.until(lambda: names.read("Count", "page-faults\nMean")[0] == ("3", "50"))

        window.click(names.cells()[0]["Query"])
        window.shows("3 queries of shop from 2026-03-01 14:00 to 15:00")
        window.choose("Metric", "End")
        dearest = window.table("Dearest queries")
        window.until(lambda: dearest.read("page-faults") == [("70",), ("50",), ("30",)])

        window.activate(window.find("button", "Earlier"))
        window.shows("1 query of shop from 2026-03-01 13:00 to 14:00")
        chart = window.find("image", "Chart over time")
        latest = "Mean of page-faults: 20 from 2026-03-01 13:10 to 13:11, 1 query"
        window.until(lambda: chart.description == latest)
        window.until(lambda: dearest.read("page-faults") == [("20",)])
        window.quit()


def test_two_periods_compared(bus):
    log = Log(bus)

    def add(name, minute, faults, *walls_us):
        start_ns = NOON + minute * MINUTE
        events = {"page-faults": faults}
        log.add(*(result(name, events, start_ns=start_ns, wall_ns=us * 1000) for us in walls_us))

    for minute, slower, faults, jitter in (0, 100, 40, 0), (1, 1000, 10, 5):
        add("slower", minute, faults, *[slower] * 20)
        add("steady", minute, 7, *(100 + jitter + 50 * (n % 3 - 1) for n in range(21)))
    add("once", 0, 1, 1)
    add("once", 1, 1, 50)
    add("vanished", 0, 1, 30)
    add("added", 1, 1, 40, 40)
    log.stop()

    with Window(bus, log.path, env=ENV) as window:
        window.choose("Compare with", "Down")
        window.shows("Choose a Period")
        window.choose("Period", "Home")
        window.shows("2026-03-01 12:01 to 12:02, against 2026-03-01 12:00 to 12:01.")
        window.shows("5 names, 1 new, 1 gone")
        names = window.table("Logged queries")
        columns = "Query", "Mean Time\nChange", "Mean Time\nBefore", "Count\nAfter"
        rows = [
            ("slower", "+900%", "100 µs", "20", "-75.0%"),
            ("once", "(+4900%)", "1.00 µs", "1", "(0%)"),
            ("steady", "(+5.00%)", "100 µs", "21", "(0%)"),
            ("added", "new", "", "2", ""),
            ("vanished", "gone", "30.0 µs", "", ""),
        ]
        window.until(lambda: names.read(*columns, "page-faults\nChange") == rows)
        note = names.cells()[2]["Mean Time\nChange"].description
        assert note.startswith("From 100 µs to 105 µs. The 95% interval is -")

        window.choose("Period", "Down")
        window.shows("The log begins at 2026-03-01 12:00.")
        window.choose("Compare with", "Home")
        window.until(lambda: names.read("Query", "Wall Time\nTotal")[0] == ("slower", "22.0 ms"))
        window.quit()


def test_totals_that_were_merged_into_days(bus):
    log = Log(bus, "--log-size=1MB").add_days()
    log.stop()

    with Window(bus, log.path, env=ENV) as window:
        window.shows("2026-03-01 00:00 to 2026-03-04 09:55")
        names = window.table("Logged queries")
        window.press("ctrl+f")
        window.type("q7")
        window.until(lambda: names.read("Count", "page-faults\nMean") == [("240", "7")])

        window.press("Return", "Return")
        window.shows("240 queries of shop")
        window.press("Escape")
        window.choose("Period", "End", "Up", "Up", "Up")
        window.choose("Compare with", "Down")
        window.shows("They differ in length")
        changes = "Mean Time\nChange", "p95 Time\nChange", "Count\nAfter"
        window.until(lambda: names.read(*changes) == [("0%?", "—", "80")])
        window.quit()
