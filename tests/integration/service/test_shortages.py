"""No shortage aborts or hangs a host. It says so once, counts alone, and connects when it can."""

import os
import re
import resource
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pytest
from apps import App
from client import Client
from harness import Bus, wait_for

MIB = 1024 * 1024
NOBODY = 65534


@contextmanager
def limited(app, kind, value):
    soft, hard = resource.prlimit(app.pid, kind)
    resource.prlimit(app.pid, kind, (value, hard))
    yield
    resource.prlimit(app.pid, kind, (soft, hard))


@contextmanager
def short_of_mappings(app, n_spare):
    if "error" in app.attempt("hog", spare=n_spare):
        pytest.skip("vm.max_map_count is too high to reach")
    yield
    app.do("hog")


def short_of_address_space(app, mib):
    size = int(re.search(r"VmSize:\s*(\d+)", Path(f"/proc/{app.pid}/status").read_text())[1])
    return limited(app, resource.RLIMIT_AS, size * 1024 + mib * MIB)


@contextmanager
def short_of_threads(app, n):
    if os.getuid() != 0:
        pytest.skip("needs root, to be a user whom the limit binds")
    app.do("become", uid=NOBODY)
    app.do("limit-threads", n=n)
    yield
    app.do("limit-threads", n=1000)


SHORTAGES = {
    "descriptors": (lambda app, n: limited(app, resource.RLIMIT_NOFILE, n), [*range(14), 36, 40]),
    "threads": (short_of_threads, [0, 1, 2, 3, 500]),
    "mappings": (short_of_mappings, [*range(0, 28), 60]),
    "address space": (
        short_of_address_space,
        [*range(1, 36, 3), *range(36, 65), *range(100, 190, 6)],
    ),
    "file size": (
        lambda app, n: limited(app, resource.RLIMIT_FSIZE, n),
        [4096, 16 * MIB, 64 * MIB],
    ),
}


@pytest.fixture
def open_bus(tmp_path):
    """A bus that any user can reach, at `abstract`."""
    abstract = f"unix:abstract={tmp_path}"
    config = f'<listen>{abstract}</listen><policy context="default"><allow user="*"/></policy>'
    with Bus(tmp_path, config) as bus:
        bus.abstract = abstract
        bus.start_perfqd()
        yield bus


def endure(app, connect):
    """Returns whether it connected in spite of the shortage."""
    before = app.messages.read_text()
    connect()
    for _ in range(3):
        assert "user-time" in app.query()["values"]
        connected = "error" not in app.attempt("sync")
    said = app.messages.read_text().removeprefix(before).count("Message")
    assert said == (0 if connected else 1), app.messages.read_text()
    return connected


@pytest.mark.parametrize("when", ["at connect", "at a takeover"])
@pytest.mark.parametrize("kind", SHORTAGES)
def test_host_survives_every_degree_of_it(open_bus, kind, when):
    constrain, degrees = SHORTAGES[kind]
    client, outcomes = Client(open_bus), []
    for degree in degrees:
        name = f"{kind} {degree}"
        app = App(open_bus, None, enabled=True, events="user-time")
        arguments = {"name": name, "bus": open_bus.abstract}
        connect = partial(app.do, "connect", **arguments)
        if when == "at a takeover":
            connect()
            parent, app = app, app.spawn()
            parent.kill()
            connect = app.settings

        with constrain(app, degree):
            outcomes.append(endure(app, connect))
        app.sync()
        wait_for(
            lambda name=name: [a["ResultsMade"] for a in client.apps() if a["Name"] == name] == [3]
        )
        app.exit()

    assert outcomes[-1]
    assert not outcomes[0] or kind == "file size"


def test_query_connects_by_itself_once_it_can(bus, client):
    app = App(bus, None, enabled=True, events="user-time")
    with short_of_address_space(app, 1):
        app.do("connect", name="late")
    wait_for(lambda: app.query() and client.apps())


def test_worker_without_a_descriptor_to_wake_the_relay_loses_nothing(bus, client):
    app = App(bus, enabled=True, events="user-time")
    worker = app.spawn()
    # The relay stops its timer after 120 ms.
    time.sleep(0.3)
    with limited(worker, resource.RLIMIT_NOFILE, 0):
        worker.query(repeat=5)
        app.sync()
        assert client.app("app")["ResultsDelivered"] == 5
        time.sleep(0.3)
        worker.query()
        wait_for(lambda: client.app("app")["ResultsDelivered"] == 6)
