"""Laying a route's track a stretch at a time, so that a long route costs a step no more than a short one."""

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.vectors import arcs_of, points_along

from ..state.store import Store
from .agenda import agenda_of, plan_of
from .tables import anchors_of, mover_for
from .tracks import Gauge, lay_track

_STRETCH = 256  # points that are laid at a time, beyond those that the formation needs
_OVERLAP = 32  # points that two stretches share; the last of them are laid again
_WORK_A_POINT = 80


def split_at(corners: Array, distance: float) -> tuple[Array, Array]:
    """A line up to a distance along it, and its corners after that."""
    arcs = arcs_of(corners)
    before = max(int(np.searchsorted(arcs, distance)), 1)
    return np.vstack([corners[:before], points_along(corners, arcs, np.array([distance]))]), corners[before:]


def _needed_ahead(store: Store) -> Array:
    """How much track each flock looks at, from its center."""
    anchors = anchors_of(store)
    return np.asarray(anchors.front + 2.5 * anchors.width + 2 * anchors.spacing + 3 * _OVERLAP * anchors.track_step)


def lay_first(store: Store, ground: Ground, flock: Flock, corners: Array) -> None:
    index = flock.index
    anchors = anchors_of(store)
    anchors.track_step[index] = min(anchors.spacing[index] / 2, 1.5 * anchors.radius[index])
    in_file = store.flocks.count[index] * anchors.spacing[index] + 4 * anchors.full_reach[index]
    _lay(store, ground, flock, np.empty((0, 6)), corners, 0, in_file + _needed_ahead(store)[index])


def lay_more(store: Store, ground: Ground) -> None:
    """For the flock that is nearest to running out."""
    anchors = anchors_of(store)
    left = (anchors.track_points - 1) * anchors.track_step - anchors.along - _needed_ahead(store)
    index = int(np.where(anchors.track_is_open, left, np.inf).argmin())
    flock = store.roster.by_index.get(index)
    plan = flock and plan_of(flock)
    if not (flock and plan) or plan.track is None or plan.unlaid is None or left[index] > 0:
        return
    step = anchors.track_step[index]
    tail = anchors.along[index] + anchors.front[index] - store.flocks.count[index] * anchors.spacing[index]
    passed = min(max(int((tail - anchors.full_reach[index]) / step) - _OVERLAP, 0), len(plan.track) - 2 * _OVERLAP)
    anchors.along[index] -= passed * step
    track = plan.track[passed:]
    _lay(
        store,
        ground,
        flock,
        track[:-_OVERLAP],
        np.vstack([track[-2 * _OVERLAP :, :2], plan.unlaid]),
        _OVERLAP,
        -left[index],
    )


def _lay(store: Store, ground: Ground, flock: Flock, kept: Array, corners: Array, shared: int, needed: float) -> None:
    """`corners` begin with the last `shared` points of `kept`."""
    index = flock.index
    anchors = anchors_of(store)
    plan = plan_of(flock)
    step = float(anchors.track_step[index])
    gauge = Gauge(
        mover_for(store, index), anchors.spacing[index], anchors.width[index] / 2, anchors.full_reach[index], step
    )
    length = needed + (_STRETCH + 2 * shared) * step
    whole = arcs_of(corners)[-1]
    is_last = whole < length + 2 * _OVERLAP * step
    stretch, unlaid = (corners, None) if is_last else split_at(corners, length)
    rows, goal_along = lay_track(ground, gauge, stretch, shared, is_last)
    plan.track = np.vstack([kept, rows[shared:]])
    plan.unlaid = unlaid
    agenda_of(store).joined_tracks = None
    anchors.track_points[index] = len(plan.track)
    anchors.track_is_open[index] = not is_last
    anchors.track_goal[index] = (len(kept) - shared) * step + goal_along + (0.0 if is_last else whole - length)
    store.state(Router).spend(_WORK_A_POINT * (len(rows) + _STRETCH))
