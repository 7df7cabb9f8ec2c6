"""The system bus, with the installed policy, a real polkitd and several users."""

import os
import resource
import shutil
import socket
import struct
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from apps import PROGRAM, App
from batches import Submitter, result
from buses import ALICE, BOB, OPERATOR, READER, SERVICE_USER, SystemBus, as_user
from client import Refused, until, vardict
from gi.repository import Gio, GLib
from harness import NAME, ROOT, wait_for

NEEDS_CONTROL = f"NotAuthorized.*{NAME}.control"
NEEDS_READ = f"NotAuthorized.*{NAME}.read"


@pytest.fixture(scope="module", params=["dbus-daemon", "dbus-broker"])
def system(request):
    with (
        tempfile.TemporaryDirectory() as folder,
        SystemBus(Path(folder), broker=request.param == "dbus-broker") as bus,
    ):
        bus.start_polkit()
        bus.apps = {
            uid: bus.app(uid, name, enabled=True, events="page-faults")
            for uid, name in ((ALICE, "alices"), (BOB, "bobs"))
        }
        yield bus


def run_queries(system):
    for uid, app in system.apps.items():
        app.query(f"secret of {uid}", pages=100)
        app.sync()


def test_any_user_may_register_and_submit(system):
    run_queries(system)
    rows = system.connect(0).statistics()
    assert [(row["uid"], row["total-max"]) for row in rows] == [(ALICE, [100]), (BOB, [100])]
    log = (system.folder / "state/query-log.db").stat()
    assert (log.st_uid, log.st_mode & 0o777) == (SERVICE_USER, 0o600)


def test_user_controls_only_its_own_applications(system):
    alice = system.connect(ALICE)
    own, bobs = alice.app("alices")["path"], alice.app("bobs")["path"]
    assert alice.call("Control.SetSampleEvery", "u", 2, path=own) == (0,)
    assert system.apps[ALICE].settings()["sample_every"] == 2
    alice.call("Control.Reset", path=own)

    calls = [("SetEnabled", "b", False), ("SetEvents", "s", "cs"), ("SetSampleEvery", "u", 2)]
    for path in ROOT, bobs:
        for method, *arguments in [*calls, ("Reset",)]:
            with pytest.raises(Refused, match=NEEDS_CONTROL):
                alice.call(f"Control.{method}", *arguments, path=path)
    with pytest.raises(Refused, match=NEEDS_CONTROL):
        alice.call("App.ProbeEvents", "a{sv}", {}, path=bobs)
    assert system.apps[BOB].settings() == {
        "enabled": True,
        "events": "page-faults",
        "sample_every": 1,
    }


def test_polkit_rule_lets_an_operator_control_everything(system):
    busctl = ["busctl", "--system", "call", NAME, ROOT, f"{NAME}.Control"]
    # The system's, since a newer one on PATH may have its libraries where only root can read.
    gdbus = ["/usr/bin/gdbus", "call", "--system", "-d", NAME, "-o", ROOT]
    gdbus += ["-m", f"{NAME}.Control.Reset"]

    assert system.run(*as_user(OPERATOR), *busctl, "SetSampleEvery", "u", "5").stdout == "u 0\n"
    assert [app.settings()["sample_every"] for app in system.apps.values()] == [5, 5]
    assert "polkit action" in system.run(*as_user(READER), *busctl, "Reset", check=False).stderr
    assert system.run(*as_user(OPERATOR), *gdbus).stdout == "(uint32 0,)\n"


def test_reading_others_results_needs_authority(system):
    run_queries(system)
    for uid, visible in (ALICE, [ALICE]), (OPERATOR, []), (READER, [ALICE, BOB]):
        rows, info = system.connect(uid).call("Results.GetStatistics", "a{sv}", {})
        assert ([row["uid"] for row in rows], info["own-only"]) == (visible, uid != READER)
        table, info = system.connect(uid).call("Results.GetStatisticsTable", "a{sv}", {})
        assert (table["uid"], info["own-only"]) == (visible, uid != READER)
        assert ("bobs" in table["strings"]) == (uid == READER)

    alice = system.connect(ALICE)
    assert alice.statistics(app="bobs") == []
    for method, options in [
        ("GetStatistics", vardict(uid=BOB)),
        ("GetStatisticsTable", vardict(uid=BOB)),
        ("Subscribe", vardict(uid=BOB)),
        ("Subscribe", vardict(pid=system.apps[BOB].pid)),
    ]:
        with pytest.raises(Refused, match=NEEDS_READ):
            alice.call(f"Results.{method}", "a{sv}", options)


def test_no_query_name_reaches_another_user(system):
    bob, reader = system.connect(BOB), system.connect(READER)
    heard = {client: client.listen(None, sender=NAME) for client in (bob, reader)}
    bob.call("Results.Subscribe", "a{sv}", {})
    reader.call("Results.Subscribe", "a{sv}", {})
    run_queries(system)

    until(lambda: f"secret of {BOB}" in str(heard[bob]))
    until(lambda: f"secret of {ALICE}" in str(heard[reader]))
    assert f"secret of {ALICE}" not in str(heard[bob])
    counts = bob.properties()
    assert counts["SignalsNotSent"] == counts["ResultsReceived"]
    bob.close()
    reader.close()


def test_user_resets_only_its_own_statistics(system):
    run_queries(system)
    alice = system.connect(ALICE)
    for options in {}, vardict(uid=BOB), vardict(app="alices"):
        with pytest.raises(Refused, match=NEEDS_CONTROL):
            alice.call("Results.ResetStatistics", "a{sv}", options)
    alice.call("Results.ResetStatistics", "a{sv}", vardict(uid=ALICE))
    assert [row["uid"] for row in system.connect(0).statistics()] == [BOB]


def test_user_cannot_pose_as_the_service_or_as_another_user(system):
    namesake = system.connect(ALICE, Submitter, "bobs")
    with pytest.raises(Refused, match="AccessDenied"):
        namesake.ask_bus("RequestName", "su", NAME, 2)

    namesake.submit(result("planted", {"page-faults": 1}))
    namesake.close()
    assert system.connect(BOB).statistics(name="planted") == []


def test_one_user_cannot_take_every_subscription(system):
    alice = system.connect(ALICE)
    for _ in range(16):
        alice.call("Results.Subscribe", "a{sv}", vardict(uid=ALICE))
    with pytest.raises(Refused, match="LimitExceeded"):
        alice.call("Results.Subscribe", "a{sv}", {})
    assert system.connect(BOB).call("Results.Subscribe", "a{sv}", {})[1] == {"own-only": True}


@pytest.fixture
def bare():
    """A system bus without polkit."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    with tempfile.TemporaryDirectory() as folder, SystemBus(Path(folder)) as bus:
        yield bus


def test_without_polkit_only_root_has_authority(bare):
    with pytest.raises(Refused, match=f"{NEEDS_CONTROL}.*polkit could not be asked"):
        bare.connect(OPERATOR).call("Control.SetEnabled", "b", True)
    assert bare.connect(0).call("Control.SetEnabled", "b", True) == (0,)


def test_authority_is_checked_once_for_each_pass_through_the_pages(bare):
    def read_page(client, **options):
        rows, info = client.call("Results.GetStatistics", "a{sv}", vardict(**options))
        return rows, info["cursor"]

    def count_rows(client, **options):
        return Counter(row["uid"] for row in client.statistics(**options))

    polkitd = bare.start_polkit()
    for uid in ALICE, BOB:
        app = bare.connect(uid, Submitter)
        app.submit(*(result(f"q{i}", {"cycles": 1}) for i in range(300)))

    alice, reader = bare.connect(ALICE), bare.connect(READER)
    for options in {}, {"uid": ALICE}:
        rows, cursor = read_page(alice, **options)
        assert count_rows(alice, cursor=cursor) == {ALICE: 300 - len(rows)}

    repeater = bare.connect(READER)
    read_page(repeater)
    rows, cursor = read_page(reader)
    polkitd.kill()
    polkitd.wait()
    assert count_rows(reader, cursor=cursor) == {ALICE: 300 - len(rows), BOB: 300}
    assert count_rows(reader, cursor=cursor) == count_rows(reader) == {}

    assert read_page(repeater, cursor=cursor)[0]
    assert count_rows(repeater, cursor=cursor) == {}


def test_service_user_passes_on_a_tracepoint_that_it_cannot_look_up(bare):
    root = bare.connect(0)
    root.call("Control.SetEvents", "s", "syscalls:sys_enter_read")
    assert root.properties("Control")["Events"] == ["syscalls:sys_enter_read"]


def register_plainly(bus):
    """Returns the socket if perfqd took it. GDBus is too slow with a thousand connections."""
    driver = "org.freedesktop.DBus"
    hello = Gio.DBusMessage.new_method_call(driver, "/org/freedesktop/DBus", driver, "Hello")
    register = Gio.DBusMessage.new_method_call(NAME, ROOT, f"{NAME}.Collector", "Register")
    register.set_body(GLib.Variant("(sua{sv})", ("app", 1, {})))

    plain = socket.socket(socket.AF_UNIX)
    plain.connect(str(bus.folder / "bus"))
    plain.sendall(b"\0AUTH EXTERNAL\r\nDATA\r\nBEGIN\r\n")
    for serial, message in enumerate([hello, register], 1):
        message.set_serial(serial)
        plain.sendall(message.to_blob(Gio.DBusCapabilityFlags.NONE))

    heard = b""
    while b"/apps/" not in heard and b"1024 applications, and 256 of one" not in heard:
        heard += (more := plain.recv(4096))
        assert more, heard
    return plain if b"/apps/" in heard else plain.close()


def test_applications_are_limited_for_each_user_and_in_all(bare):
    alices = [bare.connect(ALICE, register_plainly) for _ in range(300)]
    roots = [bare.connect(0, register_plainly) for _ in range(800)]
    assert (alices.index(None), roots.index(None)) == (256, 768)
    assert not any(alices[256:] + roots[768:])

    def causes():
        return {app["uid"]: app["cause"] for app in root.properties()["RefusedApps"]}

    root = bare.connect(0)
    wait_for(lambda: causes() == {ALICE: "user-limit", 0: "app-limit"})


def test_program_with_file_capabilities_needs_an_explicit_address(bare):
    program = shutil.copy(f"{PROGRAM}-static", bare.folder)
    cap_chown = struct.pack("<5I", 0x02000001, 1, 0, 0, 0)
    os.setxattr(program, "security.capability", cap_chown)
    env = {"PERFQ_BUS": "session", "DBUS_SESSION_BUS_ADDRESS": bare.address}
    app = App(bare, None, prefix=as_user(ALICE), program=program, env=env)

    app.do("connect", name="capable")
    assert "file capabilities" in app.attempt("sync")["error"]
    app.do("connect", name="capable", bus=bare.address)
    app.sync()
    assert bare.connect(0).app("capable")["Uid"] == ALICE
