"""perfqd's signals, as a person sees them."""

from harness import NAME, wait_for


def record_signals(bus):
    """Returns the file that gdbus monitor writes to, once it is listening."""
    path = bus.folder / "signals"
    with path.open("w") as output:
        bus.spawn("gdbus", "monitor", "--session", "--dest", NAME, stdout=output)
    wait_for(lambda: "is owned by" in path.read_text())
    return path
