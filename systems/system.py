"""The base of every system, and the phases that order them."""

import re
from enum import IntEnum
from time import perf_counter
from typing import Any, ClassVar

import esper

from ecsflock.components import Flock

from .state.store import Store


class Phase(IntEnum):
    """esper priorities. A processor given one runs after the library's systems of that phase."""

    SYNC = 1000
    """By its end, the columns match esper's entities."""
    PLAN = 900
    """Slots, routes and goals are set."""
    SENSE = 800
    """`boids.sensed` is filled."""
    STEER = 700
    """The rules have asked for their accelerations."""
    MOVE = 600
    """Boids have moved."""
    REPORT = 500
    """The step is over, and its events are sent."""
    DRAW = -100
    """Buffers and sprites are ready to draw."""


class System(esper.Processor):
    """A processor that works on a simulation's columns. Subclasses write `run`."""

    phase: int = Phase.STEER
    """Its esper priority, unless `sim.add` is given one."""
    when_paused = False
    """Whether it runs even though no time passes; False by default."""
    keeps_plans = False
    """Whether all plans must be made afresh if it is cut short; False by default."""
    name = ""
    """Its name in `sim.timings` and, for a behavior, in `flock.rules`; by default from its class."""
    _saved_as: ClassVar[str] = ""
    """The kind by which a save makes it again from its `_arguments`; empty by default, as for a game's own."""
    store: Store

    def attach(self, store: Store) -> None:
        """Called once by `Simulation.add`. Raise here to refuse the simulation."""

    def detach(self) -> None:
        """Called when it is taken out again."""

    def run(self, store: Store) -> None:
        """Do its part of one step."""
        raise NotImplementedError

    @property
    def _arguments(self) -> dict[str, Any]:
        """What it would be made with, as it is now."""
        return {}

    def _take_up(self, arguments: dict[str, Any]) -> None:
        """Be as if made with these, which were its `_arguments` once."""

    def _check_dims(self, dims: int) -> None:
        """Raise if its arguments do not suit a simulation of 2 or of 3 dimensions."""

    def process(self, *args: Any, **kwargs: Any) -> None:
        """esper calls this."""
        try:
            clock = self.store.clock
        except AttributeError:
            mend = "add it with sim.add, not add_processor"
            raise RuntimeError(f"{type(self).__name__} is in no simulation; {mend}") from None
        if clock.auto:
            self.tick()

    def tick(self) -> None:
        """Run it if it is due, and time it."""
        store = self.store
        if store.stepping or self.when_paused:
            start = perf_counter()
            if store.loans.out:
                store.loans.call_in()
            try:
                self.run(store)
            except BaseException:
                store.changing.torn |= self.keeps_plans
                store.end_step()
                raise
            store.timings[self.name] = perf_counter() - start

    def __getstate__(self) -> dict[str, Any]:
        """A copy is in no simulation, and knows flocks by name."""
        return {key: _by_name(value) for key, value in vars(self).items() if key != "store"}


def _by_name(value: Any) -> Any:
    if isinstance(value, list) and any(isinstance(each, Flock) for each in value):
        return list(map(_by_name, value))
    return value.name if isinstance(value, Flock) else value


def default_name(system: object) -> str:
    """`FollowLeader` is "follow_leader", and `EdgeSystem` is "edge"."""
    words = type(system).__name__.removesuffix("System") or "system"
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", words).lower()
