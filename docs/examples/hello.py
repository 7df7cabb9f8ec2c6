#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Counts the page faults of a block, and of two coroutines that take turns on one thread."""

import asyncio
import mmap

import gi

gi.require_version("Perfq", "1.0")
from gi.repository import Perfq

counters = Perfq.EventsCounters.new()
counters.set_event_list("page-faults")
counters.set_enabled(True)


def touch(pages: int) -> None:
    with mmap.mmap(-1, pages * mmap.PAGESIZE) as memory:
        for page in range(pages):
            memory[page * mmap.PAGESIZE] = 1


async def work(pages: int) -> None:
    for _ in range(10):
        touch(pages // 10)
        await asyncio.sleep(0)


async def request(pages: int) -> int | None:
    query = Perfq.Query.new(counters, "request", None)
    await query.wrap_coroutine(work(pages))
    query.end()
    faults: int | None = query.get_result()["page-faults"]
    return faults


async def main() -> None:
    # The first rounds also count the interpreter's own faults, as it warms up.
    for _ in range(5):
        with Perfq.Query.begin(counters, "block") as query:
            touch(100)
        print("block:", query.get_result()["page-faults"])
        print("coroutines:", *await asyncio.gather(request(200), request(300)))


asyncio.run(main())
