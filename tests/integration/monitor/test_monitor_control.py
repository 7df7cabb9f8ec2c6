"""The window controls real applications through a real perfqd, and follows what others do."""

import resource
import subprocess
from pathlib import Path

from apps import App
from client import Client
from harness import DEMO, wait_for


def sidebar(window):
    return window.find("list", "Applications").texts()


def test_from_nothing_to_rows_and_through_a_restart(bus, window):
    window.shows("Service Not Running")
    perfqd = bus.start_perfqd()
    window.shows("No Applications")
    demo = bus.spawn(DEMO, "--workload", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    window.shows("Counting Is Off")

    window.click(window.find("switch", "Count queries"))
    window.press("alt+1")
    live = window.table("Live queries")
    window.until(lambda: live.read("Application")[:1] == [("perfq-demo",)])
    window.until(lambda: f"Counting · PID {demo.pid}" in sidebar(window))
    assert "minor-faults" not in live.headers()

    window.click(window.find("button", "Events"))
    window.find("search box", "Search events")
    window.type(" Minor-Faults ")
    window.press("Return")
    window.until(lambda: window.find("checkbox", "minor-faults").has("checked"))
    window.press("Escape")
    window.until(lambda: (live.read("minor-faults")[0][0] or "").isdigit())

    perfqd.kill()
    window.shows("Service Not Running")
    window.until(lambda: sidebar(window) == ["All Applications", "0 connected"])
    window.until(lambda: not window.find("switch", "Count queries").has("sensitive"))
    window.press("ctrl+l")
    window.shows("0 results")
    bus.start_perfqd()
    window.until(lambda: live.read("Application")[:1] == [("perfq-demo",)])
    window.until(lambda: f"Counting · PID {demo.pid}" in sidebar(window))


def test_one_application_or_all(bus, perfqd, window):
    shop = App(bus, "shop", events="page-faults")
    bank = App(bus, "<b>bank</b> & co", events="page-faults")
    window.click(window.find("label", "<b>bank</b> & co"))
    window.press("ctrl+r")
    wait_for(lambda: bank.settings()["enabled"])
    assert not shop.settings()["enabled"]

    bus.call("Control.SetEnabled", "b", "true")
    shop.query("buy", pages=100)
    bank.query("pay", pages=7)
    top = window.table("Top queries")
    window.until(lambda: top.read("Query", "page-faults\nMean") == [("pay", "7")])
    window.press("alt+1")
    live = window.table("Live queries")
    window.until(lambda: live.read("Query", "page-faults") == [("pay", "7")])

    bank.exit()
    window.until(lambda: live.read("Query", "page-faults") == [("pay", "7"), ("buy", "100")])
    window.until(lambda: sidebar(window)[1:3] == ["1 connected", "shop"])

    switch = window.find("switch", "Count queries")
    bus.call("Control.SetEnabled", "b", "false")
    window.until(lambda: not switch.has("checked"))
    window.click(window.find("button", "Start Counting"))
    wait_for(lambda: shop.settings()["enabled"])
    bus.call("Control.SetSampleEvery", "u", "10")
    window.shows("Sampling 1 in 10")


def test_picker(bus, perfqd, window):
    app = App(bus, "shop", enabled=True, events="page-faults")
    window.shows("Waiting for Queries")

    def pick(text):
        window.press("ctrl+e")
        window.find("search box", "Search events")
        window.type(text)
        window.press("Return")

    pick("cache-mises")
    assert "Did you mean “cache-misses”" in window.shows("Unknown event")
    pick("page-faults")
    window.shows("One event must stay")
    assert app.settings()["events"] == "page-faults"

    window.press("ctrl+a", "BackSpace")
    bus.call("Control.SetEvents", "s", "task-clock")
    window.until(lambda: window.find("checkbox", "task-clock").has("checked"))
    window.until(lambda: not window.find("checkbox", "page-faults").has("checked"))

    window.activate(window.find("button", "software"))
    wait_for(lambda: "cpu-migrations" in app.settings()["events"])

    window.press("Escape")
    window.until(lambda: not window.root.find("search box", "Search events"))
    window.open_menu("F10")
    window.press("Down", "Return")
    wait_for(lambda: app.settings()["events"] == "page-faults")


def test_it_says_once_why_events_are_unavailable(bus, perfqd, window):
    # Nothing can stand in for the last two.
    app = App(bus, "shop", enabled=True, events="page-faults,cpu-migrations,alignment-faults")
    # Too few to leave any for counting.
    limit = len(list(Path(f"/proc/{app.pid}/fd").iterdir())) + 2
    resource.prlimit(app.pid, resource.RLIMIT_NOFILE, (limit, limit))
    app.query()
    app.sync()
    reason = Client(bus).app("shop")["EventStatus"][1]["reason"]
    banner = f"2 events cannot be counted: cpu-migrations, alignment-faults. {reason}"
    for key, name in ("alt+2", "Top queries"), ("alt+1", "Live queries"):
        window.press(key)
        table = window.table(name)
        window.shows(banner)
        window.until(lambda table=table: "page-faults" in "".join(table.headers()))
        assert "cpu-migrations" not in "".join(table.headers())

    window.activate(window.find("button", "Dismiss"))
    window.until(lambda: banner not in window.root.texts())
    window.press("alt+2", "ctrl+e")
    window.shows(f"Unavailable: {reason}")
    window.shows("Unavailable, like cpu-migrations")
    assert banner not in window.root.texts()
