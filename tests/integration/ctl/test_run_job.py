"""perfqctl run: the command keeps its streams, terminal, signals and exit status."""

import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
from commands import objects, table
from harness import PERFQCTL, wait_for
from runs import ENV, RUN, SHELL, children, launch, python, run, state
from terminal import Terminal

ENDLESS = "WITH n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT count(*) FROM n"


def test_streams_and_status_are_the_commands(tmp_path):
    script = f"cat; echo oops >&2; {SHELL}; exit 7"
    done = run("-o", tmp_path / "report", "sh", "-c", script, input="in\n", status=7)
    assert (done.stdout, done.stderr) == ("in\n1\n", "oops\n")
    assert table((tmp_path / "report").read_text(), "QUERY")[0]["QUERY"] == "SELECT ?"


def test_a_dash_is_standard_output(tmp_path):
    done = run("-o", "-", "sh", "-c", SHELL, cwd=tmp_path)
    assert done.stdout.startswith("1\nAPP")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(("command", "status"), [("no-such-program", 127), ("/etc/passwd", 126)])
def test_a_command_that_cannot_run_leaves_no_log(tmp_path, command, status):
    assert command in run("--log", tmp_path / "log", command, status=status).stderr
    assert list(tmp_path.iterdir()) == []


def test_there_must_be_a_command():
    assert "Give a command" in run("--", status=2).stderr


def test_a_missing_bus_daemon_is_named():
    assert "needs dbus-daemon" in run("/bin/true", env={"PATH": "/none"}, status=1).stderr


def test_a_report_that_cannot_be_written_fails():
    assert "Cannot write" in run("-o", "/dev/full", "true", status=1).stderr
    assert "Cannot write" in run("-o", "/dev/full", "sh", "-c", "exit 9", status=9).stderr


@pytest.mark.parametrize("ignored", ["", "--ignore-signal=HUP,INT,PIPE,CHLD"])
def test_signal_masks_are_as_without_it(ignored):
    start = ["env", "--block-signal=USR1", *ignored.split()]
    command = ["grep", "^Sig[BI]", "/proc/self/status"]
    assert run(*command, start=[*start, *RUN]).stdout == run(*command, start=start).stdout


def test_closed_streams_stay_closed(tmp_path):
    script = f"test ! -e /proc/self/fd/0 -a ! -e /proc/self/fd/1 && {SHELL} >/dev/null"
    start = ["sh", "-c", 'exec "$@" <&- >&-', "sh", *RUN]
    run("-j", "-o", tmp_path / "out", "sh", "-c", script, start=start)
    assert objects((tmp_path / "out").read_text())[0]["count"] == 1


def test_a_reader_sees_the_command_close_its_output():
    with launch("sh", "-c", "echo last; exec >&-; read -r line") as process:
        assert process.stdout.read() == "last\n"
        print(file=process.stdin, flush=True)
        assert process.wait(60) == 0


@pytest.mark.parametrize("send", [os.kill, os.killpg], ids=["to-perfqctl", "to-the-group"])
def test_a_signal_reaches_the_command_once(send):
    # Real-time signals queue, so a second copy would be seen; the higher one is taken last.
    script = """
wanted = {signal.SIGRTMIN, signal.SIGRTMIN + 1}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print()
while True: print(signal.sigwait(wanted) - signal.SIGRTMIN)"""
    with launch("--", *python(script)) as process:
        process.stdout.readline()
        for _ in range(3):
            send(process.pid, signal.SIGRTMIN)
            os.kill(process.pid, signal.SIGRTMIN + 1)
            assert [process.stdout.readline() for _ in range(2)] == ["0\n", "1\n"]
        send(process.pid, signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
        assert "Signal 15 ended the command." in process.stderr.read()


@pytest.mark.parametrize("ending", ["exit", "kill", "kill-group"])
def test_nothing_is_left_running(tmp_path, ending):
    folders = dict.fromkeys(["HOME", "TMPDIR", "XDG_RUNTIME_DIR"], str(tmp_path))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    argv = [*RUN, "sh", "-c", "echo; exec cat"]
    with subprocess.Popen(argv, env=ENV | folders, process_group=0, **pipes) as process:
        process.stdout.readline()
        started = children(process.pid)
        assert {"dbus-daemon", "perfqd"} < set(started)
        if ending == "exit":
            process.communicate()
            assert [pid for pid in started.values() if Path(f"/proc/{pid}").exists()] == []
        else:
            (os.kill if ending == "kill" else os.killpg)(process.pid, signal.SIGKILL)
            wait_for(lambda: {state(pid) for pid in started.values()} == {"Z"})
    assert list(tmp_path.iterdir()) == []


def test_the_command_outlives_its_perfqd():
    with launch("sh", "-c", f"echo; read -r line; {SHELL}; exit 5") as process:
        process.stdout.readline()
        perfqd = children(process.pid)["perfqd"]
        os.kill(perfqd, signal.SIGKILL)
        wait_for(lambda: state(perfqd) == "Z")
        output, errors = process.communicate("\n")
    assert (output, process.returncode) == ("1\n", 5)
    assert "has died, so there is no report" in errors


class Shell(Terminal):
    """An interactive bash, which has job control."""

    def __init__(self, bus):
        command = ["setsid", "--ctty", "bash", "--norc", "--noediting", "+o", "history", "-i"]
        env = {"PS1": "$ ", "HOME": str(bus.folder), "NO_COLOR": "1"}
        super().__init__(bus, size=(50, 200), command=command, **env)

    def start(self, *command):
        self.type(shlex.join(map(str, [PERFQCTL, "run", "-c", "count", "--", *command])) + "\n")

    def expect(self, text):
        wait_for(lambda: text in self.read())

    def leave(self, status):
        self.expect("CPU time")
        self.type("exit\n")
        report = table(self.finish(status).replace("^C", "\n"), "QUERY")
        return {row["QUERY"]: int(row["COUNT"]) for row in report}


def test_ctrl_c_ends_python_and_gives_the_report(bus):
    shell = Shell(bus)
    shell.start(*python("db.execute('SELECT 1').fetchall(); print(6 * 7_000); time.sleep(99)"))
    shell.expect("42000")
    shell.type("\x03")
    assert shell.leave(128 + signal.SIGINT) == {"SELECT ?": 1}
    assert shell.read().count("KeyboardInterrupt") == 1


def test_ctrl_c_and_ctrl_z_in_the_sqlite_shell(bus):
    shell = Shell(bus)
    # Newer shells draw a box on a terminal, and keep every row until they know its width.
    shell.start("sqlite3", "-list")
    shell.expect("sqlite> ")
    perfqctl = children(shell.process.pid)["perfqctl"]
    sqlite = children(perfqctl)["sqlite3"]

    for turn in 1, 2:
        shell.type("\x1a")
        wait_for(lambda turn=turn: shell.read().count("Stopped") == turn)
        assert (state(perfqctl), state(sqlite)) == ("T", "T")
        shell.type("fg\n")
        wait_for(lambda: "T" not in (state(perfqctl), state(sqlite)))

    # The row shows that the statement is under way.
    shell.type(f"SELECT 6 * 7000 UNION ALL SELECT * FROM ({ENDLESS});\n")
    shell.expect("42000")
    shell.type("\x03")
    shell.expect("interrupted")
    shell.type("SELECT 2;\n.exit 3\n")
    found = shell.leave(3)
    assert found["SELECT ?"] == 1
    assert [count for name, count in found.items() if "UNION" in name] == [1]
