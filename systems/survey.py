"""Keeping the ground in step with the obstacle entities, and putting boids that are inside one outside."""

from typing import Any

import esper
import numpy as np

from ecsflock.components import (
    OBSTACLES,
    BoidTable,
    ClearedTable,
    Obstacle,
    Polygon,
    Role,
    Store,
    TileMap,
    TrailTable,
    headings_of,
)
from ecsflock.engine.compiled import Array, Flags, dot, kernel
from ecsflock.engine.navigation.ground import Ground, Solids
from ecsflock.engine.navigation.lattice import Lattices
from ecsflock.engine.spatial.capsules import CapsuleIndex, index_capsules
from ecsflock.engine.spatial.space import Space, shortest

from .system import Phase, System

_DENSE = 2.5  # diameters: frozen boids nearer each other than this make a block to go round


def check_obstacle(shape: Any, dims: int) -> None:
    if type(shape) not in OBSTACLES.values():
        raise TypeError(f"an obstacle is a Circle, a Wall, a Polygon or a TileMap, not {shape!r}")
    if shape.dims != dims:
        mend = "works only in the plane; use Circle((x, y, z), radius)" if dims == 3 else "is 3D; leave out z"
        raise ValueError(f"the simulation is {dims}D, but this {type(shape).__name__} {mend}")


def obstacles_in_world() -> dict[int, Obstacle]:
    found = {entity: shape for kind in OBSTACLES.values() for entity, shape in esper.get_component(kind)}
    return {entity: found[entity] for entity in sorted(found) if esper.entity_exists(entity)}


def _solids(obstacles: list[Obstacle], dims: int) -> Solids:
    capsules = np.concatenate([np.empty((0, 2 * dims + 1)), *(obstacle.capsules for obstacle in obstacles)])
    outlines = [obstacle.outline for obstacle in obstacles if isinstance(obstacle, Polygon)]
    return Solids(capsules, outlines, [obstacle for obstacle in obstacles if isinstance(obstacle, TileMap)])


def lattices_of(store: Store) -> Lattices:
    return store.shared.setdefault(Lattices, Lattices())  # type: ignore[no-any-return]


def ground_of(store: Store) -> Ground | None:
    return store.shared.get(Ground)


def solids_of(store: Store) -> CapsuleIndex:
    """What bodies collide with; empty if there are no obstacles."""
    if ground := ground_of(store):
        return ground.solid
    if CapsuleIndex not in store.shared or store.shared[CapsuleIndex].space is not store.space:
        store.shared[CapsuleIndex] = index_capsules(
            store.space, np.empty((0, 2 * store.dims + 1)), max(store.space.size) + 1
        )
    return store.shared[CapsuleIndex]  # type: ignore[no-any-return]


class SurveySystem(System):
    phase = Phase.SYNC - 10

    def attach(self, store: Store) -> None:
        self._seen: object = None
        self._capsules: dict[tuple[Obstacle, int], Array] = {}  # by obstacle and revision
        self._frozen = self._blocks = np.empty((0, 2 * store.dims + 1))

    def run(self, store: Store) -> None:
        self.refresh(store)
        ground = ground_of(store)
        if ground and ground.has_solids:
            suspects = np.zeros(len(store.boids), bool)
            if _find_suspects(store.boids, store.table(ClearedTable), store.space, suspects):
                _put_outside(store, ground, np.flatnonzero(suspects))

    def resume(self, store: Store, largest_body: float) -> None:
        """After a restore: take in the obstacles, which are not news to the boids."""
        store.shared.pop(Ground, None)
        self._capsules = {(shape, shape.revision): shape.capsules for shape in obstacles_in_world().values()}
        self.refresh(store, largest_body)

    def refresh(self, store: Store, largest_body: float = 0.0) -> None:
        """Make the ground anew if anything in it has changed."""
        ground, before = ground_of(store), self._capsules
        if self._seen != (version := (store.binder.changes, Obstacle.edits[0])):
            shapes = obstacles_in_world().values()
            for shape in shapes:
                check_obstacle(shape, store.dims)
            self._seen, self._capsules = version, {(shape, shape.revision): shape.capsules for shape in shapes}
        now, blocks = self._capsules, self._frozen_blocks(store)
        changed = [] if now is before else [(now if key in now else before)[key] for key in before.keys() ^ now.keys()]
        if ground and ground.blocks is not blocks:
            changed += [ground.blocks, blocks]
        if ground and ground.space is not store.space:
            changed += now.values()
        if changed:
            _disturb(store, np.concatenate(changed))
        if not now and not len(blocks):
            store.shared.pop(Ground, None)
        elif (
            changed
            or not ground
            or ground.space is not store.space
            or ground.largest_body < store.census.largest_radius
        ):
            largest_body = max(largest_body, store.census.largest_radius)
            solids = _solids([shape for shape, _ in now], store.dims)
            store.shared[Ground] = Ground(store.space, solids, blocks, largest_body, store.clock.steps)
            lattices_of(store).forget_unused(store.clock.steps if ground else 2**62)

    def _frozen_blocks(self, store: Store) -> Array:
        """Capsules that join up frozen boids with too little room between them."""
        boids, census = store.boids, store.census
        if not (census.fixed and (census.slots or census.targets) and store.dims == 2):
            if len(self._frozen):
                self._frozen = self._blocks = self._blocks[:0]
            return self._blocks
        standing = store.flocks.frozen[boids.flock] & boids.solid & ~boids.kinematic
        frozen = np.column_stack([boids.position[standing], boids.radius[standing]])
        if not np.array_equal(frozen, self._frozen):
            points, radii = store.space.wrapped(frozen[:, :2]), frozen[:, 2]
            distances, others = store.space.tree(points).query(points, [2, 3, 4, 5, 6])
            i, rank = np.nonzero(distances < _DENSE * 2 * radii[:, None])
            i, j = np.unique(np.sort([i, others[i, rank]], axis=0), axis=1)
            ends = points[i] + store.space.shortest(points[j] - points[i])
            self._frozen = frozen
            self._blocks = np.unique(np.column_stack([points[i], ends, radii[i]]), axis=0)
        return self._blocks


def _disturb(store: Store, capsules: Array) -> None:
    """Where obstacles have come or gone, boids are looked at again, and slots that were moved aside may go back."""
    if not len(capsules):
        return
    points = capsules[:, :-1].reshape(-1, store.dims)
    middle, reach = (points.min(axis=0) + points.max(axis=0)) / 2, np.ptp(points, axis=0) / 2 + capsules[:, -1].max()

    def near(places: Array, margin: Any) -> Array:
        return np.asarray((np.abs(store.space.shortest(places - middle)) <= reach + margin).all(axis=1))

    if ClearedTable in store.tables:
        store.table(ClearedTable).known[near(store.boids.position, store.census.largest_radius)] = False
    anchors = store.anchors
    touched = near(anchors.center, (anchors.reach + anchors.spacing)[:, None]) & (anchors.spacing > 0)
    for index in np.flatnonzero(touched).tolist():
        if (plan := store.roster.by_index[index].plan).bent:
            plan.reshaped = True
            store.roster.unsettle(index)


@kernel
def _find_suspects(boids: BoidTable, cleared: ClearedTable, space: Space, suspects: Flags) -> int:
    """Boids that are new, or that the game has moved."""
    count = 0
    for row in range(len(boids)):
        jump = shortest(space, boids.position[row] - cleared.position[row])
        moved = not cleared.known[row] or dot(jump, jump) > 1e-8 * boids.radius[row] ** 2
        if moved and boids.role[row] != Role.FIXED:
            suspects[row], count = True, count + 1
    return count


def _put_outside(store: Store, ground: Ground, rows: Array) -> None:
    """Straight out of whatever they touch or, failing that, to the nearest free ground in widening rings."""
    boids = store.boids
    rows = rows[~ground.has_room(boids.position[rows], boids.radius[rows], ground.solid)]
    distances, ways_out = ground.clearances(boids.position[rows], ground.solid)
    radii = boids.radius[rows].astype(float)
    either_side = np.column_stack([1.001 * radii - distances, -1.001 * radii - distances])
    tries = ways_out[:, None] * either_side[..., None]
    around = np.zeros((24, 2)) if store.dims == 2 else np.random.default_rng(0).normal(size=(48, 3))
    ways = headings_of(around, np.arange(len(around)))
    for ring in range(100):
        if not len(rows):
            return
        points = boids.position[rows, None] + tries
        room = ground.has_room(points.reshape(-1, store.dims), np.repeat(radii, points.shape[1]), ground.solid)
        room = room.reshape(len(rows), -1)
        freed = room.any(axis=1)
        boids.position[rows[freed]] = store.space.wrapped(points[freed, room[freed].argmax(axis=1)])
        if TrailTable in store.tables:  # or they would be drawn on their way out
            store.table(TrailTable).previous[rows[freed]] = boids.position[rows[freed]]
        rows, radii = rows[~freed], radii[~freed]
        tries = ways * (radii * 0.25 * 1.15**ring)[:, None, None]
