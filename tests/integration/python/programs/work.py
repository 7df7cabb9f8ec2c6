"""Work of a known cost. It comes in units that are far more than the interpreter's own faults."""

import mmap

UNIT = 1000


def touch(units):
    size = units * UNIT * mmap.PAGESIZE
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        memory.madvise(mmap.MADV_NOHUGEPAGE)
        for offset in range(0, size, mmap.PAGESIZE):
            memory[offset] = 1


def units(faults):
    """Rounds down, so one page too few shows, as does any unit of somebody else's."""
    return faults // UNIT


def cost(query):
    assert query.result.status("page-faults") == "counted"
    return units(query.result["page-faults"])
