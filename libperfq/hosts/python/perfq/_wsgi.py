# SPDX-License-Identifier: LGPL-2.1-or-later
"""The middleware for WSGI."""

from collections.abc import Callable, Iterable
from typing import Any, cast

from ._native import Request, WSGICall
from ._request import guard_namer, stay_in
from ._service import connect

Environ = dict[str, Any]
Application = Callable[[Environ, Any], Iterable[bytes]]


class WSGIMiddleware(WSGICall):
    """Makes each request a query, from the call of `app` until its body is closed.

    `name` is given the environ at the end of a request. It returns the query's name, or None for
    the method and the route.
    """

    def __init__(
        self, app: Application, *, name: Callable[[Environ], str | None] | None = None
    ) -> None:
        self.app = app
        self._namer = None if name is None else guard_namer(name)
        self._follow_file = _follow_file
        connect()


def _follow_file(request: Request, body: Any) -> Iterable[bytes]:
    """The server must get its own class back, or it would not use sendfile."""
    # The wrappers of gunicorn and wsgiref are sent and closed by the thread that they return to.
    if "filelike" not in getattr(body, "__dict__", ()):
        request.finish()
        return cast(Iterable[bytes], body)

    close_file = getattr(body, "close", None)
    leave = stay_in(request)

    def close() -> None:
        try:
            if close_file is not None:
                close_file()
        finally:
            leave()

    body.close = close
    return cast(Iterable[bytes], body)
