# SPDX-License-Identifier: LGPL-2.1-or-later
"""Takes the current query along to wherever work is scheduled.

The native module keeps each thread in the query of its running context. What is left to do here is
to show it where contexts change, and to hand the query to work that gets no copy of the context.
Nothing is hooked before the first counted query, and nothing that the program has not imported.
"""

import _thread
import contextvars
import functools
import inspect
import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

from . import _native, _routes
from ._service import warn

F = TypeVar("F", bound=Callable[..., Any])

# Their threads go on to serve other queries, so must not belong to the one that starts them.
POOLS = ("anyio.", "concurrent.futures.", "multiprocessing.", "trio.")
# Their callbacks only wake a loop, which may end the query before they return and make it partial.
RELAYS = ("anyio.", "asyncio.", "tornado.", "trio.")


def carry(function: F) -> F:
    """Returns a function whose calls are charged to the query that is current now.

    It is for work that perfq cannot follow, such as a job on a queue. Once that query has ended,
    the calls are charged as a task that it had started would be.
    """
    if not inspect.iscoroutinefunction(function):
        return cast(F, functools.wraps(function)(_bind(function)))
    handle = _native.current()

    @functools.wraps(function)
    async def carried(*args: Any, **kwargs: Any) -> Any:
        with _native.Scope(handle):
            return await function(*args, **kwargs)

    return cast(F, carried)


def _bind(function: Callable[..., Any]) -> Callable[..., Any]:
    handle = _native.current()

    def carried(*args: Any, **kwargs: Any) -> Any:
        return _native.Scope(handle).run(function, *args, **kwargs)

    return carried


def _hook_pool(pool_class: Any, method: str) -> None:
    original = getattr(pool_class, method)

    @functools.wraps(original)
    def submit(pool: Any, /, *args: Any, **kwargs: Any) -> Any:
        if not args:
            return original(pool, **kwargs)
        return original(pool, _bind(args[0]), *args[1:], **kwargs)

    setattr(pool_class, method, submit)


def _hook_futures(future_class: Any) -> None:
    original = future_class.add_done_callback

    @functools.wraps(original)
    def add_done_callback(future: Any, fn: Any) -> None:
        is_relay = str(getattr(fn, "__module__", "")).startswith(RELAYS)
        original(future, fn if is_relay else _bind(fn))

    future_class.add_done_callback = add_done_callback


def _hook_contexts(_: Any) -> None:
    _native.hook_context_run()


def _hook_c_module(module: Any) -> None:
    if hasattr(module, "__file__"):
        _native.hook_context_calls(os.fsencode(module.__file__))


def _hook_threads(threading: Any) -> None:
    # The package imports its executor on first use, which may be inside a query.
    from concurrent.futures import Future, ThreadPoolExecutor

    _hook_pool(ThreadPoolExecutor, "submit")
    _hook_futures(Future)
    original = threading.Thread.start

    @functools.wraps(original)
    def start(thread: Any) -> None:
        if _native.current() is None:
            original(thread)
        elif _is_of_a_pool(thread):
            # Under gevent it is a greenlet, which would take the current query.
            _native.Scope(None).run(original, thread)
        else:
            _carry_into_thread(thread)
            original(thread)

    threading.Thread.start = start


def _is_of_a_pool(thread: Any) -> bool:
    code = getattr(thread, "_target", None) or type(thread)
    return str(getattr(code, "__module__", "")).startswith(POOLS)


def _carry_into_thread(thread: Any) -> None:
    carried = _bind(thread.run)

    def run() -> None:
        # The attribute is a cycle, which would keep the thread's arguments alive.
        vars(thread).pop("run", None)
        carried()

    thread.run = run


def _hook_greenlets(greenlet: Any) -> None:
    _native.hook_greenlets(greenlet.settrace, _adopt_greenlet)


def _adopt_greenlet(origin: Any, target: Any) -> None:
    """A bare greenlet works for the one that made it, unless it is a hub, which runs them all."""
    is_hub = type(target).__module__.startswith("gevent.") or "eventlet" in sys.modules
    is_started_by_query = target.parent is origin and origin.gr_context and not is_hub
    _native.variable.set(origin.gr_context.get(_native.variable) if is_started_by_query else None)


def _hook_gevent(gevent: Any) -> None:
    from gevent.threadpool import ThreadPool

    _hook_pool(ThreadPool, "spawn")
    gevent.Greenlet.add_spawn_callback(_carry_into_greenlet)


def _carry_into_greenlet(greenlet: Any) -> None:
    """It gets our variable alone, since the application expects none of its own to be there."""
    handle = _native.current()
    if handle is not None and greenlet.gr_context is None:
        context = contextvars.Context()
        context.run(_native.variable.set, handle)
        greenlet.gr_context = context


_hooks: dict[str, Callable[[Any], None]] = {
    "contextvars": _hook_contexts,
    "_asyncio": _hook_c_module,
    "uvloop.loop": _hook_c_module,
    "threading": _hook_threads,
    "greenlet": _hook_greenlets,
    "gevent": _hook_gevent,
    **_routes.HOOKS,
}
# A second thread's first query must wait until the hooks are in place.
_hooking = _thread.RLock()  # type: ignore[attr-defined]


def _hook_imported_modules() -> bool:
    """Returns False if one must wait, because it is still being imported."""
    import threading  # noqa: F401 (a query may be the first to use it)

    is_done = True
    with _hooking:
        for name in list(_hooks):
            module = sys.modules.get(name)
            if getattr(getattr(module, "__spec__", None), "_initializing", False):
                is_done = False
            elif module is not None and (hook := _hooks.pop(name, None)):
                try:
                    hook(module)
                except Exception as error:
                    warn(f"Queries are not followed into {name}: {error!r}")
    return is_done


_native.watch_imports(_hook_imported_modules)
