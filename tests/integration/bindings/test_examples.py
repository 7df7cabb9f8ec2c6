"""Each example in docs/examples/ prints the count that it promises."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pytest
from harness import BUILD, PERFQD, SOURCE

EXAMPLES = SOURCE / "docs/examples"
BUILT_EXAMPLES = BUILD / "docs/examples"
TYPELIB = BUILD / "libperfq/bindings/Perfq-1.0.typelib"
COUNTING = {"PERFQ_ENABLED": "1"}


def run(*argv):
    """Returns the lines that a program prints, with the library that has just been built."""
    env = os.environ | {
        "GI_TYPELIB_PATH": str(BUILD / "libperfq/bindings"),
        "LD_LIBRARY_PATH": str(BUILD / "libperfq"),
        "PYTHONPATH": str(SOURCE / "libperfq/bindings"),
        # Meson sets this, and it makes calloc touch the pages first.
        "MALLOC_PERTURB_": "0",
    }
    return subprocess.check_output(argv, env=env, text=True, timeout=120).splitlines()


def needs(*paths):
    missing = [str(path) for path in paths if not shutil.which(path, mode=0)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {', '.join(missing)}")


def test_the_readme_quotes_the_example():
    (quoted,) = re.findall(r"```c\n(.*?)```", (SOURCE / "README.md").read_text(), re.DOTALL)
    assert textwrap.indent(quoted, "  ") in (EXAMPLES / "hello.c").read_text()


def test_c_counts_without_a_bus(bus):
    done = bus.run(BUILT_EXAMPLES / "hello", env=COUNTING | {"PERFQ_BUS": "none"})
    assert done.stdout == "100 page faults\n"


@needs(PERFQD)
def test_c_follows_the_operator(bus):
    bus.start_perfqd()
    assert bus.run(BUILT_EXAMPLES / "hello").stdout == ""
    bus.call("Control.SetEnabled", "b", "true")
    assert bus.run(BUILT_EXAMPLES / "hello").stdout == "100 page faults\n"


@needs(PERFQD, "valgrind")
def test_c_leaks_nothing(bus):
    bus.start_perfqd()
    bus.call("Control.SetEnabled", "b", "true")
    valgrind = "valgrind --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=definite"
    env = {"G_SLICE": "always-malloc"}
    done = bus.run(*valgrind.split(), BUILT_EXAMPLES / "hello", env=env | COUNTING, timeout=200)
    # Valgrind's own faults are in the count.
    assert int(done.stdout.split()[0]) >= 100


@needs(BUILT_EXAMPLES / "server")
def test_server_keeps_concurrent_requests_apart(bus):
    server = bus.spawn(
        BUILT_EXAMPLES / "server", env=COUNTING | {"PERFQ_BUS": "none"}, stdout=subprocess.PIPE
    )
    port = int(re.search(r":(\d+)/", server.stdout.readline())[1])

    def get(path):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", path)
        return connection.getresponse().status

    assert [get(path) for path in ("/", "/pages/0", "/pages/10001")] == [404] * 3

    sizes = [100, 250, 700]
    faults = {size: [] for size in sizes}
    with ThreadPoolExecutor(len(sizes)) as clients:
        assert set(clients.map(get, [f"/pages/{size}" for size in sizes * 20])) == {204}
    for _ in sizes * 20:
        size, count, threads = map(int, re.findall(r"\d+", server.stdout.readline()))
        assert threads == 2
        faults[size].append(count)

    # Some requests also grow the heap or start a worker; none has a part of another's pages.
    for size, counts in faults.items():
        assert min(counts) == 4 * size
        assert max(counts) < 4 * size + 100


@needs(TYPELIB)
def test_python():
    lines = run(sys.executable, EXAMPLES / "hello.py")
    assert "block: 100" in lines
    assert "coroutines: 200 300" in lines


@needs(TYPELIB, "gjs")
def test_gjs():
    assert "20 page faults" in run("gjs", "-m", EXAMPLES / "hello.js")


@needs(BUILT_EXAMPLES / "hello-vala")
def test_vala():
    assert run(BUILT_EXAMPLES / "hello-vala") == ["20 page faults"]
