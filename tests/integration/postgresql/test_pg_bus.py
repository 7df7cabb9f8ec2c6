"""The cluster as one application of perfqd's."""

import json
import os
import re
import signal
from pathlib import Path

import profiles
import psycopg
import pytest
from client import Client
from cluster import Cluster
from harness import BUILD, PERFQCTL, SOURCE, wait_for


@pytest.fixture
def bus(installation):
    with installation.make_bus() as private:
        yield private


@pytest.fixture
def cluster(installation, bus):
    with Cluster(installation, {"perfq.bus": bus.address, "perfq.app": "shop"}) as started:
        yield started


def control(bus, *arguments):
    wait_for(Client(bus).apps)
    return bus.run(PERFQCTL, *arguments).stdout


def read_log(bus, name):
    # It fails until perfqd has made the log.
    rows = map(json.loads, bus.run(PERFQCTL, "log", "--json", check=False).stdout.splitlines())
    return [row for row in rows if row["name"] == name]


def test_operator_reaches_every_backend_and_gets_the_results(bus, perfqd, client, cluster):
    old = cluster.connect()
    old.run("SET perfq.events = 'task-clock'; CREATE ROLE alice LOGIN")
    control(bus, "set", "page-faults,app-rows")
    control(bus, "enable")
    new = cluster.connect(user="alice")
    for session in old, new:
        assert session.get("SHOW perfq.enabled") == "on"
        assert session.get("SHOW perfq.events") == "page-faults,app-rows"
        with pytest.raises(psycopg.errors.DivisionByZero):
            session.run("SELECT 1 / g FROM generate_series(3, 0, -1) g")
        assert len(os.listdir(f"/proc/{session.pid}/task")) == 1
    assert len(os.listdir(f"/proc/{cluster.postmaster.pid}/task")) == 1
    assert [app["Name"] for app in client.apps()] == ["shop"]

    mine = old.last()
    wait_for(lambda: len(read_log(bus, mine["name"])) == 2)
    usual = {"database": "postgres", "queryid": str(mine["queryid"]), "sqlstate": "22012"}
    logged = {row["labels"].pop("user"): row for row in read_log(bus, mine["name"])}
    assert logged["alice"]["labels"] == logged["postgres"]["labels"] == usual
    assert logged["postgres"]["events"] == mine["events"]


def test_reset_and_reload_leave_the_operators_settings(bus, perfqd, cluster):
    db = cluster.connect()
    control(bus, "set", "page-faults")
    control(bus, "enable")
    db.run("SET perfq.enabled = off; SET perfq.sample_every = 3")
    assert db.get("SHOW perfq.enabled") == "off"
    db.run("RESET perfq.enabled")
    assert (db.get("SHOW perfq.enabled"), db.get("SHOW perfq.sample_every")) == ("on", "3")

    for sample_every in 5, 6:
        db.run(f"ALTER SYSTEM SET perfq.sample_every = {sample_every}")
        db.run("ALTER SYSTEM SET perfq.events = 'default'")
        db.run("RESET ALL; SELECT pg_reload_conf()")
        wait_for(lambda n=sample_every: db.get("SHOW perfq.sample_every") == str(n))
    assert (db.get("SHOW perfq.enabled"), db.get("SHOW perfq.events")) == ("on", "page-faults")


def test_results_wait_for_a_service_that_is_missing_or_stopped(bus, cluster):
    db = cluster.connect()
    db.run("SET perfq.enabled = on")
    db.run("SELECT 1 AS early")
    perfqd = bus.start_perfqd()
    wait_for(lambda: read_log(bus, "SELECT ? AS early"))

    perfqd.send_signal(signal.SIGSTOP)
    db.run("SELECT 1, 2 AS meanwhile;" * 5000)
    assert db.sums("%meanwhile")[0]["calls"] == 5000
    perfqd.send_signal(signal.SIGCONT)
    wait_for(lambda: read_log(bus, "SELECT ?, ? AS meanwhile"))


def test_counting_resumes_after_a_kill(bus, perfqd, cluster):
    control(bus, "enable")
    for n, (victim, how) in enumerate(
        [("backend", signal.SIGKILL), ("relay", signal.SIGKILL), ("relay", signal.SIGTERM)]
    ):
        relay = wait_for(cluster.find_relay)
        os.kill(relay if victim == "relay" else cluster.connect().pid, how)
        wait_for(lambda old=relay: cluster.find_relay() not in (None, old))
        cluster.await_session().run(f"SELECT 1 AS after_{n}")
        wait_for(lambda n=n: read_log(bus, f"SELECT ? AS after_{n}"))


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_relay_ends_with_the_postmaster(bus, perfqd, client, cluster, how):
    wait_for(client.apps)
    children = [Path(f"/proc/{pid}/cwd") for pid in cluster.find_children()]
    cluster.postmaster.send_signal(how)
    cluster.postmaster.wait()
    wait_for(lambda: not client.apps())
    wait_for(lambda: not any(map(os.path.exists, children)))


def test_tour_runs_to_its_end(bus):
    shown = bus.run(SOURCE / "service/demo/tour-postgresql", BUILD, timeout=200).stdout
    assert re.search(r"UPDATE pgbench_accounts SET abalance = abalance .* 2000 ", shown)
    assert "22012" in shown and "Counters:" in shown


def test_a_profile_has_the_parallel_workers_under_their_statement(bus, perfqd, cluster):
    control(bus, "enable")
    db = cluster.connect()
    db.run("CREATE TABLE t WITH (parallel_workers = 2) AS SELECT generate_series(1, 200000) AS i")
    db.run("SET parallel_setup_cost = 0; SET parallel_leader_participation = off")
    profiler = profiles.begin(bus, "--format=folded", "--frequency=499")
    db.run("SELECT max(md5(repeat(i::text, 20))) FROM t")
    profile = profiles.Folded(*profiles.end(profiler))

    name = "SELECT max(md5(repeat(i::text, ?))) FROM t"
    assert profile.queries_of("ParallelQueryMain") == profile.queries_of("md5_text") == {name}
    assert profile.noted("stacks are cut") < 0.1
