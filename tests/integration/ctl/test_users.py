"""perfqctl --system, run by users with and without authority."""

import shutil
import tempfile
from pathlib import Path

import pytest
from commands import objects
from harness import PERFQCTL
from service.buses import ALICE, BOB, OPERATOR, READER, SystemBus, as_user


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
