# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the kinds of middleware share, besides the native module's Request."""

from collections.abc import Callable
from typing import Any

from ._native import Request
from ._service import warn

Namer = Callable[[Any], str | None]


def guard_namer(namer: Namer) -> Namer:
    """Returns a function that gives a string or None, whatever the application's does."""
    has_failed = False

    def find_name(carrier: Any) -> str | None:
        nonlocal has_failed
        try:
            name = namer(carrier)
            return None if name is None else str(name)
        except Exception as error:
            if not has_failed:
                has_failed = True
                warn(f"The name function raised {error!r}, so such requests get the usual name")
            return None

    return find_name


def stay_in(request: Request) -> Callable[[], None]:
    """Charges what the server does from now on. Returns the function that ends that."""
    request.scope.__enter__()

    def leave() -> None:
        request.scope.__exit__()
        request.finish()

    return leave
