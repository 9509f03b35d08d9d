"""Keeping the terrain in step with the obstacle entities, and putting boids that are inside one outside."""

from functools import cached_property
from typing import Any

import esper
import numpy as np

from ecsflock.components import (
    OBSTACLES,
    Array,
    BoidTable,
    ClearedTable,
    Flags,
    Obstacle,
    Polygon,
    Role,
    Space,
    Store,
    TileMap,
    TrailTable,
    dot,
    headings_of,
    kernel,
    shortest,
)

from ..system import Phase, System
from .terrain import SIGHT, Terrain, build_terrain, clearances, free_runs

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


class Ground:
    """The obstacles as they stand. A change makes a new one."""

    def __init__(self, store: Store, obstacles: list[Obstacle], blocks: Array, largest_body: float) -> None:
        self.space, self.obstacles, self.blocks = store.space, obstacles, blocks
        self.largest_body = largest_body
        self.capsules = np.concatenate([blocks[:0], *(obstacle.capsules for obstacle in obstacles)])
        self.solid = build_terrain(store.space, self.capsules, self.largest_body)
        # Routes also go round blocks of frozen boids. Those are kept apart by contacts, not by walls.
        self.mapped = self.solid
        if len(blocks):
            self.mapped = build_terrain(store.space, np.concatenate([self.capsules, blocks]), self.largest_body)
        self.born = store.clock.steps
        self.lattices: list[Any] = []

    def suits(self, store: Store) -> bool:
        return self.space is store.space and self.largest_body >= store.census.largest_radius

    @cached_property
    def _polygons(self) -> Any:
        outlines = [obstacle.outline for obstacle in self.obstacles if isinstance(obstacle, Polygon)]
        if not outlines:
            return None
        import shapely

        return shapely.STRtree(outlines)

    def free_runs(self, starts: Array, ends: Array, radius: float, short_way: bool = True) -> Array:
        if starts.shape != ends.shape:
            starts, ends = np.broadcast_arrays(starts, ends)
        starts, ends = np.ascontiguousarray(starts, float), np.ascontiguousarray(ends, float)
        shares = np.empty(len(starts))
        free_runs(self.mapped, starts, ends, radius * SIGHT, short_way, shares)
        return shares

    def sees(self, starts: Array, ends: Array, radius: float, short_way: bool = True) -> Array:
        """Whether a body can go straight from each start to each end."""
        return np.asarray(self.free_runs(starts, ends, radius, short_way) == 1)

    def clearances(self, points: Array, terrain: Terrain) -> tuple[Array, Array]:
        distances, ways_out = np.empty(len(points)), np.empty(points.shape)
        clearances(terrain, np.ascontiguousarray(points), distances, ways_out)
        return distances, ways_out

    def has_room(self, points: Array, radius: Array | float, terrain: Terrain) -> Array:
        """Whether a body at each point is in the world and clear of everything."""
        room = self.clearances(points, terrain)[0] >= np.multiply(radius, SIGHT)
        wrapped = self.space.wrapped(points)
        for obstacle in self.obstacles:
            if isinstance(obstacle, TileMap):
                room &= ~obstacle.covers(wrapped)
        if self._polygons is not None and len(clear := np.flatnonzero(room)):
            import shapely

            room[clear[self._polygons.query(shapely.points(wrapped[clear]), "intersects")[0]]] = False
        if self.space.contains:
            room &= ((points >= 0) & (points <= self.space.size)).all(axis=1)
        return np.asarray(room)


def ground_of(store: Store) -> Ground | None:
    return store.shared.get(Ground)


def terrain_of(store: Store) -> Terrain:
    """What bodies collide with; empty if there are no obstacles."""
    if ground := ground_of(store):
        return ground.solid
    if Terrain not in store.shared or store.shared[Terrain].space is not store.space:
        store.shared[Terrain] = build_terrain(store.space, np.empty((0, 2 * store.dims + 1)), max(store.space.size) + 1)
    return store.shared[Terrain]  # type: ignore[no-any-return]


class SurveySystem(System):
    phase = Phase.SYNC - 10

    def attach(self, store: Store) -> None:
        self._seen: object = None
        self._capsules: dict[tuple[Obstacle, int], Array] = {}  # by obstacle and revision
        self._frozen = self._blocks = np.empty((0, 2 * store.dims + 1))

    def run(self, store: Store) -> None:
        self.refresh(store)
        ground = ground_of(store)
        if ground and ground.obstacles:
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
        elif changed or not ground or not ground.suits(store):
            largest_body = max(largest_body, store.census.largest_radius)
            new = store.shared[Ground] = Ground(store, [shape for shape, _ in now], blocks, largest_body)
            if ground:  # those in use are kept, or a moving obstacle would keep any from being finished
                new.lattices = [each for each in ground.lattices if each.used >= store.clock.steps - 2]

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
