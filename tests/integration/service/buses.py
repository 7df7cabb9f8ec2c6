"""Private buses that need a mount namespace: dbus-broker, and a system bus with polkit."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from apps import PROGRAM, App
from client import Client
from harness import APP_BUILD, NAME, PERFQD, SOURCE, Bus, wait_for
from packages import unpack

SERVICE_USER, POLKIT_USER, ALICE, BOB, READER, OPERATOR = range(61001, 61007)

PASSWD = f"""root:x:0:0::/root:/bin/sh
perfq:x:{SERVICE_USER}:{SERVICE_USER}::/:/bin/false
polkitd:x:{POLKIT_USER}:{POLKIT_USER}::/:/bin/false
alice:x:{ALICE}:{ALICE}::/:/bin/false
bob:x:{BOB}:{BOB}::/:/bin/false
reader:x:{READER}:{READER}::/:/bin/false
operator:x:{OPERATOR}:{OPERATOR}::/:/bin/false
"""

RULES = """polkit.addRule(function (action, subject) {
  if (action.id == "org.perfq.Perfq1.read" && subject.user == "reader" ||
      action.id == "org.perfq.Perfq1.control" && subject.user == "operator")
    return polkit.Result.YES;
});
"""

# The default policy is that of any system bus.
SYSTEM_CONFIG = """<busconfig>
  <type>system</type>
  <listen>{address}</listen>
  <auth>EXTERNAL</auth>
  <policy context="default">
    <allow user="*"/>
    <deny own="*"/>
    <deny send_type="method_call"/>
    <allow send_type="signal"/>
    <allow send_requested_reply="true" send_type="method_return"/>
    <allow send_requested_reply="true" send_type="error"/>
    <allow receive_type="method_call"/>
    <allow receive_type="method_return"/>
    <allow receive_type="error"/>
    <allow receive_type="signal"/>
    <allow send_destination="org.freedesktop.DBus" send_interface="org.freedesktop.DBus"/>
  </policy>
  <limit name="max_connections_per_user">2000</limit>
  <include>{polkit}/usr/share/dbus-1/system.d/org.freedesktop.PolicyKit1.conf</include>
  <include>{data}/org.perfq.Perfq1.conf</include>
</busconfig>
"""

DATA = SOURCE / "data/service/system"


def require_namespaces():
    if subprocess.run(["unshare", "-m", "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs root, for a mount namespace")


def with_mounts(*commands):
    """The start of a command line that runs after these, with a /run of its own."""
    script = " && ".join(["mount -t tmpfs none /run", *commands, 'exec "$@"'])
    return ["unshare", "-m", "sh", "-c", script, "sh"]


def as_user(uid):
    return ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"]


def in_user_namespace(uid):
    """The start of a command line that takes itself for `uid`, whoever runs it."""
    prefix = ["unshare", "-U", f"--map-user={uid}", f"--map-group={uid}"]
    if subprocess.run([*prefix, "true"], capture_output=True, check=False).returncode:
        pytest.skip("needs user namespaces")
    return prefix


def spawn_broker(bus, *mounts):
    root, env = unpack("dbus-broker")
    # The launcher insists on a journal. Nothing sent to this one piles up.
    journal = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    journal.bind(str(bus.folder / "journal"))
    bus.spawn("cat", stdin=journal, stdout=subprocess.DEVNULL)
    journal.close()

    prefix = with_mounts(
        *mounts,
        "mkdir -p /run/systemd/journal",
        f"ln -s {bus.folder}/journal /run/systemd/journal/socket",
        f"mount -t overlay none -o lowerdir={root}/usr/bin:/usr/bin /usr/bin",
    )
    env["DBUS_SESSION_BUS_ADDRESS"] = bus.address
    activate = ["systemd-socket-activate", "-l", bus.folder / "bus", *(f"-E{key}" for key in env)]
    launch = ["/usr/bin/dbus-broker-launch", "--scope=user", f"--config-file={bus.config}"]
    daemon = bus.spawn(*prefix, *activate, *launch, env=env, stderr=subprocess.PIPE)
    assert "Listening" in daemon.stderr.readline()
    return daemon


class Broker(Bus):
    def start(self):
        require_namespaces()
        self.daemon = spawn_broker(self)


class SystemBus(Bus):
    """perfqd runs as its own user, under the policy files that the project installs."""

    def __init__(self, folder, broker=False):
        require_namespaces()
        super().__init__(folder)
        self.broker = broker
        self.polkit, self.polkit_env = unpack("polkitd")
        self.config.write_text(
            SYSTEM_CONFIG.format(address=self.address, polkit=self.polkit, data=DATA)
        )
        self.env |= {
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "DBUS_SYSTEM_BUS_ADDRESS": self.address,
            "PERFQ_BUS": "system",
            "STATE_DIRECTORY": str(folder / "state"),
            "RUNTIME_DIRECTORY": str(folder / "state"),
            "LD_LIBRARY_PATH": str(folder),
        }

        # Other users may be unable to reach the build folder.
        folder.chmod(0o755)
        for program in PERFQD, PROGRAM, APP_BUILD / "libperfq/libperfq-1.so.0":
            shutil.copy(program, folder)
        (folder / "state").mkdir()
        os.chown(folder / "state", SERVICE_USER, SERVICE_USER)
        (folder / "passwd").write_text(PASSWD)
        self.users = f"mount --bind {folder}/passwd /etc/passwd"

    def start(self):
        if self.broker:
            self.daemon = spawn_broker(self, self.users)
        else:
            command = ["dbus-daemon", f"--config-file={self.config}", "--print-address"]
            self.daemon = self.spawn(*with_mounts(self.users), *command, stdout=subprocess.PIPE)
            assert self.daemon.stdout.readline()
        (self.folder / "bus").chmod(0o777)

        self.perfqd = self.spawn(*as_user(SERVICE_USER), self.folder / "perfqd", "--system")
        self.wait_for_name(NAME)

    def wait_for_name(self, name):
        root = Client(self)
        wait_for(lambda: root.ask_bus("NameHasOwner", "s", name))
        root.close()

    def start_polkit(self):
        share = self.folder / "share/polkit-1"
        shutil.copytree(self.polkit / "usr/share/polkit-1/actions", share / "actions")
        shutil.copy(DATA / f"{NAME}.policy", share / "actions")
        (share / "rules.d").mkdir()
        (share / "rules.d/10-test.rules").write_text(RULES)

        mounts = [self.users, f"mount --bind {share.parent} /usr/share"]
        mounts.append("mkdir -p /run/systemd/seats /run/systemd/sessions /run/systemd/users")
        if Path("/etc/polkit-1").exists():
            mounts.append("mount -t tmpfs none /etc/polkit-1")
        polkitd = self.polkit / "usr/lib/polkit-1/polkitd"
        process = self.spawn(*with_mounts(*mounts), polkitd, "--no-debug", env=self.polkit_env)
        self.wait_for_name("org.freedesktop.PolicyKit1")
        return process

    def app(self, uid, name, **settings):
        program = self.folder / PROGRAM.name
        return App(self, name, prefix=as_user(uid), program=program, **settings)

    def connect(self, uid, kind=Client, *arguments):
        """The bus knows a connection by the effective user that made it."""
        os.seteuid(uid)
        try:
            return kind(self, *arguments)
        finally:
            os.seteuid(0)
