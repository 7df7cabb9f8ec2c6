"""Names hold no values."""

import contextlib

import psycopg
import pytest

NAMES = {
    "SELECT a FROM t WHERE a = -4 AND b = 'x' -- mine": "SELECT a FROM t WHERE a = ? AND b = ?",
    "SELECT /* a /* b */ c */ a - 1,\n\t(a) + .5e3 FROM t;": "SELECT a - ?, (a) + ? FROM t",
    "SELECT $$x$$, $tag$ y $$ z $tag$, E'\\'x', U&'x', B'01', X'ff'": "SELECT ?, ?, ?, ?, ?, ?",
    "SELECT 'a'\n'b', date '2020-01-02', NULL::int, true": "SELECT ?, date ?, ?::int, ?",
    'SELECT "a" AS "it\'s 5" FROM "t"': 'SELECT "a" AS "it\'s 5" FROM "t"',
    "SELECT a FROM t WHERE a IN (1,-2, 3)": "SELECT a FROM t WHERE a IN (?, ...)",
    "SELECT a = ANY (ARRAY[1, 2, 3]) FROM t": "SELECT a = ANY (ARRAY[?, ...]) FROM t",
    "INSERT INTO t VALUES (1, 'x'), (2, NULL)": "INSERT INTO t VALUES (?, ?)",
    "SELECT a, b FROM t GROUP BY 1, 2 ORDER BY 2 DESC, a + 7 LIMIT 5": (
        "SELECT a, b FROM t GROUP BY 1, 2 ORDER BY 2 DESC, a + ? LIMIT ?"
    ),
    "SELECT (SELECT a FROM t ORDER BY 1 LIMIT 1), 77, 78": (
        "SELECT (SELECT a FROM t ORDER BY 1 LIMIT ?), ?, ?"
    ),
    "SELECT b IS NULL, b IS NOT NULL FROM t": "SELECT b IS NULL, b IS NOT NULL FROM t",
    "CREATE TABLE u (a int NULL DEFAULT -1)": "CREATE TABLE u (a int NULL DEFAULT ?)",
    "CREATE ROLE carol LOGIN PASSWORD 'hunter2'": "CREATE ROLE carol LOGIN PASSWORD ?",
    "ALTER ROLE carol SET my.key TO hunter2": "ALTER ROLE carol SET my.key TO ?",
    'SET my.key = "hunter2"': "SET my.key = ?",
    "CREATE OR REPLACE FUNCTION f() RETURNS int SET my.key = hunter2 RETURN 1": (
        "CREATE OR REPLACE FUNCTION f() RETURNS int SET my.key = ?"
    ),
    "ALTER ROUTINE f SET my.key = hunter2": "ALTER ROUTINE f SET my.key = ?",
    "DO $$ BEGIN PERFORM 'hunter2'; END $$": "DO ?",
    "SAVEPOINT s14_x7": "SAVEPOINT ?",
    "ROLLBACK TO SAVEPOINT s14_x7": "ROLLBACK TO SAVEPOINT ?",
    "SELECT 1 AS größe": "SELECT ? AS größe",
    # These share a queryid.
    "SELECT 1 AS x1": "SELECT ? AS x1",
    "SELECT 2 AS x2": "SELECT ? AS x2",
}


def test_values_are_taken_out(db):
    db.run("CREATE TEMP TABLE t (a int, b text)")
    names = {}
    for sql in NAMES:
        with contextlib.suppress(psycopg.errors.NoActiveSqlTransaction):
            db.run(sql)
        names[sql] = db.last()["name"]
    assert names == NAMES


def test_each_statement_of_one_message_has_its_own(db):
    db.run("SELECT 1 AS one; SELECT 'x' AS two ; SHOW port")
    names = [row["name"] for row in db.log()[-3:]]
    assert names == ["SELECT ? AS one", "SELECT ? AS two", "SHOW port"]


def test_query_of_a_rule_is_not_named_after_other_statements(db):
    db.run("CREATE TEMP TABLE r (i int); CREATE TEMP TABLE s (i int)")
    db.run("CREATE RULE copy AS ON INSERT TO r DO ALSO INSERT INTO s VALUES (1)")
    db.run("INSERT INTO r VALUES (5);")
    db.run("INSERT INTO r VALUES (5); SET my.key = hunter2")
    db.run("SET my.key = hunter2; INSERT INTO r VALUES (5)")
    insert, setting = "INSERT INTO r VALUES (?)", "SET my.key = ?"
    names = [row["name"] for row in db.log()[4:]]
    assert names == [insert, insert, insert, "?", setting, setting, insert, "?"]


def test_queryid_tells_nothing_of_a_password(db):
    db.run("CREATE ROLE dave")
    db.run("ALTER ROLE dave PASSWORD 'one'")
    db.run("ALTER ROLE dave PASSWORD 'two'")
    assert [row["calls"] for row in db.sums("ALTER ROLE dave%")] == [2]


def test_long_name_keeps_both_ends(db):
    db.run("SELECT " + ", ".join(f"{i} AS é{i}" for i in range(500)))
    name = db.last()["name"]
    assert name.startswith("SELECT ? AS é0,") and name.endswith("? AS é499")
    assert len(name.encode()) <= 1024


def test_naming_repeats_no_notice(db):
    notices = []
    db.connection.add_notice_handler(lambda notice: notices.append(notice.sqlstate))
    db.run("SELECT 1 AS " + "x" * 70)
    assert notices == ["42622"]


def test_text_that_no_longer_lexes_still_runs(db):
    db.run("PREPARE p AS SELECT 'hunter2\\'")
    db.run("SET standard_conforming_strings = off")
    assert db.get("EXECUTE p") == "hunter2\\"
    assert db.last()["name"] == "?"


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_names_cross_encodings(cluster, db, encoding):
    name = encoding.lower()
    db.run(f"CREATE DATABASE {name} ENCODING {encoding} TEMPLATE template0")
    other = cluster.connect(dbname=name, client_encoding="UTF8")
    other.run("CREATE EXTENSION perfq")
    other.run("SELECT 1 AS größe")
    db.run("SELECT 1, 2 AS äЖ")
    assert [row["name"] for row in db.sums("SELECT ? AS gr%")] == ["SELECT ? AS größe"]
    seen = [row["name"] for row in other.sums("SELECT ?, ? AS%")]
    assert seen == ["SELECT ?, ? AS ä?" if encoding == "LATIN1" else "SELECT ?, ? AS äЖ"]
