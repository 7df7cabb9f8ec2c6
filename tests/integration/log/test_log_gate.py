"""perfqctl compare as a gate, and its periods of less than a minute."""

import json
import shutil

import pytest
from batches import USER_ONLY, cell, result
from harness import Bus
from querylog import AWKWARD_NAME, MINUTE, NOON, SECOND, Log, LogFile

MS = 10**6
MARKUP = "a|b ``c` <img> @team"


def runs(name, n, steps=100, ms=10, start_ns=NOON, more=None, **facts):
    """`n` results that are all on the CPU, with times within a tenth of `ms`."""
    walls = [int(ms * MS * (0.9 + 0.05 * (i % 5))) for i in range(n)]
    events = {"app-vm-steps": steps, "cycles": "unsupported"} | (more or {})
    return [
        result(name, {"task-clock": w} | events, start_ns=start_ns + i, wall_ns=w, **facts)
        for i, w in enumerate(walls)
    ]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Two runs, a day apart and by two users. Each application is a case of its own."""
    before = {
        "shop": [
            *runs("search", 40),
            *runs("once", 1),
            *runs("edge", 3, steps=30),
            *runs("drift", 40),
            *runs("loop", 2, steps=0),
            *runs("legacy", 1),
        ],
        "odd": [*runs(MARKUP, 1), *runs(AWKWARD_NAME, 1)],
        "rights": runs("q", 5, more={"page-faults": cell(5, flags=USER_ONLY), "app-rows": 1}),
        "partial": runs("q", 5),
        "sampled": runs("q", 5),
        "renamed": runs("old", 1),
    }
    later = {"start_ns": NOON + 1440 * MINUTE}
    after = {
        "shop": [
            *runs("search", 40, steps=400, ms=40, **later),
            *runs("once", 1, steps=111, ms=90, **later),
            *runs("edge", 3, steps=33, **later),
            *runs("drift", 40, steps=80, ms=16, **later),
            *runs("loop", 200, steps=1, **later),
            *runs("wishlist", 1, **later),
        ],
        "odd": [*runs(MARKUP, 1, steps=200), *runs(AWKWARD_NAME, 1, steps=200)],
        "rights": runs("q", 5, steps=cell(1, "partial"), more={"page-faults": 9}),
        "partial": runs("q", 5, steps=cell(500, "partial")),
        "sampled": runs("q", 5, sample_every=10),
        "renamed": runs("new", 1),
    }
    with Bus(tmp_path_factory.mktemp("gate")) as bus:
        for name, apps in ("old.db", before), ("new.db", after):
            log = Log(bus, path=bus.folder / name)
            for app, results in apps.items():
                log.add(*results, app=app)
            log.stop()
        for table in "results", "minutes":
            log.sql(f"UPDATE {table} SET uid = 4242")
        yield log


def gate(log, *conditions, app="shop", options=(), status=None):
    arguments = [f"--fail-if={condition}" for condition in conditions]
    baseline = "--baseline-log", log.bus.folder / "old.db"
    done = log.ctl("compare", *baseline, f"--app={app}", *arguments, *options, check=False)
    assert status in (None, done.returncode), done.stdout + done.stderr
    return done


def failing(log, *conditions, options=()):
    done = gate(log, *conditions, options=["--json", *options])
    names = {line["name"] for line in map(json.loads, done.stdout.splitlines()) if line["failed"]}
    assert done.returncode == (3 if names else 0), done.stderr
    return names


@pytest.mark.parametrize(
    ("condition", "names"),
    [
        ("app-vm-steps>+10%", {"search", "once", "loop"}),
        ("app-vm-steps>=+10%", {"search", "once", "loop", "edge"}),
        ("app-vm-steps>+11", {"search"}),
        ("app-vm-steps<-10%", {"drift"}),
        ("app-vm-steps!=0", {"search", "once", "loop", "edge", "drift"}),
        ("count>+50%", {"loop"}),
        ("count>+198", set()),
        ("mean>+10%", {"search"}),
        ("p95>+25ms", {"search"}),
        ("p95>+1s", set()),
        ("task-clock>+10%", {"search"}),
        (" APP-VM-STEPS ＞\u00a0+ 10 %\r\n", {"search", "once", "loop"}),
        ("app-vm-steps ≤ \u221220 percent", {"drift"}),
        ("Wall>200%", {"search"}),
        ("median > +0.02 s", {"search"}),
    ],
)
def test_conditions(logs, condition, names):
    assert failing(logs, condition) == names


def test_a_quiet_machine_can_have_less_noise(logs):
    assert failing(logs, "mean>+10%", options=["--noise=20%"]) == {"search", "drift"}


def test_the_report_names_the_causes_whatever_the_limit(logs):
    text = gate(logs, "count>+50%", "mean>+10%", options=["-n1", "--sort=mean"], status=3).stdout
    table, verdict = text.split("Failed: 5 names compared, 1 new, 1 gone.")
    failures, excused = verdict.split("Noise may explain 2 changes")
    assert [line.split()[-1] for line in failures.strip().splitlines()[1:]] == ["loop", "search"]
    assert "noise  drift" in excused and "(few rows)  once" in excused
    assert "lower --noise. Count run-delay" in excused
    assert "Too few rows to tell mean>+10% from noise: 1 name of 5." in excused
    assert {tuple(line.split()[-2:]) for line in table.splitlines()} >= {
        ("new", "wishlist"),
        ("gone", "legacy"),
    }


def test_a_count_that_is_too_low_can_still_have_risen(logs):
    assert "Failed" in gate(logs, "app-vm-steps>+10%", app="partial", status=3).stdout


def test_changes_as_json(logs):
    done = gate(logs, options=["--json", "--name=search", "-c", "p95,mean,app-vm-steps"], status=0)
    changes = json.loads(done.stdout)["changes"]
    assert changes["app-vm-steps"] == {
        "before": 100,
        "after": 400,
        "certainty": "exact",
    } | dict.fromkeys(["low", "high", "low_percent", "high_percent"], 300)
    assert (changes["p95"]["before"], changes["p95"]["after"]) == (11 * MS, 44 * MS)
    assert 90 < changes["mean"]["low_percent"] < 100 < 700 < changes["mean"]["high_percent"] < 730


def test_markdown_keeps_names_as_text(logs):
    text = gate(
        logs, "app-vm-steps>+10%", app="odd", options=["--format=Markdown"], status=3
    ).stdout
    assert text.startswith("**Failed: 2 names compared, 0 new, 0 gone.**\n\n")
    row = "| `app-vm-steps>+10%` | `odd` | 100 | 200 | +100% | ``` a\\|b ``c` <img> @team ``` |"
    assert "|---|---|--:|--:|--:|---|" in text and row in text.splitlines()
    assert not set(text) & set("\x1b\x7f\x9b\u202e\t")


@pytest.mark.parametrize(
    ("app", "condition", "cause"),
    [
        ("shop", "cycles>+10%", "no number in either side"),
        ("shop", "ipc<-10%", "no number in either side"),
        ("shop", "app-vm-stpes>+10%", "no number in either side"),
        ("rights", "app-rows>+10%", "no number in the later results"),
        ("rights", "page-faults>+10%", "user mode alone"),
        ("rights", "app-vm-steps>+10%", "no name has a whole count"),
        ("sampled", "count>+10%", "sampled"),
        ("renamed", "count>+10%", "no name in common"),
        ("nobody", "count>+10%", "no query in the baseline"),
    ],
)
def test_what_cannot_be_judged_never_passes(logs, app, condition, cause):
    done = gate(logs, condition, app=app, status=1)
    assert done.stdout == "" and cause in done.stderr


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("p95>100ms", "'p95>+100ms'"),
        ("count<10%", "'count<-10%'"),
        ("count>-10%", "not a rise or a fall"),
        ("count=+10", "not a rise or a fall"),
        ("count>=0", "nothing has changed"),
        ("count<-100%", "never hold"),
        ("mean>+5", "a duration with a unit"),
        ("count>+1,5%", "not a number"),
        ("count>+10%,mean>+10%", "its own --fail-if"),
        ("count", "in quotes"),
        ("", "not one condition"),
        ("cuont>+10%", "cuont"),
    ],
)
def test_bad_conditions(logs, condition, cause):
    assert cause in gate(logs, condition, status=2).stderr


def test_only_the_count_is_judged_without_its_rows(logs):
    thinned = LogFile(logs.bus, shutil.copy(logs.path, logs.bus.folder / "thinned.db"))
    thinned.sql("DELETE FROM results WHERE id = 1")
    assert failing(thinned, "count>+50%") == {"loop"}
    for condition in "p95>+10%", "app-vm-steps>+10%":
        assert "every row of “search”" in gate(thinned, condition, status=1).stderr
    assert "+300% (no rows)" in gate(thinned, status=0).stdout


def test_names_past_the_limit_of_the_totals_are_judged(bus):
    for name, steps in ("old.db", 1), ("new.db", 2):
        log = Log(bus, path=bus.folder / name)
        log.add(*(runs(f"q{i}", 1)[0] for i in range(2000)))
        log.add(*runs("last", 1, steps=steps))
        log.stop()
    assert log.value("SELECT count FROM query_totals WHERE overflow") == 1
    assert failing(log, "app-vm-steps>+10%") == {"last"}


def test_periods_of_seconds_come_from_the_rows(bus):
    def compare(*options, **more):
        periods = "--since=2026-03-01 12:00:20", "--until=2026-03-01 12:00:30"
        return log.ctl("compare", *periods, *options, **more)

    log = Log(bus)
    for second, n in (5, 1), (10, 2), (20, 4), (30, 8):
        log.add(*runs("q", n, start_ns=NOON + second * SECOND))

    line = json.loads(compare("--json").stdout)
    assert (line["before"]["count"], line["after"]["count"]) == (2, 4)
    assert line["before"]["since_ns"] == NOON + 10 * SECOND
    assert "1 → 4" in compare("--baseline=2026-03-01 12:00:00").stdout
    assert compare("--fail-if=count>+50%", check=False).returncode == 3
    overlapping = compare("--fail-if=count>+50%", "-b", "2026-03-01 12:00:15", check=False)
    assert overlapping.returncode == 2 and "overlap" in overlapping.stderr

    log.sql("DELETE FROM results WHERE id = 2")
    assert "are gone" in compare(check=False).stderr
