"""The settings and the views, with no bus."""

import os

import psycopg
import pytest
from cluster import Cluster
from harness import wait_for


def test_session_has_its_own_settings(cluster, db):
    db.run("SET perfq.events = 'Faults', 'app-rows'")
    db.run("SELECT 1")
    assert set(db.last()["events"]) == {"page-faults", "app-rows"}
    assert db.get("SHOW perfq.events") == "page-faults,app-rows"
    assert "task-clock" in cluster.connect().get("SHOW perfq.events")

    db.run("BEGIN; SET LOCAL perfq.enabled = off; SELECT 1 AS unseen; COMMIT")
    db.run("RESET perfq.events")
    db.run("SELECT 1 AS seen")
    assert [row["name"] for row in db.log("%seen")] == ["SELECT ? AS seen"]
    assert "task-clock" in db.last()["events"]


def test_bad_list_is_an_error_and_changes_nothing(db):
    before = db.get("SHOW perfq.events")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"cache-mises.*cache-misses"):
        db.run("SET perfq.events = 'cycles,cache-mises'")
    assert db.get("SHOW perfq.events") == before


def test_reload_reaches_open_sessions(cluster, db):
    for sql, shown in ("SET perfq.sample_every = 7", "7"), ("RESET perfq.sample_every", "1"):
        db.run(f"ALTER SYSTEM {sql}")
        db.run("SELECT pg_reload_conf()")
        wait_for(lambda shown=shown: db.get("SHOW perfq.sample_every") == shown)
        assert cluster.connect().get("SHOW perfq.sample_every") == shown


def test_log_has_the_last_thousand(db):
    db.run("".join(f"SELECT generate_series(1, {n});" for n in range(1100)))
    assert [row["events"]["app-rows"] for row in db.log()] == list(range(100, 1100))


def test_event_with_no_number_has_a_status(db):
    db.run("SET perfq.events = 'task-clock,app-vm-steps'")
    db.run("SELECT 1 AS x")
    for (row,) in db.log("%AS x"), db.sums("%AS x"):
        assert list(row["events"]) == ["task-clock"]
        assert row["status"] == {"task-clock": "counted", "app-vm-steps": "unsupported"}
        assert row["metrics"]
    catalogue = {row["name"]: row for row in db.read("TABLE perfq_events")}
    assert catalogue["task-clock"]["unit"] == "ns"
    assert catalogue["app-wal-bytes"]["status"] == "counted"


def test_sums_are_those_of_every_sessions_log(cluster, db):
    sessions = [db, cluster.connect()]
    for n in range(10):
        sessions[n % 2].run(f"SELECT generate_series(1, {n})")
    log = [row for session in sessions for row in session.log("SELECT gen%")]
    (row,) = db.sums("SELECT gen%")
    assert (row["calls"], row["wall_ns"]) == (10, sum(each["wall_ns"] for each in log))
    assert row["events"] == {key: sum(each["events"][key] for each in log) for key in row["events"]}


def test_sum_over_two_lists_is_partial(db):
    for events in "task-clock,app-rows", "page-faults,app-rows":
        db.run(f"SET perfq.events = '{events}'")
        db.run("SELECT 1 AS x")
    (row,) = db.sums("%AS x")
    assert row["status"] == {
        "task-clock": "partial",
        "page-faults": "partial",
        "app-rows": "counted",
    }


def test_sampled_sums_are_estimates_for_all(db):
    db.run("SET perfq.sample_every = 10")
    db.run("SELECT 1 AS x;" * 500)
    (row,) = db.sums("%AS x")
    assert (row["samples"], row["calls"], row["events"]["app-rows"]) == (50, 500, 500)


def test_sums_join_pg_stat_statements(db):
    db.run("CREATE EXTENSION pg_stat_statements")
    db.run("CREATE TEMP TABLE j AS SELECT 1 AS i; TABLE j; TABLE j")
    joined = db.run("""SELECT name, p.calls, s.calls, (events->'app-rows')::int, rows
        FROM perfq_statements p JOIN pg_stat_statements s USING (userid, dbid, queryid, toplevel)
        WHERE name LIKE '%TABLE j%' ORDER BY 1""")
    assert joined == [("CREATE TEMP TABLE j AS SELECT ? AS i", 1, 1, 1, 1), ("TABLE j", 2, 2, 2, 2)]


def test_statements_stay_apart_without_the_servers_ids(db):
    db.run("SET compute_query_id = off")
    db.run("SELECT 1 AS x; SELECT 2 AS x; SELECT 3 AS y")
    assert sorted(row["calls"] for row in db.sums("SELECT ? AS _")) == [1, 2]


def test_sums_are_bounded_and_keep_what_is_used(db):
    db.run("".join(f"SELECT {'1, ' * n}1; SELECT 'often';" for n in range(600)))
    assert 180 <= len(db.sums()) <= 200
    assert 600 in [row["calls"] for row in db.sums("SELECT ?")]
    db.run("SELECT perfq_reset()")
    assert [row["name"] for row in db.sums()] == ["SELECT perfq_reset()"]


def test_other_roles_statements_are_hidden(cluster, db):
    db.run("""CREATE ROLE alice LOGIN; ALTER ROLE alice SET perfq.track = 'all';
        CREATE FUNCTION definer() RETURNS void SECURITY DEFINER LANGUAGE plpgsql
          AS $$ BEGIN PERFORM 1 AS private FROM pg_am; END $$""")
    alice = cluster.connect(user="alice")
    alice.run("SELECT definer()")
    inner, outer = alice.log()
    assert (inner["name"], inner["queryid"]) == ("<insufficient privilege>", None)
    assert outer["name"] == "SELECT definer()"
    others = [row for row in alice.sums() if row["userid"] != outer["userid"]]
    assert {(row["name"], row["queryid"]) for row in others} == {(inner["name"], None)}

    for sql in "SELECT perfq_reset()", "SET perfq.enabled = off", "SET perfq.events = 'all'":
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            alice.run(sql)
    db.run("GRANT pg_read_all_stats TO alice")
    assert alice.log("%private%") and alice.sums("%private%")


def test_there_are_no_threads_and_no_relay(cluster, db):
    for pid in cluster.postmaster.pid, db.pid:
        assert len(os.listdir(f"/proc/{pid}/task")) == 1
    assert cluster.find_relay() is None


def test_full_file_cache_leaves_room_for_counters(installation):
    with Cluster(installation, prefix=["prlimit", "--nofile=128"]) as cluster:
        db = cluster.connect()
        tables = "".join(f"CREATE TABLE t{n} (); TABLE t{n};" for n in range(150))
        db.run(tables)
        db.run("SET perfq.events = 'minor-faults:u'; SET perfq.enabled = on")
        db.run(tables.replace("TABLE t", "TABLE u"))
        assert {row["status"]["minor-faults:u"] for row in db.log()} <= {"counted", "denied"}


def test_views_say_when_the_module_is_not_preloaded(installation):
    with Cluster(installation, {"shared_preload_libraries": ""}) as cluster:
        for view in "perfq_query_log", "perfq_statements", "perfq_events", "perfq_reset()":
            with pytest.raises(psycopg.Error, match="shared_preload_libraries"):
                cluster.connect().run(f"SELECT * FROM {view}")


def test_ids_are_the_servers_without_another_module(installation):
    with Cluster(installation) as cluster:
        db = cluster.connect()
        db.run("PREPARE p AS SELECT 1, 2")
        assert "Identifier" not in str(db.run("EXPLAIN VERBOSE SELECT 1"))
        db.run("SET perfq.enabled = on; SELECT 1; EXECUTE p; SET compute_query_id = on")
        ids = {row["name"]: row["queryid"] for row in db.log("SELECT ?%")}
        assert len(ids) == 2
        for name, queryid in ids.items():
            (plan,) = db.get("EXPLAIN (VERBOSE, FORMAT JSON) " + name.replace("?", "7"))
            assert plan["Query Identifier"] == queryid

        # What cannot be counted is found out once, and not by each backend.
        db.run("ALTER SYSTEM SET perfq.enabled = on")
        db.run("SELECT pg_reload_conf()")
        wait_for(lambda: cluster.connect().get("SHOW perfq.enabled") == "on")
        before = cluster.log.read_text()
        cluster.connect().run("SELECT 1")
        assert cluster.log.read_text().count("perfq-Message") == before.count("perfq-Message")
