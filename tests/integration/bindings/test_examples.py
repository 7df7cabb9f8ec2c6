"""Each example in docs/examples/ prints the count that it promises."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path

import pytest
from harness import BUILD, PERFQD, SOURCE

EXAMPLES = SOURCE / "docs/examples"
BUILT_EXAMPLES = BUILD / "docs/examples"
TYPELIB = BUILD / "libperfq/bindings/Perfq-1.0.typelib"
COUNTING = {"PERFQ_ENABLED": "1"}

# Each runs an example, and ends every line with the faults that the kernel has charged to the
# thread since the line before, or since Query.begin() if that is later.
WITNESS_PYTHON = """
import resource, runpy, sys, gi
gi.require_version("Perfq", "1.0")
from gi.repository import Perfq

begin, mark = Perfq.Query.begin, 0

def take_faults():
    global mark
    usage = resource.getrusage(resource.RUSAGE_THREAD)
    before, mark = mark, usage.ru_minflt + usage.ru_majflt
    return mark - before

Perfq.Query.begin = lambda *arguments: (take_faults(), begin(*arguments))[1]
runpy.run_path(sys.argv[1], {"print": lambda *words: print(*words, take_faults())})
"""
WITNESS_GJS = """
import GLib from 'gi://GLib';
import Perfq from 'gi://Perfq?version=1.0';

const [begin, say] = [Perfq.Query.begin, print];
let mark = 0;

function takeFaults() {
    const stat = new TextDecoder().decode(GLib.file_get_contents('/proc/thread-self/stat')[1]);
    const [before, fields] = [mark, stat.split(' ').map(Number)];
    mark = fields[9] + fields[11];
    return mark - before;
}

Perfq.Query.begin = (...args) => (takeFaults(), begin(...args));
globalThis.print = text => say(text, takeFaults());
await import(ARGV[0]);
"""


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


def expect_faults(lines, *promised):
    """Each line has at least the pages that were touched, and no more than the witness saw."""
    for line, pages in zip(lines, promised, strict=True):
        *counts, witnessed = map(int, re.findall(r"\d+", line))
        assert all(count >= touched for count, touched in zip(counts, pages, strict=True)), lines
        assert sum(counts) <= witnessed, lines


def faults_of(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().split()
    return int(fields[9]) + int(fields[11])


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
    before = faults_of(server)
    with ThreadPoolExecutor(len(sizes)) as clients:
        assert set(clients.map(get, [f"/pages/{size}" for size in sizes * 20])) == {204}
    for _ in sizes * 20:
        size, count, threads = map(int, re.findall(r"\d+", server.stdout.readline()))
        assert threads == 2
        faults[size].append(count)

    # Some requests also grow the heap or start a worker; none has a part of another's pages.
    for size, counts in faults.items():
        assert [count for count in counts if not 4 * size <= count < 4 * size + 100] == []
    assert sum(map(sum, faults.values())) <= faults_of(server) - before


@needs(TYPELIB)
def test_python():
    lines = run(sys.executable, "-c", WITNESS_PYTHON, EXAMPLES / "hello.py")
    expect_faults(lines, *[[100], [200, 300]] * 5)


@needs(TYPELIB, "gjs")
def test_gjs(tmp_path):
    (witness := tmp_path / "witness.js").write_text(WITNESS_GJS)
    expect_faults(run("gjs", "-m", witness, (EXAMPLES / "hello.js").as_uri()), *[[20]] * 5)


@needs(BUILT_EXAMPLES / "hello-vala")
def test_vala():
    assert run(BUILT_EXAMPLES / "hello-vala") == ["20 page faults"]
