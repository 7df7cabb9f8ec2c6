"""An application's own event, from its declaration to every place that shows it."""

import csv

import pytest
from apps import App
from commands import ctl, ctl_json
from harness import wait_for
from test_prometheus import Exporter


@pytest.fixture
def shop(bus, perfqd):
    """One query from before app-sent was declared, and two of 5,000 bytes."""
    app = App(bus, "shop")
    ctl(bus, "enable", "app-sent,app-other")
    app.query("send", event="app-sent", count=1)
    app.do("declare", name="app-sent", unit="bytes", description="Sent to clients")
    app.query("send", event="app-sent", count=5000, repeat=2)
    app.sync()
    return app


def test_statistics_have_the_sum_and_the_unit(bus, shop):
    (row,) = ctl_json(bus, "stats")
    sent = row["events"]["app-sent"]
    assert (sent["unit"], sent["total"]["count"], sent["total"]["sum"]) == ("bytes", 2, 10000)
    assert row["missing"] == {"app-other": "unsupported"}


def test_prometheus_has_it_in_its_unit(bus, shop):
    series = 'perfq_query_event_bytes_total{app="shop",query="send",event="app-sent"}'
    exporter = Exporter(bus)
    before = exporter.scrape()[series]
    shop.query("send", event="app-sent", count=700)
    shop.sync()
    wait_for(lambda: exporter.scrape()[series] == before + 700)


def test_the_log_has_each_count(bus, shop):
    wait_for(lambda: len(ctl_json(bus, "log")) == 3)
    rows = csv.DictReader(ctl(bus, "export", "--format", "csv").stdout.splitlines())
    assert [row["app-sent"] for row in rows] == ["", "5000", "5000"]
    assert "4.88 KiB" in ctl(bus, "log").stdout


def test_doctor_names_those_that_are_declared(bus, shop):
    assert "It has declared app-sent." in ctl(bus, "doctor", status=1).stdout


def test_list_has_the_unit_and_the_description(bus, shop):
    (event,) = ctl_json(bus, "list", "--app", "shop", "clients")
    assert (event["name"], event["kind"], event["status"]) == ("app-sent", "app", "counted")
    assert (event["unit"], event["description"]) == ("bytes", "Sent to clients")
