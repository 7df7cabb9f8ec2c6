"""What perfqd writes to the query log, and its limits."""

import json
import re
import threading
import time

import pytest
from apps import App
from batches import cell, result
from harness import PERFQD, SOURCE, wait_for
from querylog import AWKWARD_NAME, LARGEST, MINUTE, NOON, Log, stored_sample

VIEWS = "log_info", "query_log", "query_totals", "event_totals"


def query(name="q", faults=1, **facts):
    return result(name, {"page-faults": faults}, **{"start_ns": NOON} | facts)


def test_a_real_query_is_in_the_sqlite3_shell_while_perfqd_writes(bus):
    log = Log(bus)
    app = App(bus, "shop", enabled=True, events="page-faults")
    app.query("warm-up", pages=1)
    made = app.query("checkout", pages=100)
    app.sync()
    wait_for(lambda: log.counts() == (2, 0, 0))

    shown = bus.run("sqlite3", log.path, "SELECT name, events->>'page-faults' FROM query_log")
    assert shown.stdout.splitlines()[1] == "checkout|100"
    assert log.sql("SELECT app, pid, query_id, wall_ns FROM query_log WHERE id = 2") == [
        ("shop", app.pid, made["id"], made["wall_ns"])
    ]
    assert log.value("PRAGMA journal_mode") == "wal"
    assert log.value("PRAGMA user_version") == 1
    assert {file.stat().st_mode & 0o777 for file in log.path.parent.iterdir()} == {0o600}


def test_no_log_makes_no_file(bus):
    log = Log(bus, "--no-log")
    log.submit(query())
    assert log.client.properties()["LogPath"] == ""
    log.stop()
    assert not log.path.exists()


def test_the_columns_hold_the_result(bus):
    log = Log(bus, path=bus.folder / "new folder/é.db").add_sample()

    columns = "time, start_ns, wall_ns, name, query_id, parent_query_id, sample_every"
    assert log.sql(f"SELECT {columns} FROM query_log") == [
        ("2026-03-01 12:00:00.000", NOON + 1500, 4_000_000, "load cart", 2, 1, 1),
        ("2026-03-01 12:00:00.000", NOON + 1, 10_000_000, "checkout", 1, None, 1),
        ("2026-03-01 12:00:59.999", NOON + MINUTE - 1, 2 * 10**9, AWKWARD_NAME, 7, None, 10),
    ]
    _, parent, odd = (
        [json.loads(column) for column in row]
        for row in log.sql("SELECT events, self_events, labels, status, units FROM query_log")
    )
    assert parent[:3] == [
        {"task-clock": 5_000_000, "page-faults": 100},
        {"task-clock": 3_000_000, "page-faults": 70},
        {"tenant": "north", "": AWKWARD_NAME},
    ]
    events, own, labels, status, units = odd
    assert (events["mem_load.l1_miss"], own, labels) == (LARGEST, events, {})
    assert "cache-misses" not in events
    assert status["cache-misses"] == {"status": "denied"}
    assert status["cycles"] == {"status": "scaled", "coverage": 0.25, "flags": ["user-only"]}
    assert status["instructions"] == {"status": "counted", "coverage": 1}
    assert units["power/energy-pkg/"] == {"unit": "Joules", "scale": 0.5}


def test_the_stored_file_of_version_1_is_what_perfqd_writes_and_goes_on(bus):
    def contents(log):
        rows = log.json("export")
        widths = {"query_totals": 9, "event_totals": 17}
        totals = [row[:n] for view, n in widths.items() for row in log.sql(f"SELECT * FROM {view}")]
        return [row | {"pid": 0, "uid": 0} for row in rows], [row[:3] + row[4:] for row in totals]

    def columns(log):
        return [log.sql("SELECT name FROM pragma_table_info(?)", view) for view in VIEWS]

    fresh = Log(bus, path=bus.folder / "fresh.db").add_sample()
    fresh.stop()
    stored = stored_sample(bus)
    released = columns(stored)
    assert contents(stored) == contents(fresh)
    assert [new[: len(old)] for old, new in zip(released, columns(fresh), strict=True)] == released

    log_id = stored.value("SELECT log_id FROM log_info")
    log = Log(bus)
    wait_for(lambda: columns(stored) == columns(fresh))
    assert contents(stored) == contents(fresh)
    assert log.add(query("checkout")) == (1, 0, 0)
    assert stored.sql("SELECT * FROM log_info") == [(log_id, 4, 0)]
    assert stored.value("SELECT sum(count) FROM query_totals WHERE name = 'checkout'") == 2


def test_totals_are_by_minute_application_and_name(bus):
    log = Log(bus)
    log.add(query("a", 10, wall_ns=5), query("a", 20, start_ns=NOON + MINUTE))
    log.add(
        query("a", cell(30, "scaled", 0.5), wall_ns=7, start_ns=NOON + MINUTE - 1, sample_every=4),
        query("a", "denied", wall_ns=1),
        query("b", "unsupported"),
    )
    log.add(query("a", LARGEST), app="other", repeat=2)

    order = "ORDER BY app DESC, name, time"
    columns = "time, count, estimated_count, wall_sum_ns, wall_max_ns"
    assert log.sql(f"SELECT {columns} FROM query_totals {order}")[:2] == [
        ("2026-03-01 12:00:00", 3, 6, 13, 7),
        ("2026-03-01 12:01:00", 1, 1, 1000, 1000),
    ]
    assert log.sql(f"SELECT count, sum, max, scaled_count, missing FROM event_totals {order}") == [
        (2, 40, 30, 1, "denied"),
        (1, 20, 20, 0, None),
        (0, None, None, 0, "unsupported"),
        (2, 2**63 - 1, 2**63 - 1, 0, None),
    ]


def test_names_past_the_limit_of_a_minute_are_totalled_together(bus):
    log = Log(bus)
    log.add(*(query(f"q{i}") for i in range(2000)))
    assert log.sql("SELECT count(*), max(count) FROM query_totals") == [(2000, 1)]

    for first in range(2000, 20_000, 6000):
        log.add(*(query(f"q{i}") for i in range(first, first + 6000)))
    log.add(query("mine"), app="other")
    assert log.value("SELECT count FROM query_totals WHERE name = '(other)'") == 18_000
    assert log.value("SELECT name FROM query_totals WHERE app = 'other'") == "mine"
    assert log.value("SELECT sum(sum) FROM event_totals") == 20_001
    assert log.value("SELECT count(DISTINCT name) FROM query_log") == 20_001


def test_a_query_named_like_the_overflow_has_its_own_totals(bus):
    log = Log(bus)
    log.add(query("(other)", 5))
    log.add(*(query(f"q{i}") for i in range(2009)))
    log.add(query("(other)", 5))

    for view, column, expected in ("query_totals", "count", 2), ("event_totals", "sum", 10):
        sql = f"SELECT overflow, name, {column} FROM {view} WHERE name = '(other)' ORDER BY 1"
        assert log.sql(sql) == [(0, "(other)", expected), (1, "(other)", 10)]
    for command in ["log", "--totals"], ["compare", "--since=2026-03-01"]:
        lines = log.json(*command, "--name=other")
        counts = {line["overflow"]: line.get("after", line)["count"] for line in lines}
        assert counts == {False: 2, True: 10}
        names = re.findall(r"\S*\(other\)", log.ctl(*command, "--name=other").stdout)
        assert sorted(names) == ["(other)", "\\(other)"]


@pytest.mark.parametrize("rate", [None, 10])
def test_a_burst_passes_and_then_the_rate_holds(bus, rate):
    log = Log(bus, *([f"--log-rate={rate}"] if rate else []))
    start = time.monotonic()
    assert log.add(query(), repeat=50_000) == (50_000, 0, 0)

    written, limited, failed = log.add(query(), repeat=100_000)
    assert written <= 50_001 + (time.monotonic() - start + 0.02) * (rate or 1000)
    assert (written + limited, failed) == (150_000, 0)
    assert log.value("SELECT count(*) FROM query_log") == written
    # A result past the rate is counted as it arrives, and its totals are written later.
    wait_for(lambda: log.sql("SELECT count, sum FROM event_totals") == [(150_000, 150_000)])

    assert log.add(query(), app="quiet", repeat=1000)[0] == written + 1000
    wait_for(lambda: log.add(query())[0] > written + 1000)


def test_rate_0_is_no_limit(bus):
    assert Log(bus, "--log-rate=0").add(query(), repeat=100_000) == (100_000, 0, 0)


def size_on_disk(log):
    return sum(file.stat().st_size for file in log.path.parent.glob("query-log.db*"))


def test_the_size_cap_removes_the_oldest_rows_and_keeps_their_totals(bus):
    log = Log(bus, "--log-size=2MB")
    sizes = []
    done = threading.Event()

    def measure():
        while not done.wait(0.002):
            sizes.append(size_on_disk(log))

    log.add(query("first"))
    watcher = threading.Thread(target=measure)
    watcher.start()
    try:
        assert log.add(query("x" * 200, start_ns=NOON + MINUTE), repeat=30_000) == (30_001, 0, 0)
    finally:
        done.set()
        watcher.join()

    assert 1_400_000 < max(*sizes, size_on_disk(log)) <= 2_000_000
    ((first, last, count),) = log.sql("SELECT min(id), max(id), count(*) FROM query_log")
    assert (last, count) == (30_001, last - first + 1)
    assert 4000 < count < 10_000
    assert log.sql("SELECT count FROM query_totals ORDER BY time") == [(1,), (30_000,)]


def test_a_lower_cap_shrinks_the_file(bus):
    log = Log(bus)
    log.add(query("x" * 200), repeat=15_000)
    log.stop()
    assert size_on_disk(log) > 4_000_000

    log = Log(bus, "--log-size=1MB")
    assert log.add(query("new")) == (1, 0, 0)
    assert size_on_disk(log) <= 1_000_000
    assert log.sql("SELECT id, name FROM query_log ORDER BY id DESC LIMIT 1") == [(15_001, "new")]


@pytest.mark.parametrize("option", ["--log-size=999kB", "--log-size=lots", "--log-rate=-1"])
def test_a_bad_limit_is_refused(bus, option):
    done = bus.run(PERFQD, option, check=False)
    assert done.returncode != 0
    assert option[6:10] in done.stderr


def test_the_statements_of_the_manual(bus):
    log = stored_sample(bus)
    manual = (SOURCE / "docs/log.md").read_text()
    assert [log.sql(sql) for sql in re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)] == [
        [("north", 70), (None, 30)],
        [("2026-03-01 12:00:00", 100)],
    ]

    dotted = """SELECT events->>'$."mem_load.l1_miss"' FROM query_log WHERE id = 3"""
    assert log.value(dotted) == float(LARGEST)
    Log(bus).add(query())
    for (view,) in log.sql("SELECT name FROM sqlite_schema WHERE type = 'view'"):
        for (column,) in log.sql("SELECT name FROM pragma_table_info(?)", view):
            assert f"`{column}`" in manual
