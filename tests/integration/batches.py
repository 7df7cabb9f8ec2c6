"""Results with values of the test's choosing, submitted as libperfq would submit them.

The layout is that of introspection/perfq-batch.h.
"""

import itertools
import os
import struct
import time

from client import Client, vardict
from gi.repository import GLib

STATUSES = [
    "counted",
    "scaled",
    "partial",
    "not-counted",
    "unsupported",
    "denied",
    "no-descriptors",
]
USER_ONLY, MACHINE_WIDE, STAND_IN = 1, 2, 4

ids = itertools.count(1)


def pad(data):
    return data + bytes(-len(data) % 8)


def texts(items):
    return b"".join(os.fsencode(item) + b"\0" for item in items)


def events_record(events, units=None, scales=None):
    """`units` and `scales` are by event. A name that ends in "clock" is in ns."""
    text = texts(
        item
        for event in events
        for item in (event, (units or {}).get(event, "ns" if event.endswith("clock") else ""))
    )
    factors = [(scales or {}).get(event, 1) for event in events]
    return pad(struct.pack(f"HHI{len(events)}d", 1, len(events), len(text), *factors) + text)


def cell(value=0, status="counted", coverage=1.0, flags=0):
    return value, coverage, STATUSES.index(status), flags


def tally(values):
    """Each value is a number, a status that has none, or a cell()."""
    cells = [
        cell(v) if isinstance(v, int) else cell(0, v, 0) if isinstance(v, str) else v
        for v in values.values()
    ]
    n = len(cells)
    return pad(struct.pack(f"{n}Q{n}d{2 * n}B", *itertools.chain(*zip(*cells, strict=True))))


def result(name, values, *, own=None, labels=None, threads=None, units=None, scales=None, **facts):
    """One result with its list of events. Batches are these, added or multiplied.

    `values` are the totals by event, `own` the self values if they differ, and `threads` such
    values by thread id. The facts are id, parent_id, start_ns, wall_ns and sample_every.
    """
    defaults = {"id": next(ids), "parent_id": 0, "start_ns": time.time_ns(), "wall_ns": 1000}
    numbers = (defaults | {"sample_every": 1} | facts).values()
    threads = {os.getpid(): values} if threads is None else threads
    label_text = texts(itertools.chain(*(labels or {}).items()))
    lengths = len(os.fsencode(name)), len(label_text)
    counts = len(threads), len(labels or {}), own is not None
    return b"".join(
        [
            events_record(values, units, scales),
            struct.pack("HHI4QIHBB", 4, *lengths, *numbers, *counts),
            tally(own) if own is not None else b"",
            tally(values),
            pad(struct.pack(f"{len(threads)}i", *threads)),
            *(tally(part) for part in threads.values() if len(threads) > 1),
            pad(texts([name]) + label_text),
        ]
    )


class Submitter(Client):
    """Registers as an application. It never applies settings, so a setter counts it as pending.

    Submitter(bus, "shop").submit(result("checkout", {"page-faults": 100, "cycles": "denied"}))
    """

    def __init__(self, bus, name="app", **state):
        super().__init__(bus)
        self.path, self.settings = self.call(
            "Collector.Register", "sua{sv}", name, 1, vardict(**state)
        )

    def submit(self, *records, **state):
        """Returns once perfqd has them, which is 1 MiB at most."""
        data = GLib.Bytes(b"".join(records))
        parameters = GLib.Variant.new_tuple(
            GLib.Variant("a{sv}", vardict(**{"sync": True} | state)),
            GLib.Variant.new_from_bytes(GLib.VariantType("ay"), data, True),
        )
        self.send("Collector.Submit", parameters)
