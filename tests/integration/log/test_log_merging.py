"""Old minutes become hours and days, which read like the rest."""

import itertools
import re

import pytest
from batches import cell, result
from harness import Bus, wait_for
from querylog import LARGEST, MINUTE, NOON, SAMPLE, Log, stored_sample

HOUR = 60 * MINUTE
MIDNIGHT = NOON + 12 * HOUR


@pytest.fixture(scope="module")
def merged(tmp_path_factory):
    with Bus(tmp_path_factory.mktemp("merged")) as bus:
        yield Log(bus, "--log-size=1MB").add_days()


def test_each_result_is_in_one_total_and_the_minutes_are_true(merged):
    assert merged.sql("SELECT DISTINCT hours FROM merged_periods ORDER BY 1") == [(1,), (24,)]
    assert merged.value("SELECT totals_since_ns FROM log_info") == 0
    assert merged.sql("SELECT DISTINCT count FROM query_totals") == [(1,)]
    assert merged.value("SELECT min(minute_ns) FROM query_totals") >= merged.value(
        "SELECT max(until_ns) FROM merged_periods"
    )
    both = "SELECT name, sum FROM event_totals UNION ALL SELECT name, sum FROM merged_event_totals"
    sums = dict(merged.sql(f"SELECT name, sum(sum) FROM ({both}) GROUP BY name"))
    assert sums == {f"q{i}": 240 * i for i in range(50)}


@pytest.mark.parametrize("zone", ["UTC", "IST-5:30"])
@pytest.mark.parametrize("step", ["1m", "7m", "1h", "1d"])
@pytest.mark.parametrize("limit", ["all", "1000"])
def test_lines_of_any_step_cover_each_result_once(merged, zone, step, limit):
    lines = merged.json("log", f"--step={step}", "--name=q7", f"--limit={limit}", env={"TZ": zone})
    starts = [NOON + (h * 60 + m) * MINUTE for h in range(0, 72, 3) for m in range(0, 60, 6)]
    assert all(a["until_ns"] <= b["since_ns"] for a, b in itertools.pairwise(lines))
    assert sum(line["count"] for line in lines) == 240
    for line in lines:
        count = sum(line["since_ns"] <= start < line["until_ns"] for start in starts)
        assert (line["count"], line["events"]["page-faults"]["total"]["sum"]) == (count, 7 * count)


def test_a_line_that_is_longer_than_the_step_says_so(merged):
    done = merged.ctl("log", "--totals", "--name=q7", "--until=2026-03-01 12:01")
    line = dict(zip(*(re.split("  +", text) for text in done.stdout.splitlines()[:2]), strict=True))
    assert (line["TIME"], line["PERIOD"], line["COUNT"]) == ("2026-03-01 00:00", "21.9 h", "40")
    assert "PERIOD" not in merged.ctl("log", "--totals").stdout


def test_compare_widens_its_periods_to_what_is_stored(merged):
    periods = "--since=2026-03-02 03:00", "--until=2026-03-02 04:00"
    options = "compare", *periods, "--name=q7"
    (line,) = merged.json(*options)
    assert (line["after"]["since_ns"], line["after"]["count"]) == (MIDNIGHT, 80)
    assert "longer than was asked" in merged.ctl(*options).stderr

    done = merged.ctl(*options, "--fail-if=page-faults>+10%", check=False)
    assert done.returncode == 1 and "needs every row" in done.stderr


def test_a_late_result_joins_its_day(bus):
    log = Log(bus, "--log-size=1MB").add_days()
    late = {"page-faults": cell(LARGEST, "scaled", 0.5), "cycles": "denied"}
    log.add(result("q7", late, start_ns=NOON, wall_ns=5000))
    log.add(result("next", {"x": 1}))
    wait_for(lambda: log.value("SELECT min(minute_ns) FROM query_totals") > MIDNIGHT)

    (line,) = log.json("log", "--totals", "--name=q7", "--until=2026-03-01 12:01")
    faults = line["events"]["page-faults"]
    assert (line["count"], line["wall_max_ns"], line["missing"]) == (41, 5000, {"cycles": "denied"})
    assert (faults["total"]["sum"], faults["scaled_count"]) == (2**63 - 1, 1)


def test_the_totals_of_the_released_file_survive_merging(bus):
    def totals(log):
        options = "--until=2026-03-01 12:01", "--limit=all"
        lines = [line for line in log.json("log", "--totals", *options) if line["name"][0] != "q"]
        return sorted((line | {"since_ns": 0, "until_ns": 0} for line in lines), key=str)

    before = totals(stored_sample(bus))
    log = Log(bus, "--log-size=1MB").add_days(first=1)
    assert log.value("SELECT min(minute_ns) FROM query_totals") > MIDNIGHT
    assert len(before) == sum(map(len, SAMPLE.values())) and totals(log) == before
