"""perfqd, the bus or a client is missing, stopped or killed."""

import signal
import subprocess
import time

import pytest
from apps import App
from batches import Submitter, result
from buses import Broker
from client import Client
from harness import NAME, Bus, wait_for


def kill(process):
    process.kill()
    process.wait()


def kill_perfqd(client, perfqd):
    kill(perfqd)
    wait_for(lambda: not client.ask_bus("NameHasOwner", "s", NAME))


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("session", "perfqd is not running"),
        ("unix:path={folder}/nothing", "No such file"),
        ("None", "none"),
        ("sesion", "sesion"),
    ],
)
def test_without_a_service_the_application_reads_its_own_results(bus, setting, complaint):
    app = App(bus, None, enabled=True, env={"PERFQ_BUS": setting.format(folder=bus.folder)})
    app.do("connect", name="alone")
    for _ in range(3):
        assert complaint in app.attempt("sync")["error"]
        assert app.query(pages=100)["values"]["page-faults"] == 100
    app.exit()
    assert app.messages.read_text().count(complaint) == (0 if setting == "None" else 1)


def test_results_wait_for_a_service_that_starts_later(bus):
    app = App(bus, None, enabled=True)
    app.do("connect", name="early")
    app.query(repeat=10)
    assert "error" in app.attempt("sync")

    bus.start_perfqd()
    client = Client(bus)
    wait_for(lambda: client.properties()["ResultsReceived"] == 10)


def test_settings_and_counts_survive_a_crash(bus, perfqd, client):
    app = App(bus)
    client.call("Control.SetEvents", "s", "{page-faults,\n cs}")
    client.call("Control.SetEnabled", "b", True)
    client.call("Control.SetSampleEvery", "u", 9)
    # Later than the root's, so a restart must not undo it.
    app.settings(sample_every=1)
    app.query(repeat=3)
    app.sync()
    before = client.properties("Control")

    kill_perfqd(client, perfqd)
    app.query(repeat=4)
    bus.start_perfqd()
    wait_for(lambda: [found["ResultsMade"] for found in client.apps()] == [7])
    assert client.properties("Control") == before
    assert app.settings()["sample_every"] == 1
    assert App(bus).settings() == app.settings() | {"sample_every": 9}


def test_application_that_was_away_gets_what_it_missed(bus, perfqd, client):
    app = App(bus, events="cs")
    client.call("Control.SetEvents", "s", "page-faults")
    app.process.send_signal(signal.SIGSTOP)
    kill_perfqd(client, perfqd)
    bus.start_perfqd()
    client.call("Control.Reset")
    client.call("Control.SetEnabled", "b", True)

    app.process.send_signal(signal.SIGCONT)
    app.sync()
    assert app.settings() == {"enabled": True, "events": "context-switches", "sample_every": 1}


def test_application_outlives_its_bus_and_reconnects(bus, perfqd, client):
    app = App(bus)
    client.call("Control.SetEnabled", "b", True)
    kill(bus.daemon)
    assert perfqd.wait() == 0
    assert app.query(pages=100)["values"]["page-faults"] == 100

    bus.start()
    bus.start_perfqd()
    client = Client(bus)
    wait_for(lambda: client.properties()["ResultsReceived"] == 1)
    assert client.properties("Control")["Enabled"]


@pytest.mark.parametrize("victim", ["perfqd", "bus"])
def test_queries_go_on_while_it_is_stopped_and_drops_are_counted(bus, perfqd, client, victim):
    process = perfqd if victim == "perfqd" else bus.daemon
    app = App(bus, enabled=True, events="page-faults")
    process.send_signal(signal.SIGSTOP)
    app.query("x" * 1000, repeat=40000)
    dropped = app.do("dropped")["dropped"]
    # 16 MiB hold 15,000 of these, and one batch may be under way.
    assert 14000 < 40000 - dropped < 17500
    assert "not answered in time" in app.attempt("sync", timeout_ms=10)["error"]

    process.send_signal(signal.SIGCONT)
    app.sync()
    counts = client.app("app")
    assert (counts["ResultsMade"], counts["ResultsDropped"]) == (40000, dropped)
    assert client.statistics()[0]["count"] == counts["ResultsDelivered"] == 40000 - dropped
    assert client.properties()["ResultsDropped"] == dropped


def test_applications_that_all_have_a_backlog_lose_nothing(bus, perfqd, client):
    apps = [App(bus, enabled=True, events="page-faults") for _ in range(16)]
    perfqd.send_signal(signal.SIGSTOP)
    for app in apps:
        app.query("x" * 1000, repeat=3000)

    # Their batches together are more than perfqd lets wait.
    perfqd.send_signal(signal.SIGCONT)
    for app in apps:
        app.sync()
    assert [found["ResultsDelivered"] for found in client.apps()] == [3000] * 16


def test_batch_that_dies_with_perfqd_is_counted_as_dropped(bus, perfqd, client):
    app = App(bus, enabled=True)
    perfqd.send_signal(signal.SIGSTOP)
    app.query(repeat=5)
    app.attempt("sync", timeout_ms=100)
    kill_perfqd(client, perfqd)
    bus.start_perfqd()
    app.sync()

    counts = client.app("app")
    assert counts["ResultsMade"] == 5
    assert counts["ResultsDelivered"] == client.properties()["ResultsReceived"]


def test_exit_delivers_the_last_results(bus, client):
    app = App(bus, enabled=True)
    app.send("query", name="q", repeat=500)
    app.exit()
    wait_for(lambda: client.properties()["ResultsReceived"] == 500)


def test_exit_gives_up_on_a_stopped_perfqd(bus, perfqd):
    app = App(bus, enabled=True)
    perfqd.send_signal(signal.SIGSTOP)
    app.query()
    start = time.monotonic()
    app.exit()
    assert time.monotonic() - start < 10


@pytest.mark.parametrize("kind", [Bus, Broker])
def test_stopped_listener_does_not_silence_perfqd(tmp_path, kind):
    with kind(tmp_path, '<limit name="max_incoming_bytes">1000000</limit>') as bus:
        bus.start_perfqd()
        client, app = Client(bus), App(bus, enabled=True)
        owner, path = client.ask_bus("GetNameOwner", "s", NAME), client.app("app")["path"]
        listener = bus.spawn(
            "gdbus", "monitor", "--session", "--dest", NAME, stdout=subprocess.PIPE
        )
        while "is owned by" not in listener.stdout.readline():
            pass
        # It prints that before it has subscribed.
        probe = Submitter(bus, "probe")
        bus.spawn("grep", "-qm1", "QueryFinished", stdin=listener.stdout)
        wait_for(lambda: probe.submit(result("q", {"cycles": 1})) or bus.children[-1].poll() == 0)
        probe.close()
        listener.send_signal(signal.SIGSTOP)

        app.query("x" * 1000, labels={"key": "y" * 1000}, repeat=3000)
        app.sync()
        app.query("x" * 1000)
        app.sync()
        if kind is Bus:
            assert client.ask_bus("GetNameOwner", "s", NAME) != owner

        counts = client.app("app")
        assert (counts["path"], counts["ResultsDropped"]) == (path, 0)
        assert counts["ResultsDelivered"] == client.statistics(app="app")[0]["count"] == 3001
        assert client.call("Control.SetEnabled", "b", False) == (0,)


def test_new_perfqd_does_not_count_old_drops_again(bus, perfqd, client):
    app = App(bus, enabled=True, events="page-faults")
    perfqd.send_signal(signal.SIGSTOP)
    app.query("x" * 1000, repeat=20000)
    perfqd.send_signal(signal.SIGCONT)
    app.sync()
    dropped = client.properties()["ResultsDropped"]
    assert dropped > 2500

    kill_perfqd(client, perfqd)
    bus.start_perfqd()
    app.sync()
    counts = client.app("app")
    assert (counts["ResultsMade"], counts["ResultsDropped"]) == (20000, dropped)
    assert client.properties()["ResultsDropped"] == 0


def test_disconnecting_counts_what_it_could_not_deliver(bus):
    app = App(bus, None, enabled=True)
    app.do("connect", name="alone")
    app.query(repeat=3000)
    app.do("disconnect")
    assert app.do("dropped") == {"dropped": 3000}


def test_list_that_an_application_cannot_resolve_spoils_no_other_setting(bus, perfqd, client):
    client.call("Control.SetEvents", "s", "cs")
    client.call("Control.SetSampleEvery", "u", 4)
    kill_perfqd(client, perfqd)
    # As a later perfqd, which knows more events, would have left it.
    (file,) = (bus.folder / "perfq").iterdir()
    file.write_text(file.read_text().replace("'cs'", "'future-event'"))
    bus.start_perfqd()

    app = App(bus, events="page-faults")
    assert app.settings() == {"enabled": False, "events": "page-faults", "sample_every": 4}
    assert "future-event" in client.app("app")["SettingsError"]
    client.call("Control.SetEvents", "s", "cs", path=client.app("app")["path"])
    assert client.app("app")["SettingsError"] == ""
