"""perfqctl profile, on work whose functions and queries are known."""

import os
import re
import shutil
import signal
from pathlib import Path
from types import SimpleNamespace

import pytest
from apps import App
from commands import ctl
from harness import wait_for
from profiles import PROGRAM, Folded, begin, cpu_seconds, end, fold, let_work, start
from pytest import approx

pytestmark = pytest.mark.usefixtures("perfqd")

OFTEN = "--frequency=3001"


def assert_split(profile, left="spin_left", right="spin_right"):
    assert profile.share("first", left, right) == approx(0.75, abs=0.09)
    assert profile.share("second", left, right) == approx(0.25, abs=0.09)
    assert profile.queries_of(left) == profile.queries_of(right) == {"first", "second"}


def test_two_queries_split_their_time_in_opposite_ways(bus):
    profile = fold(bus, start(bus, "split"), OFTEN)
    assert_split(profile)
    assert profile.queries_of("spin_outside") == {"(no query)"}
    assert profile.amount("(no query)", "spin_outside") / profile.amount() == approx(0.2, abs=0.06)
    assert profile.noted("stacks are cut") < 0.01
    stacks = {";".join(frames[:4]) for frames, _ in profile.lines if frames[-1] == "spin_left"}
    assert all(re.match(r"[^;]+;(\w*clone\w*|libc\.so[^;]*);", stack) for stack in stacks)


def test_the_time_is_the_threads_own(bus):
    app = start(bus, "split", "3")
    earliest = cpu_seconds(app.pid)
    profiler = begin(bus, "--format=folded")
    before = cpu_seconds(app.pid)
    let_work(app, 0.6)
    app.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, app.pid, os.WSTOPPED)
    after = cpu_seconds(app.pid)
    profile = Folded(*end(profiler))
    seconds = profile.amount() / 1e6 / (1 - profile.noted("samples were lost"))
    assert 0.8 * (after - before) < seconds < 1.2 * (after - earliest)


@pytest.mark.parametrize("kind", ["brief", "nested", "pieces"])
def test_no_sample_goes_to_the_wrong_query(bus, kind):
    profile = fold(bus, start(bus, kind), OFTEN, seconds=0.3)
    assert profile.queries_of("spin_left") == {"first"}
    assert profile.queries_of("spin_right") == {"second"}
    assert profile.queries_of("spin_outside") <= {"(no query)"}
    assert profile.amount("first") / profile.amount("second") == approx(1, abs=0.3)


def test_a_query_that_moves_to_threads_shorter_than_a_period(bus):
    profile = fold(bus, start(bus, "moving"), "--frequency=199", seconds=1)
    assert profile.queries_of("spin_left") == profile.queries_of("spin_right") == {"first"}


def test_workers_that_are_forked_meanwhile(bus):
    assert_split(fold(bus, start(bus, "forking"), OFTEN, seconds=0.7))


def test_an_application_in_another_pid_namespace(bus):
    if os.getuid() != 0:
        pytest.skip("needs root, for a pid namespace")
    outer = start(bus, "forking", prefix=["unshare", "--pid", "--fork", "--kill-child"])
    app = SimpleNamespace(pid=int(Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text()))
    assert_split(fold(bus, app, OFTEN, seconds=0.7))


def test_a_stripped_program_is_named_by_offsets(bus):
    program = shutil.copy(PROGRAM, bus.folder / "stripped")
    bus.run("strip", program)
    symbols = re.findall(r"^0*(\w+) t (spin_\w+)$", bus.run("nm", PROGRAM).stdout, re.M)
    names = {name: f"stripped+0x{address}" for address, name in symbols}
    library = {"LD_LIBRARY_PATH": str(PROGRAM.parents[3] / "libperfq")}

    profile = fold(bus, start(bus, "split", program=program, env=library), OFTEN)
    assert_split(profile, names["spin_left"], names["spin_right"])
    assert profile.noted("stacks are cut") < 0.01


def test_a_library_that_comes_and_goes(bus):
    profile = fold(bus, start(bus, "loading"), "--frequency=499", seconds=0.3)
    assert profile.amount("first", "BZ2_compressBlock") > 0.3 * profile.amount()
    assert profile.noted("stacks are cut") < 0.1


def test_a_linkers_stub_has_its_callers(bus):
    profile = fold(bus, start(bus, "calling"), OFTEN, seconds=0.3)
    stubs = [frames for frames, _ in profile.lines if "[plt]" in frames]
    assert any("do_calling" in frames for frames in stubs)
    assert profile.noted("stacks are cut") < 0.01


def test_an_unused_page_of_the_stack_cuts_only_the_first_samples(bus):
    app = start(bus, "sparse")
    profile = fold(bus, app, "--frequency=499", seconds=0.3)
    assert profile.amount(function="do_sparse") > 0.2 * profile.amount(function="keep_buffer") > 0


def test_a_program_that_has_been_replaced_keeps_its_names(bus):
    program = Path(shutil.copy(PROGRAM, bus.folder / "rebuilt"))
    library = {"LD_LIBRARY_PATH": str(PROGRAM.parents[3] / "libperfq")}
    app = start(bus, "split", program=program, env=library)
    program.unlink()
    shutil.copy("/bin/sh", program)
    profile = fold(bus, app, OFTEN, seconds=0.1)
    assert profile.queries_of("spin_left") == {"first", "second"}
    assert profile.noted("stacks are cut") < 0.05


def test_deep_stacks_are_cut_and_counted(bus):
    profile = fold(bus, start(bus, "deep"), "--frequency=999", seconds=0.3)
    assert profile.amount("first", "[cut]") > 0.9 * profile.amount("first")
    assert profile.amount("second", "[cut]") < 0.05 * profile.amount("second")
    assert profile.noted("stacks are cut") == approx(0.5, abs=0.15)


def test_page_faults_are_shown_where_they_happen(bus):
    profile = fold(bus, start(bus, "faults"), "--event", " Faults ", seconds=0.3)
    assert_split(profile, "touch_left", "touch_right")


def test_waits_are_shown_for_queries_only(bus):
    start(bus, "sleeping", "8")
    done = ctl(bus, "profile", "--waits", "--frequency=499 Hz", "--duration=2s", "--format=folded")
    profile = Folded(done.stdout, done.stderr)
    assert_split(profile, "sleep_left", "sleep_right")
    assert profile.amount("(no query)") == 0
    assert profile.amount("busy") < 0.01 * profile.amount()
    assert profile.noted("stacks are cut") < 0.05
    # Eight threads, which sleep in queries for 40 ms of each 52.
    assert 0 < profile.amount() / 1e6 < 8 * 2


def test_an_application_that_samples_its_queries(bus):
    profile = fold(bus, start(bus, "split", env={"PERFQ_SAMPLE_EVERY": "3"}), OFTEN, seconds=0.3)
    assert profile.queries_of("spin_left") == {"first", "second", "(no counted query)"}
    assert profile.amount("(no query)") == 0


def test_a_name_chooses_queries_by_their_final_name(bus):
    app = start(bus, "split")
    profile = fold(bus, app, "--name=SEC", f"--app={app.pid}", OFTEN, seconds=0.1)
    assert {name for (name, *_), _ in profile.lines} == {"second"}
    assert "had no samples in queries of that name" in fold(bus, app, "--name=x", seconds=0).notes


def test_an_application_that_connects_meanwhile_is_said_to_be_left_out(bus):
    app = start(bus, "sleeping")
    by_name, by_pid = begin(bus), begin(bus, f"--app={app.pid}")
    let_work(start(bus, "split"), 0.2)
    assert "connected under that name meanwhile, and are left out: 1." in end(by_name)[1]
    assert "left out" not in end(by_pid)[1]


def test_it_ends_with_the_application(bus):
    app = start(bus, "split")
    profiler = begin(bus, "--format=folded", OFTEN)
    let_work(app, 0.1)
    app.kill()
    assert Folded(profiler.communicate(timeout=60)[0]).amount("first") > 0
    assert profiler.returncode == 0


def has_ring(app):
    (area,) = [
        link for link in Path(f"/proc/{app.pid}/fd").iterdir() if "memfd:perfq" in os.readlink(link)
    ]
    with area.open("rb") as file:
        # The first thread's ring lies alone in this part of the file.
        start = (65536 + 4096 * (24 + 1088) + 65535) // 65536 * 65536 + 65536 * 2
        return os.lseek(file.fileno(), start, os.SEEK_DATA) == start


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "stopped"])
def test_the_host_is_left_as_it_was(bus, blow):
    app = start(bus, "split")
    let_work(app, 0.02)
    assert not has_ring(app)
    profiler = begin(bus, "--format=folded", OFTEN)
    wait_for(lambda: has_ring(app))
    profiler.send_signal(blow)
    wait_for(lambda: not has_ring(app))
    let_work(app, 0.05)

    if blow == signal.SIGSTOP:
        profiler.send_signal(signal.SIGCONT)
        let_work(app, 0.1)
        profile = Folded(*end(profiler))
        assert profile.noted("samples were lost") > 0.2
        assert profile.queries_of("spin_outside") == {"(no query)"}


OBSTACLES = [
    ("", 2, "Several applications are connected, such as “idle” and “off”"),
    ("--app=nobody", 1, "No application “nobody” is connected"),
    ("--app=off", 1, "counting is off. “perfqctl enable” switches it on"),
    ("--format=pdf", 2, "Unknown format “pdf”"),
    ("--frequency=0", 2, "10000"),
    ("--duration=0s", 2, "--duration must be more than 0"),
    ("--event=page-fault", 2, "page-faults"),
    ("--event=read-bytes", 2, "read-bytes is only counted, and cannot be sampled"),
    ("--event=page-faults --frequency=5", 2, "--period N changes that"),
    ("--period=5", 2, "Time is sampled by --frequency"),
    ("--waits --event=page-faults", 2, "--waits samples time"),
    ("--app=idle -o /nowhere/x.svg", 1, "Cannot write “/nowhere/x.svg”: No such file"),
    ("--app=idle -o /dev/full --duration=1ms", 1, "No space left on device"),
]


def test_what_prevents_it_is_named(bus):
    App(bus, "idle", enabled=True)
    App(bus, "off")
    for arguments, status, message in OBSTACLES:
        assert message in ctl(bus, "profile", *arguments.split(), status=status).stderr


def test_a_failure_leaves_the_old_file(bus):
    (path := bus.folder / "old.svg").write_text("old")
    assert "No application is connected" in ctl(bus, "profile", "-o", path, status=1).stderr
    assert path.read_text() == "old"
