"""perfqctl on an application of several processes."""

from apps import App
from commands import Running, ctl, ctl_json, objects, table
from harness import wait_for


def test_pid_of_a_worker_stands_for_the_application_or_for_itself(bus, perfqd):
    app, other = App(bus, "shop"), App(bus, "other")
    first, second = app.spawn(), app.spawn()
    app.sync()
    assert [row["PROCS"] for row in table(ctl(bus, "status").stdout, "PID")] == ["1", "3"]
    assert [line["processes"] for line in ctl_json(bus, "status")[1:]] == [1, 3]

    ctl(bus, "enable", "page-faults", "--app", first.pid)
    assert [one.settings()["enabled"] for one in (app, second, other)] == [True, True, False]

    watching = Running(bus, "watch", "--json", "--app", first.pid)

    def watched():
        second.query("second")
        first.query("first")
        return objects(watching.output())

    assert {(line["name"], line["pid"]) for line in wait_for(watched)} == {("first", first.pid)}
    app.sync()
    names = {row["name"] for row in ctl_json(bus, "stats", "--app", first.pid)}
    assert names == {"first", "second"}
    for command in ["log", "--json"], ["export", "--format=jsonl"]:
        rows = wait_for(lambda c=command: objects(ctl(bus, *c, "--app", second.pid).stdout))
        assert {(row["name"], row["pid"]) for row in rows} == {("second", second.pid)}
