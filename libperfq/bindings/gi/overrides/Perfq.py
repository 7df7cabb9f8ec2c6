# SPDX-License-Identifier: LGPL-2.1-or-later
"""What PyGObject adds to libperfq: `with` blocks, coroutines and `result["event"]`."""

from __future__ import annotations

from collections.abc import Awaitable, Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from gi.module import get_introspection_module
from gi.overrides import override

Perfq = get_introspection_module("Perfq")
T = TypeVar("T")

__all__ = ["Query", "Result"]


@override
class Query(Perfq.Query):  # type: ignore[name-defined]
    def __enter__(self) -> Query:
        """Charges the block to this query, and ends the query after it."""
        # Query.begin() has entered already, and Query.new() has not.
        if Query.get_current() != self:
            self.enter()
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    @contextmanager
    def entered(self) -> Iterator[Query]:
        """Charges the block to this query, which stays open: for a callback or a worker thread."""
        self.enter()
        try:
            yield self
        finally:
            self.leave()

    async def wrap_coroutine(self, coroutine: Awaitable[T]) -> T:
        """Charges each step of `coroutine` to this query, and nothing that runs in between.

        The query stays open, so that several coroutines can share it.
        """
        return await _Stepped(self, coroutine)


@dataclass
class _Stepped(Generic[T]):
    query: Query
    coroutine: Awaitable[T]

    def __await__(self) -> Generator[Any, Any, T]:
        steps = self.coroutine.__await__()
        inside = [self.query]
        resume: Any = steps.send
        argument = None
        while True:
            outer = Query.get_current()
            for each in inside:
                each.enter()
            try:
                awaited = resume(argument)
            except StopIteration as stop:
                value: T = stop.value
                return value
            finally:
                inside = _leave_down_to(self.query, outer)

            try:
                resume, argument = steps.send, (yield awaited)
            except BaseException as error:
                # Cancellation and close() too: the coroutine's clean-up is part of the query.
                resume, argument = steps.throw, error


def _leave_down_to(query: Query, outer: Query | None) -> list[Query]:
    """Leaves `query`, and the children that a suspended coroutine is in. Outermost first."""
    left = [query]
    while (current := Query.get_current()) not in (query, outer, None):
        current.leave()
        left.insert(1, current)
    query.leave()
    return left


@override
class Result(Perfq.Result):  # type: ignore[name-defined]
    def __getitem__(self, event: str) -> int | None:
        """The total of `event`, in any spelling, or None when there is no number."""
        has_number, value = self.get_value(event)
        return int(value) if has_number else None

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def keys(self) -> list[str]:
        """The names of the events that were asked for, so that dict(result) works."""
        return [self.get_event(index).get_name() for index in range(self.get_n_events())]
