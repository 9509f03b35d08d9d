"""Hanging the slots from their anchors: where each member should be, and how fast that place is moving."""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import (
    Vector,
    direction,
    dot,
    filled,
    greater,
    height,
    inline,
    kernel,
    length,
    lesser,
    turned,
    unit,
    vector,
)
from ecsflock.engine.spatial.space import Space, inside, shortest

from ..guidance.goals import GoalTable
from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..system import Phase, System
from .agenda import tracks_of
from .on_track import Tracks, on_track
from .tables import AnchorTable, SlotTable, anchors_of

_PATIENCE = 1.5  # seconds for which a flock holds back for a member


class SlotSystem(System):
    phase = Phase.PLAN

    def run(self, store: Store) -> None:
        if store.census.slots:
            tables = store.table(SlotTable), store.table(GoalTable), anchors_of(store)
            _place_slots(store.boids, *tables, store.space, tracks_of(store), store.clock.dt)


@inline
def _in_turn(lag: Vector, longest: float, closing: float) -> Vector:
    """On a track, members close at one speed and not together, so that the front of a file is ready first."""
    lag = lag * longest
    left = max(max(abs(lag[0]), abs(lag[1])) - (longest - closing), 0.0)
    return lesser(greater(lag, -left), left)


@kernel
def _place_slots(
    boids: BoidTable, slots: SlotTable, goals: GoalTable, anchors: AnchorTable, space: Space, tracks: Tracks, dt: float
) -> None:
    for k in range(len(anchors)):
        anchors.low[k] = anchors.high[k] = filled(space.size, 0.0)
        anchors.strain[k] = anchors.stretch[k] = 0.0
        anchors.ground_speed[k] = np.inf
    for row in range(len(boids)):
        k = boids.flock[row]
        offset = slots.offset[row]
        if boids.role[row] == Role.SLOT:  # a rewind may have taken a Target from it
            goals.quarry[row] = goals.obstacle[row] = 0
        lag = slots.lag[row]
        if not slots.placed[row]:
            if boids.role[row] == Role.SLOT:  # its slot is still being dealt: stop and wait
                goals.point[row] = boids.position[row]
                goals.moving[row] = True
                goals.drift[row] = goals.facing[row] = filled(offset, 0.0)
            continue
        if anchors.track_points[k]:
            was_lag = _in_turn(lag, anchors.longest[k], anchors.was_closing[k])
            before, _ = on_track(anchors, tracks, k, anchors.was_along[k], offset + was_lag)
            slot, forward = on_track(anchors, tracks, k, anchors.along[k], offset)
            lag_now = _in_turn(lag, anchors.longest[k], anchors.closing[k])
            after, _ = on_track(anchors, tracks, k, anchors.along[k], offset + lag_now)
            if anchors.along[k] > anchors.was_along[k] and dot(was_lag, was_lag) == 0:
                stretch = length(after - before) / (anchors.along[k] - anchors.was_along[k])
                anchors.stretch[k] = max(anchors.stretch[k], stretch)
        else:
            forward = anchors.forward[k]
            arm = turned(offset, forward)
            before = anchors.was_center[k] + turned(offset + lag * anchors.was_closing[k], anchors.was_forward[k])
            slot = anchors.center[k] + arm
            after = slot + turned(lag * anchors.closing[k], forward)
            anchors.low[k], anchors.high[k] = lesser(anchors.low[k], arm), greater(anchors.high[k], arm)
        slots.position[row] = slot
        if boids.role[row] != Role.SLOT:
            continue
        before = inside(space, before, 0.0)
        after = inside(space, after, 0.0)
        gap = length(shortest(space, before - boids.position[row]))
        spacing = anchors.spacing[k]
        step = shortest(space, after - before)
        moved = dot(step, step) > (1e-8 * spacing) ** 2  # rounding must not stir those at rest
        goals.is_new[row] = slots.is_new[row]
        slots.is_new[row] = False
        goals.point[row] = before
        goals.drift[row] = step * (1 / dt if moved else 0.0)
        goals.moving[row] = not anchors.still[k] or anchors.dealing[k]
        closed = anchors.closing[k] == 0 or length(lag) * anchors.closing[k] < 0.4 * spacing
        in_place = closed and gap < 0.4 * spacing and not anchors.crowd[k]
        goals.facing[row] = _facing(anchors, k, forward, slots.facing[row]) * (1.0 if in_place else 0.0)
        _mind_stragglers(slots, anchors, row, k, gap, dt)
        if not slots.straggling[row] and boids.speed_scale[row] > 0:  # the stunned are left behind
            anchors.ground_speed[k] = min(anchors.ground_speed[k], boids.ground_speed[row] * boids.speed_scale[row])
    for k in range(len(anchors)):
        anchors.ground_speed[k] = anchors.ground_speed[k] if anchors.ground_speed[k] < np.inf else 1.0


@inline
def _facing(anchors: AnchorTable, k: int, forward: Vector, facing: float) -> Any:
    if facing != 0:
        return turned(direction(forward, facing), forward)
    climb = 1.5 * height(anchors.velocity[k])
    return forward if climb == 0 else unit(vector(forward, (forward[0], forward[1], climb / anchors.max_speed[k])))


@inline
def _mind_stragglers(slots: SlotTable, anchors: AnchorTable, row: int, k: int, gap: float, dt: float) -> None:
    """The flock slows for a member that falls behind, but only briefly."""
    if slots.straggling[row]:
        slots.straggling[row] = gap > 0.25 * anchors.spacing[k]
        slots.behind[row] = 0.0
    else:
        slots.behind[row] = slots.behind[row] + dt if gap > anchors.spacing[k] else 0.0
        if slots.behind[row] > _PATIENCE:
            slots.straggling[row] = slots.behind[row] > _PATIENCE * 5 * anchors.spacing[k] / anchors.max_speed[k]
        anchors.strain[k] = max(anchors.strain[k], gap)
