"""The last release's library and perfqctl with this perfqd, and the reverse."""

import json
import random

import pytest
from apps import App
from batches import STATUSES, Submitter, cell, result
from client import Client, until
from harness import NAME, PERFQCTL, PERFQD, wait_for
from querylog import Log
from released import build_release

# Or they would find this build's library.
OWN_LIBRARY = {"LD_LIBRARY_PATH": ""}


@pytest.fixture(scope="module")
def release():
    return build_release()


def switch_on(client):
    assert client.call("Control.SetEvents", "s", "page-faults") == (0,)
    assert client.call("Control.SetEnabled", "b", True) == (0,)


def summarize(client):
    return {row["name"]: (row["count"], *row["total-sum"]) for row in client.statistics()}


def test_released_library_talks_to_this_perfqd(release, bus, client):
    app = App(bus, "old", program=release["app"], env=OWN_LIBRARY)
    assert "gdbus" in app.threads()
    switch_on(client)
    app.query("plain", pages=100, repeat=3)
    app.query("labelled", pages=10, labels={"key": "value"})
    app.sync()

    assert summarize(client) == {"plain": (3, 300), "labelled": (1, 10)}
    found = client.app("old")
    assert (found["Pid"], found["Processes"], found["ResultsMade"]) == (app.pid, 1, 4)

    client.call("Control.SetEvents", "s", "page-faults,sqlite,blocked-time")
    assert app.query(pages=100)["values"] == {"page-faults": 100}

    pasted = "{faults:pp,minor-faults}:W,ipc,topdown,slots,PAPI_L3_LDM,ex_ret_instr,PAPI_L1_DCA"
    assert client.call("Control.SetEvents", "s", pasted) == (0,)
    assert app.query(pages=100)["values"]["minor-faults"] == 100
    found = client.app("old")
    assert found["SettingsError"] == ""

    assert "Restart it with libperfq 0.2 or later" in bus.run(PERFQCTL, "ps").stderr
    assert "Restart it with 0.2 or later" in bus.run(PERFQCTL, "profile", check=False).stderr


def test_this_library_talks_to_the_released_perfqd(release, bus):
    bus.spawn(release["perfqd"], env=OWN_LIBRARY)
    bus.run("gdbus", "wait", "--session", "--timeout=30", NAME)
    client, app = Client(bus), App(bus, "new")
    worker = app.spawn()
    switch_on(client)
    app.query("plain", pages=100, repeat=3)
    faults = worker.query("forked", pages=10, labels={"key": "value"})["values"]["page-faults"]
    worker.sync()

    assert summarize(client) == {"plain": (3, 300), "forked": (1, faults)}
    found = client.app("new")
    assert "Processes" not in found
    assert (found["ResultsMade"], found["EventStatus"][0]["status"]) == (4, "counted")
    assert len(client.call("App.ProbeEvents", "a{sv}", {}, path=found["path"])[0]) > 50
    assert "Restart it as version 0.2" in bus.run(PERFQCTL, "ps", check=False).stderr


@pytest.mark.parametrize("older", ["perfqctl", "perfqd"])
def test_perfqctl_and_perfqd_need_not_be_of_one_release(release, bus, older):
    programs = {"perfqctl": PERFQCTL, "perfqd": PERFQD, older: release[older]}
    bus.spawn(programs["perfqd"], env=OWN_LIBRARY)
    bus.run("gdbus", "wait", "--session", "--timeout=30", NAME)
    shop, mail = App(bus, "shop"), App(bus, "mail")

    def ctl(*arguments):
        done = bus.run(programs["perfqctl"], *arguments, "--json", env=OWN_LIBRARY)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def change(*arguments):
        return [(app["pid"], app["enabled"], app["events"]) for app in ctl(*arguments)[0]["apps"]]

    assert change("set", "faults") == [(app.pid, False, ["page-faults"]) for app in (mail, shop)]
    assert change("enable", "--app=shop") == [(shop.pid, True, ["page-faults"])]
    shop.query("checkout", pages=100, repeat=3)
    shop.sync()

    assert [(app["app"], app["results_made"]) for app in ctl("status")[1:]] == [
        ("mail", 0),
        ("shop", 3),
    ]
    assert [(row["name"], row["count"]) for row in ctl("stats", f"--app={shop.pid}")] == [
        ("checkout", 3)
    ]
    assert ctl("doctor", "--app=shop")
    wait_for(lambda: [row["name"] for row in ctl("log")] == ["checkout"] * 3)


def draw_results():
    """Runs of results that are much alike, since a signal shares parts with the one before."""
    rng = random.Random(21)
    names = ["page-faults", "task-clock", "context-switches", "größe"]

    def draw_cell():
        status = rng.choice(["counted"] * 9 + [s for s in STATUSES if s != "partial"])
        if status not in ("counted", "scaled"):
            return status
        coverage = 0.5 if status == "scaled" else 1
        return cell(rng.choice([0, 7, rng.getrandbits(40)]), status, coverage, rng.choice([0, 1]))

    def vary(values):
        return values | {rng.choice(list(values)): draw_cell()} if rng.random() < 0.5 else values

    for run in range(20):
        values = {event: draw_cell() for event in rng.sample(names, rng.randint(1, 4))}
        for i in range(30):
            values = vary(values)
            yield result(
                f"q{rng.randrange(400)}",
                values,
                own=vary(values),
                labels=rng.choice([{}, {"key": str(i)}]),
                threads={tid: vary(values) for tid in rng.sample([5, 6], rng.randint(0, 2))},
                id=30 * run + i + 1,
                parent_id=rng.choice([0, 0, 1]),
                start_ns=1_700_000_000 * 10**9 + rng.getrandbits(30),
                wall_ns=rng.getrandbits(rng.randint(8, 36)),
                sample_every=rng.choice([1, 1, 10]),
            )


def test_both_releases_of_perfqd_tell_the_same(release, bus):
    def ask(program):
        perfqd = bus.spawn(program, "--no-log", env=OWN_LIBRARY)
        bus.run("gdbus", "wait", "--session", "--timeout=30", NAME)
        app = Submitter(bus)
        signals = app.listen("QueryFinished")
        app.submit(*draw_results())
        until(lambda: len(signals) == 600)

        lines = bus.run(PERFQCTL, "stats", "--json").stdout.splitlines()
        perfqd.terminate()
        wait_for(lambda: not app.ask_bus("NameHasOwner", "s", NAME))
        app.close()
        return signals, [json.loads(line) | dict.fromkeys(may_differ) for line in lines]

    # The release's percentiles are not exact at the first rank and the last.
    may_differ = "since_ns", "until_ns", "wall_p50_ns", "wall_p95_ns", "wall_p99_ns"
    (old_signals, old_rows), (signals, rows) = ask(release["perfqd"]), ask(PERFQD)
    assert signals == old_signals
    assert rows == old_rows
    assert len(rows) > 300


class ReleasedLog(Log):
    def __init__(self, bus, release, *arguments):
        self.perfqd = release["perfqd"]
        super().__init__(bus, *arguments)

    def start(self, arguments, errors):
        process = self.bus.spawn(self.perfqd, *arguments, env=OWN_LIBRARY, stderr=errors)
        self.bus.run("gdbus", "wait", "--session", "--timeout=30", NAME)
        return process


def test_a_log_passes_between_the_releases(release, bus):
    def count(log, program=PERFQCTL):
        options = "--step=1d", "--name=q7", "--limit=all", "--json", "--log", log.path
        done = bus.run(program, "log", *options, env=OWN_LIBRARY)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        return sum(line["count"] for line in lines), done.stderr

    log = ReleasedLog(bus, release).add_days(days=1)
    rows = log.json("export")
    log.stop()
    log = Log(bus)
    wait_for(lambda: log.sql("SELECT * FROM sqlite_schema WHERE name = 'merged_periods'"))
    assert (log.json("export"), count(log)) == (rows, (80, ""))
    log.stop()

    # The released perfqctl sees the true minutes, as it does of a log that has lost the others.
    log = Log(bus, "--log-size=1MB").add_days(first=1, days=1)
    minutes = log.value("SELECT count(*) FROM query_totals WHERE name = 'q7'")
    assert (count(log), count(log, release["perfqctl"])) == ((160, ""), (minutes, ""))
    assert 0 < minutes < 80
    log.stop()

    # The released perfqd goes on writing, and the minutes that it removes are not taken for a lull.
    log = ReleasedLog(bus, release, "--log-size=1MB").add_days(first=2, days=1)
    assert (log.counts(), log.error()) == ((4000, 0, 0), "")
    (warning,) = count(log)[1].splitlines()
    assert "has removed the totals before" in warning
