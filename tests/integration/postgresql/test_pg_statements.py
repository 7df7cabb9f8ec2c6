"""One result for each statement, with the right counts."""

import json
import threading
import xml.etree.ElementTree as ET

import psycopg
import pytest
from harness import wait_for

# Each fills 40 MB of fresh memory, which is past what malloc keeps for reuse.
HEAVY = "length(repeat(md5(random()::text), 1250000))"
PAGES = 40_000_000 // 4096

PARALLEL = """SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off"""


def faults(row):
    return row["events"]["page-faults"]


def rows(row):
    return row["events"]["app-rows"]


@pytest.fixture(scope="module", autouse=True)
def tables(cluster):
    cluster.connect().run(f"""
        CREATE TABLE t AS SELECT i, md5(i::text) AS s FROM generate_series(1, 20000) i;
        ALTER TABLE t SET (parallel_workers = 2);
        ANALYZE t;
        CREATE FUNCTION heavy(i int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE
          AS $$ BEGIN RETURN CASE WHEN i = 1 THEN {HEAVY} ELSE 0 END; END $$""")


def test_planning_is_included(db):
    db.run("SELECT heavy(1)")
    (row,) = db.log("SELECT heavy%")
    assert PAGES <= faults(row) < PAGES * 1.1
    assert row["sqlstate"] is None and row["parent_query_id"] is None


def test_utility_statements_have_one_result_each(db):
    statements = {
        "CREATE TABLE a (i serial PRIMARY KEY)": 0,
        "CREATE TABLE b AS SELECT i FROM t": 20000,
        "COPY b TO '/dev/null'": 20000,
        "COPY (SELECT * FROM b LIMIT 7) TO '/dev/null'": 7,
        "VACUUM b": 0,
    }
    db.run("SET perfq.track = 'all'")
    for sql in statements:
        db.run(sql)
    log = db.log()[2:]
    assert [rows(row) for row in log] == list(statements.values())
    assert all(row["events"]["app-shared-blocks-hit"] > 0 for row in log)


@pytest.mark.parametrize(
    ("sql", "sqlstate"),
    [
        ("SELECT heavy(1), 1 / 0", "22012"),
        ("SELECT heavy(i) / (i - 1) FROM t", "22012"),
        ("DO $$ BEGIN PERFORM heavy(1); RAISE SQLSTATE 'AB123'; END $$", "AB123"),
    ],
)
def test_failed_statement_has_its_counts_and_sqlstate(db, sql, sqlstate):
    with pytest.raises(psycopg.Error):
        db.run(sql)
    db.run("SELECT 1")
    _, failed, after = db.log()
    assert (failed["sqlstate"], after["sqlstate"]) == (sqlstate, None)
    assert faults(failed) >= PAGES > 10 * faults(after)


@pytest.mark.parametrize("stop", ["pg_cancel_backend", "pg_terminate_backend"])
def test_stopped_statement_is_summed(cluster, db, stop):
    victim = cluster.connect()
    thread = threading.Thread(
        target=lambda: pytest.raises(psycopg.Error, victim.run, "SELECT pg_sleep(200)")
    )
    thread.start()
    wait_for(lambda: db.run("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'"))
    db.run(f"SELECT {stop}({victim.pid})")
    thread.join()
    (row,) = wait_for(lambda: db.sums("SELECT pg_sleep%"))
    assert (row["calls"], row["failures"]) == (1, 1)


@pytest.mark.parametrize("track", ["top", "all"])
@pytest.mark.parametrize(("hold", "n_rows"), [("", 5), (" WITH HOLD", 10)])
def test_cursor_is_charged_for_its_own_runs(db, track, hold, n_rows):
    db.run(f"SET perfq.track = '{track}'")
    db.run(f"BEGIN; DECLARE c NO SCROLL CURSOR{hold} FOR SELECT heavy(i - 3) FROM t LIMIT 10")
    db.run("FETCH 2 FROM c")
    db.run(f"SELECT {HEAVY}, pg_sleep(0.05)")
    db.run("FETCH 3 FROM c; COMMIT")
    (cursor,) = db.log("DECLARE%")
    assert PAGES <= faults(cursor) < PAGES * 1.1
    assert rows(cursor) == n_rows
    assert [(rows(row), faults(row) < 100) for row in db.log("FETCH%")] == [(2, True), (3, True)]


def test_cursor_of_a_function_is_charged_to_its_fetch(db):
    db.run("""SET perfq.track = 'all'; BEGIN;
        DO $$ DECLARE c refcursor = 'c'; BEGIN OPEN c FOR SELECT heavy(i) FROM t; END $$""")
    db.run("FETCH c; ROLLBACK")
    assert faults(db.log("FETCH%")[0]) >= PAGES


@pytest.mark.parametrize("prepare", [False, True])
def test_extended_protocol(db, prepare):
    db.connection.prepare_threshold = 0 if prepare else None
    db.run("CREATE TEMP TABLE e (i int)")
    for n in range(8):
        db.run("INSERT INTO e SELECT generate_series(1, %s::int)", n)
        db.run("SELECT i FROM t LIMIT %s", n)
    for name in "INSERT INTO e SELECT generate_series(?, $1::int)", "SELECT i FROM t LIMIT $1":
        assert [rows(row) for row in db.log(name)] == list(range(8))


def test_execute_is_the_statement_that_was_prepared(db):
    db.run("SET perfq.track = 'all'; PREPARE p (int) AS SELECT i FROM t LIMIT $1")
    for n in range(8):
        db.run(f"EXECUTE p({n})")
    (row,) = db.sums("SELECT i FROM t LIMIT $1")
    assert (row["calls"], row["toplevel"], rows(row)) == (8, True, 28)
    assert db.sums("EXECUTE%") == []


@pytest.mark.parametrize("track", ["top", "all"])
@pytest.mark.parametrize(
    "head", ["EXPLAIN ANALYZE", "CREATE TEMP TABLE c AS", "EXPLAIN ANALYZE CREATE TEMP TABLE c AS"]
)
def test_execute_inside_a_utility_statement_has_its_rows(db, track, head):
    db.run(f"SET perfq.track = '{track}'; PREPARE p AS SELECT i FROM t LIMIT 7")
    db.run(f"{head} EXECUTE p")
    assert [(row["name"], rows(row)) for row in db.log()[3:]] == [(f"{head} EXECUTE p", 7)]


def test_nested_statements_are_children(db):
    block = """DO $$ BEGIN
        PERFORM heavy(i) FROM t WHERE i = 1;
        BEGIN PERFORM 1 / (i - 1) FROM t; EXCEPTION WHEN OTHERS THEN NULL; END;
      END $$"""
    db.run(block)
    assert [row["name"] for row in db.log()] == ["SELECT perfq_reset()", "DO ?"]

    db.run("SET perfq.track = 'all'")
    db.run(block)
    first, second, parent = db.log()[-3:]
    assert first["parent_query_id"] == second["parent_query_id"] == parent["query_id"]
    assert [row["sqlstate"] for row in (first, second, parent)] == [None, "22012", None]
    assert PAGES <= faults(first) <= faults(parent) < PAGES * 1.1


def test_procedure_may_end_transactions(db):
    db.run("SET perfq.track = 'all'")
    db.run("DO $$ DECLARE r record; BEGIN FOR r IN TABLE t LIMIT 3 LOOP ROLLBACK; END LOOP; END $$")
    child, parent = db.log()[-2:]
    assert (child["name"], rows(child), parent["name"]) == ("TABLE t LIMIT ?", 3, "DO ?")


def test_parallel_query_includes_its_workers(db):
    db.run(PARALLEL)
    plan = db.get("EXPLAIN (ANALYZE, FORMAT JSON) SELECT sum(heavy(i)) FROM t")[0]["Plan"]
    assert plan["Plans"][0]["Workers Launched"] == 2
    assert faults(db.last()) > PAGES
    assert db.last()["status"]["page-faults"] == "counted"


def test_any_number_of_workers_is_included(db):
    db.run(PARALLEL)
    db.run("SET enable_material = off; SET enable_hashjoin = off; SET enable_mergejoin = off")
    db.run("SET perfq.events = 'all'")
    sql = """EXPLAIN (ANALYZE, FORMAT JSON) SELECT * FROM (VALUES (1), (2), (3), (4)) v
        LEFT JOIN (SELECT sum(heavy(i)) FROM t) s ON true"""
    assert db.get(sql)[0]["Plan"]["Plans"][1]["Plans"][0]["Actual Loops"] == 4
    assert 4 * PAGES < faults(db.last()) < 6 * PAGES
    assert db.last()["status"]["page-faults"] == "counted"


def test_failed_parallel_query_includes_its_workers(db):
    db.run(PARALLEL)
    db.run("SET perfq.events = 'page-faults'")
    with pytest.raises(psycopg.errors.DivisionByZero):
        db.run("SELECT sum(heavy(i) / (i - 1)) FROM t")
    assert db.last()["sqlstate"] == "22012"
    assert faults(db.log("SELECT sum%")[0]) > PAGES


@pytest.mark.parametrize("track", ["top", "all"])
def test_caught_parallel_failure_makes_the_servers_counts_partial(db, track):
    db.run(f"{PARALLEL}; SET perfq.track = '{track}'")
    db.run("""DO $$ BEGIN PERFORM sum(1 / (i - 20000)) FROM t;
        EXCEPTION WHEN division_by_zero THEN NULL; END $$""")
    row = db.last()
    assert (row["sqlstate"], row["status"]["app-shared-blocks-hit"]) == (None, "partial")


def test_parallel_index_build_includes_its_workers(db):
    # Whichever process takes the first row of a block does the heavy work.
    db.run("CREATE TABLE x WITH (parallel_workers = 2) AS SELECT i % 1500 AS i FROM t")
    db.run("CREATE INDEX ON x (heavy(i))")
    row = db.last()
    assert 14 * PAGES < faults(row) < 15 * PAGES
    assert row["status"]["page-faults"] == "counted"


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM t",
        "SELECT * FROM t ORDER BY md5(s) OFFSET 19999",
        "INSERT INTO w SELECT i FROM t LIMIT 500",
    ],
)
@pytest.mark.parametrize("settings", ["SET work_mem = '64kB'", PARALLEL], ids=["alone", "parallel"])
def test_counts_are_those_of_explain(db, sql, settings):
    db.run(f"{settings}; CREATE TABLE IF NOT EXISTS w (i int)")
    # The first run also reads the catalogues, outside the plan.
    for _ in range(2):
        (explained,) = db.get(f"EXPLAIN (ANALYZE, BUFFERS, WAL, FORMAT JSON) {sql}")
    keys = ["Shared Hit Blocks", "Shared Read Blocks", "Temp Written Blocks", "WAL Bytes"]
    theirs = [explained["Plan"][key] + explained["Planning"].get(key, 0) for key in keys]
    names = ["shared-blocks-hit", "shared-blocks-read", "temp-blocks-written", "wal-bytes"]
    events = db.last()["events"]
    assert [events[f"app-{name}"] for name in names] == theirs
    assert {name: count["Value"] for name, count in explained["Counters"].items()} == events


def test_explain_shows_counts_in_every_format(db):
    def explain(options):
        lines = db.run(f"EXPLAIN ({options}) SELECT 'Execution Time: ' FROM t LIMIT 3")
        return "\n".join(line for (line,) in lines)

    db.run("SET perfq.events = 'app-rows,app-vm-steps'")
    text = "\nCounters:\n  app-rows: 3\n  app-vm-steps: unsupported"
    assert explain("ANALYZE, VERBOSE").endswith(text)
    counter = ET.fromstring(explain("ANALYZE, FORMAT XML")).find("{*}Query/{*}Counters/{*}Counter")
    assert [child.text for child in counter] == ["app-rows", "3", "counted", None]
    *_, heading, first, second = explain("ANALYZE, FORMAT YAML").splitlines()
    assert heading == "  Counters: "
    assert json.loads(f"{{{first}, {second}}}") == {
        "app-rows": {"Value": 3, "Status": "counted", "Flags": []},
        "app-vm-steps": {"Status": "unsupported", "Flags": []},
    }
    assert "Counters" not in explain("SUMMARY") + explain("ANALYZE, SUMMARY OFF")

    db.run("SET perfq.sample_every = 1000000000")
    assert explain("ANALYZE").endswith(text)
    db.run("SET perfq.enabled = off")
    assert "Counters" not in explain("ANALYZE")


def test_counts_agree_with_pg_stat_kcache(installation, db):
    if not installation.has_module("pg_stat_kcache"):
        pytest.skip("this server has no pg_stat_kcache")
    db.run("CREATE EXTENSION pg_stat_kcache CASCADE")
    sql = f"SELECT {HEAVY} FROM t LIMIT 2"
    db.run(sql)
    db.run("SELECT perfq_reset(), pg_stat_kcache_reset()")
    for _ in range(3):
        db.run(sql)
    (row,) = db.read("""SELECT events, exec_minflts + exec_majflts AS faults,
          (exec_user_time + exec_system_time) * 1e9 AS cpu
        FROM perfq_statements JOIN pg_stat_kcache() USING (userid, dbid, queryid)
        WHERE name LIKE 'SELECT length%'""")
    # It leaves out planning.
    assert 6 * PAGES <= row["faults"] <= faults(row) <= row["faults"] + 20
    assert row["events"]["task-clock"] == pytest.approx(row["cpu"], rel=0.05)
