# SPDX-License-Identifier: LGPL-2.1-or-later
"""Queries that the application marks itself."""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, TypeVar, cast

from . import _native
from ._result import Result

F = TypeVar("F", bound=Callable[..., Any])

MAX_LABELS = 16


class Query:
    """A block of work, or each call of a function. Made by `perfq.query`."""

    __slots__ = ("_name", "_labels", "_handle", "_is_open")

    def __init__(self, name: str, labels: dict[str, object]) -> None:
        self._name = name
        self._labels = labels
        self._handle: _native.Handle | None = None
        self._is_open = False

    @property
    def result(self) -> Result:
        """What the block cost. It is empty until the block has ended, and while counting is off."""
        return Result(self._handle)

    def __enter__(self) -> Query:
        if self._is_open:
            raise RuntimeError(f"{self._name!r} is open already; call perfq.query for each block")
        self._handle = handle = _native.begin(self._name)
        self._is_open = True
        if handle and self._labels:
            try:
                _set_labels(handle, self._labels)
            except BaseException:
                self.__exit__()
                raise
        return self

    def __exit__(self, *exception: object) -> None:
        self._is_open = False
        if self._handle:
            self._handle.end()

    async def __aenter__(self) -> Query:
        return self.__enter__()

    async def __aexit__(self, *exception: object) -> None:
        self.__exit__()

    def __call__(self, function: F) -> F:
        """Makes each call a query. That of a generator covers its steps, and not its consumer."""
        if inspect.isasyncgenfunction(function):
            counted = self._wrap_async_generator(function)
        elif inspect.isgeneratorfunction(function):
            counted = self._wrap_generator(function)
        elif inspect.iscoroutinefunction(function):
            counted = self._wrap_coroutine(function)
        else:
            counted = self._wrap_function(function)
        return cast(F, functools.wraps(function)(counted))

    def _wrap_function(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def counted(*args: Any, **kwargs: Any) -> Any:
            with Query(self._name, self._labels):
                return function(*args, **kwargs)

        return counted

    def _wrap_coroutine(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def counted(*args: Any, **kwargs: Any) -> Any:
            with Query(self._name, self._labels):
                return await function(*args, **kwargs)

        return counted

    def _wrap_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def counted(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            steps = function(*args, **kwargs)
            scope = _native.Scope(_native.current())
            each = scope.run(Query(self._name, self._labels).__enter__)
            resume, argument = steps.send, None
            try:
                while True:
                    item = scope.run(resume, argument)
                    try:
                        resume, argument = steps.send, (yield item)
                    except BaseException as error:
                        resume, argument = steps.throw, error
            except StopIteration as stop:
                return stop.value
            finally:
                each.__exit__()

        return counted

    def _wrap_async_generator(self, function: Callable[..., Any]) -> Callable[..., Any]:
        async def counted(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            steps = function(*args, **kwargs)
            scope = _native.Scope(_native.current())
            each = scope.run(Query(self._name, self._labels).__enter__)
            resume, argument = steps.asend, None
            try:
                while True:
                    with scope:
                        item = await resume(argument)
                    try:
                        resume, argument = steps.asend, (yield item)
                    except BaseException as error:
                        resume, argument = steps.athrow, error
            except StopAsyncIteration:
                return
            finally:
                each.__exit__()

        return counted


def query(name: str, /, **labels: object) -> Query:
    """Counts a `with` block, or each call of the function that it decorates.

    The query is a child of the one that is current when it begins. Statistics go by name, so what
    varies from call to call belongs in the labels.
    """
    if not isinstance(name, str):
        raise TypeError(f'perfq.query needs a name, as in @perfq.query("report"), not {name!r}')
    if len(labels) > MAX_LABELS:
        raise ValueError(f"A query takes {MAX_LABELS} labels at most, not {len(labels)}")
    return Query(name, labels)


def label(**labels: object) -> bool:
    """Sets labels of the current query or request, if any. False if one was past the 16th."""
    handle = _native.current()
    return handle is None or _set_labels(handle, labels)


def _set_labels(handle: _native.Handle, labels: dict[str, object]) -> bool:
    stored = True
    for key, value in labels.items():
        stored &= handle.set_label(key, str(value))
    return stored
