# SPDX-License-Identifier: LGPL-2.1-or-later
"""For Django's settings: `MIDDLEWARE = ["perfq.django.middleware", ...]`, under WSGI or ASGI."""

import asyncio
import functools
from collections.abc import AsyncIterator, Callable
from typing import Any

from ._native import Request, begin_request, follow_body
from ._request import stay_in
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
    counted = begin_request(get_django_carrier(request), request.method, None)
    if counted is not None:
        counted.find_route, counted.routed = find_django_route, request
    return counted


def _follow_response(counted: Request, response: Any) -> Any:
    counted.set_status(f"{response.status_code}")
    if not response.streaming:
        counted.finish()
        return response

    # Django closes the view's generator itself, which runs the rest of it if the client has gone.
    closers = response._resource_closers
    closers[:] = [functools.partial(counted.scope.run, close) for close in closers]

    if getattr(response, "file_to_stream", None) and "wsgi.file_wrapper" in counted.carrier:
        # The server reads the file itself, and then closes the response.
        closers.append(stay_in(counted))
    elif getattr(response, "is_async", False):
        response.streaming_content = _AsyncBody(counted, response.streaming_content)
    else:
        response.streaming_content = follow_body(counted, response.streaming_content)
    return response


class _AsyncBody:
    """What follow_body makes, for a body that is iterated asynchronously, as Django 4.2 allows."""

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
