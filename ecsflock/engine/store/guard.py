"""Knowing whether work is under way or was cut short, though we never see the exception that ended it."""

import sys
import threading
from collections.abc import Callable
from types import FrameType


class Underway:
    """Work that lasts no longer than the call that began it."""

    __slots__ = ("_frame", "_thread")

    def __init__(self, frame: FrameType) -> None:
        self._frame = frame
        self._thread = threading.get_ident()

    def is_running(self) -> bool:
        is_ours = self._thread == threading.get_ident()
        frame = sys._getframe() if is_ours else sys._current_frames().get(self._thread)
        while frame is not None and frame is not self._frame:
            frame = frame.f_back
        return frame is not None


class Guard:
    """`with guard:` goes round a change that has been checked. If that does not finish, the store is `torn`."""

    def __init__(self, first_aid: Callable[[], None]) -> None:
        self.torn = False
        self._first_aid = first_aid
        self._changes: list[Underway] = []

    def __enter__(self) -> None:
        self._changes.append(Underway(sys._getframe(1)))

    def __exit__(self, error: type[BaseException] | None, *details: object) -> None:
        if error:
            self.torn = True
        self._changes.pop()
        if error and not self.is_changing():
            self._first_aid()

    def is_changing(self) -> bool:
        while self._changes and not self._changes[-1].is_running():
            self.torn = True
            self._changes.pop()
        return bool(self._changes)
