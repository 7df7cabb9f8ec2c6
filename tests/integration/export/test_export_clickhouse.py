"""perfqctl export --clickhouse, against a real server."""

import contextlib
import http.server
import re
import shlex
import shutil
import socket
import subprocess
import threading
import time
import urllib.parse

import pytest
from batches import result
from clickhouse import PASSWORD, ClickHouse
from harness import BUILD, PERFQCTL, SOURCE, wait_for
from querylog import AWKWARD_NAME, LARGEST, MINUTE, NOON, SECOND, Log, stored_sample

QUERY = result("q", {"page-faults": 3})
NO_PROXY = {"GIO_USE_PROXY_RESOLVER": "dummy", "CLICKHOUSE_USER": "", "CLICKHOUSE_PASSWORD": ""}


@pytest.fixture(scope="module")
def running_server(tmp_path_factory):
    server = ClickHouse(tmp_path_factory.mktemp("clickhouse"))
    server.start()
    yield server
    server.kill()


@pytest.fixture
def server(running_server):
    if running_server.process.poll() is not None:
        running_server.start()
    running_server.run("DROP TABLE IF EXISTS perfq_query_log")
    return running_server


@pytest.fixture(autouse=True)
def direct(bus):
    bus.env |= NO_PROXY


def send(log, url, *options, **more):
    return log.ctl("export", "--clickhouse", url, *options, **more)


def follow(log, url):
    command = log.command("export", "--clickhouse", url, "--follow")
    process = log.bus.spawn(*command, stderr=subprocess.PIPE)
    assert "Sending the query log to perfq_query_log at" in process.stderr.readline()
    return process


@contextlib.contextmanager
def web_server(answer, max_bytes=None):
    """Yields the URL of a server that gives answer(request, body): a status and a text.

    It leaves a body of more than `max_bytes` unread.
    """

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            length = int(self.headers["Content-Length"])
            if max_bytes is not None and length > max_bytes:
                status, text = 413, "Too large"
            else:
                status, text = answer(self, self.rfile.read(length))
            with contextlib.suppress(OSError):
                self.send_response(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(text.encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        try:
            yield f"http://127.0.0.1:{web.server_port}"
        finally:
            web.shutdown()


def read_statement(request):
    (statement,) = urllib.parse.parse_qs(urllib.parse.urlsplit(request.path).query)["query"]
    return statement


def pass_on(server, request, body):
    return 200, server.run(f"{read_statement(request)}\n{body.decode()}")


def events(row, column="ProfileEvents"):
    return dict(zip(row[f"{column}.Names"], row[f"{column}.Values"], strict=True))


def test_the_columns_follow_clickhouse(bus, server):
    log = stored_sample(bus)
    assert send(log, server.url).stdout == f"Sent 3 rows to perfq_query_log at {server.url}/.\n"

    child, parent, odd = server.rows("SELECT * FROM perfq_query_log ORDER BY id")
    assert {key: value for key, value in child.items() if "." not in key} == {
        "id": log.value("SELECT log_id || '-1' FROM log_info"),
        "hostname": socket.gethostname(),
        "app": "shop",
        "pid": log.value("SELECT pid FROM query_log WHERE id = 1"),
        "uid": log.value("SELECT uid FROM query_log WHERE id = 1"),
        "event_date": "2026-03-01",
        "event_time": "2026-03-01 17:30:00",
        "query_start_time": "2026-03-01 17:30:00",
        "query_duration_ms": 4,
        "start_ns": NOON + 1500,
        "wall_ns": 4_000_000,
        "query": "load cart",
        "query_id": "2",
        "parent_query_id": "1",
        "is_initial_query": 0,
        "sample_every": 1,
    }
    assert (parent["parent_query_id"], parent["is_initial_query"]) == ("", 1)
    assert events(parent) == {
        "PerfTaskClock": 5_000_000,
        "page-faults": 100,
        "PerfMinEnabledTime": 5_000_000,
        "PerfMinEnabledRunningTime": 5_000_000,
    }
    assert events(parent, "SelfProfileEvents") == {"PerfTaskClock": 3_000_000, "page-faults": 70}
    assert events(parent, "Labels") == {"tenant": "north", "": AWKWARD_NAME}

    assert (odd["query"], odd["event_time"]) == (AWKWARD_NAME, "2026-03-01 17:31:01")
    assert events(odd) == {
        "PerfCPUCycles": 4000,
        "PerfInstructions": 6000,
        "mem_load.l1_miss": LARGEST,
        "power/energy-pkg/": 3,
        "UserTimeMicroseconds": 7000,
        "PerfMinEnabledTime": 2 * SECOND,
        "PerfMinEnabledRunningTime": SECOND // 2,
    }
    statuses = (odd[f"EventStatus.{part}"] for part in ("Names", "Status", "Coverage", "Flags"))
    assert list(zip(*statuses, strict=True)) == [
        ("PerfCPUCycles", "scaled", 0.25, "user-only"),
        ("PerfCacheMisses", "denied", 0, ""),
        ("power/energy-pkg/", "counted", 1, "machine-wide"),
    ]


def test_each_table_and_filter_keeps_its_own_place(bus, server):
    log = Log(bus).add_sample()
    assert "Sent 3 rows" in send(log, server.url).stdout
    assert "Sent 0 rows" in send(log, f" HTTP://127.0.0.1:{server.port}/ ").stdout
    log.add(QUERY)
    assert "Sent 1 row " in send(log, f"127.0.0.1:{server.port}").stdout
    assert server.count() == 4

    server.run("CREATE DATABASE other")
    assert "Sent 3 rows" in send(log, server.url, "--table=other.t", "--app=shop").stdout
    assert "Sent 1 row " in send(log, server.url, "--table=other.t", "--app==report").stdout
    assert "Sent 4 rows" in send(log, f"{server.url}/?database=other", "--table=u").stdout
    assert (server.count(table="other.t"), server.count(table="other.u")) == (4, 4)

    assert "Sent 4 rows" in send(log, server.url, "--from-start").stdout
    assert server.count(table="perfq_query_log") in (4, 8)
    assert server.run("SELECT count() FROM perfq_query_log FINAL") == "4\n"


def test_nothing_is_lost_in_an_outage(bus, server):
    log = Log(bus)
    log.add(QUERY, repeat=100)
    exporter = follow(log, server.url)
    wait_for(lambda: server.count() == 100)
    second = send(log, server.url, "--follow", check=False)
    assert second.returncode == 1 and "already sending" in second.stderr

    server.kill()
    log.add(QUERY, repeat=200)
    assert re.search("Cannot send.*keep trying", exporter.stderr.readline())
    server.start()
    wait_for(lambda: server.count("uniqExact(id)") == 300, timeout=90)
    assert any("Exporting again" in line for line in exporter.stderr)

    log.path.unlink()
    log.add(QUERY, repeat=5)
    wait_for(lambda: server.count("uniqExact(id)") == 305)


def test_kill_9_repeats_one_batch_at_most(bus, server):
    log = Log(bus)
    log.add(result("q" * 1000, {"page-faults": 3}), repeat=12_000)
    batches = []
    victim = []

    def forward(request, body):
        """The exporter dies once the server has its second batch, and before it knows."""
        reply = pass_on(server, request, body)
        if "INSERT" in request.path:
            batches.append(body.count(b"\n"))
            if len(batches) == 2:
                victim[0].kill()
        return reply

    with web_server(forward) as url:
        victim.append(bus.spawn(*log.command("export", "--clickhouse", url)))
        assert victim[0].wait() == -9
        assert f"Sent {12_000 - batches[0]} rows" in send(log, url).stdout

    assert sum(batches) == 12_000 + batches[1] and len(batches) == 4
    assert server.count("uniqExact(id)") == 12_000
    assert server.run("SELECT count() FROM perfq_query_log FINAL") == "12000\n"


def test_it_says_how_many_rows_the_size_cap_took_first(bus, server):
    log = Log(bus, "--log-size=1MB")
    log.add(QUERY, repeat=10)
    assert send(log, server.url).stderr == ""

    log.add(QUERY, repeat=20_000)
    kept = log.value("SELECT count(*) FROM query_log")
    said = f"size cap removed {20_000 - kept} rows before they could be sent"
    assert said in send(log, server.url).stderr
    assert server.count() == 10 + kept
    assert send(log, server.url).stderr == ""


def test_a_restored_log_and_a_damaged_place(bus, server):
    log = stored_sample(bus)
    send(log, server.url)
    (place,) = (file for file in (bus.folder / "state/perfq/export").iterdir() if not file.suffix)

    place.write_text("1000\n")
    done = send(log, server.url)
    assert "shorter than it was" in done.stderr and "Sent 3 rows" in done.stdout

    place.write_text("")
    assert "--from-start" in send(log, server.url, check=False).stderr
    assert "Sent 3 rows" in send(log, server.url, "--from-start").stdout


def test_no_time_or_lack_of_numbers_holds_up_the_export(bus, server):
    log = Log(bus)
    log.add(
        result("early", {"cycles": "denied"}, start_ns=1),
        result("late", {"cycles": 1}, start_ns=LARGEST, wall_ns=LARGEST),
    )
    send(log, server.url)
    early, late = server.rows("SELECT * FROM perfq_query_log ORDER BY id")
    assert (events(early), early["start_ns"], late["event_date"]) == ({}, 1, "2104-12-31")


def test_a_batch_stays_within_100_partitions(bus, server):
    log = Log(bus)
    log.add(*(result("q", {"x": 1}, start_ns=NOON - i * 45_000 * MINUTE) for i in range(150)))
    sizes = []

    def count(request, body):
        sizes.append(body.count(b"{"))
        return (200, "") if "INSERT" in request.path else pass_on(server, request, body)

    with web_server(count) as url:
        send(log, url)
    assert [size for size in sizes if size] == [100, 50]


@pytest.mark.parametrize("text", ["{}", "{}\n", "\ufeff{}\r\n", None])
def test_the_password_comes_from_a_file_or_the_environment(bus, server, text):
    log = stored_sample(bus)
    if text is None:
        send(log, server.url, env={"CLICKHOUSE_USER": "perfq", "CLICKHOUSE_PASSWORD": PASSWORD})
    else:
        (bus.folder / "secret").write_text(text.format(PASSWORD))
        url = server.url.replace("//", "//perfq@")
        send(log, url, "--password-file", bus.folder / "secret", env={"CLICKHOUSE_PASSWORD": "no"})
    assert server.count() == 3
    assert all(b"s3 cr" not in file.read_bytes() for file in log.path.parent.glob("export/*"))


def test_errors_are_in_the_words_of_the_server_and_lose_nothing(bus, server):
    log = stored_sample(bus)
    for options, words in [
        (["--user=perfq"], "Password required for user perfq"),
        (["--user=reader"], "readonly mode"),
        (["--table=absent.t"], "Database absent doesn't exist"),
    ]:
        done = send(log, server.url, *options, check=False)
        assert done.returncode == 1 and words in done.stderr

    server.run("CREATE TABLE perfq_query_log (x UInt8) ENGINE = Memory")
    assert "has none of the columns" in send(log, server.url, check=False).stderr
    server.run("DROP TABLE perfq_query_log")
    assert "Sent 3 rows" in send(log, server.url).stdout


def make_table(log, server, *changes):
    """As perfqctl makes it, but for these pairs of a pattern and its replacement."""
    send(log, server.url, "--name=absent")
    columns = server.rows("DESCRIBE TABLE perfq_query_log")
    text = ", ".join(f"`{column['name']}` {column['type']}" for column in columns)
    for pattern, replacement in changes:
        text = re.sub(pattern, replacement, text)
    server.run("DROP TABLE perfq_query_log")
    server.run(f"CREATE TABLE perfq_query_log ({text}) ENGINE = Memory")


@pytest.mark.parametrize(
    ("change", "difference"),
    [
        (
            (r"`ProfileEvents.Names.*?UInt64\)", "ProfileEvents Array(Tuple(String, UInt64))"),
            "it lacks ProfileEvents.Names Array(String); it lacks ProfileEvents.Values",
        ),
        (("wall_ns` UInt64", "wall_ns` UInt32"), "wall_ns is UInt32, not UInt64."),
        (("app` String", "app` Array(String)"), "app is Array(String), not String."),
        (("app` String", "app` String MATERIALIZED 'x'"), "app is MATERIALIZED."),
    ],
)
def test_a_table_that_would_lose_something_is_refused(bus, server, change, difference):
    log = stored_sample(bus)
    make_table(log, server, change)
    done = send(log, server.url, check=False)
    assert (done.returncode, server.count()) == (1, 0) and difference in done.stderr


def test_a_table_may_be_wider_or_nested_as_first_released(bus, server):
    log = stored_sample(bus)
    make_table(
        log,
        server,
        ("pid` UInt32", "pid` Nullable(Int64), site String DEFAULT 'north'"),
        ("` DateTime", "` DateTime('UTC')"),
        ("`Labels.Names.*", "Labels Nested(Names String, Values String)"),
    )
    assert "Sent 3 rows" in send(log, server.url).stdout
    assert server.count("sum(length(Labels.Values))") == 2


def test_a_column_that_is_dropped_while_following_stops_the_export(bus, server):
    log = Log(bus)
    log.add(QUERY)
    exporter = follow(log, f"{server.url}/?input_format_skip_unknown_fields=1")
    wait_for(server.count)
    server.run("ALTER TABLE perfq_query_log DROP COLUMN wall_ns")
    log.add(QUERY)
    assert any("it lacks wall_ns UInt64" in line for line in exporter.stderr)
    assert server.count() == 1


@pytest.mark.parametrize("reads_it", [True, False])
def test_a_batch_that_is_too_large_is_sent_in_parts(bus, server, reads_it):
    log = Log(bus)
    log.add(result("q" * 1000, {"page-faults": 3}), repeat=6000)
    limit = 1_000_000

    def answer(request, body):
        return (413, "Too large") if len(body) > limit else pass_on(server, request, body)

    with web_server(answer, None if reads_it else limit) as url:
        assert "Sent 6000 rows" in send(log, url).stdout
    assert server.count() == server.count("uniqExact(id)") == 6000

    with web_server(answer, 1000) as url:
        done = send(log, url, check=False)
    assert done.returncode == 1 and "Row 1 alone" in done.stderr and "413" in done.stderr


def test_a_server_with_a_replicated_database_and_asynchronous_inserts(bus, server):
    """Debian's ClickHouse has neither, so this gives the replies of one that has."""
    waits = []

    def answer(request, body):
        if "system.settings" in read_statement(request):
            return 200, "1\n"
        if "INSERT" in request.path:
            waits.append(urllib.parse.parse_qs(request.path)["wait_for_async_insert"][-1])
        reply = pass_on(server, request, body)
        return (200, "shard1\treplica1\tOK\t0\t0\n") if "CREATE" in request.path else reply

    with web_server(answer) as url:
        send(stored_sample(bus), f"{url}/?wait_for_async_insert=0")
    assert (server.count(), waits) == (3, ["1"])


def test_http_proxy_and_no_proxy(bus, server):
    log = stored_sample(bus)
    targets = set()

    def answer(request, body):
        targets.add(request.path.partition("/?")[0])
        return pass_on(server, request, body)

    with web_server(answer) as url:
        env = {"GIO_USE_PROXY_RESOLVER": "libproxy", "http_proxy": url}
        direct = send(log, server.url, env=env | {"no_proxy": "127.0.0.1"}, check=False)
        if "Can't find module 'libproxy'" in direct.stderr:
            pytest.skip("this GLib has no libproxy module")
        assert direct.returncode == 0, direct.stderr
        assert not targets
        send(log, server.url, "--from-start", env=env | {"no_proxy": "", "NO_PROXY": ""})
        assert targets == {server.url}


@pytest.mark.parametrize("status", [200, 307, 401, 502])
def test_another_web_server_is_not_believed_and_cannot_show_the_password(bus, status):
    log = stored_sample(bus)
    seen = []

    def echo(request, _):
        seen.append(request.headers["Authorization"].split()[1])
        return status, f"Hello \x1b[31m{seen[0]} hunter2"

    with web_server(echo) as url:
        done = send(log, url, env={"CLICKHOUSE_PASSWORD": "hunter2"}, check=False)
    assert (done.returncode, done.stdout, len(seen)) == (1, "", 1)
    assert done.stderr.endswith("Hello \\x1b[31m*** ***\n")


@pytest.mark.parametrize(
    "arguments",
    [
        "--clickhouse={url} --user=perfq",
        "--clickhouse=http://perfq:hunter2@{host}",
        "--clickhouse=perfq:hunter2@{host}",
        "--clickhouse=http://perfq:hunter2#?@{host}",
        "--clickhouse=http://{host}/hunter2@{host}",
        "--clickhouse=tcp://{host}/hunter2",
        "--clickhouse={url}/?user=perfq&Password=hunter2",
        "--clickhouse={url} --password=hunter2",
        "--clickhouse={url} --password hunter2",
        "http://perfq:hunter2@{host}",
    ],
)
def test_the_password_is_never_printed(bus, server, arguments):
    words = arguments.format(url=server.url, host=f"127.0.0.1:{server.port}").split()
    done = stored_sample(bus).ctl(
        "export", *words, env={"CLICKHOUSE_PASSWORD": "hunter2"}, check=False
    )
    assert done.returncode != 0 and done.stderr
    assert "hunter2" not in done.stdout + done.stderr


def test_a_table_name_is_not_sql(bus, server):
    done = send(stored_sample(bus), server.url, "--table=t` (x UInt8)", check=False)
    assert done.returncode == 2 and "not a table's name" in done.stderr


def test_the_statements_of_the_manual(bus, server):
    log = Log(bus)
    for days, ms in (0, 30), (1.5, 10):
        facts = {"start_ns": time.time_ns() - int(days * 1440 * MINUTE), "wall_ns": ms * 10**6}
        values = {"task-clock": ms * 10**6, "cycles": 200, "instructions": 100}
        log.add(result("search", values, **facts), repeat=100)
    send(log, server.url)
    server.run("SYSTEM STOP MERGES")
    send(log, server.url, "--from-start")
    assert server.count() == 400

    manual = (SOURCE / "docs/export.md").read_text()
    create, *queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    server.run(create)
    assert [server.run(query).split() for query in queries] == [
        ["shop", "search", "100", "3"],
        [socket.gethostname(), "100", "30", "0.5"],
        ["shop", "search", "10", "30"],
    ]
    server.run("SYSTEM START MERGES")


def test_the_user_unit(bus, server):
    unit = shutil.copy(BUILD / "data/export/perfq-export.service", bus.folder)
    text = re.sub(r"(?<=ExecStart=)\S+", str(PERFQCTL), (bus.folder / unit).read_text())
    (bus.folder / unit).write_text(text)
    verified = bus.run("systemd-analyze", "--user", "--man=no", "verify", unit)
    assert "perfq-export" not in verified.stderr

    command = re.search("^ExecStart=(.*)", text, re.MULTILINE)[1]
    command = command.replace("${CLICKHOUSE_URL}", server.url)
    stored_sample(bus)
    bus.spawn(*shlex.split(command.replace("$EXPORT_OPTIONS", "--app shop")))
    wait_for(lambda: server.count() == 2)
