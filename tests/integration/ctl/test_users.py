"""perfqctl --system, run by users with and without authority."""

import shutil
import tempfile
from pathlib import Path

import pytest
from client import Refused
from commands import objects
from harness import NAME, PERFQCTL, wait_for
from service.buses import (
    ALICE,
    BOB,
    OPERATOR,
    READER,
    SERVICE_USER,
    SystemBus,
    as_user,
    in_user_namespace,
)


@pytest.fixture(scope="module")
def system():
    with tempfile.TemporaryDirectory() as folder, SystemBus(Path(folder)) as bus:
        bus.start_polkit()
        shutil.copy(PERFQCTL, folder)
        for uid, name in (ALICE, "alices"), (BOB, "bobs"):
            app = bus.app(uid, name, enabled=True, events="user-time")
            app.query(f"secret of {name}")
            app.sync()
        yield bus


def ctl(system, uid, *arguments):
    return system.run(
        *as_user(uid), system.folder / "perfqctl", "--system", *arguments, check=False
    )


@pytest.mark.parametrize("command", ["stats", "top"])
def test_a_partial_view_says_so(system, command):
    own = ctl(system, ALICE, command, "--json")
    assert [row["name"] for row in objects(own.stdout)] == ["secret of alices"]
    assert "Only your own applications" in own.stderr

    whole = ctl(system, READER, command, "--json")
    assert (len(objects(whole.stdout)), whole.stderr) == (2, "")


def test_a_refusal_names_the_way_out(system):
    for arguments in (
        ["sample-every", "1"],
        ["sample-every", "1", "--app=bobs"],
        ["reset", "--stats"],
    ):
        refused = ctl(system, ALICE, *arguments)
        assert refused.returncode == 1
        assert "org.perfq.Perfq1.control" in refused.stderr
        assert "as root" in refused.stderr

    assert ctl(system, ALICE, "sample-every", "1", "--app=alices").returncode == 0
    assert ctl(system, OPERATOR, "sample-every", "1").returncode == 0
    assert ctl(system, ALICE, "doctor").returncode == 0


def test_a_user_resets_the_statistics_of_its_own_application(system):
    app = system.app(ALICE, "brief", enabled=True, events="user-time")
    app.query()
    app.sync()
    assert ctl(system, ALICE, "reset", "--stats", "--app=brief").returncode == 0
    assert ctl(system, ALICE, "stats", "--app=brief").stdout == ""


def test_in_a_user_namespace_a_user_is_the_one_that_the_bus_sees(system):
    app = system.app(ALICE, "contained", enabled=True, events="user-time")
    app.query()
    app.sync()
    command = [*as_user(ALICE), *in_user_namespace(BOB), system.folder / "perfqctl", "--system"]
    assert "contained" in system.run(*command, "status").stdout
    system.run(*command, "reset", "--stats", "--app=contained")
    assert ctl(system, ALICE, "stats", "--app=contained").stdout == ""


def test_perfqd_in_a_user_namespace_trusts_the_user_that_the_bus_sees():
    with tempfile.TemporaryDirectory() as folder, SystemBus(Path(folder)) as bus:
        bus.perfqd.terminate()
        bus.perfqd.wait()
        root = bus.connect(0)
        wait_for(lambda: not root.ask_bus("NameHasOwner", "s", NAME))
        bus.spawn(*as_user(SERVICE_USER), *in_user_namespace(BOB), f"{folder}/perfqd", "--system")
        bus.wait_for_name(NAME)

        assert bus.connect(SERVICE_USER).call("Control.SetEnabled", "b", True) == (0,)
        with pytest.raises(Refused, match="NotAuthorized"):
            bus.connect(BOB).call("Control.SetEnabled", "b", True)
