"""export --prometheus, read by promtool and a real Prometheus."""

import http.client
import json
import os
import re
import resource
import signal
import socket
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest
from apps import App
from batches import Submitter, cell, result
from commands import AWKWARD, Running, ctl, ctl_json
from harness import NAME, SOURCE, wait_for
from packages import unpack

MANUAL = (SOURCE / "docs/prometheus.md").read_text()


def request(port, path="/metrics", method="GET"):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    connection.request(method, path)
    response = connection.getresponse()
    return response.status, response.headers["Content-Type"], response.read().decode()


class Exporter(Running):
    def __init__(self, bus, *arguments):
        super().__init__(bus, "export", "--prometheus", ":0", *arguments)
        pattern = r"Serving http://127\.0\.0\.1:(\d+)/metrics\n"
        self.port = int(wait_for(lambda: re.fullmatch(pattern, self.output()))[1])

    def scrape(self):
        status, _, text = request(self.port)
        assert status == 200, text
        samples = (line.rsplit(" ", 1) for line in text.split("\n")[:-1] if line[0] != "#")
        return {series: float(value) for series, value in samples}

    def descriptors(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))

    def connect(self, text=b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"):
        """A client that sends `text`, and takes little of an answer until it is read."""
        client = socket.socket()
        client.settimeout(30)
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.connect(("127.0.0.1", self.port))
        client.sendall(text)
        return client

    @contextmanager
    def stopped(self):
        self.process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
        yield
        self.process.send_signal(signal.SIGCONT)


@pytest.fixture
def exporter(bus, perfqd):
    return Exporter(bus)


@pytest.fixture
def shop(bus, exporter):
    app = App(bus, "shop", enabled=True, events="page-faults,task-clock,read-chars,cs:u")
    app.query(AWKWARD, pages=100, child="pay", child_pages=30, repeat=3)
    app.sync()
    return app


def test_promtool_accepts_every_metric_of_the_manual(bus, exporter, shop):
    Submitter(bus).submit(result("", {"cycles": cell(5, "scaled", 0.5)}))
    status, kind, text = request(exporter.port)
    assert status == 200
    assert kind.startswith("text/plain; version=0.0.4")

    root, env = unpack("prometheus")
    done = bus.run(
        root / "usr/bin/promtool", "check", "metrics", input=text, env=env, encoding="utf-8"
    )
    assert done.stdout + done.stderr == ""
    documented = re.findall(r"^\| `(perfq_\w+)` \| (\w+) ", MANUAL, re.M)
    assert sorted(re.findall(r"^# TYPE (\w+) (\w+)$", text, re.M)) == sorted(documented)


def test_prometheus_scrapes_it(bus, exporter, shop):
    root, env = unpack("prometheus")
    config, log = bus.folder / "prometheus.yml", bus.folder / "prometheus.log"
    example = re.search("```yaml\n(.*?)```", MANUAL, re.S)[1]
    config.write_text(
        "global: {scrape_interval: 200ms}\n" + example.replace("9464", str(exporter.port))
    )
    with log.open("w") as errors:
        bus.spawn(
            root / "usr/bin/prometheus",
            f"--config.file={config}",
            f"--storage.tsdb.path={bus.folder}/tsdb",
            "--web.listen-address=127.0.0.1:0",
            "--scrape.discovery-reload-interval=100ms",
            env=env,
            stderr=errors,
        )
    wait_for(lambda: "ready to receive" in log.read_text())
    port = int(
        wait_for(lambda: re.search(r'"Listening on" address=127\.0\.0\.1:(\d+)', log.read_text()))[
            1
        ]
    )

    def evaluate(**parameters):
        answer = json.loads(request(port, "/api/v1/query?" + urlencode(parameters))[2])
        return answer["data"]["result"]

    def ask(query, label="query"):
        # On a busy machine a scrape can time out, and there are no series until the next one.
        (scrape,) = wait_for(lambda: evaluate(query="timestamp(up) and up == 1"))
        rows = evaluate(query=query, time=scrape["value"][1])
        return {row["metric"][label]: float(row["value"][1]) for row in rows}

    faults = wait_for(lambda: ask('perfq_query_events_total{event="page-faults"}'))
    assert faults == {AWKWARD: 300, "pay": 90}
    assert ask("perfq_query_duration_seconds_count") == {AWKWARD: 3, "pay": 3}
    assert ask('perfq_query_events_total{event="context-switches:u"}') == {}
    descriptors = ctl_json(bus, "status")[1]["descriptors"]
    assert ask("perfq_app_descriptors", "pid") == {str(shop.pid): descriptors}
    assert ask("perfq_app_missing_events", "app") == {"shop": 1}

    made = shop.query("pay", pages=12)
    cpu, mean, slowest = re.search("```promql\n(.*?)```", MANUAL, re.S)[1].split("\n\n")
    wait_for(lambda: ask(mean).get("pay") == pytest.approx(12))
    per_query = f"{cpu} / on (app, query) rate(perfq_query_duration_seconds_count[5m])"
    assert ask(per_query)["pay"] == pytest.approx(made["values"]["task-clock"] / 1e9)

    # rate() extends a bucket that began at 0 by less, which moves some weight to the earlier ones.
    buckets = ask('perfq_query_duration_seconds_bucket{query="pay"}', "le")
    below = max((float(le) for le in buckets if float(le) < made["wall_ns"] / 1e9), default=0)
    above_all = min(float(le) for le, count in buckets.items() if count == 4)
    assert below < ask(slowest)["pay"] <= above_all


def test_the_histogram_has_each_result_in_its_bucket(bus, exporter):
    walls = [1, 999_999, 1_000_000, 1_000_001, 10**15]
    Submitter(bus).submit(*(result("q", {"cycles": 1}, wall_ns=wall) for wall in walls))
    samples = exporter.scrape()
    buckets = {
        float(found[1]): n for key, n in samples.items() if (found := re.search('le="(.*)"', key))
    }
    assert len(buckets) > 5
    assert buckets == {bound: sum(wall / 1e9 <= bound for wall in walls) for bound in buckets}
    assert samples['perfq_query_duration_seconds_sum{app="app",query="q"}'] == sum(walls) / 1e9


def test_the_cap_keeps_the_dearest_names_and_loses_nothing(bus, perfqd):
    exporters = {500: Exporter(bus, "--max-series=500"), 20_000: Exporter(bus)}
    Submitter(bus).submit(*(result(f"q{n}", {"cycles": 2}, wall_ns=n) for n in range(2000)))
    for cap, exporter in exporters.items():
        samples = exporter.scrape()
        cycles = {key: n for key, n in samples.items() if key.startswith("perfq_query_events")}
        assert cap * 0.8 < sum("query=" in key for key in samples) <= cap
        assert sum(cycles.values()) == 4000
        assert cycles['perfq_query_events_total{app="app",query="q1999",event="cycles"}'] == 2
        other = cycles['perfq_query_events_total{app="app",query="(other)",event="cycles"}']
        assert other == 2 * samples["perfq_export_folded_names"]


def test_counters_rise_across_a_reset_and_an_outage(bus, perfqd):
    exporter = Exporter(bus, "--app=shop", "--name=Q")

    def total_after(cycles):
        Submitter(bus, "mail").submit(result("q", {"cycles": 1}))
        Submitter(bus, "shop").submit(result("q", {"cycles": cycles}), result("x", {"cycles": 1}))
        return [n for key, n in exporter.scrape().items() if key.startswith("perfq_query_events")]

    assert total_after(100) == [100]
    ctl(bus, "reset", "--stats", "--app=shop")
    assert total_after(20) == [120]

    bus.daemon.kill()
    bus.daemon.wait()
    perfqd.wait()
    assert request(exporter.port)[0] == 503
    bus.start()
    assert request(exporter.port)[2].startswith("perfqd is not running")
    bus.start_perfqd()
    assert total_after(3) == [123]

    exporter.process.send_signal(signal.SIGTERM)
    exporter.finish()
    assert len(exporter.err.read_text("utf-8").splitlines()) == 2


@pytest.mark.parametrize("cap", ["0", "20000"])
def test_a_restarted_exporter_shows_only_new_traffic(bus, perfqd, cap):
    app = Submitter(bus)

    def queries(exporter):
        return [n for key, n in exporter.scrape().items() if key.startswith("perfq_queries_total")]

    first = Exporter(bus, "--max-series", cap)
    app.submit(result("q", {"cycles": 1}) * 100)
    assert queries(first) == [100]
    ctl(bus, "reset", "--stats")
    app.submit(result("q", {"cycles": 1}) * 20)
    assert queries(first) == [120]

    second = Exporter(bus, "--max-series", cap)
    assert {n for key, n in second.scrape().items() if "query=" in key} == {0}
    app.submit(result("q", {"cycles": 1}) * 3)
    assert queries(second) == [3]


def test_all_counts_that_a_later_perfqd_has(bus):
    exporter = Exporter(bus)
    bus.start_perfqd()
    Submitter(bus).submit(result("q", {"cycles": 1}) * 5)
    assert exporter.scrape()['perfq_queries_total{app="app",query="q"}'] == 5


def test_clients_that_come_and_go_leave_no_descriptor(exporter):
    before = exporter.descriptors()
    for _ in range(10):
        for text in b"", b"GET /met", b"nonsense\r\n\r\n":
            exporter.connect(text).close()
        exporter.connect().close()
        exporter.scrape()
    wait_for(lambda: exporter.descriptors() <= before)


def test_no_scrape_is_made_for_a_client_that_has_gone_and_those_that_wait_share_one(bus, exporter):
    calls = bus.folder / "calls"
    with calls.open("w") as output:
        bus.spawn("dbus-monitor", f"destination={NAME}", stdout=output)
    wait_for(lambda: "NameLost" in calls.read_text())

    with exporter.stopped():
        for _ in range(10):
            exporter.connect().close()
        leaving = exporter.connect()
        leaving.shutdown(socket.SHUT_WR)
    assert leaving.recv(12) == b"HTTP/1.1 400"

    with exporter.stopped():
        waiting = [exporter.connect() for _ in range(10)]
    assert {client.recv(12) for client in waiting} == {b"HTTP/1.1 200"}

    bus.call("Control.Reset")
    wait_for(lambda: "member=Reset" in calls.read_text())
    assert calls.read_text().count("member=GetStatisticsTable") == 1


def test_silent_clients_give_way_to_a_scraper(exporter):
    before = exporter.descriptors()
    silent = [exporter.connect(b"GET /met") for _ in range(100)]
    assert exporter.scrape()
    wait_for(lambda: exporter.descriptors() == before + 63)
    silent[-1].sendall(b"rics HTTP/1.1\r\nHost: x\r\n\r\n")
    assert silent[-1].recv(12) == b"HTTP/1.1 200"


def test_stalled_clients_hold_a_bounded_amount(bus, exporter):
    Submitter(bus).submit(*(result(f"{n:01000}", {"cycles": 1}) for n in range(400)))
    before = exporter.descriptors()
    size = len(request(exporter.port)[2])
    assert size > 10 << 20

    stalled = []
    for _ in range(5):
        stalled.append(exporter.connect())
        assert stalled[-1].recv(12) == b"HTTP/1.1 200"
    wait_for(lambda: exporter.descriptors() == before + (32 << 20) // size)


def test_it_rests_while_it_cannot_accept(exporter):
    def sleeps():
        status = Path(f"/proc/{exporter.process.pid}/status").read_text()
        return int(re.search(r"^voluntary_ctxt_switches:\s+(\d+)", status, re.M)[1])

    limits = resource.prlimit(exporter.process.pid, resource.RLIMIT_NOFILE)
    resource.prlimit(exporter.process.pid, resource.RLIMIT_NOFILE, (4, limits[1]))
    client = exporter.connect()
    exporter.wait_for_message("Too many open files")

    # A process that spins never sleeps.
    before = sleeps()
    wait_for(lambda: sleeps() >= before + 3)
    resource.prlimit(exporter.process.pid, resource.RLIMIT_NOFILE, limits)
    assert client.recv(12) == b"HTTP/1.1 200"
    assert exporter.err.read_text("utf-8").count("\n") == 1


def test_other_requests_and_bad_options_are_refused(bus, perfqd):
    port = Exporter(bus, "--max-series=1,000,000").port
    assert request(port, "/")[0] == 404
    assert request(port, method="POST")[0] == 405
    assert request(port, method="HEAD")[::2] == (200, "")

    taken = ctl(bus, "export", f"--prometheus=127.0.0.1:{port}", status=1)
    assert "Address already in use" in taken.stderr
    for address in "127.0.0.1", "127.0.0.1:65536", "http://127.0.0.1:1", "::1:1", "":
        assert "not ADDRESS:PORT" in ctl(bus, "export", "--prometheus", address, status=2).stderr
    ctl(bus, "export", "--prometheus=:0", "--max-series=1e9", status=2)
