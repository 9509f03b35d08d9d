"""Compiling kernels behind the open window, and showing how far that has come."""

from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from pathlib import Path

from imgui_bundle import imgui

from ecsflock.engine.compiled import compile_kernels

from ..scenarios.reading import read
from . import theme

_WIDTH = 440.0
_BETWEEN_FRAMES = 0.1  # seconds: drawing must leave the cores to the compiler


class Loading:
    """A scene on its way. Raises ScenarioError at once if the file is at fault."""

    def __init__(self, source: str | Path) -> None:
        self.source = source
        self._dims = len(read(source).world.size or (0, 0))
        self.share_done: float | None = None  # until it is known that something must be compiled
        self._cancelled = False
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="ecsflock loading")
        self._work = self._thread.submit(compile_kernels, self._dims, self._note)

    def _note(self, done: int, total: int) -> None:
        if self._cancelled:
            raise CancelledError
        self.share_done = done / total

    def is_ready(self) -> bool:
        """It waits a moment, which is all that a scene with nothing to compile needs."""
        if not wait([self._work], _BETWEEN_FRAMES).done:
            return False
        self.close()
        self._work.result()
        return True

    def close(self) -> None:
        self._cancelled = True
        self._thread.shutdown()

    def show(self, width: float, height: float) -> None:
        if self.share_done is None:
            return
        with theme.pane("loading", (width - _WIDTH) / 2, 0.4 * height, _WIDTH, height / 2, shrink=True):
            theme.words(f"Compiling for {self._dims}D. This happens once.", theme.TEXT)
            imgui.progress_bar(self.share_done, (-imgui.FLT_MIN, 0))
