"""Profiles and running queries, for users without privileges."""

import shutil
import tempfile
from pathlib import Path

import pytest
from commands import objects
from harness import APP_BUILD, PERFQCTL, wait_for
from profiles import PROGRAM, Folded, fold, start
from pytest import approx
from service.buses import ALICE, BOB, READER, SystemBus, as_user

PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
sampling = pytest.mark.skipif(PARANOID != 2, reason="needs kernel.perf_event_paranoid at 2")


@pytest.fixture(scope="module")
def system():
    with tempfile.TemporaryDirectory() as folder, SystemBus(Path(folder)) as bus:
        bus.start_polkit()
        for program in PERFQCTL, PROGRAM:
            shutil.copy(program, folder)
        yield bus


@pytest.fixture
def launch(system):
    apps = []

    def launch(*arguments, env=None):
        program = system.folder / PROGRAM.name
        apps.append(start(system, *arguments, program=program, prefix=as_user(ALICE), env=env))
        return apps[-1]

    yield launch
    for app in apps:
        app.kill()
        app.wait()
    wait_for(lambda: "shop" not in ctl(system, ALICE, "status").stdout)


def start_of(system, uid, *prefix):
    return [*prefix, *as_user(uid), system.folder / "perfqctl", "--system", "--no-ask-password"]


def ctl(system, uid, *arguments, prefix=()):
    return system.run(*start_of(system, uid, *prefix), *arguments, check=False)


@sampling
def test_a_user_profiles_their_own(system, launch):
    profile = fold(system, launch("forking"), "--frequency=3001", ctl=start_of(system, ALICE))
    assert profile.share("first", "spin_left", "spin_right") == approx(0.75, abs=0.1)
    assert profile.queries_of("spin_outside") == {"(no query)"}


@sampling
def test_time_in_the_kernel_is_shown_under_its_query(system, launch):
    app = launch("kernel")
    whole = fold(system, app, "--frequency=3001", ctl=start_of(system, 0))
    assert whole.amount("first", "read_zeros") > 0.9 * whole.amount("first")

    profile = fold(system, app, "--frequency=3001", ctl=start_of(system, ALICE))
    assert "Only root may sample the kernel here" in profile.notes
    assert profile.amount("first", "[kernel]") > 0.9 * profile.amount("first")
    assert profile.amount("second", "[kernel]") < 0.15 * profile.amount("second")
    share = profile.amount("first") / profile.amount()
    assert share == approx(whole.amount("first") / whole.amount(), abs=0.15)


@sampling
def test_a_namesakes_queries_get_none_of_the_kernels_time(system, launch):
    app = launch("kernel")
    launch("awkward")
    profile = fold(system, app, f"--app={app.pid}", "--frequency=999", ctl=start_of(system, ALICE))
    assert profile.amount("first", "[kernel]") > 0
    assert not any(name.startswith("a:b") for name in profile.queries_of("[kernel]"))


@sampling
def test_a_library_that_has_been_replaced_is_read_by_root_and_named_to_others(system, launch):
    library = Path(shutil.copy(APP_BUILD / "libperfq/libperfq-1.so.0", system.folder / "copy.so"))
    app = launch("pieces", env={"LD_PRELOAD": str(library)})
    library.unlink()
    own, roots = (
        fold(system, app, "--frequency=5003", seconds=0.3, ctl=start_of(system, uid))
        for uid in (ALICE, 0)
    )
    assert f"Stacks end at “{library} (deleted)”, which could not be read" in own.notes
    assert "could not be read" not in roots.notes
    assert own.amount(function="do_pieces") > 0


def test_waits_need_no_privilege(system, launch):
    launch("sleeping")
    done = ctl(system, ALICE, "profile", "--waits", "--duration=300ms", "--format=folded")
    assert Folded(done.stdout).queries_of("sleep_left") >= {"first"}, done.stderr


@sampling
def test_another_users_application_is_refused(system, launch):
    launch("sleeping")
    for uid in BOB, READER:
        done = ctl(system, uid, "profile")
        assert done.returncode == 1
        assert f"it belongs to another user, {ALICE}. Run perfqctl as that user" in done.stderr


@sampling
def test_a_process_that_forbids_ptrace_is_refused(system, launch):
    launch("sleeping", env={"UNDUMPABLE": "1"})
    for arguments in [], ["--waits"]:
        done = ctl(system, ALICE, "profile", *arguments)
        assert done.returncode == 1
        assert "no leave to ptrace" in done.stderr


@sampling
def test_an_event_of_the_kernels_names_the_sysctl(system):
    done = ctl(system, ALICE, "profile", "--event=context-switches")
    assert done.returncode == 1
    assert "is 2. Run perfqctl as root, or allow it with" in done.stderr
    assert "kernel.perf_event_paranoid=1" in done.stderr


@sampling
def test_threads_beyond_the_memory_that_may_be_locked_are_counted(system, launch):
    n_threads = 20 * len(list(Path("/sys/devices/system/cpu").glob("cpu[0-9]*")))
    launch("sleeping", str(n_threads))
    done = ctl(system, ALICE, "profile", "--duration=1ms", prefix=["prlimit", "--memlock=0"])
    assert done.returncode == 0
    assert "threads could not be sampled: each needs locked memory" in done.stderr


def test_running_queries_are_guarded_like_results(system):
    app = system.app(ALICE, "alices", enabled=True)
    app.send("query", name="secret", sleeps=1, sleep_us=600_000_000)

    def names(uid):
        return [query["name"] for query in objects(ctl(system, uid, "ps", "--json").stdout)]

    wait_for(lambda: names(ALICE) == ["secret"])
    assert (names(READER), names(BOB)) == (["secret"], [])
    assert "Only your own applications" in ctl(system, BOB, "ps").stderr
    refused = ctl(system, BOB, "ps", f"--app={app.pid}")
    assert (refused.returncode, refused.stdout) == (1, "")
    app.process.kill()
