"""The SQLite extension in the sqlite3 shell and in Python, with no bus."""

import json
import mmap
import os
import re
import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from harness import BUILD

EXTENSION = str(BUILD / "libperfq/hosts/sqlite/libperfq-sqlite")


def touch(pages):
    with mmap.mmap(-1, pages * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1


def connect(path=":memory:"):
    connection = sqlite3.connect(path, isolation_level=None)
    connection.enable_load_extension(True)
    connection.load_extension(EXTENSION)
    connection.create_function("touch", 1, touch)
    return connection


def one(db, sql, *parameters):
    return db.execute(sql, parameters).fetchall()[0][0]


def put(db, setting, value):
    return one(db, "SELECT perfq_set(?, ?)", f"metrics_perf_events_{setting}", value)


def names(db):
    rows = db.execute("SELECT name FROM perfq_query_log WHERE name NOT LIKE '%perfq%'")
    return [name for (name,) in rows]


def shell(script):
    done = subprocess.run(
        ["sqlite3", "-batch", "-bail", "-init", os.devnull, "-cmd", f".load '{EXTENSION}'"],
        input=script,
        env=os.environ | {"PERFQ_BUS": "none"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.fixture
def db(monkeypatch):
    monkeypatch.setenv("PERFQ_BUS", "none")
    with closing(connect()) as connection:
        put(connection, "enabled", 0)
        connection.execute("CREATE TABLE t (a, b)")
        put(connection, "list", "task-clock,page-faults")
        put(connection, "sample_every", 1)
        put(connection, "enabled", 1)
        yield connection


def test_shell_counts_a_statement():
    lines = shell("""
        CREATE TABLE big AS SELECT value AS x FROM generate_series(1, 100000);
        SELECT perfq_set('metrics_perf_events_enabled', 1);
        SELECT perfq_set('metrics_perf_events_list', 'task-clock,page-faults');
        SELECT count(*) FROM big WHERE x > 42;
        SELECT name, wall_ns >= events->>'task-clock', events->>'task-clock' > 100000,
               typeof(events->>'page-faults') FROM perfq_query_log WHERE name LIKE '%big%';
    """)
    assert lines == [
        "1",
        "task-clock,page-faults",
        "99958",
        "SELECT count(*) FROM big WHERE x > ?|1|1|integer",
    ]


def test_shell_trace_takes_the_hook_until_the_next_load():
    lines = shell(f"""SELECT perfq_set('metrics_perf_events_enabled', 1);
.trace off
SELECT 1 AS missed;
.load '{EXTENSION}'
SELECT load_extension('{EXTENSION}');
SELECT 2 AS seen;
SELECT name FROM perfq_query_log;
""")
    assert lines == ["1", "1", "", "2", "SELECT ? AS seen"]


def test_python_trace_callback_takes_the_hook(db):
    db.set_trace_callback(lambda _: None)
    one(db, "SELECT 1 AS missed")
    db.load_extension(EXTENSION)
    one(db, "SELECT 1 AS seen")
    assert names(db) == ["SELECT ? AS seen"]


def test_touched_pages_are_faults(db):
    def count_faults():
        usage = resource.getrusage(resource.RUSAGE_THREAD)
        return usage.ru_minflt + usage.ru_majflt

    last = "SELECT events->>'page-faults' FROM perfq_query_log ORDER BY query_id DESC"
    for _ in range(5):
        before = count_faults()
        one(db, "SELECT touch(100)")
        around = count_faults() - before
        assert 100 <= one(db, last) <= around


def test_missing_number_is_null_with_a_status(db):
    put(db, "list", "all")
    one(db, "SELECT 1")
    row = db.execute(
        "SELECT events, status, flags, metrics FROM perfq_query_log ORDER BY -query_id"
    )
    events, statuses, flags, metrics = map(json.loads, row.fetchall()[0])
    with_number = {e for e, status in statuses.items() if status in ("counted", "scaled")}
    assert len(statuses) > 22
    assert "page-faults" in with_number
    assert set(events) == with_number
    assert set(flags) <= set(statuses)
    assert ("ipc" in metrics) == ({"cycles", "instructions"} <= with_number)


def test_event_with_a_dot_is_reached_by_a_quoted_path(db):
    name = put(db, "list", "software/config=2,name=mem_load.l1_miss/")
    one(db, "SELECT touch(100)")
    sql = "SELECT status->>? FROM perfq_query_log WHERE name LIKE '%touch%'"
    assert one(db, sql, f'$."{name}"') in ("counted", "denied")


def test_catalogue(db):
    rows = db.execute("SELECT name, kind, unit, scale, status, reason FROM perfq_events")
    events = {name: rest for name, *rest in rows}
    assert events["task-clock"][:4] == ["software", "ns", 1.0, "counted"]
    assert events["cycles"][0] == "hardware"
    assert all(reason for *_, status, reason in events.values() if status != "counted")


def test_no_value_is_in_a_name(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db.executescript("""
        INSERT INTO t VALUES ('secret', x'7777'), (7777, -7777.0e+7), ("secret", 0x7777);
        SELECT * /* secret */ FROM t WHERE "a" = "secret" OR b IS DISTINCT FROM "secret"; -- secret
        SELECT * FROM (SELECT "secret");
        PRAGMA user_version = 7777; PRAGMA table_info(secret); PRAGMA key = secret;
        ATTACH secret AS other KEY secret; VACUUM INTO "secret2";
        CREATE TABLE u (a DEFAULT secret, b DEFAULT `secret` CHECK (b != "secret"));
        CREATE TRIGGER r BEFORE DELETE ON t BEGIN SELECT RAISE(FAIL, secret); END;
        CREATE VIRTUAL TABLE f USING fts5(secret);
        ALTER TABLE t ADD c DEFAULT [secret];
    """)
    logged = names(db)
    assert 'SELECT * FROM t WHERE "a" = ? OR b IS DISTINCT FROM ?' in logged
    assert len(logged) == 12
    assert [name for name in logged if "secret" in name or "7" in name] == []


def test_reused_address_gets_its_own_name(db):
    statements = [f"SELECT ? AS c{i % 300}" for i in range(900)]
    db.executescript("".join(sql.replace("?", "1") + ";" for sql in statements))
    assert names(db) == statements


def test_long_name_is_cut_on_a_character(db):
    one(db, "SELECT 1 AS x" + "é" * 100000)
    (name,) = names(db)
    assert re.fullmatch(r"SELECT \? AS xé{313} \.{3}[0-9a-f]{16}\.{3} é{180}", name)


def test_explain_is_no_query(db):
    db.execute("EXPLAIN QUERY PLAN SELECT * FROM t").fetchall()
    db.execute("EXPLAIN SELECT * FROM t").fetchall()
    assert names(db) == []


def test_full_text_search_is_one_query_each(db):
    statements = [
        "CREATE VIRTUAL TABLE f USING fts5(?)",
        "INSERT INTO f VALUES (?)",
        "SELECT * FROM f WHERE f MATCH ?",
    ]
    db.execute("CREATE VIRTUAL TABLE f USING fts5(text)")
    db.execute("-- a comment\nINSERT INTO f VALUES ('a b'), ('b c')")
    assert len(db.execute("SELECT * FROM f WHERE f MATCH 'b'").fetchall()) == 2
    assert names(db) == statements


@pytest.mark.parametrize("sql", ["SELECT * FROM t", "PRAGMA table_info(t)"])
def test_cached_statement_after_ddl_elsewhere_is_logged_once(db, sql, tmp_path):
    with closing(connect(tmp_path / "db")) as mine, closing(connect(tmp_path / "db")) as other:
        other.executescript("PRAGMA synchronous = OFF; CREATE TABLE t AS SELECT 1 AS a")
        mine.execute(sql).fetchall()
        other.execute("ALTER TABLE t ADD b")
        assert mine.execute(sql).fetchall()[-1][:2] in [(1, None), (1, "b")]
        assert names(mine) == [sql.replace("(t)", "(?)")] * 2


@pytest.mark.parametrize("attached", [0, 1, 8])
def test_short_statements_that_expire_themselves_are_logged(db, attached):
    for number in range(attached):
        db.execute(f"ATTACH '' AS perfq{number}")
    statements = [
        "ATTACH ? AS other",
        "PRAGMA foreign_keys = ?",
        "PRAGMA user_version = ?",
        "PRAGMA foreign_key_check",
        "BEGIN",
        "CREATE TEMP VIEW v AS SELECT ?",
        "ROLLBACK",
        "CREATE VIEW w AS SELECT ?",
        "DROP VIEW w",
        "CREATE TRIGGER r AFTER DELETE ON t BEGIN SELECT ?; END",
        "DROP TRIGGER r",
        "CREATE INDEX i ON t (a)",
        "DROP INDEX i",
        "ALTER TABLE t ADD z",
        "REINDEX",
        "VACUUM",
        "ANALYZE temp",
        "ANALYZE",
        "DETACH ?",
    ]
    for sql in statements:
        value = "''" if "ATTACH" in sql else "other" if "DETACH" in sql else "1"
        db.execute(sql.replace("?", value)).fetchall()
    assert names(db) == statements


@pytest.mark.parametrize(("run", "kept"), [(999, 999), (20000, 1000)])
def test_log_keeps_the_last_thousand(db, run, kept):
    with closing(connect()) as other:
        other.executescript("SELECT 1;" * (run - 1) + "SELECT 1 AS last")
        logged = names(other)
    assert (len(logged), logged[-1]) == (kept, "SELECT ? AS last")
    assert names(db) == []


def test_off_and_sampling(db):
    put(db, "enabled", " OFF\n")
    one(db, "SELECT 1")
    assert names(db) == []

    put(db, "sample_every", 10)
    put(db, "enabled", "true")
    db.executescript("SELECT 1;" * 5000)
    assert 400 <= len(names(db)) <= 600
    assert one(db, "SELECT max(sample_every) FROM perfq_query_log") == 10


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [
        ("list", "page-faults,cache-mises", "Did you mean “cache-misses”"),
        ("list", None, "cannot be NULL"),
        ("enabled", "maybe", "neither 0 nor 1"),
        ("sample_every", 0, "out of bounds"),
        ("lists", "", "Unknown setting"),
    ],
)
def test_bad_setting_is_refused(db, setting, value, message):
    with pytest.raises(sqlite3.OperationalError, match=message):
        put(db, setting, value)
    assert one(db, "SELECT perfq_get('Metrics_Perf_Events_List')") == "task-clock,page-faults"


@pytest.mark.parametrize("call", ["perfq_set('metrics_perf_events_enabled', 0)", "perfq_connect()"])
@pytest.mark.parametrize("temp", ["", "TEMP"])
@pytest.mark.parametrize(
    "script",
    [
        "CREATE {temp} VIEW v AS SELECT {call}; SELECT * FROM v -- {call}",
        "CREATE {temp} TRIGGER r AFTER INSERT ON t BEGIN SELECT {call}; END;"
        "INSERT INTO t VALUES (1, 2)",
        "CREATE {temp} TABLE u (a CHECK ({call} = 0)); INSERT INTO u VALUES (1)",
        "CREATE {temp} TABLE u (a, b DEFAULT ({call})); INSERT INTO u (a) VALUES (1)",
        "CREATE {temp} TABLE u (a, b AS ({call}) STORED); INSERT INTO u VALUES (1)",
        "CREATE {temp} TABLE u (a); CREATE INDEX i ON u (a + {call}); INSERT INTO u VALUES (1)",
    ],
)
def test_schema_cannot_change_settings(db, script, temp, call):
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        db.executescript(script.format(call=call, temp=temp))
    assert one(db, "SELECT perfq_get('metrics_perf_events_enabled')") == 1
