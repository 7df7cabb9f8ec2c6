"""perfq-demo on a bus, and the tour."""

import os
import re
import subprocess

import pytest
from harness import BUILD, DEMO, SOURCE, wait_for
from service.buses import in_user_namespace
from signals import record_signals


def test_runs_the_same_with_no_perfqd(bus):
    done = bus.run(DEMO, "--metrics_perf_events_enabled", input="SELECT 6 * 7")
    assert re.match(r"SELECT 6 \* 7\n  = 42\n  wall time .*\n  task-clock +\d", done.stdout)


def test_workload_has_labels_and_children(bus):
    bus.start_perfqd()
    seen = record_signals(bus)
    bus.call("Control.SetEnabled", "b", "true")
    bus.run(DEMO, "--workload", "--repeat=1")

    report = wait_for(lambda: re.search(r"\('perfq-demo', 'sales report'.*\n", seen.read_text()))[0]
    parent = re.search(r"'id': (<uint64 \d+>)", report)[1]
    assert "'tenant': 'north'" in report
    wait_for(lambda: seen.read_text().count(f"'parent-id': {parent}") == 4)


def test_reaches_perfqd_from_a_user_namespace(bus, client):
    client.call("Control.SetEnabled", "b", True)
    bus.run(*in_user_namespace(1000), DEMO, input="SELECT 6 * 7")
    assert [(row["name"], row["count"], row["uid"]) for row in client.statistics()] == [
        ("SELECT 6 * 7", 1, os.getuid())
    ]


def test_tour_shows_results_and_leaves_nothing(tmp_path):
    env = os.environ | {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        [SOURCE / "service/demo/tour", BUILD],
        env=env,
        stdout=subprocess.PIPE,
        encoding="utf-8",
        start_new_session=True,
    ) as tour:
        output = tour.communicate(timeout=120)[0]

    assert tour.returncode == 0
    assert output.count("QueryFinished ('perfq-demo', 'SELECT") == 3
    assert output.count("counting is off") == 2
    assert "Did you mean “cache-misses”" in output
    assert list(tmp_path.iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.killpg(tour.pid, 0)
