"""A flock nearing its goal claims the ground there. If another has that already, it stops short."""

import math
from itertools import pairwise

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array
from ecsflock.engine.vectors import bearing_of, norms

from ..state.store import Store
from ..state.tables import Solidity
from ..system import Phase, System
from .agenda import agenda_of, plan_of
from .frame import Stand, marchers, stand_at
from .tables import SlotTable, Stage, Turn, anchors_of

_NOTICE = 3.0  # reaches of the largest flock: how far beyond its own reach from the goal a flock claims
_CLASH = 1.25  # of the sum of the radii
_MOST_STRIDES = 16


class ClaimSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        anchors = anchors_of(store)
        if not store.census.slots or len(anchors) < 2:
            return
        undecided = anchors.final & ~anchors.claimed & ~anchors.waiting & (anchors.stage == Stage.MARCHING)
        undecided &= ~anchors.track_is_open
        if not undecided.any():
            return
        ways = store.space.shortest(anchors.goal - anchors.center)
        straight = norms(ways)
        left = np.where(anchors.track_points, np.maximum(anchors.track_goal - anchors.along, 0), straight)
        sizes = anchors.full_reach + anchors.spacing
        nearing = undecided & _takes_room(store) & (left < sizes + _NOTICE * sizes.max())
        for index in np.flatnonzero(nearing).tolist():
            if index not in agenda_of(store).following:
                _stop_short_of_others(store, store.roster.by_index[index], float(left[index]))
                anchors.claimed[index] = True


def _takes_room(store: Store) -> Array:
    """Frozen flocks are left out, as single slots are moved off those."""
    return np.asarray(
        (anchors_of(store).spacing > 0) & (store.flocks.solid != Solidity.NEVER.value) & ~store.flocks.frozen
    )


def _stop_short_of_others(store: Store, flock: Flock, left: float) -> None:
    index = flock.index
    anchors = anchors_of(store)
    space = store.space
    points, largest = _taken_near(store, index, left)
    if not len(points):
        return
    taken = space.tree(points)
    spacing = anchors.spacing[index]
    clash = _CLASH * (anchors.radius[index] + largest)

    def is_clear(back: float, gap: float = max(clash, spacing)) -> bool:  # a spacing, or its ranks might fit between
        slots = _stand(store, flock, back).positions
        return bool(np.isinf(taken.nearest(space.wrapped(slots), within=gap)[0]).all())

    if is_clear(0.0, clash):
        return
    strides = np.linspace(0, left, min(math.ceil(left / (anchors.full_reach[index] + spacing)), _MOST_STRIDES) + 1)
    for too_near, back in pairwise(strides):
        if is_clear(back):
            while back - too_near > spacing / 2:
                middle = (back + too_near) / 2
                too_near, back = (too_near, middle) if is_clear(middle) else (middle, back)
            stand = _stand(store, flock, back)
            anchors.goal[index] = anchors.track_end[index] = space.wrapped(stand.center)
            anchors.has_facing[index] = not anchors.crowd[index]
            anchors.facing[index] = stand.heading
            anchors.track_goal[index] -= back
            return


def _taken_near(store: Store, index: int, left: float) -> tuple[Array, float]:
    """The slots that others hold or have claimed along the rest of its way, and the largest radius among them."""
    anchors = anchors_of(store)
    slots = store.table(SlotTable)
    standing = ~anchors.ordered | anchors.at_rest_here
    ends = np.where(anchors.track_points[:, None], anchors.track_end, anchors.goal)
    ends[standing] = anchors.center[standing]
    sizes = anchors.full_reach + anchors.spacing
    gaps = norms(store.space.shortest(ends - ends[index])) - 2 * (sizes + sizes[index])
    rivals = (standing | anchors.claimed) & _takes_room(store) & (gaps < left) & (anchors.layer == anchors.layer[index])
    rivals[index] = False
    if not (gaps[rivals] < 0).any():  # nobody is near the goal itself
        return ends[:0], 0.0
    others = [store.roster.by_index[k] for k in np.flatnonzero(rivals).tolist()]
    claims = [slots.position[marchers(store, f)] if standing[f.index] else _stand(store, f).positions for f in others]
    return np.concatenate(claims), float(anchors.radius[rivals].max())


def _stand(store: Store, flock: Flock, back: float = 0.0) -> Stand:
    """Where it will stand, if it stops this far short of its goal."""
    index = flock.index
    anchors = anchors_of(store)
    track = plan_of(flock).track
    radius = float(anchors.radius[index])
    heading = float(anchors.aim[index])
    if track is None:
        way = store.space.shortest(anchors.goal[index] - anchors.center[index])
        center = anchors.center[index] + way * (1 - back / (norms(way) or 1.0))
    else:
        place = track[np.clip(round((anchors.track_goal[index] - back) / anchors.track_step[index]), 0, len(track) - 1)]
        center = place[:2]
        if anchors.turn[index] != Turn.FIXED:
            heading = bearing_of(place[2:4])
    if anchors.has_facing[index]:
        heading = anchors.facing[index]
    return stand_at(store, flock, max(len(marchers(store, flock)), 1), radius, center, heading)
