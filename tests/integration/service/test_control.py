"""An operator's settings, on their way to applications."""

import signal
import subprocess

import pytest
from apps import App
from buses import Broker
from client import Client, Refused, until
from harness import NAME, ROOT, Bus, wait_for
from signals import record_signals

DEFAULT = "task-clock,page-faults,context-switches,cycles,instructions,cache-misses,branch-misses"


def busctl(bus, method, signature, value, **options):
    return bus.call(f"Control.{method}", signature, value, **options)


def gdbus(bus, method, signature, value, **options):
    target = ["--dest", NAME, "--object-path", ROOT, "--method", f"{NAME}.Control.{method}"]
    return bus.run("gdbus", "call", "--session", *target, value, **options)


@pytest.mark.parametrize("tool", [busctl, gdbus])
@pytest.mark.parametrize("kind", [Bus, Broker])
def test_operator_switches_on_narrows_and_watches(tmp_path, kind, tool):
    with kind(tmp_path) as bus:
        bus.start_perfqd()
        signals = record_signals(bus)
        app = App(bus, "shop")
        assert app.query() == {}

        tool(bus, "SetEvents", "s", "page-faults")
        tool(bus, "SetEnabled", "b", "true")
        assert app.query("checkout", pages=100)["values"] == {"page-faults": 100}
        wait_for(lambda: "{'page-faults': uint64 100}" in signals.read_text())
        assert "QueryFinished ('shop', 'checkout'," in signals.read_text()

        refusal = tool(bus, "SetEvents", "s", "task-clock,cache-mises", check=False)
        assert refusal.returncode != 0
        assert "Did you mean “cache-misses”?" in refusal.stderr
        assert app.query(pages=5)["values"] == {"page-faults": 5}
        assert Client(bus).properties("Control")["Events"] == ["page-faults"]


def test_next_query_has_the_new_list(bus, client):
    apps = [App(bus, enabled=True) for _ in range(2)]
    for event in ["page-faults", "task-clock", "context-switches"] * 10:
        assert client.call("Control.SetEvents", "s", event) == (0,)
        assert [list(app.query()["values"]) for app in apps] == [[event]] * 2


def test_spelling_changes_nothing(bus, client):
    app = App(bus, enabled=True)
    for spelling in (
        "page-faults,task-clock",
        "PAGE-FAULTS,Task-Clock",
        " page-faults , task-clock\r\n",
        ",page-faults,,task-clock,",
        "page-faults,task-clock,faults,page-faults\n",
    ):
        client.call("Control.SetEvents", "s", spelling)
        assert list(app.query()["values"]) == ["page-faults", "task-clock"]
        assert client.properties("Control")["EventList"] == "page-faults,task-clock"


def test_bad_settings_are_refused(client):
    client.call("Control.SetEvents", "s", "cs".ljust(4096))
    with pytest.raises(Refused, match="InvalidEventList.*4,?096"):
        client.call("Control.SetEvents", "s", "faults," * 100000)
    with pytest.raises(Refused, match="InvalidArgument.*Use 1"):
        client.call("Control.SetSampleEvery", "u", 0)
    assert client.properties("Control")["Overrides"] == ["Events"]


def test_properties_cannot_be_written(bus, client):
    target = [NAME, ROOT, f"{NAME}.Control", "Enabled", "b", "true"]
    assert (
        "not writable" in bus.run("busctl", "--user", "set-property", *target, check=False).stderr
    )
    assert not client.properties("Control")["Enabled"]


def test_narrowing_and_switching_off_close_idle_threads_descriptors(bus, client):
    app = App(bus, enabled=True, events="task-clock,cpu-clock,page-faults,minor-faults")
    app.do("pool", threads=8)
    if app.perf_descriptors() == 0:
        pytest.skip("this user may not open perf events")
    assert app.perf_descriptors() >= 16

    client.call("Control.SetEvents", "s", "page-faults")
    assert app.perf_descriptors() == 0
    app.do("pool")
    app.query()
    opened = app.perf_descriptors()
    # One for each of nine threads, and perhaps one that keeps the kernel's perf hooks warm.
    assert opened in (9, 10)
    app.query(repeat=10000)
    app.sync()
    assert app.perf_descriptors() == client.app("app")["Descriptors"] == opened

    client.call("Control.SetEnabled", "b", False)
    assert app.perf_descriptors() == client.app("app")["Descriptors"] == 0


def test_one_query_program_started_later_is_counted_and_signalled(bus, client):
    signals = client.listen("QueryFinished")
    client.call("Control.SetEnabled", "b", True)
    app = App(bus, "brief")
    app.query("only", pages=100)
    app.exit()

    ((name, query, _, values, _),) = until(lambda: signals)
    assert (name, query, values["page-faults"]) == ("brief", "only", 100)


def test_last_writer_wins_and_reset_restores(bus, client):
    one = App(bus, "one", events="task-clock", sample_every=3)
    other = App(bus, "other", enabled=True)
    first = [one.settings(), other.settings()]
    path = client.app("one")["path"]

    client.call("Control.SetEvents", "s", "page-faults")
    client.call("Control.SetEvents", "s", "cs", path=path)
    assert [app.settings()["events"] for app in (one, other)] == ["context-switches", "page-faults"]
    one.settings(events="cpu-clock")
    wait_for(lambda: client.app("one")["Events"] == ["cpu-clock"])

    late = App(bus, "late", enabled=True, events="cs")
    assert late.settings() == {"enabled": True, "events": "page-faults", "sample_every": 1}

    client.call("Control.SetSampleEvery", "u", 7)
    client.call("Control.Reset", path=path)
    assert (one.settings(), other.settings()["sample_every"]) == (first[0], 7)
    client.call("Control.Reset")
    assert [one.settings(), other.settings()] == first
    assert late.settings()["events"] == "context-switches"
    root = client.properties("Control")
    assert (root["Overrides"], root["EventList"], root["SampleEvery"]) == ([], DEFAULT, 1)


def test_changes_are_announced(bus, client):
    added, removed = client.listen("InterfacesAdded"), client.listen("InterfacesRemoved")
    changes = client.listen("PropertiesChanged")
    app = App(bus, "shop")
    client.call("Control.SetSampleEvery", "u", 7)
    app.exit()

    until(lambda: removed)
    assert added[0][0] == removed[0][0] == f"{ROOT}/apps/1"
    assert added[0][1][f"{NAME}.App"]["Pid"] == app.pid
    assert [change["SampleEvery"] for _, change, _ in changes if "SampleEvery" in change] == [7, 7]


def test_stopped_application_is_pending_and_catches_up(bus, client):
    stopped, running = App(bus, "stopped"), App(bus, "running")
    stopped.process.send_signal(signal.SIGSTOP)
    calls = [
        bus.spawn(
            "busctl", "--user", "call", NAME, ROOT, f"{NAME}.Control", *call, stdout=subprocess.PIPE
        )
        for call in (["SetEnabled", "b", "true"], ["SetEvents", "s", "cs"])
    ]
    assert [call.communicate()[0] for call in calls] == ["u 1\n"] * 2

    stopped.process.send_signal(signal.SIGCONT)
    wanted = {"enabled": True, "events": "context-switches", "sample_every": 1}
    assert running.settings() == wanted
    stopped.sync()
    assert stopped.settings() == wanted


def test_application_reports_each_event_with_its_reason(bus, client):
    # No machine has a software event with this number.
    app = App(bus, enabled=True, events="page-faults,software/config=999/")
    app.query()
    app.sync()

    works, fails = client.app("app")["EventStatus"]
    assert (works["name"], works["status"]) == ("page-faults", "counted")
    assert fails["status"] in ("unsupported", "denied")
    assert fails["reason"]

    (probed,) = client.call("App.ProbeEvents", "a{sv}", {}, path=client.app("app")["path"])
    (catalogue,) = client.call("Results.ListEvents", "a{sv}", {})
    statuses = {event["name"]: event["status"] for event in probed}
    assert list(statuses) == [event["name"] for event in catalogue]
    assert statuses["task-clock"] == "counted"
