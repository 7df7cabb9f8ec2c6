"""perfqctl run: what it counts, and what it reports."""

import os
import re
import shlex
import shutil
import signal
import sqlite3
import sys
import tempfile
from pathlib import Path

import pytest
from apps import PROGRAM, App
from commands import ctl, ctl_json, objects, table
from harness import APP_BUILD, BUILD, PERFQCTL, PERFQD, SOURCE, wait_for
from runs import RUN, SHELL, children, counts, launch, python, rows, run, state
from service.buses import as_user, require_namespaces

NOBODY = 65534

PERL = """use DBI;
my $db = DBI->connect("dbi:SQLite:dbname=:memory:", "", "", { RaiseError => 1 });
$db->selectall_arrayref("SELECT $_") for 1 .. 3;"""

THREE = "for i in range(3): db.execute(f'SELECT {i}').fetchall()\n"

# Each spends 0.3 s of CPU time outside queries and 0.3 s in a child query, in 600 turns.
NESTED = """
import ctypes, time
perfq = ctypes.CDLL({library!r})
perfq.perf_events_counters_get_default.restype = perfq.perf_query_begin.restype = ctypes.c_void_p
counters = ctypes.c_void_p(perfq.perf_events_counters_get_default())
def burn():
    end = time.thread_time() + 0.0005
    while time.thread_time() < end: pass
inside = 0
for _ in range(600):
    burn()
    start = time.thread_time()
    queries = [ctypes.c_void_p(perfq.perf_query_begin(counters, name)) for name in (b"a", b"b")]
    burn()
    for query in reversed(queries): perfq.perf_query_end(query)
    inside += time.thread_time() - start
print(inside, time.process_time())
""".format(library=str(APP_BUILD / "libperfq/libperfq-1.so"))


@pytest.mark.parametrize(
    "command",
    [["sqlite3", "-column", ":memory:", "SELECT 1;" * 3], python(THREE), ["perl", "-e", PERL]],
    ids=["shell", "python", "perl"],
)
def test_counts_a_stock_program_from_its_first_statement(command):
    row = rows("--", *command)["SELECT ?"]
    assert (row["count"], row["app"]) == (3, Path(command[0]).name)
    assert row["events"]["task-clock"]["total"]["count"] == 3


def test_options_end_at_the_command():
    done = run("-n1", "sh", "-c", 'printf "%s|" "$@"', "sh", "-n5", "--", "--json", "-help")
    assert done.stdout == "-n5|--|--json|-help|"


def test_the_readme_example_prints_what_it_shows(tmp_path):
    block = re.search(r"```console\n\$ (.*?)\n```", (SOURCE / "README.md").read_text(), re.S)[1]
    command, _, shown = block.rpartition('"\n')
    path = {"PATH": f"{PERFQCTL.parent}:{os.environ['PATH']}"}
    done = run(start=["sh", "-c", f'{command}" 2>&1'], env=path, cwd=tmp_path)

    def without_times(text):
        text = re.sub(r"[\d.]+( [nµm]?s\b|%)", "T", text)
        return sorted(" ".join(line.split()) for line in text.strip().splitlines())

    # A hypervisor's stolen time can put the queries' clock a little past the whole.
    assert without_times(done.stdout.replace(" That is an estimate.", "")) == without_times(shown)


def test_wins_over_the_bus_that_a_program_names(bus, client):
    report = bus.folder / "report"
    env = {"PERFQ_EVENTS": "cycles", "PERFQ_SAMPLE_EVERY": "1000", "PERFQ_APP": "theirs"}
    prefix = [*RUN, "-e", "page-faults", "--app", "mine", "-j", "-o", report, "--"]
    app = App(bus, None, prefix=prefix, env=env | {"PERFQ_ENABLED": "0"})
    assert app.query("first", pages=100)["values"]["page-faults"] == 100
    app.do("connect", name="shop", bus=bus.address)
    app.query("second", pages=7)
    app.sync()
    app.exit()

    found = {
        (row["app"], row["name"]): {name: e["total"]["sum"] for name, e in row["events"].items()}
        for row in objects(report.read_text())
    }
    assert found == {
        ("mine", "first"): {"page-faults": 100},
        ("mine", "second"): {"page-faults": 7},
    }
    assert client.properties()["ResultsReceived"] == 0
    assert client.properties()["LogRowsWritten"] == 0


def test_threads_that_start_together_miss_nothing():
    script = """
import ctypes, sys, threading
perfq = ctypes.CDLL(sys.argv[1])
perfq.perf_events_counters_get_default.restype = perfq.perf_query_begin.restype = ctypes.c_void_p
counters = ctypes.c_void_p(perfq.perf_events_counters_get_default())
gate = threading.Barrier(16)
def work():
    gate.wait()
    perfq.perf_query_end(ctypes.c_void_p(perfq.perf_query_begin(counters, b"first")))
for _ in range(16): threading.Thread(target=work).start()
"""
    library = APP_BUILD / "libperfq/libperfq-1.so"
    assert counts("--", sys.executable, "-c", script, library) == {"first": 16}


@pytest.mark.parametrize(
    ("ending", "status"),
    [
        ("os._exit(3)", 3),
        ("os.execvp('true', ['true'])", 0),
        ("os.kill(os.getpid(), signal.SIGKILL)", 128 + signal.SIGKILL),
    ],
)
def test_an_abrupt_end_loses_nothing(ending, status):
    row = rows("--", *python(THREE + ending), status=status)["SELECT ?"]
    assert (row["count"], row["run"]["upper_bound"]) == (3, status > 128)


def test_counts_forked_and_spawned_descendants():
    # Python closes its other descriptors for a subprocess.
    script = f"""
import subprocess
for _ in range(20):
    if os.fork() == 0:
        sqlite3.connect(':memory:').execute('SELECT 1 AS forked').fetchall()
        os._exit(0)
    os.wait()
subprocess.run({SHELL!r}, shell=True)
"""
    assert counts("--", *python(script)) == {"SELECT ? AS forked": 20, "SELECT ?": 1}


def test_many_short_processes_add_up():
    assert counts("sh", "-c", f"for i in $(seq 40); do {SHELL} & done; wait") == {"SELECT ?": 40}


def test_a_process_without_the_area_uses_the_bus_and_is_reported(tmp_path):
    done = run("-j", "-o", tmp_path / "out", "sh", "-c", f"{SHELL}; env -u PERFQ_RUN_AREA {SHELL}")
    assert [row["count"] for row in objects((tmp_path / "out").read_text())] == [2]
    assert "could not share the run's memory: 1." in done.stderr


def test_a_wrong_area_is_left_alone(tmp_path):
    file = tmp_path / "file"
    file.write_bytes(bytes(4096))
    script = f"PERFQ_RUN_AREA=$$:3:{file.stat().st_ino} {SHELL} 3<>{file}"
    assert table(run("sh", "-c", script).stderr, "QUERY")[0]["COUNT"] == "1"
    assert file.read_bytes() == bytes(4096)


def test_a_descendant_that_outlives_the_command_is_reported_and_goes_on(tmp_path):
    script = f"""
ready, done = os.pipe()
if os.fork():
    os.read(ready, 1)
    os._exit(0)
{THREE}
end = time.thread_time() + 0.3
while time.thread_time() < end: pass
os.write(done, b'x')
sys.stdin.readline()
{THREE}
os.system({SHELL!r})
"""
    with launch("-j", "-o", tmp_path / "out", "--", *python(script)) as process:
        assert process.wait(60) == 0
        output, errors = process.communicate("\n")
    (row,) = objects((tmp_path / "out").read_text())
    assert (row["count"], row["run"]["estimate"], output) == (3, True, "1\n")
    assert row["run"]["cpu_ns"] > 0.3e9
    assert re.fullmatch(r"perfqctl: Processes left running: 1\..*\n", errors)


def test_an_inner_run_takes_its_own_queries(tmp_path):
    inner = shlex.join([*map(str, RUN), "-o", str(tmp_path / "inner"), "--log", f"{tmp_path}/log"])
    script = f"{SHELL}; {inner} sqlite3 :memory: 'SELECT 1 AS own'; {SHELL}"
    assert counts("sh", "-c", script) == {"SELECT ?": 2}
    report = (tmp_path / "inner").read_text()
    assert [row["QUERY"] for row in table(report, "QUERY")] == ["SELECT ? AS own"]
    assert "The run around this one does not see its queries." in report


@pytest.mark.parametrize(
    ("options", "tolerance"),
    [([], 0.1), (["-e", "page-faults", "--name", "b"], 0.1), (["--sample-every", "4"], 0.15)],
    ids=["nested", "no-clock-and-filtered", "sampled"],
)
def test_the_share_agrees_with_the_process_own_clocks(options, tolerance):
    done = run("--json", *options, "--", sys.executable, "-c", NESTED)
    inside, whole = map(float, done.stdout.split())
    row = objects(done.stderr)[0]
    assert row["run"]["cpu_ns"] / 1e9 == pytest.approx(whole, rel=0.15)
    assert row["run"]["no_query_share"] == pytest.approx(1 - inside / whole, abs=tolerance)
    assert row["run"]["estimate"] == ("--sample-every" in options)
    assert ("task-clock" in row["events"]) == ("cpu-utilization" in row["metrics"])
    assert ("task-clock" in row["events"]) == ("-e" not in options)


def test_the_text_gives_the_share_and_says_when_it_is_an_estimate():
    command = python("for _ in range(200): db.execute('SELECT 1').fetchall()")
    line = r"CPU time: [\d.]+ m?s, of which [\d.]+% was in no query\."
    assert re.search(line + "\n", run("--", *command).stderr)
    sampled = run("--sample-every=10", "--", *command).stderr
    assert re.search(line + " That is an estimate, from sampling.\n", sampled)


def test_time_that_nobody_waited_for_gives_no_false_share():
    script = """
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
if os.fork() == 0:
    db.create_function('cpu', 0, time.thread_time)
    db.execute('WITH n(i) AS (SELECT 1 UNION ALL SELECT 1 FROM n WHERE cpu() < 0.5) '
               'SELECT count(*) FROM n').fetchall()
    os._exit(0)
try: os.wait()
except ChildProcessError: pass
"""
    assert "The share in no query is unknown" in run("--", *python(script)).stderr


def test_takes_the_options_and_gives_the_objects_of_stats(bus, perfqd):
    script = "SELECT 1 AS a; SELECT 1 AS b; SELECT 2 AS b; VALUES(1)"
    command = ["--", "sqlite3", ":memory:", script]
    shown = run("--sort", "count", "-n", "1", "-c", "count", *command).stderr
    assert table(shown, "QUERY") == [{"APP": "sqlite3", "COUNT": "2", "QUERY": "SELECT ? AS b"}]
    assert "1 of 3 names." in shown
    assert counts("--name", "select", "--where", "count<2", *command) == {"SELECT ? AS a": 1}
    assert "No query matches." in run("--name", "other", *command).stderr
    assert "sqlite3: SELECT ? AS b\nCounted 2" in run("--details", *command).stderr

    app = App(bus, enabled=True)
    app.query()
    app.sync()
    assert set(rows(*command)["SELECT ? AS b"]) == {*ctl_json(bus, "stats")[0], "run"}


def test_says_why_no_query_was_seen():
    for options in [], ["--json"]:
        done = run(*options, "true")
        assert re.search("No query was seen.*none.*static.*setuid", done.stderr)
        assert "%" not in done.stderr


def test_the_log_has_every_row_past_the_usual_rate_limit(bus, tmp_path):
    log = tmp_path / "my log.db"
    script = "for _ in range(60000): db.execute('SELECT 1').fetchall()\nprint(os.getpid())"
    done = run("--log", log, "--app", "shop", "-e", "task-clock", "--", *python(script))
    assert "dropped" not in done.stderr

    found = sqlite3.connect(log).execute("SELECT app, pid, count(*) FROM query_log GROUP BY 1, 2")
    assert found.fetchall() == [("shop", int(done.stdout), 60000)]
    assert "SELECT ?" in ctl(bus, "log", "--log", log).stdout
    assert [path.name for path in tmp_path.glob("my log*")] == ["my log.db"]


def test_the_log_opens_in_a_read_only_folder(tmp_path):
    require_namespaces()
    run("--log", tmp_path / "log", "--", *shlex.split(SHELL))
    script = f'mount --bind -o ro {tmp_path} {tmp_path} && exec "$@"'
    start = ["unshare", "-m", "sh", "-c", script, "sh", PERFQCTL]
    assert "SELECT ?" in run("log", "--log", tmp_path / "log", start=start).stdout


def test_rows_that_the_log_cannot_take_are_reported(tmp_path):
    require_namespaces()
    script = f'mount -t tmpfs -o size=256k none {tmp_path} && exec "$@"'
    command = python("for _ in range(20000): db.execute('SELECT 1').fetchall()")
    start = ["unshare", "-m", "sh", "-c", script, "sh", *RUN]
    report = run("--log", tmp_path / "log", "--", *command, start=start).stderr
    assert table(report, "QUERY")[0]["COUNT"] == "20000"
    assert re.search(r"Rows dropped from the log: [1-9]\d*\.", report)


def test_dropped_results_are_counted(tmp_path):
    total = 30000
    script = f"""print(); sys.stdin.readline()
for _ in range({total}): db.execute('SELECT 1 AS {"x" * 900}').fetchall()
print()"""
    with launch("-j", "-o", tmp_path / "out", "--", *python(script)) as process:
        process.stdout.readline()
        perfqd = children(process.pid)["perfqd"]
        os.kill(perfqd, signal.SIGSTOP)
        wait_for(lambda: state(perfqd) == "T")
        print(file=process.stdin, flush=True)
        process.stdout.readline()
        os.kill(perfqd, signal.SIGCONT)
        errors = process.communicate()[1]

    (row,) = objects((tmp_path / "out").read_text())
    assert row["run"]["results_dropped"] == total - row["count"] > 0
    assert row["run"]["upper_bound"]
    assert f"Results dropped: {total - row['count']}." in errors


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--log", "old"], 1, "“old” exists already"),
        (["--log", "no/folder"], 1, "Cannot write “no/folder”"),
        (["--log", "new", "-o", "no/folder"], 1, "Cannot write “no/folder”"),
        (["--log", "new", "-o", "./new"], 2, "the same file"),
        (["--events", "page-falts", "-o", "old"], 2, "page-falts"),
        (["--sample-every", "0"], 2, "“0”"),
        (["--app", " "], 2, "--app needs a name"),
        (["--system"], 2, "Unknown option --system"),
    ],
)
def test_a_mistake_runs_and_changes_nothing(tmp_path, options, status, message):
    (tmp_path / "old").write_text("kept")
    assert message in run(*options, "--", "touch", "ran", status=status, cwd=tmp_path).stderr
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


@pytest.fixture(scope="module")
def installed():
    """The start of a command line, from a prefix that has a space and that anyone may read."""
    if os.getuid() != 0:
        pytest.skip("needs root, to be another user")
    with tempfile.TemporaryDirectory(prefix="my prefix") as name:
        prefix = Path(name)
        prefix.chmod(0o755)
        libraries = [*BUILD.glob("libperfq/hosts/*/*.so"), BUILD / "libperfq/libperfq-1.so.0"]
        for folder, files in ("bin", [PERFQCTL, PERFQD]), ("lib", libraries):
            (prefix / folder).mkdir()
            for file in files:
                shutil.copy(file, prefix / folder)
        yield ["env", f"LD_LIBRARY_PATH={prefix}/lib", prefix / "bin/perfqctl", "run"]


def test_needs_no_root_and_no_home(installed):
    start = [*as_user(NOBODY), *installed]
    env = {"HOME": "/nonexistent"}
    (row,) = rows("sh", "-c", f"{SHELL}; {SHELL}", start=start, env=env, cwd="/").values()
    assert (row["count"], row["uid"]) == (2, NOBODY)
    assert row["run"]["query_cpu_ns"] > 0


def test_counts_a_command_that_gives_up_root(installed):
    # The system's shell, since a newer one may have its library where only root can read.
    command = [*as_user(NOBODY), *shlex.split(f"/usr/bin/{SHELL}")]
    assert counts(*command, start=installed, cwd="/") == {"SELECT ?": 1}


def test_a_user_without_a_name_is_told_what_to_do(installed):
    done = run("true", start=[*as_user(54321), *installed], status=1, cwd="/")
    assert "needs an entry for user 54321" in done.stderr


def test_a_command_in_namespaces_of_its_own_is_served():
    require_namespaces()
    # It syncs after the relay has fallen asleep, and cannot wake that.
    script = f"sleep 0.5; exec {shlex.quote(str(PROGRAM))}"
    command = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "sh", "-c", script]
    done = run("--json", *command, input="('query', {'name': <b'q'>})\n('sync', {})\n")
    assert done.stdout.count("\n") == 2
    assert "error" not in done.stdout
    assert [row["name"] for row in objects(done.stderr)] == ["q"]
