"""Subscribers get every result that they asked for, or a count of those that they missed."""

import re
import sys

import pytest
from apps import App
from batches import Submitter, cell, result
from client import Client, Refused, until, vardict
from gi.repository import GLib
from harness import SOURCE, wait_for

NO_VALUE = 2**64 - 1


class Subscriber(Client):
    def __init__(self, bus, **options):
        super().__init__(bus)
        self.batches = self.listen("Batch")
        self.id, _ = self.call("Results.Subscribe", "a{sv}", vardict(**options))

    def take(self):
        """The next batch's count of drops and its tables."""
        _, dropped, tables = until(lambda: self.batches).pop(0)
        self.call("Results.Acknowledge", "u", self.id)
        return dropped, tables

    def take_names(self, n):
        names = []
        while len(names) < n:
            names += [table["strings"][i] for table in self.take()[1] for i in table["name"]]
        return names


def test_table_has_every_column(bus, perfqd):
    subscriber = Subscriber(bus)
    plain = {"task-clock": 1, "cycles": "denied"}
    total = {"task-clock": 30, "cycles": cell(40, "scaled", 0.5, flags=1)}
    own = {"task-clock": 10, "cycles": 20}
    threads = {7: {"task-clock": 4, "cycles": 20}, 8: {"task-clock": 6, "cycles": "not-counted"}}
    app = Submitter(bus, "shop")
    app.submit(
        result("a", plain, threads={6: plain}, id=1, parent_id=2, start_ns=3, wall_ns=4),
        result("b", total, own=own, threads=threads, labels={"k": "a"}, id=2, start_ns=5),
    )

    dropped, (table,) = subscriber.take()
    del table["pid"], table["uid"]
    assert dropped == 0
    assert table == {
        "app": "shop",
        "app-path": app.path,
        "events": ["task-clock", "cycles"],
        "units": ["ns", ""],
        "scales": [1, 1],
        "strings": ["a", "b", "k"],
        "name": [0, 1],
        "id": [1, 2],
        "parent-id": [2, 0],
        "start-ns": [3, 5],
        "wall-ns": [4, 1000],
        "sample-every": [1, 1],
        "n-labels": [0, 1],
        "n-threads": [1, 2],
        "total": [1, NO_VALUE, 30, 40],
        "total-status": [0, 5, 0, 1],
        "total-coverage": [1, 0, 1, 0.5],
        "self": [1, NO_VALUE, 10, 20],
        "self-status": [0, 5, 0, 0],
        "self-coverage": [1, 0, 1, 1],
        "flags": [0, 0, 0, 1],
        "labels": [2, 0],
        "thread-id": [6, 7, 8],
        "thread-values": [4, 20, 6, NO_VALUE],
        "thread-status": [0, 0, 0, 3],
    }


def test_every_result_arrives_once_and_in_order(bus, perfqd):
    subscriber = Subscriber(bus)
    app = App(bus, enabled=True, events="page-faults")
    app.query("q", repeat=5000, names=5000)
    assert subscriber.take_names(5000) == [f"q{i}" for i in range(5000)]


def test_filters(bus, perfqd):
    real = App(bus, "real", enabled=True)
    wanted = [
        (Subscriber(bus, app="real"), ["mine"]),
        (Subscriber(bus, pid=real.pid), ["mine"]),
        (Subscriber(bus, app="made", name="s*"), ["slow", "small"]),
        (Subscriber(bus, min_wall_ns=10**12), ["slow"]),
        (Subscriber(bus, min_values={"FAULTS": 1000}), ["large"]),
        (Subscriber(bus, min_values=GLib.Variant("a{sv}", vardict(faults=1000))), ["large"]),
    ]
    Submitter(bus, "made").submit(
        result("denied", {"page-faults": cell(5000, "denied")}),
        result("slow", {"cycles": 5000}, wall_ns=10**12),
        result("small", {"page-faults": 999}, wall_ns=10**12 - 1),
        result("large", {"cycles": 1, "page-faults": 1000}),
    )
    real.query("mine")

    for subscriber, names in wanted:
        assert subscriber.take_names(len(names)) == names


def test_subscriber_that_falls_behind_loses_only_its_own_results(bus):
    bus.start_perfqd("--no-signals", "--no-log")
    slow, quick = Subscriber(bus), Subscriber(bus, name="last")
    app = Submitter(bus)
    for i in range(1000):
        labels = {f"key{j}": f"{i} {j}".ljust(1000) for j in range(16)}
        app.submit(result("large", {"cycles": 1}, labels=labels))
    app.submit(result("last", {"cycles": 1}))

    assert quick.take_names(1) == ["last"]
    assert app.properties()["ResultsReceived"] == 1001
    assert len(until(lambda: slow.batches)) == 1

    received = dropped = 0
    while received + dropped < 1001:
        dropped, tables = slow.take()
        received += sum(len(table["name"]) for table in tables)
    assert received + dropped == 1001
    # 8 MiB, in results of 16 kB.
    assert 500 < received < 540


def test_subscription_belongs_to_its_connection(bus, client):
    subscriber = Subscriber(bus)
    for method in "Acknowledge", "Unsubscribe":
        with pytest.raises(Refused, match="NotFound"):
            client.call(f"Results.{method}", "u", subscriber.id)

    subscriber.call("Results.Unsubscribe", "u", subscriber.id)
    with pytest.raises(Refused, match="NotFound"):
        subscriber.call("Results.Acknowledge", "u", subscriber.id)


def test_subscriptions_are_limited_and_end_with_their_connection(bus, client):
    def subscribe(who):
        try:
            return who.call("Results.Subscribe", "a{sv}", {})
        except Refused as refusal:
            assert "LimitExceeded" in str(refusal)
            return None

    greedy = Client(bus)
    assert [bool(subscribe(greedy)) for _ in range(100)] == [True] * 64 + [False] * 36
    greedy.close()
    wait_for(lambda: subscribe(client))


def test_subscriber_in_the_manual_works(bus, perfqd):
    code = re.search(r"```python\n(.*?)```", (SOURCE / "docs/service.md").read_text(), re.S)[1]
    output = bus.folder / "output"
    with output.open("w") as file:
        bus.spawn(sys.executable, "-c", code, stdout=file)

    app = Submitter(bus, "shop")
    batch = result("quick", {"cycles": 1}), result("slow", {"cycles": 1}, wall_ns=10**6)
    wait_for(lambda: app.submit(*batch) or output.read_text().count("\n") >= 3)
    assert output.read_text().splitlines()[:3] == ["shop slow 1000000"] * 3
