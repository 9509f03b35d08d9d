"""What each solid boid means to do in this step, and how it will treat those that it may meet."""

import math

import numpy as np

from ecsflock.engine.compiled import (
    LIGHT,
    Floats32,
    Table,
    Vectors,
    Vectors32,
    clamp,
    either,
    length,
    limit,
    parallel,
    unit,
)

from ..guidance.errands import Errands
from ..guidance.progress import Progress
from ..state.tables import Role, top_speed
from .blending import asked_velocity

AT_REST = 3.0  # how much more readily a resting boid makes way
_AHEAD = 1.3  # times the way that it goes while stepping aside
_EXAMPLE = 0.9  # of the angle by which the one in front keeps right
_UNDER_WAY = 0.55  # the headway above which it does; those that wait at a gap must not
# In radii:
_LEAST_SIGHT = 8.0
_NEARLY_THERE = 4.0


class Intentions(Table):
    lasting = False

    wanted: Vectors32  # the velocity that it would have with nobody in the way
    expected: Vectors32  # the one that others reckon with
    surplus: Vectors32  # what it is asked for beyond its speed
    onward: Vectors32  # the unit vector along the next leg of its route
    stand: Vectors  # where it will stop
    sight: Floats32
    horizon: Floats32  # how far ahead in time it looks: not past its arrival
    yields: Floats32  # its share in avoiding a friend
    heed: Floats32  # 1, or less while it is shying from nothing that it touches
    may_bear: Floats32  # 1 if it keeps right when it is hemmed in, or 0
    following: Floats32  # how much it keeps right for the example of those in front


@parallel(LIGHT // 4)
def intend(errands: Errands, steering: Vectors32, plans: Intentions, largest: float, dt: float, rows: range) -> None:
    """In several loops, as LLVM does not vectorize one over so many columns."""
    boids = errands.boids
    course = errands.course
    progress = errands.progress
    for row in rows:
        velocity = boids.velocity[row]
        guided = boids.role[row] >= Role.SLOT
        asked = either(guided, asked_velocity(boids, course, steering, row), velocity)
        wanted = limit(asked, top_speed(boids, row))
        plans.wanted[row] = wanted
        plans.expected[row] = (wanted + velocity) * 0.5
        plans.surplus[row] = asked - wanted
    for row in rows:
        radius = boids.radius[row]
        speed = boids.max_speed[row]
        guided = boids.role[row] >= Role.SLOT
        state = progress.state[row]
        notice = max(2 * math.sqrt(radius / boids.max_accel[row]), 2 * dt)  # time enough to step aside
        plans.sight[row] = sight = np.float32(max(radius + largest + _AHEAD * speed * notice, _LEAST_SIGHT * radius))
        arriving = guided & ~errands.goals.moving[row] & (state == Progress.TRAVELLING)
        arrival = course.gap[row] / (length(plans.wanted[row]) + np.float32(1e-20))
        horizon = min(sight / speed, arrival if arriving else np.float32(np.inf))
        is_yielding = guided & ((state == Progress.YIELDING) | (state == Progress.WAITING))
        plans.horizon[row] = np.float32(0) if is_yielding else horizon
    for row in rows:
        guided = boids.role[row] >= Role.SLOT
        plans.onward[row] = either(guided, course.onward[row], unit(plans.wanted[row]))
        is_still = ~guided | (progress.state[row] >= Progress.SETTLED)
        plans.stand[row] = either(is_still, boids.position[row], errands.goals.point[row])
    for row in rows:
        radius = boids.radius[row]
        guided = boids.role[row] >= Role.SLOT
        plans.yields[row] = (boids.role[row] != Role.FIXED) * (AT_REST if guided & progress.is_standing[row] else 1.0)
        plans.heed[row] = clamp(2 - 2 * progress.stalled[row] * (guided & (errands.company.count[row] == 0)), 0.0, 1.0)
        plans.may_bear[row] = ~guided | ((course.gap[row] > _NEARLY_THERE * radius) & ~progress.has_stood[row])
        plans.following[row] = _EXAMPLE * (guided & (progress.headway[row] > _UNDER_WAY))
