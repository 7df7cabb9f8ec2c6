# SPDX-License-Identifier: LGPL-2.1-or-later
"""For Django's settings: `MIDDLEWARE = ["perfq.django.middleware", ...]`, under WSGI or ASGI."""

import asyncio
from collections.abc import AsyncIterator, Callable
from typing import Any

from ._native import new_root
from ._request import KEY, Body, Request
from ._routes import find_django_route, get_django_carrier
from ._service import connect

__all__ = ["middleware"]


def middleware(get_response: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Makes each request a query. List it first, so that the other middleware is counted too."""
    connect()

    def count(request: Any) -> Any:
        counted = _begin_request(request)
        if counted is None:
            return get_response(request)
        try:
            return _follow_response(counted, counted.scope.run(get_response, request))
        except BaseException as error:
            counted.fail(error)
            counted.finish()
            raise

    async def count_async(request: Any) -> Any:
        counted = _begin_request(request)
        if counted is None:
            return await get_response(request)
        try:
            with counted.scope:
                response = await get_response(request)
            return _follow_response(counted, response)
        except BaseException as error:
            counted.fail(error)
            counted.finish()
            raise

    return count_async if asyncio.iscoroutinefunction(get_response) else count


vars(middleware).update(sync_capable=True, async_capable=True)


def _begin_request(request: Any) -> Request | None:
    carrier = get_django_carrier(request)
    if KEY in carrier or (handle := new_root()) is None:
        return None
    counted = Request(handle, carrier, request.method, None)
    counted.find_route, counted.routed = find_django_route, request
    return counted


def _follow_response(counted: Request, response: Any) -> Any:
    counted.status = f"{response.status_code}"
    if not response.streaming:
        counted.finish()
    elif getattr(response, "file_to_stream", None) and "wsgi.file_wrapper" in counted.carrier:
        # The server reads the file itself, and then closes the response.
        response._resource_closers.append(counted.stay())
    elif getattr(response, "is_async", False):
        response.streaming_content = _AsyncBody(counted, response.streaming_content)
    else:
        response.streaming_content = Body(counted, response.streaming_content)
    return response


class _AsyncBody:
    """What Body is for a body that is iterated asynchronously, as Django 4.2 allows."""

    def __init__(self, request: Request, body: AsyncIterator[bytes]) -> None:
        self._request = request
        self._steps = aiter(body)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self

    async def __anext__(self) -> bytes:
        try:
            with self._request.scope:
                return await anext(self._steps)
        except BaseException as error:
            if not isinstance(error, StopAsyncIteration):
                self._request.fail(error)
            self._request.finish()
            raise

    def close(self) -> None:
        self._request.finish()

    def __del__(self) -> None:
        # Django does not close the response of a client that has gone.
        self._request.finish()
