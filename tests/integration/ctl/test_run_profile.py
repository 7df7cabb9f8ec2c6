"""perfqctl run --profile."""

import sys
from types import SimpleNamespace

from harness import PERFQCTL
from profiles import PROGRAM, Folded, let_work
from runs import launch, run


def test_a_run_is_profiled_with_its_descendants(tmp_path):
    path = tmp_path / "run.FOLDED"
    script = f"exec 3<&0; for k in split forking; do {PROGRAM} $k <&3 & echo $!; done; wait; exit 7"
    process = launch("--profile", path, "sh", "-c", script)
    for pid in filter(str.isdigit, [process.stdout.readline().strip() for _ in range(4)]):
        let_work(SimpleNamespace(pid=int(pid)), 0.3)
    process.communicate(timeout=60)
    assert process.returncode == 7
    profile = Folded(path.read_text())
    assert profile.queries_of("spin_left") | profile.queries_of("spin_right") == {"first", "second"}
    assert profile.queries_of("spin_outside") == {"(no query)"}


def test_the_loaders_stacks_are_whole(tmp_path):
    path = tmp_path / "run.folded"
    script = f"for i in $(seq 60); do {PERFQCTL} --version; done"
    run("--profile", path, "sh", "-c", script)
    roots = [frames[1:3] for frames, _ in Folded(path.read_text()).lines]
    assert any(root[0].startswith(("ld-", "_dl_start_user")) for root in roots)


# A new thread stops perfqctl before its first sample, and then loads the callers of its work.
LOADS_UNWATCHED = """
import os, signal, threading, time

def work():
    time.sleep(0.1)
    os.kill(os.getppid(), signal.SIGSTOP)
    while time.thread_time() < 0.06:
        pass
    import ctypes
    os.kill(os.getppid(), signal.SIGCONT)
    ctypes.pythonapi.PyRun_SimpleString(b"while time.thread_time() < 0.3: sum(range(10000))")

threading.Thread(target=work).start()
"""


def test_a_library_that_is_loaded_while_perfqctl_lags(tmp_path):
    path = tmp_path / "run.folded"
    done = run("--profile", path, sys.executable, "-c", LOADS_UNWATCHED)
    profile = Folded(path.read_text(), done.stderr)
    assert profile.amount(function="ffi_call") > 0.4 * profile.amount()
    assert profile.amount() / 1e6 / (1 - profile.noted("samples were lost")) > 0.28


def test_a_run_does_not_start_without_a_place_for_its_profile(tmp_path):
    command = ["touch", tmp_path / "ran"]
    assert "must end in .txt" in run("--profile=x.png", *command, status=2).stderr
    assert "Cannot write" in run("--profile=/nowhere/x.svg", *command, status=1).stderr
    assert not command[1].exists()


def test_a_name_that_perfqd_shortens_loses_no_result(tmp_path):
    sql = "SELECT count(*) FROM generate_series(1, 5000000)"
    done = run("--profile", tmp_path / "p.txt", "--app", "é" * 300, "sqlite3", ":memory:", sql)
    assert "generate_series" in (tmp_path / "p.txt").read_text()
    assert "gave no result" not in done.stderr


def test_an_empty_profile_is_explained(tmp_path):
    done = run("--profile", tmp_path / "p.svg", "--name=x", "true")
    assert "The profile has no samples in queries of that name" in done.stderr
