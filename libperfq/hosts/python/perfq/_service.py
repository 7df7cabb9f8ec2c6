# SPDX-License-Identifier: LGPL-2.1-or-later
"""The process's settings, and its connection to perfqd."""

import os
import sys
from collections.abc import Iterable

from . import _native

# Requests that come before the operator's settings would not be counted.
SETTINGS_TIMEOUT_MS = 2000
MAX_SAMPLE_EVERY = 2**32 - 1


def warn(message: str) -> None:
    # It imports threading, which gevent wants to patch first.
    import logging

    logging.getLogger("perfq").warning("%s", message)


class Heir:
    """The process that delivers this one's last results, should it be killed.

    A process that forks before it has counted a request is taken for a server's master. It needs
    none, since its workers share its results, and deliver each other's.
    """

    def __init__(self) -> None:
        self._is_on_trial = False
        self._lifeline: int | None = None

    def appoint(self) -> None:
        self._is_on_trial = True
        self._start()
        _native.call_before_request(self._confirm)
        os.register_at_fork(after_in_parent=self._forked, after_in_child=self._forget)

    def _confirm(self) -> None:
        if self._is_on_trial and self._lifeline is None:
            self._start()
        self._is_on_trial = False

    def _start(self) -> None:
        try:
            self._lifeline = _native.start_heir()
        except OSError as error:
            warn(f"If this process is killed, its last results will be lost: cannot fork: {error}")

    def _forked(self) -> None:
        if self._is_on_trial:
            self._let_go()

    def _forget(self) -> None:
        self._is_on_trial = False
        self._let_go()

    def _let_go(self) -> None:
        lifeline, self._lifeline = self._lifeline, None
        if lifeline is not None:
            os.close(lifeline)


heir = Heir()
_has_connected = False


def connect(app: str | None = None, *, sqlite: bool = True) -> None:
    """Sends results to perfqd, takes the operator's settings, and counts SQLite's statements.

    The middleware calls this, and only the first call in a process and its forks does anything.
    The application's name is `$PERFQ_APP`, or else `app`, or else the program's.
    """
    global _has_connected
    if _has_connected:
        return
    _has_connected = True

    is_connected = _native.connect(os.fsencode(app or _find_program_name()), SETTINGS_TIMEOUT_MS)
    if sqlite:
        _count_sqlite()
    # "perfqctl run" holds the results itself, and would take an heir for a process left running.
    if is_connected and "PERFQ_RUN_AREA" not in os.environ:
        heir.appoint()


def _find_program_name() -> str:
    folder, name = os.path.split(sys.argv[0] if sys.argv else "")
    if name == "__main__.py":
        return os.path.basename(folder)
    return name if name and not name.startswith("-") else "python"


def _count_sqlite() -> None:
    try:
        import _sqlite3
    except ImportError:
        return

    try:
        if hasattr(_sqlite3, "__file__"):
            _native.count_sqlite(os.fsencode(_sqlite3.__file__))
        else:
            warn("SQLite's statements are not counted: SQLite is built into this Python")
    except OSError as error:
        warn(f"SQLite's statements are not counted: {error}")


def configure(
    *,
    enabled: bool | None = None,
    events: str | Iterable[str] | None = None,
    sample_every: int | None = None,
) -> None:
    """Changes the settings that are given. A bad one raises ValueError, and changes none."""
    if sample_every is not None and not (
        isinstance(sample_every, int) and 1 <= sample_every <= MAX_SAMPLE_EVERY
    ):
        raise ValueError(f"sample_every must be from 1 to {MAX_SAMPLE_EVERY}, not {sample_every!r}")
    if enabled not in (None, True, False):
        raise ValueError(f"enabled must be True or False, not {enabled!r}")

    if events is not None:
        _native.set_events(events if isinstance(events, str) else ",".join(events))
    if sample_every is not None:
        _native.set_sample_every(sample_every)
    if enabled is not None:
        _native.set_enabled(bool(enabled))
