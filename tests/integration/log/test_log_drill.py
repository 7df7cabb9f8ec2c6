"""From a line of the log to one query, its children and its labels."""

import re
import shlex

import pytest
from batches import result
from harness import Bus
from querylog import AWKWARD_NAME, NOON, SECOND, Log, stored_sample

ITEMS = "SELECT price FROM items WHERE order_id = ?"


def query(name, id, parent_id=0, faults=1, start=0, **facts):
    facts |= {"id": id, "parent_id": parent_id, "start_ns": NOON + start * SECOND + id}
    return result(name, {"page-faults": faults}, **facts)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Row 203 is a request with 202 descendants. Later processes use the same ids again."""
    with Bus(tmp_path_factory.mktemp("drill")) as bus:
        log = Log(bus)
        log.add(
            *(query(ITEMS, 10 + i, 2, wall_ns=9000 if i == 6 else 1000) for i in range(200)),
            query("render", 2, 1, faults=205),
            query("audit", 300, 1, faults=4, labels={"tenant": "staff"}),
            query("page", 1, faults=210, labels={"tenant": "north", "status": "200"}),
            query("page", 1, faults=30, start=5, labels={"tenant": "south", "status": "200"}),
            query(ITEMS, 2, 1, faults=20, start=5),
            query("cron", 1, faults=7, start=9),
        )
        log.add(query("stranger", 2, 1), app="other")
        yield log


def cells(text):
    return [re.split("  +", line.strip()) for line in text.splitlines()]


def test_a_query_shows_its_children_folded(shop):
    text = shop.ctl("log", "--id", "203").stdout
    assert "Labels      tenant=north\n            status=200\n" in text
    assert cells(text)[-5:-1] == [
        ["203", "1.00 µs", "210", "page"],
        ["201", "1.00 µs", "205", "render"],
        ["7", "208 µs", "200", f"200 x {ITEMS}"],
        ["202", "1.00 µs", "4", "audit"],
    ]
    assert "205    render\n" in text and "200      200 x SELECT" in text

    (line,) = shop.json("log", "--id=201")
    (child,) = line["descendants"]
    assert line["parent_id"] == 203
    assert (child["name"], child["count"], child["depth"]) == (ITEMS, 200, 1)
    assert [child["count"] for child in shop.json("log", "--id=204")[0]["descendants"]] == [1]


def test_a_query_shows_its_whole_name_and_statuses(bus):
    log = stored_sample(bus)
    text = log.ctl("log", "--id=3").stdout
    assert ["cycles", "~4000", "~4000", "scaled from 25%, user-only"] in cells(text)
    assert ["cache-misses", "-", "-", "denied"] in cells(text)
    assert "日本" in text and not set(text) & set("\x1b\x7f\x9b\u202e\t")
    assert log.names("log", "--id=3") == [AWKWARD_NAME]


def test_missing_rows_are_said_to_be_missing(bus):
    log = stored_sample(bus)
    assert "Its latest is 3" in log.ctl("log", "--id=4", check=False).stderr
    log.sql("DELETE FROM results WHERE id = 1")
    assert "no longer" in log.ctl("log", "--id=1", check=False).stderr
    for option in "--id=2", "--by=tenant":
        assert "lacks 1 row " in log.ctl("log", option).stderr


def test_a_circle_of_parents_ends(bus):
    log = Log(bus)
    log.add(query("a", 1, 2, labels={"k": "v"}), query("b", 2, 1), query("c", 3, 3))
    assert [len(log.json("log", f"--id={i}")[0]["descendants"]) for i in (1, 2, 3)] == [0, 1, 0]
    assert log.names("log", "--label=k=v") == ["a"]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        (["--label=tenant=north"], range(1, 204)),
        (["--label", " tenant = south "], [204, 205]),
        (["--label=tenant=staff", "--label=status=200"], [202]),
        (["--label=status=200", "--name=select", "--since=2026-03-01 12:00:01"], [205]),
        (["--label=tenant=nor"], []),
    ],
)
def test_a_label_keeps_the_children_of_its_query(shop, options, ids):
    for command in ["log", "--limit=all"], ["export"]:
        assert [row["id"] for row in shop.json(*command, *options)] == list(ids)
    csv = shop.ctl("export", "--format=csv", *options).stdout
    assert len(csv.splitlines()[1:]) == len(ids)


def test_sums_by_a_label_count_no_child_twice(shop):
    def sums(*options):
        lines = shop.json("log", "--by=tenant", "--app=shop", "--sort=faults", *options)
        faults = [line["events"]["page-faults"]["total"]["sum"] for line in lines]
        return [(x.get("value"), x["count"], n) for x, n in zip(lines, faults, strict=True)]

    assert sums() == [("north", 1, 210), ("south", 1, 30), (None, 1, 7), ("staff", 1, 4)]
    assert sums("--name=select") == [("north", 200, 200), ("south", 1, 20)]
    assert sums("--name=select", "--where=faults>1") == [("south", 1, 20)]
    text = shop.ctl("log", "--by=status", "-c", "count,faults", "-s", "faults").stdout
    assert cells(text)[:3] == [
        ["COUNT", "page-faults", "status"],
        ["2", "240", "200"],
        ["1", "7", "(none)"],
    ]
    assert "still be running: 1 child query" in shop.ctl("log", "--by=tenant").stderr
    assert "has the label “tennant”" in shop.ctl("log", "--by=tennant").stderr


def test_awkward_values_can_be_chosen_and_told_apart(bus):
    log = Log(bus)
    values = {"spaced": {"k": " v "}, "bracketed": {"k": "(none)"}, "bare": {}}
    log.add(*(query(name, i, labels=values[name]) for i, name in enumerate(values, 1)))
    assert log.names("log", "--label=k= v ") == ["spaced"]
    lines = cells(log.ctl("log", "--by=k", "-c", "count").stdout)
    assert {line[1] for line in lines[1:4]} == {"v", "\\(none)", "(none)"}


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("name=cron", ["cron"]),
        ("Name = 'ron'", ["cron"]),
        ("query LIKE '%cron%'", ["cron"]),
        ("app=other", ["stranger"]),
        ("tenant=south", ["page", ITEMS]),
    ],
)
def test_a_condition_on_text_gets_a_hint_that_works(shop, condition, names):
    done = shop.ctl("log", "--where", condition, check=False)
    assert done.returncode == 2
    assert shop.names("log", *shlex.split(re.search("[Uu]se (--.*)", done.stderr)[1])) == names


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["log", "--id=0"], "whole number"),
        (["log", "--id=1", "--name=x"], "no filter"),
        (["log", "--id=1", "--by=x"], "only one"),
        (["log", "--label=tenant"], "tenant=north"),
        (["log", "--totals", "--label=a=b"], "no labels"),
        (["log", "--by=a", "--where=count>1"], "single result"),
        (["export", "--follow", "--label=a=b"], "not with --follow"),
    ],
)
def test_bad_options(shop, arguments, cause):
    done = shop.ctl(*arguments, check=False)
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr
