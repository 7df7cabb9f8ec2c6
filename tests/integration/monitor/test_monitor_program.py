"""Its command line, its desktop files, and what a screen reader gets."""

import re

import pytest
from apps import App
from client import Client
from harness import ROOT, SOURCE, Bus, wait_for
from service.buses import in_user_namespace
from window import MONITOR, Table, Window

DATA = SOURCE / "data/monitor"
CONTROLS = {"button", "checkbox", "combo box", "search box", "switch", "tab", "tree grid"}


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["--help"], 0, "--system"),
        (["--version"], 0, "perfq-monitor "),
        (["--sytem"], 2, "Unknown option --sytem"),
        (["shop"], 1, "shop: there is no such file"),
        ([__file__], 1, "not a database"),
        (["a.db", "b.db"], 2, "Only one query log"),
        (["--system", "a.db"], 2, "not both"),
        ([], 1, "Cannot open a display"),
    ],
)
def test_command_line(bus, arguments, status, text):
    done = bus.run(MONITOR, *arguments, env={"DISPLAY": "", "GDK_BACKEND": "x11"}, check=False)
    assert done.returncode == status
    assert text in (done.stderr if status else done.stdout)


def test_desktop_files(bus):
    assert not bus.run("desktop-file-validate", DATA / "org.perfq.Monitor.desktop").stdout
    metainfo = DATA / "org.perfq.Monitor.metainfo.xml"
    done = bus.run("appstreamcli", "validate", "--no-net", metainfo, check=False)
    # AppStream 1.0 asks for a home page, and the project has none.
    complaints = re.findall(r"^[EW]: \S+ (\S+)", done.stdout, re.MULTILINE)
    assert done.returncode == 0 or complaints == ["url-homepage-missing"], done.stdout


def test_system_bus_even_when_it_ends(bus, perfqd, tmp_path_factory):
    App(bus, "in the session")
    with Bus(tmp_path_factory.mktemp("system")) as system:
        system.start_perfqd()
        App(system, "in the system")
        with Window(bus, "--system", env={"DBUS_SYSTEM_BUS_ADDRESS": system.address}) as window:
            window.shows("in the system")
            assert "in the session" not in window.root.texts()
            system.daemon.kill()
            window.shows("No System Bus")
            window.quit()


def test_it_reaches_perfqd_from_a_user_namespace(bus, perfqd):
    app = App(bus, "shop")
    with Window(bus) as window:
        window.quit()
        # From there GTK cannot reach the accessibility bus, so only the key's effect is seen.
        env = window.env | {"GTK_A11Y": "none"}
        monitor = bus.spawn(*in_user_namespace(1000), MONITOR, env=env)
        window.focus()
        wait_for(lambda: window.press("ctrl+r") or app.settings()["enabled"])
        assert monitor.poll() is None


def test_it_does_not_ask_for_the_signal_per_result(bus, perfqd, window):
    window.shows("No Applications")
    member = "org.freedesktop.DBus.Debug.Stats.GetAllMatchRules"
    (rules,) = Client(bus).call(member, to="org.freedesktop.DBus", path="/org/freedesktop/DBus")
    (its,) = (its for its in rules.values() if any("ObjectManager" in rule for rule in its))
    assert [rule for rule in its if ROOT in rule and "interface=" not in rule] == []
    assert [rule for rule in its if "interface='org.perfq.Perfq1.Results'" in rule] == []


def test_every_page_fits_a_phone_and_names_its_controls(bus, perfqd, window):
    app = App(bus, "shop", enabled=True)
    window.shows("Waiting for Queries")
    window.resize(360, 640)
    app.query("SELECT " + "a_column_name_that_goes_on" * 9, child="q", labels={"k" * 60: "v" * 90})
    app.sync()
    window.until(lambda: len(window.table("Top queries").read()) == 2)

    for keys, landmark in [
        ("alt+2", ("tree grid", "Top queries")),
        ("ctrl+f Return Return", ("tree grid", "Dearest queries")),
        ("alt+3", ("tree grid", "Logged queries")),
        ("alt+1", ("tree grid", "Live queries")),
        ("ctrl+f Return Return", ("tree grid", "Children")),
        ("ctrl+e", ("checkbox", "task-clock")),
    ]:
        window.press(*keys.split())
        found = window.find(*landmark)
        if landmark[0] == "tree grid":
            window.until(Table(window, found.path).read)
        names = window.until(lambda: [w.name for w, role in window.root.walk() if role in CONTROLS])
        # Without a name of its own, a widget gives that of its type.
        assert [name for name in names if re.search("^$|^Gtk|^Adw|_", name)] == []
        assert window.width() == 360
