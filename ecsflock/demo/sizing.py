"""Changing a flock's size while it runs, and keeping the world large enough for it."""

import math

import numpy as np

from ecsflock.components import Along, Flock, lay_out
from ecsflock.engine.compiled import Array
from ecsflock.engine.store import esper_tables
from ecsflock.systems import plan_of

from ..simulation import Simulation

FEWEST = 2
MOST = 100_000
_SPREAD = 8.0  # radii for each boid along a side of the world
_TURNING_ROOM = 1.15


class Sizing:
    """The world is never smaller than the scene made it, and grows once it would be more crowded."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._base = np.array(sim.size or ())
        self._usual = max(self._need(), 1.0) if sim.size else 1.0

    def resize(self, flock: Flock, count: int) -> None:
        before = flock.count
        center = self._relative_center(flock)
        # A formation that doubles or halves would be a muddle for a long time, so it starts afresh.
        afresh = flock.formation is not None and (flock.frozen or not before / 2 <= count <= before * 2)
        afresh &= not flock._temporary  # a selection's flock would go when emptied
        _delete(flock.entities[0 if afresh else count :])
        self._resize_world(self._growth({flock: count}))
        if afresh:
            self._sim.spawn(flock, count, at=self._in_world(center), facing=flock.heading)
        elif count > flock.count:
            more = count - flock.count
            self._sim.spawn(flock, more, at=self._entrance(flock, more))

    def _entrance(self, flock: Flock, count: int) -> Array | None:
        """Newcomers to a formation start just behind it; others start anywhere."""
        if flock.formation is None:
            return None if self._sim.size else np.array(flock.center)
        forward = np.array([math.cos(flock.heading), math.sin(flock.heading), 0.0])[: self._sim.dims]
        offsets = flock.store.space.shortest(flock.positions - flock.center)
        gap = 4 * flock.radius * (1 + math.sqrt(count))
        return np.asarray(flock.center + forward * ((offsets @ forward).min(initial=0) - gap))

    def make_room(self) -> None:
        """Grow the world if a new formation needs it. Never shrink it, for boids are on their way."""
        if self._sim.size and (growth := self._growth({})) > self._sim.size[0] / self._base[0]:
            self._resize_world(growth)

    def _growth(self, counts: dict[Flock, int]) -> float:
        return max(self._need(counts) / self._usual, 1.0) if self._sim.size else 1.0

    def _need(self, counts: dict[Flock, int] | None = None) -> float:
        """How many times the scene's own size the world should be."""
        sized = {flock: flock.count for flock in self._sim.flocks.values()} | (counts or {})
        dims = self._sim.dims
        side = self._base[:2].min()
        volume = sum(count * (_SPREAD * flock.radius) ** dims for flock, count in sized.items())
        need = float((volume / self._base.prod()) ** (1 / dims))
        room = 0.8 * side * max(need, 1.0)
        for flock, count in sized.items():
            if count and flock.formation is not None and not isinstance(flock.formation, Along):
                offsets = lay_out(flock.formation, count, flock.radius, self._sim.dims, room).offsets
                need = max(need, _TURNING_ROOM * 2 * math.sqrt((offsets**2).sum(axis=1).max()) / side)
        return need

    def _resize_world(self, growth: float) -> None:
        sim = self._sim
        if sim.size is None or math.isclose(factor := growth * self._base[0] / sim.size[0], 1):
            return
        centers = {flock: self._relative_center(flock) for flock in sim.flocks.values() if flock.count}
        sim.size = self._base * growth
        for flock in sim.flocks.values():
            _scale_orders(flock, factor)
        for flock, center in centers.items():
            if flock.formation is None:
                sim.boids.columns.position[sim.boids.of(flock)] *= factor
            elif (flock.frozen or (flock.positions > sim.size).any()) and not flock._temporary:
                count = flock.count
                facing = flock.heading
                _delete(flock.entities)
                sim.spawn(flock, count, at=self._in_world(center), facing=facing)

    def _relative_center(self, flock: Flock) -> Array:
        return np.asarray(np.divide(flock.center, self._sim.size or 1))

    def _in_world(self, relative: Array) -> Array:
        return np.asarray(relative * np.array(self._sim.size or 1))


def _scale_orders(flock: Flock, factor: float) -> None:
    legs = list(plan_of(flock).legs)
    if not legs or any(isinstance(leg.goal, int) for leg in legs):
        return
    goals = [np.multiply(leg.goal, factor) for leg in legs]
    if plan_of(flock).loops:
        flock.patrol(goals, legs[0].speed)
        return
    for number, (leg, goal) in enumerate(zip(legs, goals, strict=True)):
        flock.move_to(goal, leg.facing, leg.speed, queue=number > 0)


def _delete(entities: list[int]) -> None:
    for entity in entities:
        esper_tables.delete_now(entity)
