"""Cohesion: close in on flockmates or, in a formation, on one's slot."""

import math

import numpy as np

from ecsflock.engine.compiled import LIGHT, MEDIUM, Array, Floats32, Vectors32, braking_speed, length, parallel, unit

from ..behavior import Behavior
from ..boids import Boids
from ..guidance.ways import CourseTable
from ..state.tables import BoidTable, Role
from ..steering import Sensed

_STRENGTH = np.float32(0.5)  # of max_accel, when the flockmates' middle is at the edge of sight


class Cohesion(Behavior):
    wakes = True  # a member that has been pushed off its slot goes back

    def steer(self, boids: Boids) -> Array:
        _toward_flockmates(boids.columns, self.store.table(Sensed), boids.scratch, range(len(boids)))
        if self.store.census.slots:
            _pull_to_slots(self, boids)
        return boids.scratch


class SlotCohesion(Behavior):
    """The pull to a slot alone, for models that have a cohesion of their own."""

    name = "formation"
    wakes = True

    def steer(self, boids: Boids) -> Array | None:
        if not self.store.census.slots:
            return None
        boids.scratch.fill(0)
        _pull_to_slots(self, boids)
        return boids.scratch


def _pull_to_slots(rule: Behavior, boids: Boids) -> None:
    course = rule.store.table(CourseTable)
    _toward_slot(boids.columns, course, rule.weights, boids.dt, boids.scratch, range(len(boids)))


@parallel(LIGHT)
def _toward_flockmates(boids: BoidTable, sensed: Sensed, out: Vectors32, rows: range) -> None:
    for row in rows:
        gain = _STRENGTH * boids.max_accel[row] / (boids.perception_radius[row] * max(sensed.count[row], np.float32(1)))
        out[row] = sensed.offset[row] * (gain if boids.role[row] == Role.FREE else np.float32(0))


@parallel(MEDIUM)
def _toward_slot(
    boids: BoidTable, course: CourseTable, weights: Floats32, dt: float, out: Vectors32, rows: range
) -> None:
    for row in rows:
        weight = weights[boids.flock[row]]
        if boids.role[row] == Role.SLOT and weight > 0:
            # The weight makes the approach brisker, but never so brisk that it could not stop.
            braking = boids.max_accel[row] * min(0.5 * math.sqrt(weight), 0.8)
            speed = min(braking_speed(length(course.pull[row]), braking, dt), 2 * boids.max_speed[row]) * min(weight, 1)
            out[row] = unit(course.pull[row]) * (speed * boids.max_accel[row] / (boids.max_speed[row] * weight))
