"""perfqctl on a pseudo-terminal."""

import os
import re
import signal
import termios

import pytest
from batches import Submitter, result
from commands import AWKWARD, table
from harness import wait_for
from querylog import Log
from terminal import COLOUR, Terminal


@pytest.fixture
def shop(bus, perfqd):
    def values(n):
        return {"task-clock": 1000 * n, "page-faults": n, "context-switches": n, "cycles": n}

    Submitter(bus, "shop").submit(
        result("long" + "x" * 500, values(1), wall_ns=9000),
        result("often", values(4), own=values(3)) * 5,
        result(AWKWARD, values(2)),
        *(result(f"minor {n}", values(0), wall_ns=1) for n in range(30)),
    )


def test_colour_is_for_terminals_that_want_it(bus, shop):
    coloured = Terminal(bus, "stats").finish()
    plain = Terminal(bus, "stats", NO_COLOR="1").finish()
    assert coloured != plain
    assert COLOUR.sub("", coloured) == plain
    assert "\x1b" not in plain
    assert "\x1b" not in Terminal(bus, "stats", TERM="dumb").finish()
    assert "\x1b" not in Terminal(bus, "stats", "--json").finish()


def test_a_narrow_window_keeps_events_and_names(bus, shop):
    narrow = Terminal(bus, "stats", NO_COLOR="1").finish()
    assert max(map(len, narrow.splitlines())) == 80
    first = table(narrow, "QUERY")[0]
    assert {"COUNT", "MEAN", "task-clock"} < set(first)
    assert re.fullmatch("longx{35,}…", first["QUERY"])
    assert "more columns in a wider window" in narrow

    wide = Terminal(bus, "stats", size=(24, 300), NO_COLOR="1").finish()
    assert {"APP", "P99", "cycles"} < set(table(wide, "QUERY")[0])
    assert "wider" not in wide


@pytest.mark.parametrize("command", ["log", "log --totals", "compare"])
def test_a_narrow_window_keeps_the_everyday_events_of_the_log(bus, command):
    values = {"task-clock": 1000, "page-faults": 1, "context-switches": 1, "cycles": 1}
    Log(bus).add(result("x" * 100, values, wall_ns=123_456_789), app="a-long-application")

    narrow = Terminal(bus, *command.split(), size=(24, 120), NO_COLOR="1").finish()
    # A warning is left to the terminal to wrap.
    assert max(len(line) for line in narrow.splitlines() if "perfqctl: " not in line) == 120
    assert re.search("task-clock .*QUERY", narrow)


def test_top_follows_keys_and_the_window(bus, shop):
    top = Terminal(bus, "top", "--interval=1h", size=(24, 260))

    def first_row(*texts):
        return table(top.wait_for_frame(*texts, "minor"), "QUERY")[0]

    assert first_row("Sorted by sum")["QUERY"].startswith("long")
    top.type("\x1b[D")
    assert first_row("Sorted by count")["page-faults"] == "15"
    top.type("m")
    assert first_row("means, without")["page-faults"] == "3"
    top.type("s")
    assert first_row("means, with children")["page-faults"] == "4"

    termios.tcsetwinsize(top.master, (10, 30))
    top.process.send_signal(signal.SIGWINCH)
    lines = top.wait_for_frame("wider").splitlines()
    assert len(lines) < 10
    assert max(map(len, lines)) == 30

    top.type("q")
    top.finish()
    assert top.is_restored()


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_top_gives_the_terminal_back(bus, shop, ending):
    top = Terminal(bus, "top")
    top.wait_for_frame("often")
    top.process.send_signal(signal.SIGTSTP)
    os.waitid(os.P_PID, top.process.pid, os.WSTOPPED)
    assert top.is_restored()

    top.process.send_signal(signal.SIGCONT)
    wait_for(lambda: termios.tcgetattr(top.slave) != top.modes and top.read().endswith("\n"))
    top.process.send_signal(ending)
    top.finish(-ending)
    assert top.is_restored()


def test_long_names_get_half_of_the_width_and_show_where_they_differ(bus, perfqd):
    columns = ", ".join(f'"shop_order"."{name}"' for name in ("id", "créé", "total", "state"))
    names = [
        f"SELECT {columns} FROM {table} WHERE deleted IS NULL AND visible AND {key} = ?"
        for table in ("orders", "returns")
        for key in ("customer_id", "seller_id")
    ]
    events = {f"event-{i}": 1 for i in range(8)}
    Submitter(bus).submit(*(result(n, events, wall_ns=9 - i) for i, n in enumerate(names)))

    title, *lines = Terminal(bus, "stats", NO_COLOR="1").finish().splitlines()[:5]
    shown = [line[title.index("QUERY") :] for line in lines]
    assert all(len(name) >= 40 and len(line) <= 80 for name, line in zip(shown, lines, strict=True))
    assert [re.findall("SELECT|orders|returns|customer_id|seller_id", name) for name in shown] == [
        ["SELECT", table, key]
        for table in ("orders", "returns")
        for key in ("customer_id", "seller_id")
    ]
