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


class History:
    def __init__(self) -> None:
        self.values: dict[str, deque[float]] = {name: deque(maxlen=LENGTH) for name in MEASURES}
        self._flock: Flock | None = None
        self._sampled_at, self._rest_until = -math.inf, 0.0

    def sample(self, flock: Flock, now: float) -> None:
        """Take a sample if one is due."""
        start = time.perf_counter()
        if flock is not self._flock:
            self._flock = flock
            for values in self.values.values():
                values.clear()
        elif now - self._sampled_at < _INTERVAL or start < self._rest_until:
            return
        measures = Measures(flock)
        for name, values in self.values.items():
            try:
                values.append(getattr(measures, name))
            except ValueError:  # too many pairs to count the groups of a vast, dense flock
                values.clear()
        cost = time.perf_counter() - start
        # The first sample also pays for imports, so it says nothing of the next.
        self._rest_until = start + cost / _SHARE if self._sampled_at > -math.inf else 0.0
        self._sampled_at = now
