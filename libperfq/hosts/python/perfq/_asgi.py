# SPDX-License-Identifier: LGPL-2.1-or-later
"""The middleware for ASGI."""

from collections.abc import Awaitable, Callable, MutableMapping
from typing import Any

from ._native import new_root
from ._request import KEY, Request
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
        self._namer = name
        connect()

    async def __call__(self, scope: Scope, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or KEY in scope or (handle := new_root()) is None:
            return await self.app(scope, receive, send)

        request = Request(handle, scope, scope.get("method"), self._namer)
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
            request.status = f"{message.get('status')}"
        await send(message)

    return note_status
