"""The real perfq-monitor under Xvfb: read as a screen reader does, and worked by xdotool."""

import os
import struct
import subprocess

import gi
from harness import BUILD, PERFQCTL, wait_for

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, Gio, GLib

MONITOR = BUILD / "service/monitor/perfq-monitor"
REGISTRY = "/usr/libexec/at-spi2-registryd"
ATSPI = "org.a11y.atspi"
# The frame that GTK draws around a window where there is no compositor.
BORDER = 5
# A width at which the window has its narrow layout, and the wide one would still fit.
NARROW = 840
# A column's title ignores the second click of a double click, so there are to be none.
SETTINGS = """[Settings]
gtk-cursor-blink=0
gtk-double-click-time=1
gtk-enable-animations=0
gtk-font-name=Cantarell 11
"""
# Loading a software OpenGL would take longer than most tests. The switch has moved between
# versions of GTK.
QUICK = {"GDK_DEBUG": "gl-disable", "GDK_DISABLE": "gl,vulkan"}
# GTK 4.8 does not tell these apart.
KINDS_OF_BUTTON = {"radio button", "toggle button"}
LEAVES = {"checkbox", "image", "label", "scroll bar", "tab", "tree grid"}


class Widget:
    def __init__(self, window, path):
        self.window = window
        self.path = path

    def call(self, member, arguments=None):
        return self.window.call(self.path, *member.rsplit(".", 1), arguments)

    def get(self, name):
        arguments = GLib.Variant("(ss)", (f"{ATSPI}.Accessible", name))
        return self.call("org.freedesktop.DBus.Properties.Get", arguments)

    @property
    def name(self):
        return self.get("Name")

    @property
    def description(self):
        return self.get("Description")

    @property
    def role(self):
        roles = self.window.roles
        if self.path not in roles:
            role = self.call(f"{ATSPI}.Accessible.GetRoleName")
            roles[self.path] = "button" if role in KINDS_OF_BUTTON else role
        return roles[self.path]

    @property
    def children(self):
        found = self.call(f"{ATSPI}.Accessible.GetChildren")
        return [Widget(self.window, path) for _, path in found]

    @property
    def box(self):
        relative_to = GLib.Variant("(u)", (Atspi.CoordType.WINDOW,))
        return self.call(f"{ATSPI}.Component.GetExtents", relative_to)

    def has(self, state):
        low, high = self.call(f"{ATSPI}.Accessible.GetState")
        return bool((high << 32 | low) >> getattr(Atspi.StateType, state.upper()) & 1)

    def walk(self):
        """Yields it and all below it with their roles, down to the LEAVES."""
        yield self, (role := self.role)
        if role not in LEAVES:
            for child in self.children:
                yield from child.walk()

    def find(self, role, name):
        return next((w for w, its in self.walk() if its == role and w.name == name), None)

    def texts(self):
        return [widget.name for widget, role in self.walk() if role == "label"]


class Table(Widget):
    def headers(self):
        return {title.texts()[0]: title for title in self.children[0].children}

    def cells(self, limit=10):
        """The first rows, each as its labels by the columns' titles."""
        titles = list(self.headers())
        return [
            dict(zip(titles, (cell.children[0] for cell in row.children), strict=False))
            for row in self.children[1].children[:limit]
        ]

    def read(self, *titles):
        return [tuple(row[t].name if t in row else None for t in titles) for row in self.cells()]


class Window:
    def __init__(self, bus, *arguments, env=None):
        self.bus = bus
        self.roles = {}
        screen = [
            "-screen",
            "0",
            "1280x760x24",
            "-fbdir",
            bus.folder,
            "-nolisten",
            "tcp",
            "-noreset",
        ]
        self.xvfb = bus.spawn("Xvfb", "-displayfd", "1", *screen, stdout=subprocess.PIPE)
        self.env = {
            "DISPLAY": f":{int(self.xvfb.stdout.readline())}",
            "AT_SPI_BUS_ADDRESS": bus.address,
            "GDK_BACKEND": "x11",
            "GSETTINGS_BACKEND": "memory",
            "PATH": f"{bus.folder}/bin:{PERFQCTL.parent}:{os.environ['PATH']}",
            "XDG_CONFIG_HOME": str(bus.folder),
        }
        settings = bus.folder / "gtk-4.0/settings.ini"
        settings.parent.mkdir()
        settings.write_text(SETTINGS)

        self.registry = bus.spawn(REGISTRY, env=self.env, stdout=subprocess.DEVNULL)
        bus.run("gdbus", "wait", "--session", "--timeout=30", f"{ATSPI}.Registry")
        self.process = bus.spawn(MONITOR, *arguments, env=self.env | (env or {}))

        flags = Gio.DBusConnectionFlags
        self.connection = Gio.DBusConnection.new_for_address_sync(
            bus.address, flags.AUTHENTICATION_CLIENT | flags.MESSAGE_BUS_CONNECTION
        )
        self.owner = f"{ATSPI}.Registry"
        root = Widget(self, "/org/a11y/atspi/accessible/root")
        self.owner = wait_for(lambda: root.call(f"{ATSPI}.Accessible.GetChildren"))[0][0]
        self.root = root
        self.focus()
        self.xdotool("mousemove", 100, 700)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        for process in (self.registry, self.xvfb):
            process.terminate()
            process.wait()

    def call(self, path, interface, method, arguments):
        assert self.process.poll() is None, "perfq-monitor has ended"
        return self.connection.call_sync(
            self.owner, path, interface, method, arguments, None, 0, 30_000
        )[0]

    def xdotool(self, *arguments):
        self.bus.run("xdotool", *map(str, arguments), env=self.env)

    def focus(self):
        self.xdotool("search", "--sync", "--onlyvisible", "--name", "Perfq Monitor", "windowfocus")

    def resize(self, width, height):
        """A window that is too small for its wide layout would ask to grow again, however late."""
        if width < NARROW:
            self.resize(NARROW, height)
            self.until(lambda: "Count" not in self.root.texts())
        size = "windowsize", width + 2 * BORDER, height + 2 * BORDER
        self.until(
            lambda: (
                self.xdotool("search", "--onlyvisible", "--name", "Perfq Monitor", *size)
                or self.width() == width
            )
        )

    def width(self):
        return self.root.children[0].children[0].box[2]

    def press(self, *keys):
        self.xdotool("key", *keys)

    def type(self, text):
        self.xdotool("type", "--delay", 1, "--", text)

    def click(self, widget):
        self.until(lambda: widget.box[2] > 0)
        x, y, width, height = widget.box
        self.xdotool("mousemove", x + BORDER + width // 2, y + BORDER + height // 2, "click", 1)

    def activate(self, widget):
        """As a screen reader presses a button. GTK misplaces those in popovers and cards."""
        assert widget.call(f"{ATSPI}.Action.DoAction", GLib.Variant("(i)", (0,)))

    def choose(self, name, *keys):
        """Moves in the list of a drop-down."""
        # A row under the pointer would be selected again.
        self.xdotool("mousemove", 100, 700)
        button = self.find("button", name)
        self.activate(button)
        self.until(lambda: button.has("pressed") or button.has("checked"))
        self.press(*keys, "Return")

    def open_menu(self, key):
        """Its items cannot be found by name, which GTK 4.22 does not give them."""
        self.press(key)
        self.until(lambda: "menu" in dict(self.root.walk()).values())

    def quit(self):
        # A popover keeps the keys to itself until it has gone.
        wait_for(lambda: self.press("Escape", "ctrl+q") or self.process.poll() is not None)
        assert self.process.returncode == 0

    def until(self, condition):
        """As wait_for(), but a widget may vanish while it is being read."""

        def attempt():
            try:
                return condition()
            except (GLib.Error, LookupError):
                return None

        try:
            return wait_for(attempt)
        except AssertionError as error:
            self.save_screenshot(picture := self.bus.folder / "failure.png")
            error.add_note(f"The screen is in {picture}")
            raise

    def find(self, role, name):
        return self.until(lambda: self.root.find(role, name))

    def table(self, name):
        return Table(self, self.find("tree grid", name).path)

    def shows(self, text):
        """Waits for a label that has `text`, and returns the whole of it."""
        return self.until(lambda: next((it for it in self.root.texts() if text in it), None))

    def save_screenshot(self, path):
        gi.require_version("GdkPixbuf", "2.0")
        from gi.repository import GdkPixbuf

        dump = (self.bus.folder / "Xvfb_screen0").read_bytes()
        width, height = struct.unpack_from(">II", dump, 16)
        bgrx = dump[-4 * width * height :]
        rgb = bytearray(3 * width * height)
        rgb[0::3], rgb[1::3], rgb[2::3] = bgrx[2::4], bgrx[1::4], bgrx[0::4]
        pixels = GLib.Bytes(bytes(rgb))
        image = GdkPixbuf.Pixbuf.new_from_bytes(pixels, 0, False, 8, width, height, 3 * width)
        image.savev(str(path), "png", ["compression"], ["9"])
