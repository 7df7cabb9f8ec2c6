# SPDX-License-Identifier: LGPL-2.1-or-later
"""The middleware for WSGI."""

from collections.abc import Callable, Iterable, Sized
from typing import Any, cast

from ._native import new_root
from ._request import KEY, Body, Request
from ._service import connect

Environ = dict[str, Any]
Application = Callable[[Environ, Any], Iterable[bytes]]


class WSGIMiddleware:
    """Makes each request a query, from the call of `app` until its body is closed.

    `name` is given the environ at the end of a request. It returns the query's name, or None for
    the method and the route.
    """

    def __init__(
        self, app: Application, *, name: Callable[[Environ], str | None] | None = None
    ) -> None:
        self.app = app
        self._namer = name
        connect()

    def __call__(self, environ: Environ, start_response: Any) -> Iterable[bytes]:
        if KEY in environ or (handle := new_root()) is None:
            return self.app(environ, start_response)
        request = Request(handle, environ, environ.get("REQUEST_METHOD"), self._namer)
        return _serve(self.app, request, environ, start_response)


def _serve(
    app: Application, request: Request, environ: Environ, start_response: Any
) -> Iterable[bytes]:
    def note_status(status: str, *args: Any, **kwargs: Any) -> Any:
        request.status = status[:3]
        return start_response(status, *args, **kwargs)

    try:
        body = request.scope.run(app, environ, note_status)
    except BaseException as error:
        request.fail(error)
        request.finish()
        raise

    if type(body) in (list, tuple):
        request.finish()
        return body
    if type(body) is environ.get("wsgi.file_wrapper"):
        return _follow_file(request, body)
    return (_SizedBody if hasattr(body, "__len__") else Body)(request, body)


class _SizedBody(Body):
    """A server may take the Content-Length from a body of one part."""

    __slots__ = ()

    def __len__(self) -> int:
        return len(cast(Sized, self._body))


def _follow_file(request: Request, body: Any) -> Iterable[bytes]:
    """The server must get its own class back, or it would not use sendfile."""
    # The wrappers of gunicorn and wsgiref are sent and closed by the thread that they return to.
    if "filelike" not in getattr(body, "__dict__", ()):
        request.finish()
        return cast(Iterable[bytes], body)

    close_file = getattr(body, "close", None)
    leave = request.stay()

    def close() -> None:
        try:
            if close_file is not None:
                close_file()
        finally:
            leave()

    body.close = close
    return cast(Iterable[bytes], body)
