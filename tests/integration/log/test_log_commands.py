"""perfqctl log and perfqctl compare."""

import json
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from batches import result
from guards import SANITIZED
from harness import PERFQCTL, Bus
from querylog import AWKWARD_NAME, MINUTE, NOON, SECOND, Log, LogFile, stored_sample

PERIODS = "--since=2026-03-01 13:00", "--until=2026-03-01 14:00"


def query(name, minute, ms, faults):
    start_ns = NOON + minute * MINUTE
    return result(name, {"page-faults": faults}, start_ns=start_ns, wall_ns=ms * 10**6)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """An hour from noon, and the next one, in which “search” gets worse."""
    with Bus(tmp_path_factory.mktemp("shop")) as bus:
        log = Log(bus)
        log.add(*(query(f"step {i}", -1440, 1, i * 7 % 600) for i in range(600)), app="batch")
        log.add(
            query("search", 0, 10, 100),
            query("search", 59, 30, 300),
            query("login", 5, 8, 0),
            query("legacy", 6, 1, 1),
            query("search", 60, 50, 300),
            query("login", 61, 4, 2),
            query("login", 61, 4, 2),
            query("Wishlist", 119, 2, "denied"),
        )
        yield log


def cells(text):
    return [[cell.strip() for cell in line.split("  ") if cell] for line in text.splitlines()]


def test_the_log_shows_the_latest_rows_and_says_that_there_are_more(shop):
    done = shop.ctl("log")
    assert "latest 20" in done.stderr
    table = cells(done.stdout)
    assert table[0] == ["ID", "TIME", "APP", "WALL", "page-faults", "QUERY"]
    assert table[1] == ["589", "2026-02-28 12:00:00", "batch", "1.00 ms", "516", "step 588"]
    assert table[20] == ["608", "2026-03-01 13:59:00", "shop", "2.00 ms", "-", "Wishlist"]
    assert table[-1] == ["denied: page-faults"]
    assert [row["id"] for row in shop.json("log", "--limit", " ALL")] == list(range(1, 609))
    assert [row["id"] for row in shop.json("log", "-n300")] == list(range(309, 609))


@pytest.mark.parametrize(
    ("options", "names"),
    [
        (["--app=shop", "-n2"], ["login", "Wishlist"]),
        (["--app=batch", "-n1"], ["step 599"]),
        (["--name=WISH"], ["Wishlist"]),
        (["--name=%"], []),
        (["--since=2026-03-01 12:59", "--until=2026-03-01 13:01"], ["search", "search"]),
        (["--slower-than=30ms"], ["search"]),
        (["--app=shop", "--where=faults<2"], ["login", "legacy"]),
        (["--sort=page-faults", "-n3"], ["step 257", "step 514", "step 171"]),
        (["--sort=faults", "--since=2026-03-01 13:00"], ["search", "login", "login", "Wishlist"]),
        (["--sort=wall", "-n1"], ["search"]),
    ],
)
def test_filters_and_order(shop, options, names):
    assert shop.names("log", *options) == names


def test_a_pid_selects_rows_and_totals(shop):
    pid = shop.value("SELECT max(pid) FROM query_log")
    assert len(shop.names("log", f"--app={pid}", "--limit=all")) == 608
    assert shop.names("log", f"--app={pid + 1}") == []
    assert {line["app"] for line in shop.json("log", "--totals", f"--app={pid}")} == {"shop"}


def test_the_table_has_units_marks_and_plain_names(bus):
    log = stored_sample(bus)
    text = log.ctl("log", "--columns=cycles,ipc,cache-misses,faults").stdout
    assert cells(text)[3][2:7] == ["=report", "~4000", "~1.50", "-", "-"]
    assert "\\n\\t\\x1b[31m" in text
    assert "1.50 Joules" in log.ctl("log").stdout
    for command in ["log"], ["log", "--totals"], ["compare", "--since=2026-03-01"]:
        for form in [], ["--json"]:
            output = log.ctl(*command, *form).stdout
            assert "日本" in output and not set(output) & set("\x1b\x7f\x9b\u202e\t")
    assert log.names("log", "-n1") == [AWKWARD_NAME]


def test_self_values(bus):
    log = stored_sample(bus)
    assert cells(log.ctl("log", "--self", "-c", "faults").stdout)[2][3:] == ["70", "checkout"]
    assert log.names("log", "--where=faults>70") == ["checkout"]
    assert log.names("log", "--where=faults>70", "--self") == []


def test_json_is_that_of_watch(bus):
    log = Log(bus)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    watch = bus.spawn(PERFQCTL, "watch", "--json", "--limit=3", **pipes)
    assert "Watching" in watch.stderr.readline()
    log.add_sample()

    logged = log.json("log")
    assert [row.pop("id") for row in logged] == [1, 2, 3]
    assert logged[0]["units"] == {"task-clock": {"unit": "ns", "scale": 1}}
    assert logged == [json.loads(line) for line in watch.stdout]


def test_it_finds_the_log_with_and_without_perfqd(bus):
    def last_name(**options):
        return json.loads(bus.run(PERFQCTL, "log", "-n1", "--json", **options).stdout)["name"]

    missing = bus.run(PERFQCTL, "log", check=False)
    assert missing.returncode == 1 and "query-log.db: there is no such file" in missing.stderr

    stored_sample(bus)
    assert last_name() == last_name(env={"DBUS_SESSION_BUS_ADDRESS": "disabled:"}) == AWKWARD_NAME
    Log(bus, path=bus.folder / "elsewhere.db").add(query("moved", 0, 1, 1))
    assert last_name() == "moved"


def test_commands_see_what_perfqd_has_just_received(bus):
    log = Log(bus)
    log.add(query("q", 0, 1, 1))
    for count in range(2, 12, 2):
        log.submit(query("q", 0, 1, 1))
        assert len(log.json("export")) == count
        log.submit(query("q", 0, 1, 1))
        assert json.loads(bus.run(PERFQCTL, "log", "--totals", "-j").stdout)["count"] == count + 1


def test_a_damaged_row_is_an_error_and_not_a_zero(bus):
    log = stored_sample(bus)
    for events in (
        "{}",
        '{"task-clock":1,"page-faults":"x"}',
        '{"page-faults":1,"task-clock":2}',
        '{"task-clock',
        '{"\\',
        "",
    ):
        log.sql("UPDATE results SET events = ? WHERE id = 2", events)
        done = log.ctl("export", check=False)
        assert done.returncode == 1 and "Row 2 of the query log" in done.stderr


def test_totals_over_time(shop):
    def history(*options):
        return [
            (line["name"], (line["since_ns"] - NOON) // MINUTE, line["count"], line["wall_max_ns"])
            for line in shop.json("log", "--totals", *options)
        ]

    ms = 10**6
    by_minute = [("search", 0, 1, 10 * ms), ("search", 59, 1, 30 * ms), ("search", 60, 1, 50 * ms)]
    assert history("--name=search") == history("--name=search", "--limit=all") == by_minute
    assert history("--name=search", "-n2") == by_minute[1:]
    assert history("--name=search", "--step=1h") == [("search", 0, 2, 30 * ms), by_minute[2]]
    assert history("--sort=max", "-n2") == [by_minute[2], by_minute[1]]
    assert history("--where=count>1") == [("login", 61, 2, 4 * ms)]
    assert history("--step=1d", "--name=search", *PERIODS) == [by_minute[2]]
    assert len(history("--limit=all")) == 607

    table = cells(shop.ctl("log", "--step=1d", "--name=search", env={"TZ": "IST-5:30"}).stdout)
    assert table[:2] == [
        ["TIME", "APP", "COUNT", "SUM", "MEAN", "MAX", "page-faults", "QUERY"],
        ["2026-03-01 00:00", "shop", "3", "90.0 ms", "30.0 ms", "50.0 ms", "233", "search"],
    ]


def test_totals_keep_the_units_of_events_that_this_machine_lacks(bus):
    (line,) = stored_sample(bus).json("log", "--totals", "--app==report")
    energy = line["events"]["power/energy-pkg/"]
    assert (energy["unit"], energy["scale"]) == ("Joules", 0.5)


def test_compare_says_when_its_periods_are_not_alike(bus):
    log = Log(bus)
    log.add(result("q", {"x": 1}, start_ns=NOON, sample_every=10), query("q", 60, 1, 1))
    done = log.ctl("compare", *PERIODS)
    assert ("sampled: counts and sums" in done.stdout, done.stderr) == (True, "")
    assert "overlap" in log.ctl("compare", *PERIODS, "--baseline=2026-03-01 12:01").stderr


def test_compare_puts_the_greatest_rise_first(shop):
    text = shop.ctl("compare", *PERIODS).stdout
    assert text.startswith("Before: 2026-03-01 12:00 to 2026-03-01 13:00\nAfter:  2026-03-01 13:00")
    assert cells(text)[3:8] == [
        ["APP", "COUNTS", "BEFORE", "AFTER", "CHANGE", "page-faults", "QUERY"],
        ["shop", "2 → 1", "20.0 ms", "50.0 ms", "+150% (few rows)", "+50.0% (few rows)", "search"],
        ["shop", "1 → 2", "8.00 ms", "4.00 ms", "-50.0% (few rows)", "from 0 (few rows)", "login"],
        ["shop", "0 → 1", "2.00 ms", "new", "Wishlist"],
        ["shop", "1 → 0", "1.00 ms", "gone", "legacy"],
    ]
    assert shop.names("compare", *PERIODS, "--sort=faults", "-n2") == ["login", "search"]
    assert shop.names("compare", *PERIODS, "--where=count>1") == ["login"]


def test_compare_as_json(shop):
    search, login, new, _ = shop.json("compare", *PERIODS)
    assert search["change_percent"] == pytest.approx(
        {"count": -50, "sum": 25, "mean": 150, "max": 200 / 3, "page-faults": 50}
    )
    assert search["before"]["events"]["page-faults"]["total"]["sum"] == 400
    assert "page-faults" not in login["change_percent"]
    assert new["before"] == {"since_ns": NOON, "until_ns": NOON + 60 * MINUTE, "count": 0}
    assert (new["after"]["events"], new["after"]["missing"]) == ({}, {"page-faults": "denied"})


@pytest.mark.parametrize(
    ("baseline", "count"),
    [("2026-03-01 12:01", 2), ("2026-03-01 12:00 .. 2026-03-01 12:59:30", 1), ("2026-02-01", 0)],
)
def test_compare_with_a_baseline(shop, baseline, count):
    (line,) = shop.json("compare", *PERIODS, "--name=search", "--baseline", baseline)
    assert line["before"]["count"] == count


def test_compare_says_that_the_log_is_younger_than_the_baseline(shop):
    done = shop.ctl("compare", *PERIODS, "--baseline=2026-02-01")
    assert "begins at 2026-02-28 12:00, after the baseline" in done.stderr


def clock(minute):
    return f"2026-03-01 {12 + minute // 60}:{minute % 60:02}"


@pytest.fixture(scope="module", params=["with its record", "as first released"])
def capped(request, tmp_path_factory):
    """Two hours of 20 names a minute, less what the size cap of the first release would remove.

    Yields the log and the first minute that it still has.
    """
    with Bus(tmp_path_factory.mktemp("capped")) as bus:
        log, first = Log(bus), 50
        log.add(query("rare", 0, 1, 1))
        for start in 0, first:
            minutes = range(start, 120 if start else first)
            log.add(*(query(f"q{i}", m, 1, 1) for m in minutes for i in range(20)))
        log.add(query("rare", 119, 1, 1), app="cron")
        log.sql("DELETE FROM results WHERE start_ns < ?", NOON + first * MINUTE)
        log.sql("DELETE FROM minutes WHERE minute_ns < ?", NOON + first * MINUTE)
        if request.param == "with its record":
            log.add(query("a long query that ends only now", 1, 1, 1))
            yield log, first
            return

        log.stop()
        old = LogFile(bus, shutil.copy(log.path, bus.folder / "old.db"))
        old.sql("DROP TABLE removals")
        yield old, first


def test_compare_says_that_the_size_cap_has_removed_the_baseline(capped):
    log, first = capped
    options = f"--since={clock(115)}", f"--until={clock(120)}"
    done = log.ctl("compare", *options, f"--baseline={clock(first - 5)}", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert f"removed the totals before {clock(first)}, so the baseline is gone" in done.stderr

    whole = log.ctl("compare", *options, f"--baseline={clock(first)}", "--name=rare")
    assert (cells(whole.stdout)[4][-2], whole.stderr) == ("new", "")

    options += (f"--baseline={clock(first - 3)}",)
    part = log.ctl("compare", *options, "--name=rare")
    assert part.stdout.startswith(f"Before: {clock(first)} to {clock(first + 2)}")
    assert cells(part.stdout)[4][-2] == "unknown" and "part of the baseline" in part.stderr
    (line,) = log.json("compare", *options, "--name=q10")
    assert (line["before"]["count"], line["before"]["partly_removed"]) == (2, True)
    assert line["change_percent"] == {"mean": 0, "max": 0, "page-faults": 0}


def test_listings_say_that_the_size_cap_has_removed_their_start(capped):
    log, first = capped
    (line,) = log.json("log", "--step=1d", "--name=q10")
    assert (line["since_ns"], line["count"]) == (NOON + first * MINUTE, 120 - first)
    assert f"totals before {clock(first)}" in log.ctl("log", "--step=1d", "--name=q10").stderr
    assert "size cap" not in log.ctl("log", "--totals").stderr
    assert log.ctl("log", "--step=1d", "--name=q10", f"--since={clock(first)}").stderr == ""
    for command in "log", "export":
        assert "removed the rows before" in log.ctl(command, f"--until={clock(1)}").stderr


def test_sorted_totals_take_little_memory(bus):
    log = Log(bus, "--log-rate=1")
    others = {f"e{i}": 1 for i in range(6)}
    for minute in range(20):
        start_ns = NOON + minute * MINUTE
        counts = ({"page-faults": i * 20 + minute} | others for i in range(1000))
        log.add(*(result(f"q{i}", c, start_ns=start_ns) for i, c in enumerate(counts)))

    def peak_kb(limit):
        """Taken while more than a pipe holds is still to be written."""
        command = log.command("log", "--totals", "--sort=faults", f"--limit={limit}", "--json")
        process = bus.spawn(*command, stdout=subprocess.PIPE)
        first = process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
        lines = map(json.loads, [first, *process.stdout])
        faults = [line["events"]["page-faults"]["total"]["sum"] for line in lines]
        return int(re.search(r"VmHWM:\s*(\d+)", status)[1]), faults

    (few, _), (every, faults) = peak_kb(1000), peak_kb("all")
    assert faults == list(reversed(range(20_000)))
    assert SANITIZED or every < few + 5000


def test_compare_takes_the_last_hour_up_to_now(bus):
    log = Log(bus)
    now = time.time_ns()
    log.add(*(result("q", {"x": 1}, start_ns=now - s * SECOND) for s in (0, 3000, 5000, 7500)))
    (line,) = log.json("compare")
    assert (line["before"]["count"], line["after"]["count"]) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["log", "--where=count>1"], "single result has no “count”"),
        (["log", "--sort=page-fualts"], "page-faults"),
        (["log", "--sort=name"], "a metric, or wall"),
        (["compare", "--sort=cout"], "count, sum, mean"),
        (["log", "--where=faults>1 and wall>1ms"], "its own --where"),
        (["log", "--limit=0"], "0"),
        (["log", "--label= =north"], "a key and a value"),
        (["log", "--by= "], "a label's key"),
        (["log", "--step=90s"], "whole number of minutes"),
        (["log", "--step=400d"], "up to a year"),
        (["log", "--totals", "--sort=p99"], "no percentiles"),
        (["compare", "--baseline=1h ago..2h ago"], "must end"),
        (["compare", "--baseline=soon"], "soon"),
        (["compare", "--baseline", __file__], "use --baseline-log"),
        (["compare", __file__, __file__], "--log names a query log"),
        (["compare", "--since=2100-01-01"], "empty"),
    ],
)
def test_bad_options(shop, arguments, cause):
    done = shop.ctl(*arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
