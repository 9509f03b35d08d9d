"""The base of every system, and the phases that order them."""

import re
import time
from enum import IntEnum
from typing import Any

import esper

from ecsflock.components import Store


class Phase(IntEnum):
    """esper priorities. A processor given one runs after the library's systems of that phase."""

    SYNC = 1000
    PLAN = 900
    SENSE = 800
    STEER = 700
    MOVE = 600
    REPORT = 500
    DRAW = -100


class System(esper.Processor):
    """A processor that works on a simulation's columns. Subclasses write `run`."""

    phase: int = Phase.STEER
    when_paused = False  # whether it runs even though no time passes
    name = ""
    store: Store

    def attach(self, store: Store) -> None:
        """Called once by `Simulation.add`. Raise here to refuse the simulation."""

    def detach(self) -> None:
        """Called when it is taken out again."""

    def run(self, store: Store) -> None:
        raise NotImplementedError

    def process(self, *args: Any, **kwargs: Any) -> None:
        if "store" not in vars(self):
            raise RuntimeError(f"{type(self).__name__} is in no simulation; add it with sim.add, not add_processor")
        if self.store.clock.auto:
            self.tick()

    def tick(self) -> None:
        store = self.store
        if store.stepping or self.when_paused:
            start = time.perf_counter()
            try:
                self.run(store)
            except BaseException:
                store.stepping = False
                raise
            store.timings[self.name] = time.perf_counter() - start


def default_name(system: object) -> str:
    """`FollowLeader` is "follow_leader", and `EdgeSystem` is "edge"."""
    words = type(system).__name__.removesuffix("System") or "system"
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", words).lower()
