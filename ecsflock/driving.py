"""Time that the game drives: single steps, and fixed steps at any frame rate."""

import math

import esper

from ecsflock.engine.store import esper_tables
from ecsflock.systems import Pipeline, Store, TrailTable

_CALLS_BEFORE_SWEEP = 120


class Driver:
    def __init__(self, store: Store, pipeline: Pipeline) -> None:
        self._store = store
        self._pipeline = pipeline
        self._witness = self._calls = 0  # an entity that awaits deletion, and for how many calls it has

    def step(self, dt: float | None) -> None:
        clock = self._store.clock
        seconds = clock.accept(clock.default_dt if dt is None else dt)
        with esper_tables.in_world(self._store.world):
            self._sweep()
            clock.between = 1.0
            self._pipeline.step(seconds)

    def advance(self, elapsed: float) -> int:
        store = self._store
        clock = self._store.clock
        dt = self._store.clock.default_dt
        store.check_between_steps("advance")
        clock.owed += clock.accept(elapsed, "elapsed") * clock.scale
        steps = math.floor(clock.owed / dt + 1e-6)  # sixty frames of 1/60 s must not round down to 59 steps
        clock.owed -= steps * dt
        with esper_tables.in_world(store.world):
            self._sweep()
            store.table(TrailTable)  # from now on, each step notes where boids were
            for seconds in [dt] * steps or [0.0]:
                self._pipeline.step(seconds, draw=False)
            clock.between = max(clock.owed / dt, 0.0)
            self._pipeline.draw()
        return steps

    def _sweep(self) -> None:
        """Carry out put-off deletions in a game that never calls `esper.process`, which would do it."""
        dying = esper_tables.dying()
        self._witness, self._calls = (
            (self._witness, self._calls + 1) if self._witness in dying else (next(iter(dying), 0), 0)
        )
        if self._calls >= _CALLS_BEFORE_SWEEP:
            esper.clear_dead_entities()
