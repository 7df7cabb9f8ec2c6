# SPDX-License-Identifier: LGPL-2.1-or-later

from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")

class Handle:
    """A query of libperfq's."""

    def end(self) -> None: ...
    def get_id(self) -> int: ...
    def set_name(self, name: str, /) -> None: ...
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

variable: ContextVar[Handle | None]

def current() -> Handle | None: ...
def begin(name: str, /) -> Handle | None:
    """Makes a child of the current query, and makes it current. None while counting is off."""

def new_root() -> Handle | None:
    """None while counting is off."""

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
