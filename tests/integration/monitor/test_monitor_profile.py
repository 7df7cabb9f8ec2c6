"""The Profile button, on an application whose hot functions are known."""

import re
from pathlib import Path

from apps import App
from harness import wait_for
from profiles import is_sampling, let_work, start


def profile(window, name):
    top = window.table("Top queries")
    window.click(
        window.until(lambda: [r["Query"] for r in top.cells() if r["Query"].name == name])[0]
    )
    window.activate(window.find("button", "Profile"))


def find_profiler(window):
    pid = window.process.pid
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return next(filter(is_sampling, children), None)


def test_the_flame_graph_of_a_real_query(bus, perfqd, window):
    app = start(bus, "split")
    profile(window, "first")
    window.until(lambda: find_profiler(window))
    let_work(app, 1.5)
    # Stop has the focus, unless a busy machine has used up the ten seconds.
    window.press("space")
    window.shows("(100%) in all")

    def search(function):
        window.press("ctrl+f", "ctrl+a")
        window.type(function)

    search("SPIN_LEFT")
    assert float(re.search(r"([\d.]+)%", window.shows(" in matches"))[1]) > 40
    search("spin_outside")
    window.shows("(0%) in matches")
    window.press("Escape")
    graph = window.find("image", "Flame graph")
    while " in spin_" not in (zoomed := graph.description):
        window.press("Down")
        window.until(lambda: graph.description != zoomed)

    # Leaving the page ends a run.
    window.activate(window.find("button", "Profile again"))
    profiler = window.until(lambda: find_profiler(window))
    window.press("Escape")
    window.table("Figures")
    wait_for(lambda: not Path(f"/proc/{profiler}").exists())


def test_it_shows_why_perfqctl_cannot_profile(bus, perfqd, window):
    app = App(bus, "<shop>", enabled=True)
    app.query("-a;<b>")
    app.sync()
    app.process.kill()
    window.shows("0 connected")
    profile(window, "-a;<b>")
    window.shows("Could Not Profile")
    window.shows("No application “<shop>” is connected.")
