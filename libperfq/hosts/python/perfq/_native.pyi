# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Callable, Iterable, Iterator, MutableMapping
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

class Handle:
    """A query of libperfq's."""

    def end(self) -> None: ...
    def get_id(self) -> int: ...
    def set_label(self, key: str, value: str, /) -> bool: ...
    def describe_result(self) -> tuple[str, int, int, list[str], list[tuple[str, str]]] | None:
        """The name, the parent's id, the wall time, the events and the labels."""

    def read_event(self, event: str, own: bool, /) -> tuple[int | None, str | None, str | None]:
        """The count, its status and the reason."""

    def read_metric(self, metric: str, /) -> float | None: ...

class Scope:
    """Charges pieces of work to a query. Each piece goes on in whichever child the last was in."""

    def __init__(self, handle: Handle | None, /) -> None: ...
    def run(self, function: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...

class Request:
    """One HTTP request. Its route is set by whoever learns it."""

    scope: Scope
    carrier: MutableMapping[str, Any]  # the WSGI environ or ASGI scope
    route: str | None
    mounted_at: str
    find_route: Callable[[Any], str | None]
    routed: Any  # the framework's own request, for find_route

    def set_status(self, status: str, /) -> None: ...
    def fail(self, error: BaseException, /) -> None: ...
    def finish(self) -> None: ...

class WSGICall:
    """The base of WSGIMiddleware."""

    app: Callable[[dict[str, Any], Any], Iterable[bytes]]
    _namer: Callable[[Any], str | None] | None
    _follow_file: Callable[[Request, Any], Iterable[bytes]]

    def __call__(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]: ...

KEY: str  # where a carrier holds its Request, for the hooks and inner middleware
variable: ContextVar[Handle | None]

def current() -> Handle | None: ...
def begin(name: str, /) -> Handle | None:
    """Makes a child of the current query, and makes it current. None while counting is off."""

def begin_request(
    carrier: MutableMapping[str, Any], method: object, namer: Callable[[Any], str | None] | None, /
) -> Request | None:
    """None while counting is off, and if an outer middleware counts it."""

def call_before_request(function: Callable[[], None], /) -> None:
    """Calls `function` once, before the next counted request."""

def follow_body(request: Request, body: Iterable[bytes], /) -> Iterator[bytes]:
    """Its steps are part of the request, which ends when it is closed or dropped."""

def watch_imports(hook: Callable[[], bool], /) -> None:
    """Calls `hook` before a query if modules have been imported since it last returned True."""

def hook_context_run() -> None: ...
def hook_context_calls(module_path: bytes, /) -> None: ...
def hook_greenlets(settrace: Callable[[Any], Any], adopt: Callable[[Any, Any], None], /) -> None:
    """`adopt` is called when a query's work switches to a greenlet that has no context."""

def set_enabled(enabled: bool, /) -> None: ...
def set_events(events: str, /) -> None: ...
def set_sample_every(every: int, /) -> None: ...
def connect(name: bytes, timeout_ms: int, /) -> bool:
    """Keeps a connection that the process has. Returns whether there is a bus."""

def start_heir() -> int:
    """Returns a descriptor whose closing wakes the heir."""

def count_sqlite(module_path: bytes, /) -> None: ...
