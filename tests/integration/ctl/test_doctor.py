"""list and doctor."""

import os
import re
import resource
from pathlib import Path

import pytest
from apps import App
from client import Client, Refused
from commands import ctl, ctl_json
from harness import PERFQCTL, wait_for


def by_name(found):
    return {entry["name"]: entry for entry in found if "name" in entry}


def test_list_needs_no_service(bus):
    events = by_name(ctl_json(bus, "list"))
    assert events["task-clock"]["unit"] == "ns"
    assert events["page-faults"]["status"] == "counted"
    assert "faults" in events["page-faults"]["aliases"]
    assert all("reason" in event for event in events.values() if event["status"] != "counted")

    counted = [name for name, event in events.items() if event["status"] == "counted"]
    assert list(by_name(ctl_json(bus, "list", "--available"))) == counted
    assert len(ctl(bus, "list").stdout.splitlines()) == len(events) + 1


def test_list_searches(bus):
    assert list(by_name(ctl_json(bus, "list", "MAJOR"))) == ["major-faults"]
    assert "ipc" in by_name(ctl_json(bus, "list", "--metrics", "cycles"))
    presets = by_name(ctl_json(bus, "list", "--presets"))
    assert presets["default"]["events"][:2] == ["task-clock", "page-faults"]
    assert "Nothing listed matches “zzz”" in ctl(bus, "list", "zzz", status=1).stderr


def test_all_is_well(bus, perfqd):
    apps = [App(bus, "shop", events="user-time,system-time") for _ in range(2)]
    first, second = sorted(app.pid for app in apps)
    assert ctl(bus, "doctor").stdout.splitlines()[1:] == [
        "  running",
        f"shop ({first}), whose counting is off",
        "  available: user-time, system-time",
        f"shop ({second}), whose counting is off",
        "  as above",
    ]


def test_a_machine_without_a_pmu_gets_one_line(bus):
    if ctl_json(bus, "list", "cycles")[0].get("reason", "").find("has no PMU") < 0:
        pytest.skip("this machine has a PMU, or forbids perf")
    done = ctl(bus, "doctor", "user-time,cycles,instructions", status=1)
    assert (done.stdout.splitlines()[1:], done.stderr) == (
        ["  available: user-time", "  no PMU on this machine: cycles, instructions"],
        "",
    )


def test_the_application_answers_for_itself(bus, perfqd):
    app = App(bus, "shop", enabled=True, events="cgroup-switches")
    in_use = len(list(Path(f"/proc/{app.pid}/fd").iterdir()))
    resource.prlimit(app.pid, resource.RLIMIT_NOFILE, (in_use + 2, in_use + 2))

    # Before any query, and from what a query met.
    for _ in range(2):
        (event,) = ctl_json(bus, "doctor", status=1)
        assert (event["pid"], event["status"]) == (app.pid, "no-descriptors")
        assert "ulimit -n" in event["reason"]
        assert event["cause"] in ("over-budget", "out-of-descriptors")
        app.query()
        app.sync()

    assert ctl_json(bus, "list", "cgroup-switches", "--app=shop")[0]["status"] == "no-descriptors"
    assert ctl_json(bus, "list", "cgroup-switches")[0]["status"] != "no-descriptors"

    events = ctl_json(bus, "doctor", "--app=shop", "user-time", "mem:0x1000", status=1)
    assert [event["status"] for event in events] == ["counted", "not-counted"]


def test_a_denial_comes_with_its_command(bus):
    paranoid = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    powerless = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.getuid() == 0 else []
    done = bus.run(*powerless, PERFQCTL, "doctor", "cpu-migrations,cgroup-switches", check=False)
    lines = done.stdout.splitlines()

    if paranoid < 2:
        assert lines[1:] == ["  available: cpu-migrations, cgroup-switches"]
    else:
        assert lines[1] == "  denied: cpu-migrations, cgroup-switches"
        assert lines[3:] == [f"      sudo sysctl kernel.perf_event_paranoid={min(paranoid - 1, 2)}"]
    assert done.returncode == (paranoid >= 2)


def test_an_absent_service_is_one_finding_among_the_rest(bus):
    problem, *events = ctl_json(bus, "doctor", status=1)
    assert (problem["type"], problem["problem"]) == ("problem", "unreachable")
    assert by_name(events)["task-clock"]["status"] == "counted"
    ctl(bus, "doctor", "rusage")
    assert "Did you mean" in ctl(bus, "doctor", "cycels", status=2).stderr


def test_a_broken_log_is_found(bus):
    log = bus.folder / "log.db"
    log.write_text("This is no database.\n" * 100)
    bus.start_perfqd(f"--log={log}")
    app = App(bus, enabled=True, events="user-time")
    app.query()
    app.sync()

    reason = wait_for(lambda: ctl_json(bus, "status")[0].get("log_error"))
    assert ctl_json(bus, "doctor", status=1)[0] == {
        "type": "problem",
        "problem": "log-failing",
        "reason": reason,
    }


def refuse(client, name):
    with pytest.raises(Refused, match="UnsupportedFormat"):
        client.call("Collector.Register", "sua{sv}", name, 99, {})


def test_a_refused_application_is_shown_until_it_is_taken(bus, client):
    refuse(client, "shop")
    refuse(client, "shop")
    (refused,) = wait_for(lambda: ctl_json(bus, "status")[1:])
    assert (refused["type"], refused["app"], refused["cause"]) == ("refused", "shop", "format")
    assert (refused["pid"], refused["uid"]) == (os.getpid(), os.getuid())

    for only in [], ["--app=shop"], [f"--app={os.getpid()}"]:
        assert f"shop ({os.getpid()}), which perfqd has refused" in ctl(bus, "status", *only).stdout
        assert "format 99. Upgrade it" in ctl(bus, "doctor", *only, status=1).stdout
    (problem,) = ctl_json(bus, "doctor", "--app=shop", status=1)
    assert (problem["problem"], problem["app"]) == ("app-refused", "shop")
    ctl(bus, "status", "--app=mail", status=1)

    again = Client(bus)
    again.call("Collector.Register", "sua{sv}", "shop", 1, {})
    wait_for(lambda: [line["type"] for line in ctl_json(bus, "status")] == ["service", "app"])


def test_only_the_latest_refusals_are_kept(bus, client):
    names = [f"{n:03}" + "x" * 300 for n in range(40)]
    for name in names:
        passing = Client(bus)
        refuse(passing, name)
        passing.close()
    latest = [name[:255] for name in names[-32:]]
    wait_for(lambda: [app["name"] for app in client.properties()["RefusedApps"]] == latest)


def test_self_test(bus):
    *checks, machine = ctl_json(bus, "doctor", "--self-test")
    pages = by_name(checks)["touched-pages"]
    assert (pages["result"], pages["expected"]) == ("pass", 1000)
    assert 1000 <= pages["count"] <= 1010
    assert by_name(checks)["sleeps"]["result"] == "pass"

    skipped = [check for check in checks if check["result"] == "skipped"]
    assert all(check["reason"] and "count" not in check for check in skipped)
    assert (machine["passed"], machine["skipped"]) == (8 - len(skipped), len(skipped))
    if by_name(ctl_json(bus, "list", "instructions"))["instructions"]["status"] != "counted":
        assert by_name(checks)["loop-instructions"] in skipped
    assert os.uname().release in machine["kernel"]
    assert machine["query_ns"] > 0

    text = ctl(bus, "doctor", "--self-test").stdout
    assert re.search(r"^touched-pages +1000 +1000-1010 +10\d\d +pass$", text, re.M)
    assert machine["processor"] in text
    assert text.count("has no PMU") == any("has no PMU" in check["reason"] for check in skipped)
    assert "Leave out the list" in ctl(bus, "doctor", "--self-test", "cycles", status=2).stderr
