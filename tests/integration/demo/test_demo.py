"""perfq-demo with no bus."""

import os
import pty
import re
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import DEMO

ON = "--metrics_perf_events_enabled"
ENV = os.environ | {"LC_ALL": "C.UTF-8"}
RANDOM = (
    "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 1000000) "
    "SELECT max(random()) FROM n"
)
ENDLESS = "WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n;"


def demo(*arguments, sql="", status=0, **options):
    options = {"capture_output": True, "encoding": "utf-8", "timeout": 120} | options
    done = subprocess.run([DEMO, *arguments], input=sql, env=ENV, check=False, **options)
    assert done.returncode == status, done.stderr
    return done


def start(*arguments, stdin):
    pipe = subprocess.PIPE
    return subprocess.Popen(
        [DEMO, *arguments], env=ENV, stdin=stdin, stdout=pipe, stderr=pipe, text=True
    )


def rows(done):
    return re.findall(r"^  = (.*)$", done.stdout, re.MULTILINE)


def table(done):
    return dict(re.findall(r"^  (wall time|[^ =]+)  +(\S+(?: \S+)?)", done.stdout, re.MULTILINE))


def test_reads_its_own_results_with_no_bus():
    done = demo(ON, "--metrics_perf_events_list=page-faults,task-clock", sql="SELECT 6 * 7")
    assert done.stdout.startswith("SELECT 6 * 7\n  = 42\n")
    assert list(table(done)) == ["wall time", "page-faults", "task-clock", "cpu-utilization"]
    assert re.fullmatch(r"[\d.]+ .?s", table(done)["task-clock"])


def test_every_event_has_a_number_or_a_status():
    done = demo(ON, "--metrics_perf_events_list=", "--repeat=2", sql=RANDOM)
    values = table(done)
    missing = {e for e, value in values.items() if not re.match(r"[~>]?\d", value)}
    assert len(values) > 22
    assert {"task-clock", "page-faults", "context-switches"}.isdisjoint(missing)
    assert re.fullmatch(r"[\d.]+ m?s", values["task-clock"])
    for event in missing:
        assert values[event] in ("unsupported", "denied", "not-counted")
        if values[event] == "unsupported":
            assert len(re.findall(rf"(?<![\w-]){event}(?![\w-])", done.stderr)) == 1, event
    assert values["cycles"] != "0"


def test_says_once_how_to_switch_counting_on():
    done = demo(sql="SELECT 1; SELECT 2")
    assert rows(done) == ["1", "2"]
    assert done.stderr.count(ON) == 1


@pytest.mark.parametrize("threads", [1, 8])
@pytest.mark.parametrize("in_file", [False, True])
def test_statements_take_effect_in_order(threads, in_file, tmp_path):
    sql = "CREATE TABLE t (a);"
    for i in range(20):
        sql += f"INSERT INTO t VALUES ({i}); SELECT count(*) FROM t; SELECT max(a) FROM t;\n"
    database = [f"--database={tmp_path}/db"] if in_file else []
    done = demo(f"--threads={threads}", *database, sql=sql)
    assert rows(done) == [str(n) for i in range(20) for n in (i + 1, i)]


@pytest.mark.parametrize(
    ("sql", "answer"),
    [
        ("BEGIN; INSERT INTO t VALUES (1); SELECT a FROM t; ROLLBACK; SELECT a FROM t", ["1"]),
        ("INSERT INTO t VALUES (1), (2); SELECT last_insert_rowid(), CHANGES()", ["2 | 2"]),
        ("CREATE TEMP TABLE t AS SELECT 5 a; SELECT a FROM t", ["5"]),
        ("CREATE VIEW temp.v AS SELECT 5; SELECT * FROM v", ["5"]),
        ("PRAGMA case_sensitive_like = 1; SELECT 'a' LIKE 'A'", ["0"]),
        ("INSERT INTO t VALUES (3); VACUUM INTO 'f'; ATTACH 'f' AS f; SELECT * FROM f.t", ["3"]),
        (
            "CREATE TRIGGER r AFTER INSERT ON t BEGIN\nUPDATE t SET a = ';\n';\nEND;\n"
            "INSERT INTO t VALUES (1); /* ;\n */ ;; SELECT a FROM t -- ;",
            [";\\n"],
        ),
        ("SELECT NULL, x'00', char(27) || '[2J'", ["NULL | (blob of 1 bytes) | \\x1b[2J"]),
    ],
)
@pytest.mark.parametrize("database", [[], ["--database=:memory:"]])
def test_script_behaves_as_on_one_connection(sql, answer, database, tmp_path):
    assert rows(demo(*database, sql="CREATE TABLE t (a);" + sql, cwd=tmp_path)) == answer


def test_repeat_starts_from_an_empty_database():
    sql = "CREATE TABLE t (a); INSERT INTO t VALUES (1); SELECT count(*) FROM t"
    assert rows(demo("--repeat=3", sql=sql)) == ["1"] * 3


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_line_end_closes_a_comment_and_is_data_between_quotes(end, tmp_path):
    lines = [
        "-- it's",
        "SELECT 1 -- [",
        "  + 1; /*/ ' */",
        f"SELECT hex('--{end}') AS [']; --",
        "x;",
    ]
    (tmp_path / "a.sql").write_bytes(end.join(lines).encode())
    done = demo(tmp_path / "a.sql", status=1)
    assert rows(done) == ["2", f"--{end}".encode().hex().upper()]
    assert f"a.sql:{5 + end.count(chr(10))}: near" in done.stderr


def test_file_as_windows_saves_it(tmp_path):
    (tmp_path / "a.sql").write_bytes(b"\xef\xbb\xbf-- one\r\nSELECT\r\n  '\x1b';\r\n")
    assert demo(tmp_path / "a.sql").stdout.startswith("SELECT '\\x1b'\n")


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("\n-- c\nSELECT 1,\n  nope;", "a.sql:5: no such column: nope"),
        ("SELECT json('{');", "a.sql:2: malformed JSON"),
        ("SELECT 'open;", "a.sql:2: unrecognized token"),
        (".mode csv", "a.sql:2: dot commands"),
        ("\0", "a.sql:2: a NUL byte"),
    ],
)
def test_error_names_its_place_and_stops_the_script(sql, message, tmp_path):
    (tmp_path / "a.sql").write_text(f"SELECT 1;\n{sql}\nCREATE TABLE after (a); SELECT 2;")
    done = demo("a.sql", "--database=db", status=1, cwd=tmp_path)
    assert message in done.stderr
    assert rows(done) == ["1"]
    assert (tmp_path / "db").stat().st_size == 0


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["missing.sql"], 1, "missing.sql: No such file"),
        (["."], 1, "Is a directory"),
        (["--database=text"], 1, "text: file is not a database"),
        (["--threads=0"], 2, "--threads"),
        (["--threads=100000"], 2, "1024"),
        (["--repeat=x"], 2, "--repeat"),
        (["--metrics_perf_events_list=cycels"], 2, "cycles"),
        (["a", "b"], 2, "one file"),
    ],
)
def test_bad_arguments(arguments, status, message, tmp_path):
    (tmp_path / "text").write_text("not a database, but long enough to be taken for one")
    assert message in demo(*arguments, sql="SELECT 1", status=status, cwd=tmp_path).stderr


def test_help_shows_the_options_of_the_library():
    assert f"  {ON}=0|1 " in demo("--help-all").stdout


def test_bare_switch_leaves_the_next_word_alone(tmp_path):
    (tmp_path / "a.sql").write_text("SELECT 1")
    assert "task-clock" in table(demo(ON, tmp_path / "a.sql"))


def test_most_threads():
    assert rows(demo("--threads=1024", sql="SELECT 1")) == ["1"]


def test_full_disk_is_an_error():
    with open("/dev/full", "w") as full:
        done = demo(sql="SELECT 1", status=1, capture_output=False, stdout=full, stderr=-1)
    assert "No space left" in done.stderr


def test_workload_leaves_the_database_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "db")) as db:
        db.execute("CREATE TABLE orders (mine)")
    before = (tmp_path / "db").read_bytes()
    done = demo(ON, "--repeat=1", f"--database={tmp_path}/db")
    assert "LIMIT 1000000) SELECT max(random())" in done.stdout
    assert "\nsales report\n  wall time" in done.stdout
    assert (tmp_path / "db").read_bytes() == before


@pytest.mark.parametrize(("terminal", "number"), [(True, signal.SIGINT), (False, signal.SIGTERM)])
def test_signal_ends_the_workload_cleanly(terminal, number):
    master, slave = pty.openpty()
    with start(stdin=slave if terminal else subprocess.DEVNULL) as child:
        assert child.stdout.readline().startswith("CREATE TABLE orders")
        child.send_signal(number)
        child.communicate(timeout=60)
    os.close(master)
    os.close(slave)
    assert child.returncode == 0


def test_terminal_is_told_what_to_type():
    master, slave = pty.openpty()
    with start("-", stdin=slave) as child:
        os.write(master, b"SELECT 6 *\n7;\n\x04")
        output, messages = child.communicate(timeout=60)
    os.close(master)
    os.close(slave)
    assert "Ctrl-D" in messages
    assert output.startswith("SELECT 6 * 7\n  = 42\n")


@pytest.mark.parametrize("sql", ["", ENDLESS])
def test_signal_interrupts_a_script(sql):
    with start(stdin=subprocess.PIPE) as child:
        print("SELECT 1;", sql, file=child.stdin, flush=True)
        assert child.stdout.readline() == "SELECT 1\n"
        child.terminate()
        assert "Interrupted" in child.communicate(timeout=60)[1]
    assert child.returncode == 128 + signal.SIGTERM
