"""A simulation's time."""

import numbers
import time
from typing import Any

from .. import checks

LONGEST_STEP = 0.1
MOST_TIME_SCALE = 1000
_SUSPECT_STEP = 1.0
_SUSPECT_RUN = 3


class Clock:
    def __init__(self) -> None:
        self.default_dt = 1 / 60
        self.scale = 1.0
        self.auto = True  # esper.process drives the systems
        self.dt = 0.0  # of the step under way
        self.steps = 0
        self.time = 0.0
        self.sorted_at = 0  # the step at which the rows were last sorted by place
        self.strays = 0  # rows that have been added since
        self.owed = 0.0  # time that `advance` has yet to step through
        self.between = 1.0  # where to draw, from the last step but one (0) to the last (1)
        self._suspects = 0
        self._last_call = 0.0

    def from_arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """The time step among the arguments of `esper.process`."""
        if "dt" in kwargs:
            return kwargs["dt"]
        first = args[0] if args else None
        is_time = type(first) is float or (isinstance(first, numbers.Real) and not isinstance(first, bool))
        return first if is_time else self.default_dt

    def accept(self, elapsed: Any, name: str = "dt") -> float:
        """Check a time from the game, and cut a hitch short."""
        if type(elapsed) is not float or not 0 <= elapsed <= LONGEST_STEP:
            elapsed = checks.not_negative(elapsed, name)
        if elapsed < _SUSPECT_STEP:
            self._suspects = 0
            return min(float(elapsed), LONGEST_STEP)
        now = time.monotonic()
        really_passed = now - self._last_call > elapsed / 2
        self._suspects = 1 if really_passed else self._suspects + 1
        self._last_call = now
        if self._suspects >= _SUSPECT_RUN:
            raise ValueError(
                f"{name} has been {elapsed:g} frame after frame, which looks like milliseconds; "
                f"give seconds ({name} / 1000), up to {LONGEST_STEP} a step"
            )
        return LONGEST_STEP

    def steps_in(self, seconds: float) -> int:
        """Of the present length; at least one."""
        return max(1, round(seconds / self.dt))
