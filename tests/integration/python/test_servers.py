"""Debian's servers and frameworks, with the one line added, as perfqd sees them."""

import http.client
import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from client import until
from harness import PERFQCTL, wait_for
from programs.work import units
from site_packages import ENV, PROGRAMS

SELECT = "SELECT ? UNION ALL SELECT ? UNION ALL SELECT ?"


class Server:
    """It inherits a socket that is listening already, so a request waits until it is ready."""

    def __init__(self, bus, command, env=None, before=()):
        program, *arguments = command.split()
        self.errors = bus.folder / "server.err"
        with socket.create_server(("127.0.0.1", 0)) as listener, self.errors.open("w") as errors:
            self.port, fd = listener.getsockname()[1], listener.fileno()
            listen = f"--bind=fd://{fd}" if program == "gunicorn" else f"--fd={fd}"
            self.process = bus.spawn(
                *(*before, sys.executable, "-m", program, listen, *arguments),
                env=ENV | (env or {}),
                pass_fds=[fd],
                stdout=errors,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        print(self.errors.read_text())

    def get(self, path, method="GET"):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=90)) as connection:
            connection.request(method, path)
            response = connection.getresponse()
            return response.status, response.read().decode()

    def get_at_once(self, *paths):
        with ThreadPoolExecutor(len(paths)) as pool:
            return list(pool.map(self.get, paths))

    def find_heirs(self):
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                name, _, rest = stat.read_text().partition("(")[2].rpartition(")")
                state, _, group = rest.split()[:3]
                if (name, int(group)) == ("perfq-heir", self.process.pid) and state != "Z":
                    found.append(int(stat.parent.name))
        return found


@pytest.fixture
def take(client):
    """Switches counting on. take(n) waits for the next n requests, and returns all results."""
    client.call("Control.SetEvents", "s", "page-faults")
    client.call("Control.SetEnabled", "b", True)
    heard = client.listen("QueryFinished")

    def take(n, statement=None):
        # Results from different threads come in any order.
        until(lambda: statement is None or statement in [each[1] for each in heard])
        until(lambda: sum("status" in each[4].get("labels", ()) for each in heard) >= n)
        results = [
            SimpleNamespace(
                app=app,
                name=name,
                units=units(values["page-faults"]),
                exact=details["status"]["page-faults"] == "counted",
                status=details.get("labels", {}).get("status"),
                id=details["id"],
                parent=details["parent-id"],
            )
            for app, name, _, values, details in heard
        ]
        heard.clear()
        return results

    return take


SERVERS = [
    "gunicorn shop_flask",
    "gunicorn --threads=2 shop_flask",
    "gunicorn -k gevent shop_flask",
    "gunicorn --preload shop_django:wrapped_twice()",
    "gunicorn --threads=2 shop_django:wsgi()",
    "gunicorn -k gevent shop_django:wsgi()",
    "uvicorn --loop=asyncio --lifespan=on shop_starlette:application",
    "uvicorn --loop=uvloop --lifespan=on shop_starlette:application",
    "uvicorn --loop=uvloop --factory shop_django:asgi",
]


@pytest.mark.parametrize("command", SERVERS)
def test_each_request_is_named_and_charged_for_its_own_work(bus, take, command):
    overlaps = any(word in command for word in ("uvicorn", "threads", "gevent"))
    n = "{n:int}" if "starlette" in command else "<int:n>"

    with Server(bus, command, {"MEET": "2" if overlaps else "1"}) as server:
        for route, body, factor in ("orders", "ordered", 3), ("stream", "one two", 2):
            # The first round pays for what the framework imports late.
            for _ in range(2):
                assert server.get_at_once(f"/{route}/1", f"/{route}/4") == [(200, body)] * 2
                results = take(2)
            assert sorted((r.name, r.units, r.exact, r.status, r.parent) for r in results) == [
                (f"GET /{route}/{n}", factor * each, True, "200", 0) for each in (1, 4)
            ]

        assert server.get("/sql") == (200, "[1, 2, 3]")
        *statements, request = sorted(take(1, SELECT), key=lambda r: (not r.parent, r.id))
        assert (request.name, request.units) == ("GET /sql", 3)
        assert {statement.parent for statement in statements} == {request.id}
        assert (statements[-1].name, statements[-1].units) == (SELECT, 0)

        source = (PROGRAMS / f"shop_{command.split('shop_')[1].split(':')[0]}.py").read_text()
        assert server.get("/file") == (200, source)
        asked = ("/fail", "GET"), ("/a/1", "GET"), ("/b/2", "GET"), ("/c", "POST"), ("/d", "PURGE")
        assert [server.get(*each)[0] for each in asked] == [500, 404, 404, 404, 404]
        assert sorted((r.app, r.name, r.status) for r in take(6)) == [
            (command.split()[0], name, status)
            for name, status in [
                ("GET (no route)", "404"),
                ("GET (no route)", "404"),
                ("GET /fail", "500"),
                ("GET /file", "200"),
                ("OTHER (no route)", "404"),
                ("POST (no route)", "404"),
            ]
        ]


def count_results(client):
    return {(row["app"], row["name"]): row["count"] for row in client.statistics()}


@pytest.mark.parametrize("preload", ["", "--preload"])
def test_recycled_and_killed_workers_count_each_request_once(bus, perfqd, client, take, preload):
    command = f"gunicorn --workers=1 --max-requests=5 {preload} shop_flask"
    with Server(bus, command, {"PERFQ_APP": "shop"}) as server:
        pids = [server.get("/pid")[1] for _ in range(6)]
        assert len(set(pids)) == 2
        take(6)
        if preload:
            assert [app["Name"] for app in client.apps()] == ["shop"]
            wait_for(lambda: not server.find_heirs())

        # One batch can be on its way. The later results are in the worker's memory when it dies.
        perfqd.send_signal(signal.SIGSTOP)
        for _ in range(3):
            assert server.get("/orders/1") == (200, "ordered")
        with socket.create_connection(("127.0.0.1", server.port)) as unfinished:
            unfinished.sendall(b"GET /")
            wait_for(lambda: has_accepted(pids[-1], unfinished))
            os.kill(int(pids[-1]), signal.SIGKILL)
        perfqd.send_signal(signal.SIGCONT)

        assert server.get("/pid")[1] not in pids
        take(4)
        server.process.terminate()
        server.process.wait()
        wait_for(lambda: not server.find_heirs())
        wait_for(lambda: not client.apps())
        assert count_results(client) == {
            ("shop", "GET /pid"): 7,
            ("shop", "GET /orders/<int:n>"): 3,
        }


def has_accepted(pid, connection):
    """A sync worker that has this connection has finished the requests before it."""
    peer = f":{connection.getsockname()[1]:04X}"
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()]
    return any(row[2].endswith(peer) and row[3] == "01" and row[9] != "0" for row in rows)


def test_the_operator_switches_a_running_server_on_and_off(bus, client):
    with Server(bus, "gunicorn shop_flask") as server:
        for enabled in False, True, False, True:
            client.call("Control.SetEnabled", "b", enabled)
            wait_for(lambda on=enabled: [app["Enabled"] for app in client.apps()] == [on])
            assert server.get("/stream/1") == (200, "one two")
        server.process.terminate()
        server.process.wait()
        assert count_results(client) == {("gunicorn", "GET /stream/<int:n>"): 2}


@pytest.mark.parametrize("preload", ["", "--preload"])
def test_perfqctl_run_reports_each_request_once(bus, preload):
    report = bus.folder / "report"
    run = PERFQCTL, "run", "--json", f"--output={report}", "--"
    command = f"gunicorn --workers=2 --max-requests=3 --graceful-timeout=10 {preload} shop_flask"
    with Server(bus, command, before=run) as server:
        for _ in range(7):
            assert server.get("/orders/1") == (200, "ordered")
        assert server.get("/sql") == (200, "[1, 2, 3]")
        server.process.terminate()
        server.process.wait(60)

    rows = [json.loads(line) for line in report.read_text().splitlines()]
    assert sorted((row["name"], row["count"]) for row in rows) == [
        ("GET /orders/<int:n>", 7),
        ("GET /sql", 1),
        (SELECT, 1),
    ]
    assert len({row["app"] for row in rows}) == 1


def test_sqlites_events_are_there_before_the_first_database(bus):
    program = """if True:
        import perfq
        perfq.connect()
        with perfq.query("early") as query:
            pass
        assert query.result["app-rows"] == 0
    """
    env = ENV | {"PERFQ_ENABLED": "1", "PERFQ_EVENTS": "sqlite"}
    with bus.spawn(sys.executable, "-c", program, env=env, stderr=subprocess.PIPE) as python:
        assert "declared" not in python.stderr.read()
    assert python.returncode == 0


def test_without_a_bus_it_serves_as_before(bus):
    env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={bus.folder}/none", "PERFQ_ENABLED": "1"}
    with Server(bus, "gunicorn shop_flask", env) as server:
        assert server.get("/sql") == (200, "[1, 2, 3]")
        assert server.find_heirs() == []
        server.process.terminate()
        assert server.process.wait() == 0
        assert "Traceback" not in server.errors.read_text()
