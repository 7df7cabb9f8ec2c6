"""Starting and stopping perfqd."""

import re
import signal
import sqlite3
import subprocess

import pytest
from apps import App
from batches import Submitter, result
from client import Client
from harness import BUILD, NAME, PERFQD, Bus, wait_for


def as_built(path):
    """An installed file, made to run the perfqd of this build."""
    return re.sub(r"=\S*/perfqd ", f"={PERFQD} ", (BUILD / "data/service" / path).read_text())


def test_bus_starts_it_for_an_application_and_again_after_a_crash(tmp_path):
    (tmp_path / "services").mkdir()
    (tmp_path / f"services/{NAME}.service").write_text(as_built(f"session/{NAME}.service"))
    with Bus(tmp_path, f"<servicedir>{tmp_path}/services</servicedir>") as bus:
        app, client = App(bus), Client(bus)
        client.call("Control.SetEnabled", "b", True)

        pid = client.ask_bus("GetConnectionUnixProcessID", "s", NAME)
        bus.run("sh", "-c", f"kill -9 {pid}")
        app.sync()
        assert client.app("app")["Enabled"]
        assert client.properties("Control")["Overrides"] == ["Enabled"]


@pytest.mark.parametrize("kind", ["session", "system"])
def test_systemd_accepts_the_unit(bus, kind):
    unit = bus.folder / "perfqd.service"
    unit.write_text(as_built(f"{kind}/perfqd.service"))
    assert "perfqd" not in bus.run("systemd-analyze", "verify", "--man=no", unit).stderr
    if kind == "system":
        # An exposure of 1.5 at most, on systemd's scale of 0 to 10.
        bus.run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--session", "--system"], "one of --session and --system"),
        (["--log=a", "--no-log"], "one of --log and --no-log"),
        (["--log-rate=-1"], "--log-rate needs a whole number"),
        (["--log-size=big"], "big"),
        (["start"], "options only"),
        (["--address=nonsense"], "Cannot connect to the bus at nonsense"),
    ],
)
def test_bad_command_line_is_explained(bus, arguments, complaint):
    done = bus.run(PERFQD, *arguments, check=False)
    assert done.returncode in (1, 2)
    assert complaint in done.stderr


def test_second_instance_leaves_the_first_alone(bus, client):
    done = bus.run(PERFQD, "--log", bus.folder / "second.db", check=False)
    assert (done.returncode, (bus.folder / "second.db").exists()) == (1, False)
    assert "Another perfqd is running" in done.stderr
    assert client.properties()["LogPath"] == str(bus.folder / "state/perfq/query-log.db")


def test_termination_writes_the_log_first(bus):
    perfqd = bus.start_perfqd("--address", bus.address, "--log", bus.folder / "log.db")
    Submitter(bus).submit(result("q", {"cycles": 1}) * 500)
    perfqd.send_signal(signal.SIGTERM)
    assert perfqd.wait() == 0
    rows = sqlite3.connect(bus.folder / "log.db").execute("SELECT count(*) FROM query_log")
    assert rows.fetchone() == (500,)


@pytest.mark.parametrize("option", ["--address={address}", "--no-signals"])
def test_system_bus_address_or_option_stops_broadcasts(bus, option):
    env = {"DBUS_SYSTEM_BUS_ADDRESS": bus.address, "RUNTIME_DIRECTORY": str(bus.folder)}
    bus.start_perfqd(option.format(address=bus.address), "--no-log", env=env)
    Submitter(bus).submit(result("q", {"cycles": 1}))
    counts = Client(bus).properties()
    assert (counts["SignalsNotSent"], counts["LogPath"]) == (1, "")


def test_damaged_settings_file_is_reported_and_replaced(bus, perfqd, client):
    client.call("Control.SetEnabled", "b", True)
    perfqd.terminate()
    perfqd.wait()
    wait_for(lambda: not client.ask_bus("NameHasOwner", "s", NAME))
    (file,) = (bus.folder / "perfq").iterdir()
    file.write_bytes(b"\xff not a key file")

    perfqd = bus.start_perfqd(stderr=subprocess.PIPE)
    assert client.properties("Control")["Overrides"] == []
    client.call("Control.SetSampleEvery", "u", 2)
    assert "sample-every" in file.read_text()
    perfqd.terminate()
    assert "Ignoring the settings in" in perfqd.communicate()[1]


def test_settings_apply_even_if_they_cannot_be_saved(bus):
    (bus.folder / "perfq").write_text("in the way")
    perfqd = bus.start_perfqd(stderr=subprocess.PIPE)
    client = Client(bus)
    client.call("Control.SetEnabled", "b", True)
    assert client.properties("Control")["Enabled"]
    perfqd.terminate()
    assert "The settings will not outlive perfqd" in perfqd.communicate()[1]


def test_it_exits_when_another_process_takes_its_name(bus):
    perfqd = bus.start_perfqd(stderr=subprocess.PIPE)
    successor, replace = Client(bus), 2
    successor.ask_bus("RequestName", "su", NAME, replace)
    assert "Another process has taken" in perfqd.communicate()[1]

    app = App(bus, None)
    app.do("connect", name="app")
    assert "Cannot reach perfqd" in app.attempt("sync")["error"]
