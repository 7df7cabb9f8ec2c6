"""The system bus, with the installed policy, a real polkitd and several users."""

import tempfile
from pathlib import Path

import pytest
from batches import Submitter, result
from buses import ALICE, BOB, OPERATOR, READER, SERVICE_USER, SystemBus, as_user
from client import Refused, until, vardict
from harness import NAME, ROOT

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
    gdbus = ["gdbus", "call", "--system", "-d", NAME, "-o", ROOT, "-m", f"{NAME}.Control.Reset"]

    assert system.run(*as_user(OPERATOR), *busctl, "SetSampleEvery", "u", "5").stdout == "u 0\n"
    assert [app.settings()["sample_every"] for app in system.apps.values()] == [5, 5]
    assert "polkit action" in system.run(*as_user(READER), *busctl, "Reset", check=False).stderr
    assert system.run(*as_user(OPERATOR), *gdbus).stdout == "(uint32 0,)\n"


def test_reading_others_results_needs_authority(system):
    run_queries(system)
    for uid, visible in (ALICE, [ALICE]), (OPERATOR, []), (READER, [ALICE, BOB]):
        rows, info = system.connect(uid).call("Results.GetStatistics", "a{sv}", {})
        assert ([row["uid"] for row in rows], info["own-only"]) == (visible, uid != READER)

    alice = system.connect(ALICE)
    assert alice.statistics(app="bobs") == []
    for method, options in [
        ("GetStatistics", vardict(uid=BOB)),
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


def test_without_polkit_only_root_has_authority():
    with tempfile.TemporaryDirectory() as folder, SystemBus(Path(folder)) as system:
        with pytest.raises(Refused, match=f"{NEEDS_CONTROL}.*polkit could not be asked"):
            system.connect(OPERATOR).call("Control.SetEnabled", "b", True)
        assert system.connect(0).call("Control.SetEnabled", "b", True) == (0,)
