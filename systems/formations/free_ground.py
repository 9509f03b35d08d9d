"""Moving slots that fall on an obstacle, or on a frozen boid, to free ground."""

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.asking import nearest_rooms, rooms
from ecsflock.engine.navigation.surroundings import onto_free_ground
from ecsflock.engine.vectors import norms

from ..state.store import Store
from ..state.tables import Role
from ..survey import ground_of
from .agenda import plan_of
from .frame import to_local, to_world
from .tables import anchors_of, mover_for

_CLEAR_OF_A_SPHERE = 1.5  # radii


def move_blocked_slots(store: Store, flock: Flock, offsets: Array) -> Array:
    """The offsets, with any that cannot be stood on moved."""
    index = flock.index
    ground = ground_of(store)
    radius = float(anchors_of(store).radius[index])
    points = to_world(store, index, offsets)
    moved = _off_fixed_boids(store, index, points, radius) if store.census.fixed else points
    mover = mover_for(store, index)
    if ground and store.dims == 2:
        center = anchors_of(store).center[index]
        if not rooms(ground, mover, center[None])[0]:  # gather round the nearest member
            members = store.boids.position[store.roster.members(index)]
            center = members[norms(store.space.shortest(members - center)).argmin()]
        free, found = onto_free_ground(ground, mover, center, moved, float(anchors_of(store).spacing[index]))
        plan_of(flock).no_room |= not found.all()
        moved = np.where(found[:, None], free, moved)
    elif ground:
        outside = nearest_rooms(ground, mover._replace(radius=_CLEAR_OF_A_SPHERE * radius), moved)
        moved = np.where(rooms(ground, mover, moved)[:, None], moved, outside)
    plan_of(flock).bent = not np.array_equal(moved, points)
    if not plan_of(flock).bent:
        return offsets
    return np.where((moved != points).any(axis=1, keepdims=True), to_local(store, index, moved), offsets)


def _off_fixed_boids(store: Store, index: int, points: Array, radius: float) -> Array:
    boids = store.boids
    standing = (boids.role == Role.FIXED) & boids.solid & ~boids.kinematic
    rows = np.flatnonzero(standing & (boids.layer == anchors_of(store).layer[index]))
    if not len(rows):
        return points
    space = store.space
    distances, nearest = map(np.ravel, space.tree(boids.position[rows]).nearest(space.wrapped(points)))
    others = rows[nearest]
    offsets = space.shortest(points - boids.position[others])
    needed = 1.2 * (radius + boids.radius[others])
    offsets[distances < 1e-6 * radius, :2] = 1e-6 * radius
    ways = offsets / norms(offsets)[:, None]
    return np.asarray(points + ways * np.maximum(needed - distances, 0)[:, None])
