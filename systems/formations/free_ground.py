"""Moving slots that fall on an obstacle, or on a frozen boid, to free ground."""

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array, Vectors, dot, kernel
from ecsflock.engine.navigation.ground import Ground
from ecsflock.engine.navigation.lattice import Lattice
from ecsflock.engine.navigation.nodes import Nodes
from ecsflock.engine.spatial.space import shortest
from ecsflock.engine.vectors import norms

from ..state.store import Store
from ..state.tables import Role
from ..survey import ground_of, lattices_of
from .agenda import plan_of
from .frame import to_local, to_world
from .tables import anchors_of


def move_blocked_slots(store: Store, flock: Flock, offsets: Array) -> Array:
    """The offsets, with any that cannot be stood on moved."""
    index = flock.index
    ground = ground_of(store)
    radius = float(anchors_of(store).radius[index])
    points = to_world(store, index, offsets)
    moved = _off_fixed_boids(store, points, radius) if store.census.fixed else points
    if ground and store.dims == 2:
        center = anchors_of(store).center[index]
        fits = ground.has_room(moved, 1.03 * radius, ground.mapped)
        if not (fits.all() and ground.sees(moved, center[None], radius).all()):
            lattice = lattices_of(store).fitting(ground, radius, store.clock.steps, store.clock.steps)
            lattice.build(Lattice.STAGES)
            moved = _onto_free_ground(store, flock, ground, lattice, moved, fits)
    elif ground:
        distances, ways_out = ground.clearances(moved, ground.solid)
        moved = moved + ways_out * np.maximum(1.5 * radius - distances, 0)[:, None] * (distances < radius)[:, None]
    plan_of(flock).bent = not np.array_equal(moved, points)
    if not plan_of(flock).bent:
        return offsets
    return np.where((moved != points).any(axis=1, keepdims=True), to_local(store, index, moved), offsets)


def _off_fixed_boids(store: Store, points: Array, radius: float) -> Array:
    boids = store.boids
    rows = np.flatnonzero((boids.role == Role.FIXED) & boids.solid & ~boids.kinematic)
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


def _onto_free_ground(
    store: Store, flock: Flock, ground: Ground, lattice: Lattice, points: Array, fits: Array
) -> Array:
    """Keep the slots that are a short walk from the center. Put the rest on the nearest untaken ground."""
    anchors = anchors_of(store)
    index = flock.index
    space = store.space
    center = anchors.center[index]
    spacing = anchors.spacing[index]
    if not ground.has_room(center[None], lattice.radius, ground.mapped)[0]:  # gather round the nearest member
        members = store.boids.position[store.roster.members(index)]
        center = members[norms(space.shortest(members - center)).argmin()]
    source = int(lattice.attach(center[None])[0])
    if source < 0:
        plan_of(flock).no_room = True
        return points
    costs = lattice.distances(source, limit=4 * anchors.reach[index] + 8 * spacing)
    nodes = lattice.attach(points)
    straight = norms(space.shortest(points - center))
    walkable = (nodes >= 0) & (costs[nodes] < 1.5 * straight + 2 * spacing + 2 * lattice.cell)
    kept = fits & (walkable | ground.sees(points, center[None], lattice.radius))
    placed = np.vstack([points[kept], np.empty(((~kept).sum(), 2))])
    count = int(kept.sum())
    apart = float(np.clip(0.9 * spacing, 2.5 * lattice.radius, 3.6 * lattice.radius))
    for _ in range(2):  # near by first; a narrow passage may need the whole map
        reachable = np.flatnonzero(np.isfinite(costs) & (lattice.nodes.room > 0.02 * lattice.radius))
        candidates = lattice.nodes.point[reachable[np.argsort(costs[reachable], kind="stable")]]
        count = _spread_out(lattice.nodes, candidates, apart, placed, count)
        if count == len(points):
            break
        costs = lattice.distances(source)
    plan_of(flock).no_room |= count < len(points)
    result = points.copy()
    homeless = np.flatnonzero(~kept)[: count - kept.sum()]
    result[homeless] = placed[kept.sum() : count]
    return result


@kernel
def _spread_out(nodes: Nodes, candidates: Vectors, apart: float, placed: Vectors, count: int) -> int:
    """Fill `placed` up from `count` with the first candidates that keep apart from all before."""
    blocker = 0
    for candidate in range(len(candidates)):
        if count == len(placed):
            break
        for turn in range(count + 1):
            if turn == count:
                placed[count] = candidates[candidate]
                count += 1
                break
            offset = shortest(nodes.solids.space, placed[(blocker + turn) % count] - candidates[candidate])
            if dot(offset, offset) < apart * apart:
                blocker = (blocker + turn) % count
                break
    return count
