"""Usage: on_gevent.py patched|plain"""

import sys

from gevent import monkey

if sys.argv[1] == "patched":
    monkey.patch_all()

import contextvars
import threading
from concurrent.futures import ThreadPoolExecutor

import gevent.pool
import greenlet
import perfq
from work import cost, touch

pool = ThreadPoolExecutor(1)
secret = contextvars.ContextVar("secret", default=None)


def work(units):
    assert secret.get() is None
    for _ in range(units):
        gevent.sleep(0)
        touch(1)


def by_thread():
    thread = threading.Thread(target=touch, args=[2])
    thread.start()
    thread.join()


def by_spawning():
    secret.set("not for the children")
    gevent.joinall([gevent.spawn(work, 1), gevent.spawn(work, 1)], raise_error=True)


# Each does two units.
WAYS = {
    "itself": lambda: work(2),
    "spawn": by_spawning,
    "spawn_later": lambda: gevent.spawn_later(0.002, work, 2).get(),
    "grandchild": lambda: gevent.spawn(lambda: gevent.spawn(work, 2).get()).get(),
    "Pool": lambda: gevent.pool.Pool(2).map(work, [1, 1]),
    "bare greenlet": lambda: greenlet.greenlet(work).switch(2),
    "threadpool": lambda: gevent.get_hub().threadpool.apply(touch, [2]),
    "executor": lambda: pool.submit(touch, 2).result(),
    "Thread": by_thread,
}


def count(name):
    with perfq.query(name) as query:
        WAYS[name]()
        gevent.sleep(0)
    return cost(query)


switches = []
greenlet.settrace(lambda event, _: switches.append(event))
perfq.configure(enabled=True, events="page-faults")

# The hub starts inside this query, and is no part of it.
with perfq.query("first") as first:
    gevent.get_hub().loop.run_callback(touch, 1)
    gevent.sleep(0)
assert cost(first) == 0

switches.clear()
counts = {name: gevent.spawn(count, name) for name in WAYS}
work(8)
found = {name: counting.get() for name, counting in counts.items()}
assert found == dict.fromkeys(WAYS, 2), found
assert len(switches) > len(WAYS), "the program's own tracer was dropped"

with perfq.query("short") as short:
    outliving = gevent.spawn(work, 3)
with perfq.query("next") as following:
    outliving.get()
assert (cost(short), cost(following)) == (0, 0)
print("gevent")
