# SPDX-License-Identifier: LGPL-2.1-or-later
"""What a query cost."""

from collections.abc import Iterator, Mapping

from ._native import Handle


class Result(Mapping[str, int | None]):
    """Each event's total, children included, or None where there is no number.

    The result of a query that was not counted, or has not ended, is empty and false.
    """

    def __init__(self, handle: Handle | None) -> None:
        described = handle.describe_result() if handle else None
        name, parent_id, wall_ns, events, labels = described or (None, None, None, [], [])
        self._handle = handle if described else None
        self._events: list[str] = events
        self.name: str | None = name
        self.id: int | None = self._handle.get_id() if self._handle else None
        self.parent_id: int | None = parent_id or None
        self.wall_ns: int | None = wall_ns
        self.labels: dict[str, str] = dict(labels)

    def __getitem__(self, event: str) -> int | None:
        return self._read(event)[0]

    def __contains__(self, event: object) -> bool:
        return isinstance(event, str) and self.status(event) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self._events)

    def __len__(self) -> int:
        return len(self._events)

    def __repr__(self) -> str:
        return f"<perfq.Result {self.name!r} {dict(self)}>" if self else "<perfq.Result, empty>"

    def own(self, event: str) -> int | None:
        """The count without the children's."""
        return self._read(event, own=True)[0]

    def status(self, event: str) -> str | None:
        """How far to trust the total, such as "counted" or "partial". None if it was not listed."""
        return self._read(event)[1]

    def reason(self, event: str) -> str | None:
        """Why the total is missing or inexact."""
        return self._read(event)[2]

    def metric(self, name: str) -> float | None:
        """A derived metric, such as "ipc"."""
        return self._handle.read_metric(name) if self._handle else None

    def _read(self, event: str, own: bool = False) -> tuple[int | None, str | None, str | None]:
        return self._handle.read_event(event, own) if self._handle else (None, None, None)
