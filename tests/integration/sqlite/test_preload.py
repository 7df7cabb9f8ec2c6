"""libperfq-preload.so in programs that know nothing of it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BUILD, wait_for

PRELOAD = BUILD / "libperfq/hosts/preload/libperfq-preload.so"
EXTENSION = str(BUILD / "libperfq/hosts/sqlite/libperfq-sqlite")
COUNTING = {"LD_PRELOAD": str(PRELOAD), "PERFQ_ENABLED": "1", "PERFQ_EVENTS": "task-clock,sqlite"}
MODULE = Path(__file__).with_name("module.c")
# Finds the system's compiler, which knows where the system's SQLite is, the static one too.
SYSTEM = {"PATH": os.defpath}

PYTHON = """
import sqlite3
db = sqlite3.connect(":memory:")
for i in range(3):
    db.execute(f"SELECT {i} AS mine UNION ALL SELECT 9").fetchall()
"""

PERL = """
use DBI;
my $db = DBI->connect("dbi:SQLite:dbname=:memory:", "", "", { RaiseError => 1 });
$db->selectall_arrayref("SELECT $_ AS mine UNION ALL SELECT 9") for 1 .. 3;
"""

HOSTS = {
    "shell": ["sqlite3", ":memory:", "SELECT 1 AS mine UNION ALL SELECT 9;" * 3],
    "python": [sys.executable, "-c", PYTHON],
    "perl": ["perl", "-e", PERL],
    "python-with-hook-and-extension": [
        sys.executable,
        "-c",
        PYTHON.replace(
            "for i",
            f"seen = []; db.set_trace_callback(seen.append)\n"
            f"db.enable_load_extension(True); db.load_extension({EXTENSION!r})\nfor i",
        )
        + "assert len(seen) == 3\n"
        + "assert db.execute('SELECT count(*) FROM perfq_query_log').fetchall() == [(3,)]",
    ],
}

# Each script is run with the callback giving up at each row in turn.
SCRIPTS = [
    "",
    " -- nothing\n; ",
    "CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1), (NULL), (x'41'); SELECT a, 2 b FROM t",
    "SELECT 1; SELEC 2; SELECT 3",
    "CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES (1), (1); SELECT 2",
    "SELECT json(column1) FROM (VALUES ('1'), ('{'))",
]

RUN_MODULES = f"""
import ctypes, sys
modules = [ctypes.CDLL(path) for path in sys.argv[1:]]
for script in {SCRIPTS!r}:
    for last_row in range(4):
        for module in modules:
            module.show_exec(script.encode(), last_row)
for module in modules:
    module.show_exec(b"SELECT 1 AS mine UNION ALL SELECT 9", 0)
"""


def build(output, *arguments):
    subprocess.run(["cc", "-O2", "-o", output, MODULE, *arguments], env=SYSTEM, check=True)
    return output


def counted(client, n_runs):
    """The runs and the rows of the statement that all these hosts send."""

    def find():
        rows = client.statistics(name="SELECT ? AS mine*")
        return sum(row["count"] for row in rows) >= n_runs and rows

    rows = wait_for(find)
    n_rows = sum(row["total-sum"][row["events"].index("app-rows")] for row in rows)
    return sum(row["count"] for row in rows), n_rows


@pytest.mark.parametrize("host", HOSTS)
def test_each_statement_is_counted_once(bus, client, host):
    assert bus.run(*HOSTS[host], env=COUNTING).stderr == ""
    assert counted(client, 3) == (3, 6)


def test_modules_keep_their_own_copies_of_sqlite(bus, client, tmp_path):
    shared = ["-shared", "-fPIC", f"-L{tmp_path}", "-Wl,-rpath,$ORIGIN"]
    found = bus.run("cc", "-print-file-name=libsqlite3.so.0", env=SYSTEM)
    system = Path(found.stdout.strip()).read_bytes()
    (tmp_path / "libsqliteX.so.0").write_bytes(system.replace(b"libsqlite3.so", b"libsqliteX.so"))
    modules = [
        build(tmp_path / "system.so", *shared, "-lsqlite3"),
        build(tmp_path / "own.so", *shared, "-l:libsqliteX.so.0"),
        # Its sqlite3_exec() steps out of sight, as on distributions that link SQLite this way.
        build(tmp_path / "libsealed.so", *shared, "-l:libsqlite3.a", "-lm", "-Wl,-Bsymbolic"),
        build(tmp_path / "user.so", *shared, "-lsealed"),
    ]
    command = [sys.executable, "-c", RUN_MODULES, *modules]

    alone = bus.run(*command).stdout
    assert "query aborted" in alone
    assert "another copy" not in alone
    assert bus.run(*command, env=COUNTING).stdout == alone
    # Only the module that is bound to itself cannot be seen.
    assert counted(client, 3) == (3, 6)


def test_static_sqlite_is_left_alone(bus, client, tmp_path):
    program = build(tmp_path / "static", "-DPROGRAM", "-rdynamic", "-l:libsqlite3.a", "-lm")
    done = bus.run(program, env=COUNTING)
    assert done.stdout.startswith("mine=1 0 NULL; 0 not an error\n")
    assert "libglib" not in done.stdout
    assert done.stderr == ""


def test_process_that_opens_no_database_loads_nothing(bus, client):
    code = (
        "import os, sqlite3; print(os.listdir('/proc/self/task'), open('/proc/self/maps').read())"
    )
    output = bus.run(sys.executable, "-c", code, env=COUNTING).stdout
    assert "libperfq-preload" in output
    assert "libsqlite3" in output
    assert "libglib" not in output
    assert "," not in output.split("]")[0]


@pytest.mark.skipif(os.getuid() != 0, reason="needs root to make a setgid program")
def test_privileged_program_loads_nothing(bus, tmp_path):
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the folder is mounted nosuid")

    # Linked in, as /etc/ld.so.preload would have it: such a program ignores LD_PRELOAD.
    link = [PRELOAD, f"-Wl,-rpath,{PRELOAD.parent}", "-lsqlite3"]
    program = build(tmp_path / "privileged", "-DPROGRAM", *link)
    assert "libglib" in bus.run(program).stdout

    os.chown(program, 0, 65534)
    program.chmod(0o2710)
    done = bus.run(program)
    assert "libperfq-preload" in done.stdout
    assert "libglib" not in done.stdout
    assert done.stderr == ""


def test_missing_half_is_one_message(bus, tmp_path):
    if "libperfq-sqlite" in bus.run("/sbin/ldconfig", "-p").stdout:
        pytest.skip("perfq is installed")

    env = {"LD_PRELOAD": shutil.copy(PRELOAD, tmp_path), "LD_LIBRARY_PATH": ""}
    done = bus.run("sqlite3", ":memory:", ".open :memory:", "SELECT 7", env=env)
    assert done.stdout == "7\n"
    assert done.stderr.count("not counted: libperfq-sqlite.so") == 1
