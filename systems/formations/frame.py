"""Going between a formation's own coordinates (x forward, y left) and the world's."""

import math
from typing import NamedTuple

import numpy as np

from ecsflock.components import Flock, Huddle, Shape, Slots, lay_out
from ecsflock.engine.compiled import Array, cos_sin

from ..state.store import Store, store_of
from .agenda import agenda_of, plan_of
from .tables import SlotTable, anchors_of


class Stand(NamedTuple):
    """A formation laid out in the world."""

    center: Array
    heading: float
    positions: Array
    facings: Array


def rotated(points: Array, angle: float) -> Array:
    cos, sin = cos_sin(float(angle))
    result = np.array(points, float)
    result[..., 0] = points[..., 0] * cos - points[..., 1] * sin
    result[..., 1] = points[..., 0] * sin + points[..., 1] * cos
    return result


def bounds(points: Array) -> tuple[Array, Array]:
    """The low and high corners. NumPy is ten times as fast at this along rows as down columns."""
    axes = points.T.copy()
    return axes.min(axis=1), axes.max(axis=1)


def to_world(store: Store, index: int, local: Array) -> Array:
    return np.asarray(anchors_of(store).center[index] + rotated(local, anchors_of(store).heading[index]))


def to_local(store: Store, index: int, points: Array) -> Array:
    return rotated(store.space.shortest(points - anchors_of(store).center[index]), -anchors_of(store).heading[index])


def marchers(store: Store, flock: Flock) -> Array:
    """The rows of the members that take slots."""
    rows = store.roster.members(flock.index)
    return np.asarray(rows[~store.boids.kinematic[rows]])


def shape_of(flock: Flock, radius: float) -> Shape:
    return flock.formation or Huddle(spacing=Huddle.SPACING_PER_RADIUS * radius)


def hold_places(store: Store, flock: Flock, rows: Array, local: Array) -> None:
    """After the frame has jumped: let members stand where they are in the new one, until slots are dealt."""
    slots = store.table(SlotTable)
    slots.offset[rows] = local
    slots.lag[rows] = 0
    anchors_of(store).closing[flock.index] = 0
    plan_of(flock).reshaped = True
    agenda_of(store).to_deal.add(flock.index)


def fitted_slots(
    store: Store, shape: Shape, count: int, radius: float, heading: float, bounded: bool = True
) -> tuple[Slots, bool]:
    """A shape's slots, and whether it had room.

    Shapes that can add ranks do so until they fit. Any other is squeezed, so that its slots stay distinct.
    """
    space = store.space
    room = math.inf
    slots = lay_out(shape, count, radius, store.dims)
    span = np.array(space.size[:2]) - (2 * radius if space.contains else slots.spacing)
    bounded &= space.contains or space.wraps

    def overflow(slots: Slots) -> float:
        low, high = bounds(rotated(slots.offsets[:, :2], heading))
        return float(((high - low) / np.maximum(span, 1e-9)).max())

    while (excess := overflow(slots) if bounded else 0.0) > 1 + 1e-9:
        room = float(np.ptp(slots.offsets, axis=0).max()) * min(1 / excess, 0.98)
        folded = lay_out(shape, count, radius, store.dims, room)
        if np.ptp(folded.offsets, axis=0).max() >= np.ptp(slots.offsets, axis=0).max():
            slots = slots._replace(offsets=slots.offsets / excess)
            break
        slots = folded
    return slots, excess <= 1 + 1e-9


def within_edges(store: Store, center: Array, offsets: Array, radius: float) -> Array:
    """The nearest center at which these world offsets are all inside containing edges."""
    if not store.space.contains:
        return center
    low, high = bounds(offsets)
    return np.asarray(np.clip(center, radius - low, store.space.size - high - radius))


def stand_at(store: Store, flock: Flock, count: int, radius: float, at: Array, heading: float) -> Stand:
    """Its whole shape, as near to `at` as containing edges allow."""
    slots, _ = fitted_slots(store, shape_of(flock, radius), count, radius, heading)
    offsets = rotated(slots.offsets, heading)
    center = within_edges(store, at, offsets, radius)
    return Stand(center, heading, store.space.wrapped(center + offsets), heading + slots.facings)


def place_anchor(flock: Flock, center: Array, heading: float) -> None:
    """For members that start in their slots."""
    anchors = anchors_of(store_of(flock))
    anchors.center[flock.index] = center
    anchors.velocity[flock.index] = 0
    anchors.heading[flock.index] = anchors.aim[flock.index] = heading
    plan_of(flock).anchored = True
