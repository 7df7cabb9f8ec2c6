"""perfqd does not trust what applications send."""

import os
import subprocess

import pytest
from apps import App
from batches import Submitter, result
from client import Client, Refused, until, vardict
from gi.repository import GLib
from harness import NAME, ROOT, wait_for

GOOD = result("q", {"cycles": 1})


def test_malformed_batch_is_refused_whole(bus, client):
    app = Submitter(bus)
    for bad in GOOD[:-8], GOOD + b"\1", bytes(8), b"\xff" * 64, result("x" * 1025, {"cycles": 1}):
        with pytest.raises(Refused, match="InvalidArgument.*malformed record at byte"):
            app.submit(GOOD, bad)
    assert client.statistics() == []

    app.submit(GOOD)
    assert client.app("app")["ResultsDelivered"] == 1


def test_batch_has_a_size_limit(bus, client):
    app = Submitter(bus)
    fitting = 2**20 // len(GOOD)
    app.submit(GOOD * fitting)
    for n in fitting + 1, 8 * fitting:
        with pytest.raises(Refused, match="InvalidArgument.*bytes"):
            app.submit(GOOD * n)
    assert client.properties()["ResultsReceived"] == fitting


def test_only_a_registered_connection_may_submit(client):
    with pytest.raises(Refused, match="NotFound.*Register"):
        client.call("Collector.Submit", "a{sv}ay", {}, GOOD)
    with pytest.raises(Refused, match="UnsupportedFormat"):
        client.call("Collector.Register", "sua{sv}", "future", 3, {})


def test_identity_comes_from_the_bus(bus, client):
    real = App(bus, "shop")
    namesake = Submitter(bus, "shop", pid=real.pid, uid=12345)
    again, _ = namesake.call("Collector.Register", "sua{sv}", "renamed", 1, {})
    namesake.submit(GOOD)

    assert again == namesake.path
    assert {(app["Name"], app["Pid"], app["Uid"], app["ResultsMade"]) for app in client.apps()} == {
        ("shop", real.pid, os.getuid(), 0),
        ("shop", os.getpid(), os.getuid(), 1),
    }


def test_application_takes_settings_from_perfqd_alone(bus, client):
    app = App(bus)
    settings = GLib.Variant("(a{sv})", [vardict(enabled=True)])
    for peer in client.ask_bus("ListNames"):
        if peer.startswith(":"):
            client.connection.emit_signal(peer, ROOT, f"{NAME}.Collector", "Configure", settings)
    client.properties()
    app.sync()
    assert not app.settings()["enabled"]


def test_monitors_never_see_a_malformed_state(bus, client):
    def events(n=1, **changes):
        good = {"name": "e", "unit": "", "scale": 1.0, "status": "counted"}
        event = vardict(**good | {"flags": GLib.Variant("as", [])} | changes)
        return GLib.Variant("aa{sv}", [event] * n)

    app = Submitter(bus, events=events(64, extra="x" * 100, reason="y" * 10000))
    kept = client.app("app")["EventStatus"]
    assert (len(kept), list(kept[-1])) == (64, ["name", "unit", "scale", "status", "flags"])

    for bad in events(65), events(scale="1"), events(status="fine"), events(name="x" * 9000), "no":
        app.submit(events=bad, enabled="yes", settings_error="z" * 100000, dropped=2**64 - 1)
    shown = client.app("app")
    assert (shown["EventStatus"], shown["Enabled"]) == (kept, False)
    assert len(shown["SettingsError"]) == 1024
    assert shown["ResultsMade"] == shown["ResultsDelivered"] + shown["ResultsDropped"]


def test_refusal_by_the_application_reaches_the_operator(bus, client):
    app = Submitter(bus)
    app.submit(applied=app.settings["serial"])
    orders = app.listen("Configure")
    command = [
        "busctl",
        "--user",
        "call",
        NAME,
        app.path,
        f"{NAME}.Control",
        "SetEvents",
        "s",
        "cs",
    ]
    call = bus.spawn(*command, stderr=subprocess.PIPE, stdout=subprocess.PIPE)

    ((settings,),) = until(lambda: orders)
    app.submit(applied=settings["serial"], settings_error="Not in this library")
    assert call.communicate() in [("", "Call failed: Not in this library\n"), ("u 1\n", "")]
    assert client.app("app")["SettingsError"] == "Not in this library"


def test_calls_that_pile_up_are_refused_and_others_are_served(bus, client):
    def note(connection, outcome):
        try:
            outcomes.append(connection.call_finish(outcome).unpack())
        except GLib.Error as error:
            outcomes.append(error.message)

    # These wait for an application that never answers.
    silent, hasty, outcomes = Submitter(bus), Client(bus), []
    target = NAME, silent.path, f"{NAME}.App", "ProbeEvents"
    for _ in range(400):
        hasty.connection.call(*target, GLib.Variant("(a{sv})", [{}]), None, 0, -1, None, note)

    until(lambda: any("LimitExceeded" in outcome for outcome in outcomes))
    assert client.properties()["Version"]
    silent.close()
    until(lambda: len(outcomes) == 400)
    assert 300 <= sum("LimitExceeded" not in outcome for outcome in outcomes) < 400


def test_applications_that_come_and_go_leave_nothing(bus, client):
    for _ in range(50):
        app = Submitter(bus)
        app.submit(GOOD)
        app.close()
    wait_for(lambda: not client.apps())
    assert [row["count"] for row in client.statistics()] == [50]
