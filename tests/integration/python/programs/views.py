"""What the three shops do. /orders/N costs 3 N units, and /stream/N costs 2 N.

With MEET=2, a request waits half-way until another has come that far, so that they overlap.
"""

import asyncio
import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor

from work import touch

MEET = int(os.environ.get("MEET", 1))
threads = threading.Barrier(MEET, timeout=60)
tasks = asyncio.Barrier(MEET)
pool = ThreadPoolExecutor(2)

# It is open before the middleware exists.
db = sqlite3.connect(":memory:", check_same_thread=False)


def order(n):
    touch(n)
    threads.wait()
    pool.submit(touch, n).result()
    touch(n)
    return "ordered"


async def order_async(n):
    async def part():
        await tasks.wait()
        touch(n)

    touch(n)
    await asyncio.gather(part(), asyncio.to_thread(touch, n))
    return "ordered"


def stream(n):
    touch(n)
    yield b"one "
    threads.wait()
    touch(n)
    yield b"two"


def select(cursor):
    """What is done between the rows is the request's, and not the statement's."""
    cursor.execute("SELECT 1 UNION ALL SELECT 2 UNION ALL SELECT 3")
    return str([touch(1) or number for (number,) in iter(cursor.fetchone, None)])
