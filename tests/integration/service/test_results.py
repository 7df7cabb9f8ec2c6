"""What reaches a monitor: signals, statistics and the catalogue."""

import os
import time

import pytest
from apps import App
from batches import STAND_IN, USER_ONLY, Submitter, cell, result
from client import Refused, until, vardict
from gi.repository import GLib
from harness import wait_for


def test_signal_has_every_part_of_a_real_result(bus, client):
    signals = client.listen("QueryFinished")
    app = App(bus, "shop", enabled=True, events="page-faults")
    work = {"pages": 100, "child": "inner", "child_pages": 30, "helper_pages": 7}
    own = app.query("outer", labels={"user": "é"}, **work)

    until(lambda: len(signals) == 2)
    inner, (name, query, wall_ns, values, details) = signals
    assert (name, query, wall_ns, values) == ("shop", "outer", own["wall_ns"], own["values"])
    assert values == {"page-faults": 137}
    assert details["self"] == {"page-faults": 107}
    assert [part["page-faults"] for _, part in details["threads"]] == [100, 7]
    assert details["labels"] == {"user": "é"}
    assert (details["id"], details["pid"], details["uid"]) == (own["id"], app.pid, os.getuid())
    assert inner[3] == {"page-faults": 30}
    assert (inner[4]["parent-id"], inner[4]["thread-id"]) == (own["id"], app.pid)


def test_signal_gives_a_status_and_never_a_zero_for_a_failure(bus, client):
    signals = client.listen("QueryFinished")
    values = {
        "cycles": cell(400, "scaled", 0.25, USER_ONLY),
        "instructions": 800,
        "page-faults": cell(3, flags=STAND_IN),
        "cache-misses": "denied",
    }
    Submitter(bus).submit(result("q", values, own=values | {"instructions": "not-counted"}))

    ((*_, numbers, details),) = until(lambda: signals)
    assert numbers == {"cycles": 400, "instructions": 800, "page-faults": 3}
    assert list(details["status"].values()) == ["scaled", "counted", "counted", "denied"]
    assert details["self-status"] == {"instructions": "not-counted"}
    assert details["coverage"] == {"cycles": 0.25}
    assert details["flags"] == {"cycles": ["user-only"], "page-faults": ["stand-in"]}
    assert details["metrics"]["ipc"] == 2


def test_signals_stop_at_1000_a_second_and_the_rest_are_counted(bus, client):
    Submitter(bus).submit(result("q", {"page-faults": 1}) * 3000)
    counts = client.properties()
    assert (counts["ResultsReceived"], counts["SignalsNotSent"]) == (3000, 2000)


def test_signals_that_wait_keep_their_contents_and_order(bus, client):
    signals = client.listen("QueryFinished")
    app = Submitter(bus)
    for first in range(0, 300, 100):
        batch = (
            result(f"q{i}", {"cycles": cell(i, "scaled", 0.5)}, labels={"n": str(i)})
            for i in range(first, first + 100)
        )
        app.submit(*batch, sync=False)
    app.close()

    until(lambda: len(signals) == 300)
    assert [
        (name, values, details["labels"], details["coverage"])
        for _, name, _, values, details in signals
    ] == [(f"q{i}", {"cycles": i}, {"n": str(i)}, {"cycles": 0.5}) for i in range(300)]


def test_sync_is_answered_after_its_signals(bus, perfqd):
    app = Submitter(bus)
    signals = app.listen("QueryFinished")
    app.submit(result("q", {"cycles": 1}) * 500)
    perfqd.kill()
    until(lambda: len(signals) == 500)


def test_invalid_and_long_names_are_repaired(bus, client):
    app = App(bus, b"caf\xe9" + b"x" * 5000, enabled=True)
    for name in b"bad \xff\xfe end", "é" * 512, "x" + "é" * 100000, b"\xff" * 1024, "":
        app.query(name)
    app.sync()

    rows = client.statistics()
    names = ["bad \ufffd\ufffd end", "é" * 512, "x" + "é" * 511, "\ufffd" * 341, ""]
    assert [row["name"] for row in rows] == names
    assert rows[0]["app"] == "caf\ufffd" + "x" * 249


def test_statistics_sum_by_application_and_name(bus, client):
    for _ in range(2):
        app = App(bus, "shop", enabled=True, events="page-faults")
        app.query("outer", pages=10, child="inner", child_pages=5, repeat=3)
        app.query("outer", pages=40)
        app.exit()
    wait_for(lambda: not client.apps())

    inner, outer = client.statistics()
    assert (inner["name"], inner["count"], inner["total-sum"]) == ("inner", 6, [30])
    assert (outer["count"], outer["total-sum"], outer["self-sum"]) == (8, [170], [140])
    assert (outer["total-max"], outer["self-mean"]) == ([40], [17.5])


def test_statistics_are_filtered_paged_and_reset(bus, client):
    for app in "a", "b":
        Submitter(bus, app).submit(*(result(f"q{i}", {"cycles": i}) for i in range(200)))

    assert "cursor" in client.call("Results.GetStatistics", "a{sv}", {})[1]
    everything = [(row["app"], row["name"]) for row in client.statistics()]
    assert everything == [(app, f"q{i}") for app in "ab" for i in range(200)]
    assert len(client.statistics(app="b", name="q1?")) == 10
    assert client.statistics(uid=GLib.Variant("i", os.getuid() + 1)) == []

    client.call("Results.ResetStatistics", "a{sv}", vardict(name="q??*"))
    assert len(client.statistics()) == 20
    client.call("Results.ResetStatistics", "a{sv}", {})
    assert client.statistics() == []


def test_table_is_filtered_and_paged_as_the_rows_are(bus, client):
    for app in "a", "b":
        Submitter(bus, app).submit(*(result(f"q{i}", {"cycles": i}) for i in range(500)))

    def read_page(**options):
        return client.call("Results.GetStatisticsTable", "a{sv}", vardict(**options))

    first, info = read_page(app="b")
    rest, last = read_page(app="b", cursor=info["cursor"])
    assert first["total-sum"] + rest["total-sum"] == list(range(500))
    assert ("cursor" not in last, first["strings"][first["app"][0]]) == (True, "b")
    names = [row["name"] for row in client.statistics(cursor=info["cursor"])]
    assert bytes(rest["name"]).decode().split("\0") == [*names, ""]
    assert read_page(name="none")[0]["name"] == []


def test_integer_option_may_have_any_type(bus, client):
    Submitter(bus).submit(*(result(name, {"cycles": 1}) for name in "abc"))
    for kind in "ynqiuxt":
        rows = client.statistics(cursor=GLib.Variant(kind, 2))
        assert [row["name"] for row in rows] == ["b", "c"]


def test_bad_options_are_refused_by_name(client):
    for method, options, complaint in [
        ("GetStatistics", vardict(application="a"), "Unknown option “application”.*app, uid"),
        ("GetStatisticsTable", vardict(pid=1), "Unknown option “pid”"),
        ("GetStatistics", vardict(app=5), "“app” must be a string"),
        ("ResetStatistics", vardict(uid=GLib.Variant("i", -1)), "“uid” must be an integer"),
        ("Subscribe", vardict(name="x" * 1025), "1,024 bytes"),
        ("Subscribe", vardict(min_values={"cycels": 1}), "Did you mean “cycles”"),
        ("Subscribe", vardict(min_values=GLib.Variant("a{ss}", {"cs": "1"})), "with integers"),
        ("ListMetrics", vardict(all=True), "Unknown option “all”"),
        ("ListEvents", vardict(list=1), "“list” must be a string"),
    ]:
        with pytest.raises(Refused, match=f"Error.InvalidArgument.*{complaint}"):
            client.call(f"Results.{method}", "a{sv}", options)


def test_catalogue_describes_events_presets_and_metrics(client):
    def by_name(method, **options):
        (items,) = client.call(f"Results.{method}", "a{sv}", vardict(**options))
        return {item["name"]: item for item in items}

    events = by_name("ListEvents")
    assert (events["task-clock"]["unit"], events["cycles"]["kind"]) == ("ns", "hardware")
    assert list(by_name("ListEvents", list="CS, faults")) == ["context-switches", "page-faults"]
    assert by_name("ListPresets")["default"]["events"] == client.properties("Control")["Events"]
    assert by_name("ListMetrics")["ipc"]["description"]
    with pytest.raises(Refused, match="InvalidEventList"):
        by_name("ListEvents", list="nonsense")


def test_tail_of_a_burst_arrives_without_a_sync(bus, client):
    app = App(bus, enabled=True)
    app.query(repeat=60000)
    wait_for(lambda: client.app("app")["ResultsMade"] == 60000)


def test_signals_go_on_within_their_limit_in_a_lasting_flood(bus, client):
    def flood():
        app.query(repeat=10000)
        counts = client.properties()
        n_signals = counts["ResultsReceived"] - counts["SignalsNotSent"]
        assert n_signals <= 1000 * (time.monotonic() - start + 1)
        return n_signals > 1100

    app, start = App(bus, enabled=True), time.monotonic()
    wait_for(flood)
