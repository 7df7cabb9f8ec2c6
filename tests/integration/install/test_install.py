"""The ways that users get perfq: a release tarball, any prefix, and a meson subproject."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, NAME, SOURCE, Bus, wait_for

HELLO = SOURCE / "docs/examples/hello.c"
COUNTING = {"PERFQ_ENABLED": "1", "PERFQ_BUS": "none"}
QUICKLY = "--buildtype=plain"

APPLICATION = """project('application', 'c')
executable('hello', 'hello.c', dependencies: dependency('perfq-1'), link_args: '-Wl,-z,now')
"""
WRAP = """[wrap-git]
url = {url}
revision = HEAD

[provide]
dependency_names = perfq-1
"""


def run(*argv, env=None, **options):
    # Meson points this at the build folder, which would hide what is installed.
    env = os.environ | {"LD_LIBRARY_PATH": ""} | (env or {})
    done = subprocess.run(argv, env=env, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The sources as they are now, committed in a repository of their own."""
    folder = tmp_path_factory.mktemp("repository")
    left_out = shutil.ignore_patterns(".git", "_build*", ".*_cache", BUILD.name)
    shutil.copytree(SOURCE, folder, ignore=left_out, dirs_exist_ok=True)
    git = ["git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@perfq.example"]
    for command in "init", "add .", "commit --no-gpg-sign -m Snapshot":
        run(*git, *command.split())
    return folder


@pytest.fixture(scope="module")
def prefix(repository, tmp_path_factory):
    """perfq installed from its tarball, with the sources and the build deleted."""
    work = tmp_path_factory.mktemp("work")
    run("meson", "setup", work / "dist", repository, "-Dauto_features=disabled")
    run("meson", "dist", "-C", work / "dist", "--no-tests", "--formats=gztar")
    (tarball,) = work.glob("dist/meson-dist/perfq-*.tar.gz")
    shutil.unpack_archive(tarball, work)

    prefix = tmp_path_factory.mktemp("prefix")
    options = [f"-D{part}=disabled" for part in ("monitor", "docs", "tests")]
    options += [QUICKLY, f"--prefix={prefix}", "--libdir=lib"]
    run("meson", "setup", work / "build", *work.glob("perfq-*"), *options)
    run("meson", "install", "-C", work / "build")
    shutil.rmtree(work)
    return prefix


@pytest.fixture
def found(prefix):
    """What a user sets to reach a prefix that the system does not search."""
    (python_folder,) = prefix.glob("lib/python3*/site-packages")
    return {
        "PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig"),
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "GI_TYPELIB_PATH": str(prefix / "lib/girepository-1.0"),
        "PYTHONPATH": str(python_folder),
        "XDG_DATA_DIRS": f"{prefix}/share:/usr/share",
    }


def test_the_example_reaches_an_activated_service(prefix, found, tmp_path):
    build = f"cc {HELLO} -o hello -Wl,-z,now $(pkg-config --cflags --libs perfq-1)"
    run(build, shell=True, cwd=tmp_path, env=found)

    signals = tmp_path / "signals"
    services = f"<servicedir>{prefix}/share/dbus-1/services</servicedir>"
    with Bus(tmp_path, services) as bus, signals.open("w") as output:
        bus.call("Control.SetEnabled", "b", "true")
        bus.spawn("gdbus", "monitor", "--session", "--dest", NAME, stdout=output)
        wait_for(lambda: "is owned by" in signals.read_text())

        assert bus.run(tmp_path / "hello", env=found).stdout == "100 page faults\n"
        signal = r"QueryFinished \('hello', 'touch 100 pages', .*?'page-faults': (uint64 )?100\b"
        wait_for(lambda: re.search(signal, signals.read_text()))


@pytest.mark.parametrize("program", ["perfqd", "perfqctl", "perfq-demo"])
def test_a_program_starts_with_nothing_set(prefix, program):
    (path,) = [path for path in prefix.glob(f"*/{program}") if path.is_file()]
    assert program in run(path, "--help")


def test_python_finds_the_typelib_and_the_overrides(found):
    # The interpreter adds faults of its own, which bindings/test_examples.py accounts for.
    output = run(sys.executable, SOURCE / "docs/examples/hello.py", env=found)
    assert re.fullmatch(r"(block: 1\d\d\ncoroutines: 2\d\d 3\d\d\n){5}", output)


def test_the_python_package_needs_only_its_folder(prefix, found):
    program = """if True:
        import perfq, sqlite3
        perfq.connect()
        with perfq.query("request") as q:
            sqlite3.connect(":memory:").execute("SELECT 7")
        print(q.result["task-clock"] > q.result.own("task-clock"))
    """
    env = COUNTING | {"PYTHONPATH": found["PYTHONPATH"], "LD_LIBRARY_PATH": ""}
    assert run(sys.executable, "-c", program, env=env) == "True\n"
    assert list(prefix.glob("lib/python3*/site-packages/perfq/py.typed"))


def test_vala_finds_the_vapi(found, tmp_path):
    valac = "valac --pkg=perfq-1 -X -Wl,-z,now -o hello"
    run(*valac.split(), SOURCE / "docs/examples/hello.vala", cwd=tmp_path, env=found)
    # Meson sets this, and it makes calloc touch the pages first.
    assert run(tmp_path / "hello", env=found | {"MALLOC_PERTURB_": "0"}) == "20 page faults\n"


def test_sqlite_loads_the_extension_with_nothing_set(prefix):
    commands = [
        f".load {prefix}/lib/libperfq-sqlite",
        "SELECT 7",
        "SELECT name FROM perfq_query_log",
    ]
    assert run("sqlite3", ":memory:", *commands, env=COUNTING) == "7\nSELECT ?\n"


def test_preload_library_finds_the_rest(prefix):
    env = COUNTING | {"LD_PRELOAD": f"{prefix}/lib/libperfq-preload.so"}
    maps = run("sqlite3", ":memory:", "SELECT 7", ".shell cat /proc/$PPID/maps", env=env)
    assert f"{prefix}/lib/libperfq-sqlite.so" in maps


def test_run_finds_the_rest(prefix, tmp_path):
    report = tmp_path / "report"
    command = [prefix / "bin/perfqctl", "run", "-o", report, "sqlite3", ":memory:", "SELECT 7"]
    maps = run(*command, ".shell cat /proc/$PPID/maps", env={"LD_LIBRARY_PATH": ""})
    assert f"{prefix}/lib/libperfq-preload.so" in maps
    assert "SELECT ?" in report.read_text()


def test_a_subproject_needs_nothing_but_glib(repository, tmp_path):
    # Every feature is left to find out by itself that pkg-config knows only of GLib.
    only_glib = tmp_path / "pkgconfig"
    only_glib.mkdir()
    wanted = {"gio-unix-2.0"}
    while wanted:
        package = wanted.pop()
        shutil.copy(run("pkg-config", "--path", package).strip(), only_glib)
        needs = run("pkg-config", "--print-requires", "--print-requires-private", package)
        wanted |= {line.split()[0] for line in needs.splitlines()}

    (tmp_path / "meson.build").write_text(APPLICATION)
    shutil.copy(HELLO, tmp_path)
    (tmp_path / "subprojects").mkdir()
    (tmp_path / "subprojects/perfq.wrap").write_text(WRAP.format(url=repository.as_uri()))

    env = {"PKG_CONFIG_LIBDIR": str(only_glib), "PKG_CONFIG_PATH": "", "CMAKE": "false"}
    run("meson", "setup", "build", QUICKLY, "-Dperfq:libpfm=disabled", cwd=tmp_path, env=env)
    run("ninja", "-C", "build", cwd=tmp_path)
    assert run(tmp_path / "build/hello", env=COUNTING) == "100 page faults\n"
