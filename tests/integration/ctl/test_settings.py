"""status, the commands that change settings, and the command line itself."""

import os
import signal
from pathlib import Path
from subprocess import PIPE

import pytest
from apps import App
from batches import Submitter
from client import until
from commands import AWKWARD, AWKWARD_SHOWN, ctl, ctl_json, table
from harness import wait_for


def test_the_next_query_uses_each_change(bus, perfqd):
    app = App(bus, "shop", events="task-clock")
    original = app.settings()

    assert ctl(bus, "enable", "Faults,", "cs").stdout == (
        f"shop ({app.pid}): on\n  page-faults, context-switches\n"
    )
    assert app.query(pages=100)["values"]["page-faults"] == 100

    ctl(bus, "set", " minor-faults\r\n")
    assert app.query(pages=7)["values"] == {"minor-faults": 7}

    assert "on, 1 query in 1000" in ctl(bus, "sample-every", "1,000").stdout
    assert app.settings()["sample_every"] == 1000

    ctl(bus, "disable")
    assert app.query() == {}
    assert app.perf_descriptors() == 0

    ctl(bus, "reset")
    assert app.settings() == original


def test_settings_wait_for_later_applications(bus, perfqd):
    assert "connect later" in ctl(bus, "enable", "faults", "--sample-every=5").stdout
    assert App(bus).settings() == {"enabled": True, "events": "page-faults", "sample_every": 5}

    service, _ = ctl_json(bus, "status")
    assert (service["enabled"], service["events"], service["sample_every"]) == (
        True,
        ["page-faults"],
        5,
    )


def test_app_chooses_by_name_or_process(bus, perfqd):
    apps = [App(bus, name) for name in ("shop", "shop", "mail")]

    assert "shop (2 processes): on" in ctl(bus, "--app", "shop", "ENABLE").stdout
    assert [app.settings()["enabled"] for app in apps] == [True, True, False]

    (change,) = ctl_json(bus, "disable", f"-a{apps[1].pid}")
    assert [(app["pid"], app["enabled"]) for app in change["apps"]] == [(apps[1].pid, False)]
    assert [app.settings()["enabled"] for app in apps] == [True, False, False]
    assert not App(bus, "shop").settings()["enabled"]

    assert "No application “shpo”" in ctl(bus, "enable", "--app=shpo", status=1).stderr


@pytest.mark.parametrize("target", [[], ["--app=shop"]])
def test_a_bad_list_changes_nothing(bus, perfqd, target):
    app = App(bus, "shop", events="page-faults")
    before = app.settings()
    done = ctl(bus, "enable", "cs,cache-mises", "--sample-every=9", *target, status=2)
    assert "Did you mean “cache-misses”" in done.stderr
    assert "GDBus" not in done.stderr
    assert app.settings() == before


def test_a_stopped_application_is_reported(bus, perfqd):
    app = App(bus)
    app.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, app.pid, os.WSTOPPED)
    assert "1 application has not answered" in ctl(bus, "enable").stderr
    app.process.send_signal(signal.SIGCONT)
    wait_for(lambda: app.settings()["enabled"])


def test_silent_applications_of_one_name_are_waited_for_together(bus, perfqd):
    # Each in turn would take a second, which is more than the command is given.
    silent = [Submitter(bus, "shop") for _ in range(100)]
    app = App(bus, "shop")
    done = ctl(bus, "enable", "--app=shop")
    assert f"{len(silent)} applications have not answered" in done.stderr
    assert app.settings()["enabled"]


def test_a_worker_stands_for_its_application(bus, perfqd):
    app, other = App(bus, "shop"), App(bus, "shop")
    worker = app.spawn()
    ctl(bus, "enable")
    worker.query()
    worker.sync()
    ctl(bus, "disable", "--app", worker.pid)
    assert [each.settings()["enabled"] for each in (app, other)] == [False, True]


def test_a_list_that_an_application_refuses_is_a_failure(bus, perfqd):
    app = Submitter(bus, "old")
    app.submit(settings_error="No such event here.")
    assert "refused the list: No such event here." in ctl(bus, "set", "cycles", status=1).stderr
    assert "Refused   No such event here." in ctl(bus, "status").stdout


def test_status_shows_what_applications_report(bus, perfqd):
    app = App(bus, AWKWARD, enabled=True, events="page-faults,cs:u")
    app.query(repeat=12)
    app.sync()

    service, found = ctl_json(bus, "status")
    assert "enabled" not in service
    assert service["results_received"] == 12
    assert service["log_path"] == str(bus.folder / "state/perfq/query-log.db")
    assert (found["app"], found["pid"], found["uid"]) == (AWKWARD, app.pid, os.getuid())
    assert [found[f"results_{kind}"] for kind in ("made", "delivered", "dropped")] == [12, 12, 0]
    assert found["descriptors"] == app.perf_descriptors()
    assert [state["status"] for state in found["event_status"].values()] == [
        "counted",
        "unsupported",
    ]

    text = ctl(bus, "status").stdout
    (row,) = table(text, "PID")
    assert (row["APP"], row["STATE"], row["MADE"]) == (AWKWARD_SHOWN, "on", "12")
    assert "Missing   context-switches:u\n" in text
    assert "\x1b" not in text


def test_another_bus_is_chosen_by_option(bus, perfqd):
    elsewhere = {"DBUS_SESSION_BUS_ADDRESS": "disabled:"}
    assert "session bus" in ctl(bus, "status", env=elsewhere, status=1).stderr
    ctl(bus, "--address", bus.address, "status", env=elsewhere)
    ctl(bus, "status", "--system", env=elsewhere | {"DBUS_SYSTEM_BUS_ADDRESS": bus.address})


def test_every_command_fails_without_the_service(bus):
    for command in "status", "enable", "disable", "reset", "watch", "top", "stats":
        done = ctl(bus, command, "--json", status=1)
        assert done.stdout == ""
        assert "perfqd is not running" in done.stderr


def test_mistakes_are_named(bus):
    for arguments, words in [
        ([], "No command"),
        (["stat"], "Unknown command “stat”"),
        (["status", "--nope"], "“perfqctl status --help”"),
        (["disable", "shop"], "Unexpected argument “shop”"),
        (["set"], "Name the events"),
        (["sample-every", "0"], "from 1 to 4294967295"),
        (["status", "--system", "--address=disabled:"], "not both"),
        (["watch", "--where", "faults"], "not a threshold"),
        (["watch", "--slower-than", "10"], "with a unit"),
        (["stats", "--sort", "cycels"], "Did you mean “cycles”"),
        (["stats", "--since", "1h"], "“perfqctl log”"),
        (["top", "-i", "99ms"], "from 100ms to 24h"),
        (["top", "-i", "1000d"], "from 100ms to 24h"),
    ]:
        done = ctl(bus, *arguments, status=2)
        assert done.stdout == ""
        assert words in done.stderr


def test_output_that_cannot_be_written_is_a_failure(bus, perfqd):
    for command in "status", "list", "--help":
        with Path("/dev/full").open("w") as full:
            done = ctl(bus, command, status=1, capture_output=False, stdout=full, stderr=PIPE)
        assert "No space left on device" in done.stderr


def test_a_change_reaches_many_applications_and_each_is_announced(bus, client):
    apps = [App(bus, f"shop{n % 2}", events="system-time") for n in range(40)]
    apps[0].settings(sample_every=5)
    apps[0].sync()
    changes = client.listen("PropertiesChanged")

    (answer,) = ctl_json(bus, "set", "user-time")
    assert sorted((app["pid"], app["sample_every"]) for app in answer["apps"]) == sorted(
        (app.pid, 5 if app is apps[0] else 1) for app in apps
    )
    until(lambda: sum("EventStatus" in changed for _, changed, _ in changes) == 40)
    assert {app["EventStatus"][0]["name"] for app in client.apps()} == {"user-time"}

    (groups,) = client.call("Results.ListApps", "a{sv}", {})
    assert [(group["name"], len(group["pids"]), group["events"]) for group in groups] == [
        ("shop0", 19, ["user-time"]),
        ("shop0", 1, ["user-time"]),
        ("shop1", 20, ["user-time"]),
    ]
