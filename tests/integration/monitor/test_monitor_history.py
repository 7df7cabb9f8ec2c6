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
        window.choose("Period", "Home", "Down")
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
