"""perfqctl --system in a terminal with no agent, with the real polkitd, pkttyagent and PAM."""

import shutil
import signal
import tempfile
import termios
from pathlib import Path

import pytest
from harness import PERFQCTL, wait_for
from service.buses import ALICE, BOB, SystemBus, as_user, with_mounts
from terminal import Terminal

# Root's password is "sesame", in the mount namespace of the command alone.
SHADOW = "root:$5$perfq$OvEY3BmQeIYdHzuTebYz3zHQ9U1hkxbpR.j0rHgoN97:20000::::::\n"
HELPER = "/usr/lib/polkit-1/polkit-agent-helper-1"
PAM = "auth required pam_unix.so nodelay\naccount required pam_permit.so\n"


@pytest.fixture(scope="module")
def system():
    with tempfile.TemporaryDirectory() as folder, SystemBus(Path(folder)) as bus:
        bus.start_polkit()
        shutil.copy(PERFQCTL, folder)
        (bus.folder / "shadow").write_text(SHADOW)
        (bus.folder / "pam.d").mkdir()
        (bus.folder / "pam.d/polkit-1").write_text(PAM)
        bus.bobs = bus.app(BOB, "bobs", enabled=True, events="user-time")
        bus.bobs.query("secret")
        bus.bobs.sync()
        yield bus


def as_alice(system, *arguments):
    prefix = with_mounts(
        f"mount -t overlay none -o lowerdir={system.polkit}/usr:/usr /usr",
        system.users,
        f"mount --bind {system.folder}/shadow /etc/shadow",
        f"mount --bind {system.folder}/pam.d /etc/pam.d",
        # Installing the package makes the agent's helper set-user-ID, and unpacking it does not.
        f"install -m 4755 {HELPER} /run/helper",
        f"mount --bind /run/helper {HELPER}",
        # It then looks for the bus only here.
        "mkdir /run/dbus",
        f"ln -s {system.folder}/bus /run/dbus/system_bus_socket",
    )
    command = [*prefix, "setsid", "--ctty", *as_user(ALICE), system.folder / "perfqctl"]
    return Terminal(system, "--system", *arguments, command=command)


def echoes(terminal):
    return bool(termios.tcgetattr(terminal.slave)[3] & termios.ECHO)


def wait_for_prompt(terminal):
    wait_for(lambda: "Password:" in terminal.read() and not echoes(terminal))
    pid = terminal.process.pid
    (agent,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return Path(f"/proc/{agent}")


@pytest.mark.parametrize(("password", "status"), [("wrong", 1), ("sesame", 0)])
def test_the_password_decides(system, password, status):
    terminal = as_alice(system, "sample-every", "7")
    agent = wait_for_prompt(terminal)
    terminal.type(f"{password}\n")
    assert password not in terminal.finish(status)
    assert system.bobs.settings()["sample_every"] == (1 if status else 7)
    assert not agent.exists()
    system.connect(0).call("Control.Reset")


def test_reading_asks_too(system):
    terminal = as_alice(system, "stats")
    wait_for_prompt(terminal)
    terminal.type("sesame\n")
    assert "secret" in terminal.finish()


def test_the_agent_ends_with_a_killed_perfqctl(system):
    terminal = as_alice(system, "disable")
    agent = wait_for_prompt(terminal)
    terminal.process.kill()
    terminal.finish(-signal.SIGKILL)
    wait_for(lambda: not (agent / "exe").exists())


def test_it_can_be_told_not_to_ask(system):
    assert "has not authenticated" in as_alice(system, "disable", "--no-ask-password").finish(1)
    assert "Only your own" in as_alice(system, "stats", "--no-ask-password").finish()
