"""The terms on which two bodies meet: how fast they may close, and which is pushed."""

from typing import Any, NamedTuple

import numpy as np

from ecsflock.engine.compiled import HEAVY, Floats, Vector, dot, inline, parallel

from ..guidance.progress import MUCH_HEAVIER, Progress, ProgressTable, holds_against
from ..state.tables import BoidTable, Role
from ..touching import Touches

SKIN = 0.02  # of the sum of the radii: relaxing aims this far out, so that its leftovers are harmless
_THINNEST = 0.25  # of that, for two that are trying to squeeze by
_EASING = 1.0  # radii: a pair closes its gap no sooner than the slower walks so far, which smooths a crowd
# How readily a body is pushed, beside one of its mass that is on its way:
_HOLDING = 1e-8
_HOLDING_BLOCKED = 1e-4  # or a crowd could push one of its own, that has given up, through a line
_STANDING = 0.1
_YIELDING = 2.5
_FROM_BEHIND = 6.0  # more, when it is the one that presses. So a queue does not crush its own head.
# And how much firmer it is for getting on, so that a stream is not pinched by those that wait beside it:
_AT_SPEED = 3.5
_WITH_HEADWAY = 3.0


class Terms(NamedTuple):
    closing: Floats  # the speed at which each pair should close at most
    first_share: Floats  # of a push, that goes to the first of them; negative if neither can be moved


def terms_for(boids: BoidTable, progress: ProgressTable, touches: Touches, dt: float) -> Terms:
    terms = Terms(*np.empty((2, len(touches.first))))
    _set_terms(boids, progress, touches, terms, dt, range(len(touches.first)))
    return terms


@parallel(8 * HEAVY)
def _set_terms(
    boids: BoidTable, progress: ProgressTable, touches: Touches, terms: Terms, dt: float, pairs: range
) -> None:
    for pair in pairs:
        i = touches.first[pair]
        j = touches.second[pair]
        terms.closing[pair] = _closing(boids, progress, i, j, touches.gap[pair], dt)
        give_i = _give(boids, progress, i, j, touches.normal[pair])
        give_j = _give(boids, progress, j, i, -touches.normal[pair])
        terms.first_share[pair] = give_i / (give_i + give_j) if give_i + give_j else -1.0


@inline
def _closing(boids: BoidTable, progress: ProgressTable, i: int, j: int, gap: float, dt: float) -> Any:
    skin = SKIN * (boids.radius[i] + boids.radius[j])
    if gap >= 0 and _is_still(boids, progress, i) and _is_still(boids, progress, j):
        skin = min(skin, gap)  # or a heap would never quite rest
    skin *= max(1 - max(progress.stalled[i], progress.stalled[j]), _THINNEST)
    if gap < 0 and (boids.kinematic[i] or boids.kinematic[j]):  # the game has moved it, so the other must go at once
        return (gap - skin) / dt
    walk = min(boids.max_speed[i], boids.max_speed[j])  # at which those that overlap part
    easing = _EASING * min(boids.radius[i], boids.radius[j]) / walk
    return max((gap - skin) / max(dt, easing), -walk)


@inline
def _is_still(boids: BoidTable, progress: ProgressTable, row: int) -> Any:
    return progress.is_standing[row] or boids.role[row] == Role.FIXED


@inline
def _give(boids: BoidTable, progress: ProgressTable, row: int, other: int, toward: Vector) -> Any:
    """How readily one body is pushed by another."""
    if boids.role[row] < Role.SLOT:
        ease = 1.0 * (boids.role[row] == Role.FREE)
    elif holds_against(boids, progress, row, other):
        ease = _HOLDING_BLOCKED if progress.state[row] == Progress.BLOCKED else _HOLDING
    elif (progress.is_standing[row] or progress.has_stood[row]) and boids.team[row] == boids.team[other]:
        ease = _STANDING
    else:
        pace = max(dot(progress.way[row], boids.velocity[row]), 0.0) / boids.max_speed[row]
        firmness = (1 + _AT_SPEED * pace) * (1 + _WITH_HEADWAY * max(progress.headway[row], 0.0))
        pressing = max(dot(progress.way[row], toward), 0.0) * (boids.mass[row] < MUCH_HEAVIER * boids.mass[other])
        ease = (
            _YIELDING
            if progress.state[row] == Progress.YIELDING
            else (1 + _FROM_BEHIND * pressing) / (firmness * firmness)
        )
    return ease / boids.mass[row]
