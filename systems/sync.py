"""The systems that open and close a step."""

import math
from typing import Any

from ecsflock.components import SteeringTable, Store, TrailTable
from ecsflock.engine.spatial.grid import build_grid

from .pipeline import Pipeline
from .system import Phase, System

_FEWEST_TO_SORT = 8192  # fewer than this fit in the CPU's cache in any order
_STEPS_BETWEEN_SORTS = 128


class SyncSystem(System):
    """Takes the time step, and matches the columns to esper's entities."""

    phase = Phase.SYNC
    when_paused = True

    def process(self, *args: Any, **kwargs: Any) -> None:
        store, clock = self.store, self.store.clock
        if clock.auto:
            elapsed = clock.accept(clock.from_arguments(args, kwargs)) * clock.scale
            steps = max(1, math.ceil(clock.scale))
            for _ in range(steps - 1):
                store.shared[Pipeline].step(elapsed / steps, draw=False)
            if store.closed:  # by an event handler
                return
            clock.dt, clock.between = elapsed / steps, 1.0
            self.tick()

    def run(self, store: Store) -> None:
        store.stepping = False
        store.asked.clear()
        store.sync()
        for mirror in store.mirrors.values():
            mirror.read()
        if store.clock.dt:
            store.binder.each_step()
            self._keep_neighbors_close(store)
            if TrailTable in store.tables:
                trail = store.table(TrailTable)
                trail.previous[:], trail.known[:] = store.boids.position, True
            store.forces.clear()
            steering = store.table(SteeringTable)
            steering.total.fill(0)
            if store.census.by_priority:
                steering.spent.fill(0)
            store.stepping = True

    def _keep_neighbors_close(self, store: Store) -> None:
        """Now and then sort the rows by place, so that neighbors in the world are neighbors in memory."""
        count, clock = len(store.boids), store.clock
        age = clock.steps - clock.sorted_at
        # A stray row slows every step a little, so the more there are, the sooner a sort pays.
        due = age >= _STEPS_BETWEEN_SORTS or 4 * clock.strays > count or (age >= 8 and 8 * clock.strays * age > count)
        if count >= _FEWEST_TO_SORT and due:
            store.reorder(build_grid(store.space, store.boids.position, store.census.typical_perception).rows)
            clock.sorted_at, clock.strays = clock.steps, 0


class FinishSystem(System):
    """Ends the step. From here on, rows may move and the game sees the new state."""

    phase = Phase.REPORT

    def run(self, store: Store) -> None:
        store.stepping = False
        store.asked.clear()
        store.clock.steps += 1
        store.clock.time += store.clock.dt
        for mirror in store.mirrors.values():
            mirror.write()
