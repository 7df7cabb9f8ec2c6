# SPDX-License-Identifier: LGPL-2.1-or-later
"""One HTTP request, whichever middleware counts it."""

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from typing import Any

from . import _native
from ._service import heir, warn

# Where a request is kept in its WSGI environ or ASGI scope, for the hooks and inner middleware.
KEY = "perfq.request"

NO_ROUTE = "(no route)"

# A client can send any word, and each would be a row of statistics.
METHODS = frozenset(
    ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE", "QUERY")
    + ("COPY", "LOCK", "MKCOL", "MOVE", "PROPFIND", "PROPPATCH", "REPORT", "SEARCH", "UNLOCK")
)

Namer = Callable[[Any], str | None]

_failed_namers: set[int] = set()


class Request:
    """It is always a root: a server may start it in a context left over from another request."""

    # These are set by whoever learns them.
    status: str | None = None
    route: str | None = None
    mounted_at = ""
    find_route: Callable[[Any], str | None] | None = None
    routed: Any = None  # the framework's own request, for find_route

    def __init__(
        self,
        handle: _native.Handle,
        carrier: MutableMapping[str, Any],
        method: str | None,
        namer: Namer | None,
    ) -> None:
        self.handle: _native.Handle | None = handle
        self.scope = _native.Scope(handle)
        self.carrier = carrier
        self.method = method if method in METHODS else "OTHER"
        self.namer = namer
        carrier[KEY] = self
        if heir.is_on_trial:
            heir.confirm()

    def finish(self) -> None:
        handle = self.handle
        if handle is None:
            return

        self.handle = None
        self.carrier.pop(KEY, None)
        try:
            if self.status is not None:
                handle.set_label("status", self.status)
            name = self._ask_namer(self.namer) if self.namer else None
            if name is None:
                route = self.find_route(self.routed) if self.find_route else self.route
                name = f"{self.method} {route or NO_ROUTE}"
            handle.set_name(name)
        finally:
            self.routed = None
            handle.end()

    def fail(self, error: BaseException) -> None:
        if self.handle is not None:
            self.handle.set_label("exception", type(error).__name__)
        # That is what a server answers. Cancellation is no Exception, and gets no answer.
        if self.status is None and isinstance(error, Exception):
            self.status = "500"

    def stay(self) -> Callable[[], None]:
        """Charges what the server does from now on. Returns the function that ends that."""
        self.scope.__enter__()

        def leave() -> None:
            self.scope.__exit__()
            self.finish()

        return leave

    def _ask_namer(self, namer: Namer) -> str | None:
        try:
            name = namer(self.carrier)
            return None if name is None else str(name)
        except Exception as error:
            if id(namer) not in _failed_namers:
                _failed_namers.add(id(namer))
                warn(f"The name function raised {error!r}, so such requests get the usual name")
            return None


class Body:
    """A response's body. Its steps are part of the request, which ends when it is closed."""

    __slots__ = ("_request", "_body", "_steps")

    def __init__(self, request: Request, body: Iterable[bytes]) -> None:
        self._request = request
        self._body = body
        self._steps: Iterator[bytes] | None = None

    def __iter__(self) -> Iterator[bytes]:
        return self

    def __next__(self) -> bytes:
        run: Any = self._request.scope.run
        try:
            if self._steps is None:
                self._steps = run(iter, self._body)
            part: bytes = run(next, self._steps)
            return part
        except StopIteration:
            raise
        except BaseException as error:
            self._request.fail(error)
            raise

    def close(self) -> None:
        try:
            if hasattr(self._body, "close"):
                self._request.scope.run(self._body.close)
        finally:
            self._request.finish()

    def __del__(self) -> None:
        # Test clients, and some middleware, never close a body.
        if self._request.handle is not None:
            self._request.finish()
