"""A bus connection of the test's own, for reading perfqd as a monitor would."""

from gi.repository import Gio, GLib
from harness import NAME, ROOT, wait_for

FLAGS = (
    Gio.DBusConnectionFlags.AUTHENTICATION_CLIENT | Gio.DBusConnectionFlags.MESSAGE_BUS_CONNECTION
)
TYPES = {bool: "b", int: "t", float: "d", str: "s", dict: "a{st}"}


class Refused(Exception):
    """Its text is the D-Bus error's name and message."""


def vardict(**values):
    """An a{sv} with hyphens in its keys."""
    return {
        key.replace("_", "-"): GLib.Variant(TYPES[type(value)], value)
        if type(value) in TYPES
        else value
        for key, value in values.items()
    }


class Client:
    def __init__(self, bus):
        self.connection = Gio.DBusConnection.new_for_address_sync(bus.address, FLAGS, None, None)

    def close(self):
        self.connection.close_sync(None)

    def call(self, member, signature="", *arguments, path=ROOT, to=NAME):
        """Calls a member such as "Control.SetEnabled", or one given in full."""
        return self.send(member, GLib.Variant(f"({signature})", arguments), path, to)

    def send(self, member, parameters, path=ROOT, to=NAME):
        member = member if member.startswith("org.") else f"{NAME}.{member}"
        try:
            return self.connection.call_sync(
                to, path, *member.rsplit(".", 1), parameters, None, 0, 60000, None
            ).unpack()
        except GLib.Error as error:
            raise Refused(error.message) from None

    def ask_bus(self, method, signature="", *arguments):
        """Calls the bus itself, and returns the one result."""
        driver = "org.freedesktop.DBus"
        return self.call(f"{driver}.{method}", signature, *arguments, to=driver)[0]

    def properties(self, interface="Results", path=ROOT):
        member = "org.freedesktop.DBus.Properties.GetAll"
        return self.call(member, "s", f"{NAME}.{interface}", path=path)[0]

    def apps(self):
        """Each application's properties, of both interfaces, with its "path"."""
        (objects,) = self.call("org.freedesktop.DBus.ObjectManager.GetManagedObjects")
        return [
            {"path": path} | interfaces[f"{NAME}.App"] | interfaces[f"{NAME}.Control"]
            for path, interfaces in objects.items()
        ]

    def app(self, name):
        (found,) = (app for app in self.apps() if app["Name"] == name)
        return found

    def statistics(self, **options):
        rows, info = self.call("Results.GetStatistics", "a{sv}", vardict(**options))
        if "cursor" in info:
            return rows + self.statistics(**options | {"cursor": info["cursor"]})
        return rows

    def listen(self, member, sender=None):
        """Returns a list that gains each such signal's arguments during until()."""
        heard = []
        self.connection.signal_subscribe(
            sender, None, member, None, None, 0, lambda *signal: heard.append(signal[5].unpack())
        )
        self.ask_bus("GetId")
        return heard


def until(condition):
    """As wait_for(), but delivers signals meanwhile."""

    def deliver_and_check():
        while GLib.MainContext.default().iteration(False):
            pass
        return condition()

    return wait_for(deliver_and_check)
