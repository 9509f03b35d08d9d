"""The recent past of a flock's measures, for plotting."""

import math
import time
from collections import deque

from ecsflock.components import Flock

from ..measures import Measures

MEASURES = {
    "polarization": "Polarization",
    "milling": "Milling",
    "nearest_distance": "Nearest neighbor",
    "groups": "Groups",
    "slot_error": "Slot error",
}
LENGTH = 120
_INTERVAL = 0.1  # simulated seconds
_SHARE = 0.05  # of real time that measuring may take, which spaces out the samples of a large flock
_LONGEST = 0.003  # seconds of one frame, after which the other measures wait for the next


class History:
    def __init__(self) -> None:
        self.values: dict[str, deque[float]] = {name: deque(maxlen=LENGTH) for name in MEASURES}
        self._flock: Flock | None = None
        self._due: deque[str] = deque()
        self._sampled_at = -math.inf
        self._rest_until = 0.0

    def sample(self, flock: Flock, now: float) -> None:
        """Take whatever samples are due."""
        start = time.perf_counter()
        is_new = flock is not self._flock
        if is_new:
            for values in self.values.values():
                values.clear()
        if is_new or (not self._due and now - self._sampled_at >= _INTERVAL and start >= self._rest_until):
            self._flock = flock
            self._due = deque(MEASURES)
            self._sampled_at = now
            self._rest_until = start
        if self._due:
            # The first sample fills every plot at once. It also pays for imports, so it says nothing of the next.
            self._measure(flock, math.inf if is_new else start + _LONGEST)
            self._rest_until += 0.0 if is_new else (time.perf_counter() - start) / _SHARE

    def _measure(self, flock: Flock, deadline: float) -> None:
        measures = Measures(flock)
        while self._due:
            name = self._due.popleft()
            try:
                self.values[name].append(getattr(measures, name))
            except ValueError:  # too many pairs to count the groups of a vast, dense flock
                self.values[name].clear()
            if time.perf_counter() > deadline:
                return
