"""The systems that open and close a step."""

import math
import sys
from types import FrameType
from typing import Any

import esper
import numpy as np

from ecsflock.engine.spatial.grid import build_grid

from .lineup import Lineup
from .state.store import Store
from .steering import SteeringTable
from .system import Phase, System

_FEWEST_TO_SORT = 8192  # fewer than this fit in the CPU's cache in any order
_STEPS_BETWEEN_SORTS = 128
_STRAYS_WORTH_A_SORT = 0.25  # of all rows, at once
_STRAY_STEPS_WORTH_A_SORT = 2.0  # for each row: strays times steps, by which they have cost as much as a sort


class SyncSystem(System):
    """Takes the time step, and matches the columns to esper's entities."""

    phase = Phase.SYNC
    when_paused = True

    def process(self, *args: Any, **kwargs: Any) -> None:
        store = self.store
        clock = store.clock
        if not clock.auto:
            return
        elapsed = clock.accept(clock.from_arguments(args, kwargs)) * clock.scale
        steps = max(1, math.ceil(clock.scale))
        for _ in range(steps - 1):
            store.state(Lineup).pipeline.step(elapsed / steps, draw=False)
        if store.closed:  # by an event handler
            return
        store.drive_from(_call_of_esper(sys._getframe(1)))
        clock.dt = elapsed / steps
        clock.between = 1.0
        self.tick()

    def run(self, store: Store) -> None:
        store.sync()
        store.check_speed_scales()
        for mirror in store.mirrors.values():
            mirror.read()
            if not store.clock.dt:
                mirror.write()
        if store.clock.dt:
            store.binder.warn_of_half_made()
            if store.rows.untidy or len(store.boids) >= _FEWEST_TO_SORT:
                with store.changing:
                    store.clock.strays += store.rows.settle()
                    self._keep_neighbors_close(store)
            store.forces.clear()
            steering = store.table(SteeringTable)
            steering.total.fill(0)
            if store.census.by_priority:
                steering.spent.fill(0)
            store.stepping = True

    def _keep_neighbors_close(self, store: Store) -> None:
        """Now and then sort the rows by place, so that neighbors in the world are neighbors in memory."""
        count = len(store.boids)
        clock = store.clock
        age = clock.steps - clock.sorted_at
        # A stray row slows every step a little, so the more there are, the sooner a sort pays.
        pays = clock.strays > _STRAYS_WORTH_A_SORT * count or clock.strays * age > _STRAY_STEPS_WORTH_A_SORT * count
        if count >= _FEWEST_TO_SORT and (pays or age >= _STEPS_BETWEEN_SORTS):
            grid = build_grid(store.space, store.boids.position, store.census.typical_perception)
            store.rows.move(grid.rows, np.arange(count, dtype=np.int32))
            clock.sorted_at = clock.steps
            clock.strays = 0


def _call_of_esper(caller: FrameType) -> FrameType:
    """The `esper.process` that is running, though a profiler may stand between."""
    frame: FrameType | None = caller
    while frame is not None and frame.f_globals is not vars(esper):
        frame = frame.f_back
    return frame or caller


class FinishSystem(System):
    """Ends the step. From here on, rows may move and the game sees the new state."""

    phase = Phase.REPORT

    def run(self, store: Store) -> None:
        store.end_step()
        store.clock.steps += 1
        store.clock.time += store.clock.dt
        for mirror in store.mirrors.values():
            mirror.write()
