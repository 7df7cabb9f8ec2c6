# SPDX-License-Identifier: LGPL-2.1-or-later
"""The middleware for ASGI."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from ._native import Request, begin_request
from ._request import guard_namer
from ._service import connect

Scope = MutableMapping[str, Any]
Application = Callable[[Any, Any, Any], Awaitable[None]]


class ASGIMiddleware:
    """Makes each HTTP request a query, until `app` returns. Other scopes pass through.

    `name` is given the scope at the end of a request. It returns the query's name, or None for
    the method and the route.
    """

    def __init__(
        self, app: Application, *, name: Callable[[Scope], str | None] | None = None
    ) -> None:
        self.app = app
        self._namer = None if name is None else guard_namer(name)
        connect()

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        is_http = scope["type"] == "http"
        request = begin_request(scope, scope.get("method"), self._namer) if is_http else None
        if request is None:
            return await self.app(scope, receive, send)

        try:
            with request.scope:
                await self.app(scope, receive, _watch_status(request, send))
        except BaseException as error:
            request.fail(error)
            raise
        finally:
            request.finish()


def _watch_status(request: Request, send: Any) -> Callable[[Any], Awaitable[None]]:
    async def note_status(message: Any) -> None:
        if message.get("type") == "http.response.start":
            request.set_status(f"{message.get('status')}")
        await send(message)

    return note_status
