"""A private message bus, and the project's programs running on it."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from guards import SANITIZED

BUILD = Path(os.environ["PERFQ_BUILD_DIR"])
SOURCE = Path(os.environ["PERFQ_SOURCE_DIR"])
PERFQD = BUILD / "service/daemon/perfqd"
PERFQCTL = BUILD / "service/ctl/perfqctl"
DEMO = BUILD / "service/demo/perfq-demo"

# A sanitizer's own page faults would be counted, so applications come from a build without one.
APP_BUILD = Path(os.environ.get("PERFQ_APP_BUILD_DIR", BUILD))
if APP_BUILD != BUILD:
    # Meson points this at its own build's library. Without it, each program finds the right one.
    os.environ.pop("LD_LIBRARY_PATH", None)

NAME = "org.perfq.Perfq1"
ROOT = "/org/perfq/Perfq1"

# No service folders: an installed perfqd must not be activated in place of ours.
CONFIG = """<busconfig>
  <type>session</type>
  <listen>{address}</listen>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/>
    <allow eavesdrop="true"/>
    <allow own="*"/>
  </policy>
  <limit name="max_replies_per_connection">50000</limit>
  {extra}
</busconfig>
"""


def wait_for(condition, timeout=30):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {condition}"
        time.sleep(0.02)
    return value


class Bus:
    """A session bus in `folder`. Whatever is spawned on it is killed with it."""

    def __init__(self, folder, extra_config=""):
        self.folder = folder
        self.address = f"unix:path={folder}/bus"
        self.config = folder / "bus.conf"
        self.config.write_text(CONFIG.format(address=self.address, extra=extra_config))
        self.env = os.environ | {
            "DBUS_SESSION_BUS_ADDRESS": self.address,
            "XDG_STATE_HOME": str(folder / "state"),
            "XDG_RUNTIME_DIR": str(folder),
            "LC_ALL": "C.UTF-8",
        }
        self.children = []

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        for child in reversed(self.children):
            # gcov writes its counts, and ASan looks for leaks, only at an orderly exit.
            if SANITIZED or "PERFQ_COVERAGE" in os.environ:
                child.terminate()
                child.send_signal(signal.SIGCONT)
                with suppress(subprocess.TimeoutExpired):
                    child.wait(10)
            child.kill()
            child.wait()

    def start(self):
        self.daemon = self.spawn(
            "dbus-daemon", f"--config-file={self.config}", "--print-address", stdout=subprocess.PIPE
        )
        assert self.daemon.stdout.readline()

    def spawn(self, *argv, env=None, **options):
        child = subprocess.Popen(argv, env=self.env | (env or {}), text=True, **options)
        self.children.append(child)
        return child

    def run(self, *argv, env=None, check=True, timeout=60, **options):
        options = {"capture_output": True, "text": True, "timeout": timeout} | options
        done = subprocess.run(argv, env=self.env | (env or {}), check=False, **options)
        assert not check or done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
        return done

    def start_perfqd(self, *arguments, **options):
        perfqd = self.spawn(PERFQD, *arguments, **options)
        self.run("gdbus", "wait", "--session", "--timeout=30", NAME)
        return perfqd

    def call(self, member, *arguments, path=ROOT, **options):
        """Calls a member such as "Control.SetEnabled" through busctl."""
        interface, method = f"{NAME}.{member}".rsplit(".", 1)
        command = ["busctl", "--user", "--json=short", "--", "call", NAME, path, interface, method]
        return self.run(*command, *arguments, **options)
