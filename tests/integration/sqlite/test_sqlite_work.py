"""What a statement did and who is charged for it, by the extension and under preload."""

import json
import os
import re
import subprocess
import sys

import pytest
from harness import BUILD

EXTENSION = str(BUILD / "libperfq/hosts/sqlite/libperfq-sqlite")
WAYS = {
    "extension": {},
    "preload": {"LD_PRELOAD": str(BUILD / "libperfq/hosts/preload/libperfq-preload.so")},
}
SHELL = ["sqlite3", "-batch", "-init", os.devnull, "-cmd", f".load '{EXTENSION}'"]

STATS = {
    "app-vm-steps": "Virtual Machine Steps",
    "app-fullscan-steps": "Fullscan Steps",
    "app-sorts": "Sort Operations",
    "app-autoindexes": "Autoindex Inserts",
}

# With the rows that each returns or changes.
STATEMENTS = {
    "CREATE TABLE t AS SELECT value a, value % 7 b FROM generate_series(1, 500)": 0,
    "CREATE TABLE log (a UNIQUE)": 0,
    "CREATE TRIGGER r AFTER UPDATE ON t BEGIN INSERT INTO log VALUES (new.a); END": 0,
    "SELECT a FROM t WHERE a = 42": 1,
    "SELECT b FROM t GROUP BY b ORDER BY count(*)": 7,
    "SELECT count(*) FROM t JOIN t u USING (a)": 1,
    "UPDATE t SET b = 0 WHERE a <= 20": 20,
    "CREATE INDEX i ON t (a)": 0,
    "SELECT b FROM t WHERE a = 42": 1,
    "DELETE FROM t WHERE a > 497 RETURNING a": 3,
    "WITH n AS (SELECT 0) DELETE FROM t WHERE a IN n": 0,
    "CREATE VIRTUAL TABLE f USING fts5(a)": 0,
    "INSERT INTO f VALUES ('a'), ('b')": 2,
}

PYTHON = f"""
import json, os, sqlite3, time
db = sqlite3.connect(":memory:")
db.enable_load_extension(True)
db.load_extension({EXTENSION!r})
db.execute("CREATE TABLE t AS VALUES " + ",".join(f"({{i}})" for i in range(50)))
"""


@pytest.fixture(params=WAYS)
def way(request):
    return request.param


def run(way, events, command, script=None):
    settings = {"PERFQ_BUS": "none", "PERFQ_ENABLED": "1", "PERFQ_EVENTS": events}
    env = os.environ | WAYS[way] | settings
    done = subprocess.run(
        command, input=script, env=env, capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    return done.stdout


def run_python(way, events, code):
    """Returns the events and the label of each statement of the code."""
    log = "SELECT events, approximate FROM perfq_query_log LIMIT -1 OFFSET 1"
    code = f"{PYTHON}\n{code}\nprint(json.dumps(db.execute({log!r}).fetchall()))"
    rows = json.loads(run(way, events, [sys.executable, "-c", code]))
    return [(json.loads(counts), label) for counts, label in rows]


def test_counts_are_those_of_the_shell(way):
    script = ".stats on\n" + "".join(f"{sql};\n" for sql in STATEMENTS)
    output = run(way, "sqlite", SHELL, f"{script}.stats off\nSELECT events FROM perfq_query_log;")
    ours = [json.loads(line) for line in output.splitlines() if line.startswith("{")]

    assert [counts["app-rows"] for counts in ours] == list(STATEMENTS.values())
    for event, title in STATS.items():
        theirs = [int(n) for n in re.findall(rf"^{title}: +(\d+)", output, re.MULTILINE)]
        assert [counts[event] for counts in ours] == theirs
        assert any(theirs)


def test_each_run_of_a_kept_statement_has_its_own_counts(way):
    rows = run_python(way, "sqlite", "for _ in range(3): db.execute('SELECT * FROM t').fetchall()")
    assert [(c["app-rows"], c["app-fullscan-steps"]) for c, _ in rows] == [(50, 49)] * 3


def test_callers_work_is_left_out_or_labelled(way):
    code = """
for _ in db.execute("SELECT * FROM t"):
    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        pass
db.execute("SELECT count(*) FROM t").fetchall()
db.create_function("nap", 0, lambda: time.sleep(0.02) or 1)
db.execute("SELECT column1 % 2, sum(nap()) FROM t GROUP BY 1 ORDER BY 2").fetchall()
"""
    (counts, label), *others = run_python(way, "task-clock", code)
    if way == "preload":
        assert (counts["task-clock"] < 10_000_000, label) == (True, None)
    else:
        assert (counts["task-clock"] > 40_000_000, label) == (True, "caller")
    # One has a single row, and the other spends its time before the first.
    assert [label for _, label in others] == [None, None]


def test_child_does_not_report_its_parents_cursor(way):
    code = """
cursor = db.execute("SELECT * FROM t")
if os.fork():
    os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
cursor.close()
db.execute("SELECT 1").fetchall()
"""
    assert run_python(way, "app-rows", code) == [({"app-rows": 1}, None)]


def test_sort_on_threads_is_labelled(way):
    code = """
big = "SELECT randomblob(2000) FROM t, t u ORDER BY 1"
for threads in 0, 2:
    db.execute(f"PRAGMA threads = {threads}").fetchall()
    db.execute(big).fetchall()
db.execute("SELECT count(*) FROM t GROUP BY column1 * 0").fetchall()
"""
    labels = [label for _, label in run_python(way, "task-clock", code)]
    assert [label == "sorter" for label in labels] == [False, False, False, True, False]
