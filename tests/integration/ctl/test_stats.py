"""stats, and top without a terminal."""

import subprocess

import pytest
from apps import App
from batches import MACHINE_WIDE, USER_ONLY, Submitter, cell, result
from client import until
from commands import AWKWARD, AWKWARD_SHOWN, Running, ctl, ctl_json, objects, table
from gi.repository import Gio, GLib
from harness import NAME, PERFQCTL, ROOT, SOURCE, wait_for

MS = 1_000_000


@pytest.fixture
def shop(bus, perfqd):
    """Each name is first by another measure."""
    app = Submitter(bus, "shop")
    app.submit(
        result("often", {"page-faults": 10}, wall_ns=MS) * 100,
        result("Slow", {"page-faults": 50}, wall_ns=60 * MS),
        result("parent", {"page-faults": 300}, own={"page-faults": 1}, wall_ns=2 * MS) * 2,
        result("lacking", {"page-faults": "denied"}, wall_ns=3 * MS),
    )
    return app


def names(bus, *arguments):
    return [row["name"] for row in ctl_json(bus, *arguments)]


def test_an_order_by_what_nothing_has_is_said_to_be_none(bus, shop):
    assert "No name has a number for ipc" in ctl(bus, "stats", "--sort=ipc", "-c", "count").stderr
    assert ctl(bus, "stats", "--sort=page-faults").stderr == ""


def test_real_counts_add_up(bus, perfqd):
    app = App(bus, "shop", enabled=True, events="page-faults")
    for pages in 100, 200:
        app.query("checkout", pages=pages, child="pay", child_pages=30)
    app.sync()

    (row,) = ctl_json(bus, "stats", "--name=checkout", "--app", app.pid)
    faults = row["events"]["page-faults"]
    assert faults["total"] == {"count": 2, "sum": 360, "mean": 180, "max": 230}
    assert faults["self"] == {"count": 2, "sum": 300, "mean": 150, "max": 200}

    details = ctl(bus, "stats", "--details", "--name=checkout").stdout
    assert " ".join(table(details, "EVENT")[0].values()) == "page-faults 180 360 230 150 300 200"
    assert sum(int(row["page-faults"]) for row in table(ctl(bus, "top").stdout, "QUERY")) == 360


def test_order(bus, shop):
    assert names(bus, "stats") == ["often", "Slow", "parent", "lacking"]
    assert len(names(bus, "top", "--limit=All")) == 4
    assert names(bus, "stats", "--sort=P99", "-n2") == ["Slow", "lacking"]
    assert names(bus, "stats", "-s", "faults") == ["parent", "Slow", "often", "lacking"]
    assert names(bus, "stats", "-sfaults", "--sum") == ["often", "parent", "Slow", "lacking"]
    assert names(bus, "stats", "-sfaults", "--max", "--self")[:3] == ["Slow", "often", "parent"]


def test_filters(bus, shop):
    Submitter(bus, "mail").submit(result("often", {"page-faults": 1}))
    assert [row["app"] for row in ctl_json(bus, "stats", "--name=FTE")] == ["shop", "mail"]
    assert names(bus, "stats", "--app=mail") == ["often"]
    assert names(bus, "stats", "--slower-than=2ms") == ["Slow", "lacking"]
    assert names(bus, "stats", "--app=shop", "-w", "faults<100") == ["often", "Slow"]
    assert names(bus, "stats", "-w", "faults>=50", "-w", "count>1") == ["parent"]

    nothing = ctl(bus, "stats", "--name=-none", "--json")
    assert (nothing.stdout, nothing.stderr) == ("", "perfqctl: No query matches.\n")
    assert "No application “nope”" in ctl(bus, "stats", "--app=nope", status=1).stderr


def test_the_table_has_units_and_is_aligned(bus, shop):
    assert ctl(bus, "stats", "--columns=count,sum,faults").stdout.splitlines()[:5] == [
        "APP   COUNT      SUM  page-faults  QUERY",
        "shop    100   100 ms           10  often",
        "shop      1  60.0 ms           50  Slow",
        "shop      2  4.00 ms          300  parent",
        "shop      1  3.00 ms            -  lacking",
    ]


def test_percentiles(bus, perfqd):
    Submitter(bus).submit(*(result("q", {"cycles": 1}, wall_ns=n * MS) for n in range(1, 101)))
    (row,) = ctl_json(bus, "stats")
    found = [row[f"wall_{key}_ns"] / MS for key in ("min", "p50", "p95", "p99", "max", "mean")]
    assert found == pytest.approx([1, 50, 95, 99, 100, 50.5], rel=0.02)


def test_doubtful_values_are_marked(bus, perfqd):
    values = {
        "cycles": cell(1000, "scaled", 0.5),
        "instructions": 2000,
        "page-faults": cell(7, "partial", flags=USER_ONLY),
        "energy": cell(8, flags=MACHINE_WIDE),
        "cache-misses": "unsupported",
        "branch-misses": 2**64 - 2,
    }
    energy = {"units": {"energy": "Joules"}, "scales": {"energy": 0.25}}
    Submitter(bus).submit(result(AWKWARD, values, sample_every=10, **energy))

    text = ctl(bus, "stats").stdout
    (row,) = table(text, "QUERY")
    shown = [row.get(key) for key in ("cycles", "page-faults", "energy", "ipc", "cache-misses")]
    assert shown == ["~1000", ">7", "2.00 Joules", "~2", None]
    assert row["QUERY"] == AWKWARD_SHOWN
    for words in "~ estimated", "unsupported: cache-misses", "user-only: page-faults", "sampled":
        assert words in text

    (row,) = ctl_json(bus, "stats")
    assert (row["name"], row["estimated_count"]) == (AWKWARD, 10)
    assert row["metrics"] == {"ipc": 2, "branch-mpki": 2**63}
    assert row["missing"] == {"cache-misses": "unsupported"}
    assert row["events"]["branch-misses"]["total"]["sum"] == 2**64 - 2
    assert "sum" not in row["events"]["energy"]["total"]


def test_every_page_of_a_full_table_is_read(bus, perfqd):
    app = App(bus, enabled=True, events="user-time")
    app.query("(other)", repeat=7)
    app.query("q", repeat=10_500, names=10_500)
    app.sync()
    rows = table(ctl(bus, "stats", "--columns=count", "--sort=count").stdout, "QUERY")
    assert [(row["QUERY"], row["COUNT"]) for row in rows[:2]] == [
        ("(other)", "501"),
        ("\\(other)", "7"),
    ]
    assert sum(int(row["COUNT"]) for row in rows) == 10_507


def test_reset_empties_the_statistics_alone(bus, perfqd):
    apps = [App(bus, name) for name in ("shop", "mail")]
    assert "Counting is off" in ctl(bus, "stats").stderr
    ctl(bus, "enable", "user-time")
    for app in apps:
        app.query()
        app.sync()

    ctl(bus, "reset", "--stats", "--app=shop")
    assert [row["app"] for row in ctl_json(bus, "stats")] == ["mail"]
    ctl(bus, "reset", "--stats")
    assert "No results yet. Counting is on" in ctl(bus, "stats").stderr


def test_top_reports_each_result_once_across_a_restart(bus, perfqd, shop):
    top = Running(bus, "top", "--json", "--interval=0.1", "--name=often")

    def reported(count):
        rows = wait_for(lambda: len(found := objects(top.output())) >= count and found)
        return [(row["count"], row["events"]["page-faults"]["self"]["sum"]) for row in rows]

    reported(1)
    shop.submit(result("often", {"page-faults": 2}) * 5)
    reported(2)

    perfqd.terminate()
    top.wait_for_message("Waiting")
    perfqd.wait()
    bus.start_perfqd()
    Submitter(bus, "shop").submit(result("often", {"page-faults": 1}) * 200)
    assert reported(3) == [(100, 1000), (5, 10), (200, 200)]


def test_top_stops_after_its_reports(bus, shop):
    text = ctl(bus, "top", "--reports=2", "-i100ms").stdout
    assert "104 results of 4 names since" in text
    assert "0 results of 0 names in the last" in text
    assert names(bus, "top", "--reports=2", "-i100ms", "--all", "-n1") == ["often", "often"]
    assert names(bus, "top", "--reports=2", "-i100ms", "-sp95", "-n1") == ["Slow", "Slow"]
    assert names(bus, "top", "--reports=2", "-i100ms", "-cp95", "-n1") == ["often", "often"]


@pytest.mark.parametrize(
    ("in_table", "in_info", "complaint"),
    [
        ({"count": GLib.Variant("at", [])}, {}, "“count” is absent or does not fit"),
        ({}, {"bucket-bounds-ns": GLib.Variant("at", [])}, "“first-bucket” is absent or does not"),
        ({}, {"cursor": GLib.Variant("t", 1)}, "do not advance"),
    ],
)
def test_a_malformed_reply_is_refused(bus, perfqd, in_table, in_info, complaint):
    mock = Submitter(bus)
    mock.submit(result("q", {"cycles": 1}))
    call = NAME, ROOT, f"{NAME}.Results", "GetStatisticsTable", GLib.Variant("(a{sv})", ({},))
    real = mock.connection.call_sync(*call, None, 0, -1, None)
    parts = [GLib.VariantDict(real.get_child_value(i)) for i in (0, 1)]
    for part, changes in zip(parts, (in_table, in_info), strict=True):
        for key, value in changes.items():
            part.insert_value(key, value)
    reply = GLib.Variant.new_tuple(*(part.end() for part in parts))

    xml = (SOURCE / f"introspection/{NAME}.Results.xml").read_text()
    (interface,) = Gio.DBusNodeInfo.new_for_xml(xml).interfaces
    mock.connection.register_object(ROOT, interface, lambda *call: call[-1].return_value(reply))
    assert mock.ask_bus("RequestName", "su", NAME, 2) == 1

    stats = bus.spawn(PERFQCTL, "stats", stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    until(lambda: stats.poll() is not None)
    output, errors = stats.communicate()
    assert (stats.returncode, output, complaint in errors) == (1, "", True)
