import os
import signal
from subprocess import PIPE

from apps import App
from batches import USER_ONLY, Submitter, cell, result
from commands import AWKWARD, AWKWARD_SHOWN, Running, objects, table
from harness import wait_for


def watch(bus, *arguments, **options):
    return Running(bus, "watch", *arguments, **options).wait_for_message("Watching")


def test_json_has_the_whole_result(bus, perfqd):
    app = App(bus, "shop", enabled=True, events="page-faults,cs:u")
    watching = watch(bus, "--json", "-n2")
    made = app.query(AWKWARD, pages=100, labels={"k": AWKWARD}, child="pay", child_pages=30)

    child, parent = sorted(objects(watching.finish()), key=lambda found: found["name"] != "pay")
    assert (parent["app"], parent["pid"], parent["name"]) == ("shop", app.pid, AWKWARD)
    assert (child["parent_query_id"], parent["wall_ns"]) == (made["id"], made["wall_ns"])
    assert (parent["events"], parent["self"]) == ({"page-faults": 130}, {"page-faults": 100})
    assert parent["status"] == {"page-faults": "counted", "context-switches:u": "unsupported"}
    assert parent["labels"] == {"k": AWKWARD}


def test_text_marks_what_is_doubtful(bus, perfqd):
    text, as_json = watch(bus, "-n1"), watch(bus, "-n1", "--json")
    values = {
        "cycles": cell(1000, "scaled", 0.5),
        "instructions": cell(500, flags=USER_ONLY),
        "cache-misses": "denied",
    }
    Submitter(bus).submit(result(AWKWARD, values, wall_ns=1_500_000))

    (row,) = table(text.finish(), "QUERY")
    assert list(row.values())[1:] == ["app", "1.50 ms", "~1000", "500", "~0.500", AWKWARD_SHOWN]
    text.wait_for_message("denied: cache-misses; user-only: instructions")

    (found,) = objects(as_json.finish())
    assert (found["coverage"], found["flags"]) == ({"cycles": 0.5}, {"instructions": ["user-only"]})


def test_columns_follow_the_event_list(bus, perfqd):
    following, chosen = watch(bus, "-n2"), watch(bus, "-n2", "--columns=cs", "--self")
    Submitter(bus).submit(
        result("a", {"page-faults": 1}),
        result("b", {"context-switches": 5}, own={"context-switches": 2}),
    )
    assert [line.split()[-2:] for line in following.finish().splitlines()] == [
        ["page-faults", "QUERY"],
        ["1", "a"],
        ["context-switches", "QUERY"],
        ["5", "b"],
    ]
    assert [row["context-switches"] for row in table(chosen.finish(), "QUERY")] == ["-", "2"]


def test_filters(bus, perfqd):
    expected = {
        ("--app=mail",): "mail",
        ("--name=GRÖSSE",): "Größe",
        ("--slower-than=2us",): "slow",
        ("--where=faults>10",): "eleven",
        ("--where=faults>=10",): "ten",
        ("--where=faults>9.5", "--where=faults!=10"): "eleven",
        ("--where=faults<1",): "none",
        ("--where=faults=2", "--self"): "parent",
        ("--where=faults>=9", "--where=faults>=11", "--where=faults>2"): "eleven",
    }
    watching = {arguments: watch(bus, "--json", "-n1", *arguments) for arguments in expected}
    Submitter(bus).submit(
        result("lacking", {"page-faults": "denied"}, wall_ns=2000),
        result("ten", {"page-faults": 10}),
        result("eleven", {"page-faults": 11}),
        result("none", {"page-faults": 0}),
        result("parent", {"page-faults": 9}, own={"page-faults": 2}),
        result("Größe", {"page-faults": 1}),
        result("slow", {"page-faults": 1}, wall_ns=2001),
    )
    Submitter(bus, "mail").submit(result("mail", {"page-faults": 1}))
    assert {key: objects(one.finish())[0]["name"] for key, one in watching.items()} == expected


def test_a_process_is_chosen_by_its_id(bus, perfqd):
    apps = [App(bus, enabled=True, events="user-time") for _ in range(2)]
    watching = watch(bus, "--json", "-n1", "--app", apps[1].pid)
    for app in apps:
        app.query()
        app.sync()
    assert objects(watching.finish())[0]["pid"] == apps[1].pid


def test_a_slow_reader_is_told_what_it_missed(bus):
    bus.start_perfqd("--no-log")
    watching = watch(bus, "--json")
    watching.process.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, watching.process.pid, os.WSTOPPED)

    # 20 MiB, where perfqd keeps 8 for a subscriber.
    app = Submitter(bus)
    labels = {f"k{n}": f"{n}" * 500 for n in range(10, 26)}
    sent = 0
    for _ in range(25):
        names = range(sent := sent + 50, sent + 50)
        app.submit(
            *(
                result("q", {"cycles": 1}, labels={k: f"{n}{v}" for k, v in labels.items()})
                for n in names
            )
        )
    watching.process.send_signal(signal.SIGCONT)

    def all_accounted_for():
        lines = objects(watching.output())
        return sum(line.get("count", 1) for line in lines) == sent and lines

    assert {line["type"] for line in wait_for(all_accounted_for)} == {"result", "dropped"}


def test_drops_in_applications_are_reported(bus, perfqd):
    app = Submitter(bus)
    app.submit(dropped=5)
    text, as_json = watch(bus), watch(bus, "--json")
    app.submit(dropped=12)
    text.wait_for_message("7 results dropped")
    assert wait_for(lambda: objects(as_json.output())) == [
        {"type": "dropped", "where": "apps", "count": 7}
    ]


def test_it_outlives_the_service_and_the_bus(bus, perfqd):
    watching = watch(bus, "--json")
    for turn, victim in enumerate([perfqd, bus.daemon], 1):
        victim.kill()
        victim.wait()
        watching.wait_for_message("perfqd has gone", turn)
        if victim is bus.daemon:
            perfqd.wait()
            bus.start()
        perfqd = bus.start_perfqd()
        watching.wait_for_message("Watching", turn + 1)
        Submitter(bus).submit(result(f"after {turn}", {"cycles": 1}))
        wait_for(lambda turn=turn: f"after {turn}" in watching.output())


def test_it_ends_quietly_with_its_reader(bus, perfqd):
    watching = watch(bus, stdout=PIPE)
    watching.process.stdout.close()
    assert watching.process.wait(30) == 1
    assert len(watching.err.read_text("utf-8").splitlines()) == 1
