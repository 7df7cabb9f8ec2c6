"""Usage: on_loops.py asyncio|uvloop. It needs a process in which nothing has been hooked yet."""

import asyncio
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import perfq
from work import cost, touch

pool = ThreadPoolExecutor(1)


async def work(units):
    for _ in range(units):
        await asyncio.sleep(0)
        touch(1)


async def by_callback(schedule):
    done = asyncio.get_running_loop().create_future()
    schedule(lambda: (touch(2), done.set_result(None)))
    await done


async def by_task_group(_):
    async with asyncio.TaskGroup() as group:
        group.create_task(work(1))
        group.create_task(work(1))


async def by_reader(loop):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        theirs.send(b"x")
        await by_callback(
            lambda run: loop.add_reader(ours.fileno(), lambda: (loop.remove_reader(ours), run()))
        )


async def by_cancelled_task(_):
    async def clean_up():
        try:
            await asyncio.Event().wait()
        finally:
            await work(2)

    task = asyncio.create_task(clean_up())
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])


async def by_task_of_ended_child(_):
    with perfq.query("child"):
        task = asyncio.create_task(work(2))
    await task


# Each does two units.
WAYS = {
    "await": lambda loop: work(2),
    "gather": lambda loop: asyncio.gather(work(1), work(1)),
    "TaskGroup": by_task_group,
    "wait_for": lambda loop: asyncio.wait_for(work(2), 60),
    "cancelled task": by_cancelled_task,
    "task of an ended child": by_task_of_ended_child,
    "call_soon": lambda loop: by_callback(loop.call_soon),
    "call_later": lambda loop: by_callback(lambda run: loop.call_later(0.002, run)),
    "add_reader": by_reader,
    "to_thread": lambda loop: asyncio.to_thread(touch, 2),
    "run_in_executor": lambda loop: loop.run_in_executor(pool, touch, 2),
    "submit": lambda loop: asyncio.wrap_future(pool.submit(touch, units=2)),
    "anyio": lambda loop: anyio.to_thread.run_sync(touch, 2),
    "back from a thread": lambda loop: asyncio.to_thread(
        lambda: asyncio.run_coroutine_threadsafe(work(2), loop).result()
    ),
}


async def count(name):
    with perfq.query(name) as query:
        await WAYS[name](asyncio.get_running_loop())
        await asyncio.sleep(0)
    return cost(query)


async def check_every_way_at_once():
    loop = asyncio.get_running_loop()
    counts = asyncio.gather(*map(count, WAYS))
    # These are nobody's, and were scheduled before the first query began.
    loop.call_soon(touch, 1)
    await asyncio.gather(work(8), loop.run_in_executor(pool, touch, 1))
    found = dict(zip(WAYS, await counts, strict=True))
    assert found == dict.fromkeys(WAYS, 2), found


async def check_outliving_task():
    go = asyncio.Event()

    async def later():
        await go.wait()
        await work(3)
        with perfq.query("its own") as own:
            touch(1)
        return own

    with perfq.query("first") as first:
        touch(1)
        task = asyncio.create_task(later())
    assert cost(first) == 1

    with perfq.query("second") as second:
        go.set()
        own = await task
    assert (cost(first), cost(second), cost(own), own.result.parent_id) == (1, 0, 1, None)


async def check_outliving_job():
    go, started = threading.Event(), threading.Event()
    with perfq.query("first") as first:
        touch(1)
        job = pool.submit(lambda: (started.set(), go.wait(60), touch(2)))
        started.wait(60)
    assert first.result.status("page-faults") == "partial"
    assert first.result["page-faults"] >= 1000

    with perfq.query("second") as second:
        go.set()
        await asyncio.wrap_future(job)
    assert cost(second) == 0


async def check_decorators_and_carry():
    @perfq.query("function")
    async def function():
        await work(1)
        return 7

    @perfq.query("generator")
    async def generator():
        for item in range(2):
            await work(1)
            yield item

    jobs = asyncio.Queue()

    async def serve_one_job():
        await (await jobs.get())(3)

    server = asyncio.create_task(serve_one_job())
    with perfq.query("outer") as outer:
        assert await asyncio.gather(function(), function()) == [7, 7]
        async for _ in generator():
            touch(1)
        jobs.put_nowait(perfq.carry(work))
        await server
    assert (cost(outer), outer.result.own("page-faults") // 1000) == (9, 5)


async def main():
    await anyio.to_thread.run_sync(int)
    await check_every_way_at_once()
    await check_outliving_task()
    await check_outliving_job()
    await check_decorators_and_carry()
    print(type(asyncio.get_running_loop()).__module__.partition(".")[0])


if sys.argv[1] == "uvloop":
    import uvloop

    uvloop.install()
perfq.configure(enabled=True, events="page-faults")
asyncio.run(main())
