"""Keeping the ground in step with the obstacles, and with the blocks that frozen boids make."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import Polygon, TileMap
from ecsflock.engine.compiled import Array
from ecsflock.engine.navigation.ground import Ground, Solids, TileGrid
from ecsflock.engine.navigation.lattice import MOST_KEPT, Lattice, Lattices
from ecsflock.engine.spatial.capsules import CapsuleIndex, index_capsules
from ecsflock.engine.spatial.space import Space
from ecsflock.engine.store.state import Naming, Record, Records, State, in_memory, require

from .state.store import Store
from .system import Phase, System

_DENSE = 2.5  # diameters: frozen boids nearer each other than this make a block to go round


class Box(NamedTuple):
    middle: Array
    reach: Array

    def is_near(self, space: Space, places: Array, margin: Any) -> Array:
        return np.asarray((np.abs(space.shortest(places - self.middle)) <= self.reach + margin).all(axis=1))


@dataclass
class EarlierGround(Record):
    """What a lattice is made from, once the obstacles no longer show it."""

    size: tuple[float, ...]
    capsules: np.ndarray
    largest_body: float
    tiles: TileGrid | None


@dataclass
class GroundRecord(Record):
    born: int
    largest_body: float
    blocks: np.ndarray
    is_resized: bool  # the world has been given a size since it was made
    lattices: list[tuple[float, int, int, int, bool]]  # radius, stages built, begun, used, whether of this ground
    earlier: list[EarlierGround] = field(default_factory=list)  # for each that is not; format 1 has none
    live: Any = in_memory()  # the Ground, and the Lattices themselves


@dataclass
class SurveyRecord(Record):
    ground: GroundRecord | None
    changed: np.ndarray  # corners of a box round the obstacles that have changed since, if any have
    last_turn: int


class Survey(State[SurveyRecord]):
    name = "ground"
    record = SurveyRecord

    def __init__(self, store: Store) -> None:
        self._store = store
        self.ground: Ground | None = None
        self.lattices = Lattices()
        self.on_disturbance: list[Callable[[Box], None]] = []  # told where obstacles have come or gone
        self._no_capsules = np.empty((0, 2 * store.dims + 1))
        self._changed = self._frozen = self._blocks = self._no_capsules
        self._open_ground: CapsuleIndex | None = None

    @property
    def solid(self) -> CapsuleIndex:
        """What bodies collide with; empty if there are no obstacles."""
        space = self._store.space
        if self.ground:
            return self.ground.solid
        if self._open_ground is None or self._open_ground.space is not space:
            self._open_ground = index_capsules(space, self._no_capsules, max(space.size) + 1)
        return self._open_ground

    def refresh(self) -> None:
        """Make the ground anew if anything in it has changed."""
        store = self._store
        ground = self.ground
        if not (ground or store.obstacles.matter() or store.census.fixed or len(self._changed)):
            return
        changed = store.obstacles.changed_capsules()
        blocks = self._frozen_blocks(store)
        if len(self._changed):
            changed.append(self._changed)
        if ground and ground.blocks is not blocks:
            changed += [ground.blocks, blocks]
        if ground and ground.space is not store.space:
            changed.append(ground.solids.capsules)
        if changed and len(capsules := np.concatenate(changed)):
            for listener in self.on_disturbance:
                listener(_box_round(capsules, store.dims))
        if not store.obstacles.by_entity and not len(blocks):
            self.ground = None
            self.lattices.kept = []
        elif changed or not ground or ground.largest_body < store.census.largest_radius:
            self.ground = self._new_ground(store.space, blocks, store.census.largest_radius, store.clock.steps)
            self.lattices.forget_unused(store.clock.steps)
        store.obstacles.before.clear()
        self._changed = self._no_capsules

    def _new_ground(self, space: Space, blocks: Array, largest_body: float, born: int) -> Ground:
        placed = self._store.obstacles.all()
        solids = Solids(
            np.concatenate([self._no_capsules, *(each.capsules for each in placed)]),
            [each.obstacle.outline for each in placed if isinstance(each.obstacle, Polygon)],
            [each.obstacle for each in placed if isinstance(each.obstacle, TileMap)],
        )
        return Ground(space, solids, blocks, largest_body, born)

    def _frozen_blocks(self, store: Store) -> Array:
        """Capsules that join up frozen boids with too little room between them."""
        boids = store.boids
        census = store.census
        if not (census.fixed and (census.slots or census.targets) and store.dims == 2):
            self._frozen = self._blocks = self._no_capsules
            return self._blocks
        standing = store.flocks.frozen[boids.flock] & boids.solid & ~boids.kinematic
        frozen = np.column_stack([boids.position[standing], boids.radius[standing]])
        if not np.array_equal(frozen, self._frozen):
            points = store.space.wrapped(frozen[:, :2])
            radii = frozen[:, 2]
            distances, others = store.space.tree(points).nearest(points, 6)
            i, rank = np.nonzero(
                (distances < _DENSE * 2 * radii[:, None]) & (others != np.arange(len(points))[:, None])
            )
            i, j = np.unique(np.sort([i, others[i, rank]], axis=0), axis=1)
            ends = points[i] + store.space.shortest(points[j] - points[i])
            blocks = np.unique(np.column_stack([points[i], ends, radii[i]]), axis=0)
            blocks = blocks if len(blocks) else self._no_capsules
            self._blocks = self._blocks if np.array_equal(blocks, self._blocks) else blocks
            self._frozen = frozen
        return self._blocks

    def capture(self, name_of: Naming) -> SurveyRecord:
        changed = np.concatenate([self._changed, *self._store.obstacles.changed_capsules()])
        return SurveyRecord(
            self._described(len(changed) > 0), _bounding(changed, self._store.dims), self.lattices.last_turn
        )

    def _described(self, is_changed: bool) -> GroundRecord | None:
        if not (ground := self.ground):
            return None
        kept = list(self.lattices.kept)
        is_resized = ground.space is not self._store.space
        outdated = [each for each in kept if is_changed or is_resized or not each.is_current(ground)]
        lattices = [(each.radius, each.stage, each.begun, each.used, each not in outdated) for each in kept]
        grounds = [each.ground for each in outdated]
        earlier = [
            EarlierGround(each.space.size, each.mapped_capsules, each.largest_body, each.tiles) for each in grounds
        ]
        return GroundRecord(
            ground.born, ground.largest_body, ground.blocks, is_resized, lattices, earlier, (ground, kept)
        )

    def check(self, record: SurveyRecord, records: Records) -> None:
        earlier = record.ground.earlier if record.ground else []
        for each in earlier:
            require(len(each.size) == 2 and each.largest_body > 0 and (not each.tiles or each.tiles.size > 0), "ground")
        blocks = [record.ground.blocks] if record.ground else []
        for capsules in (record.changed, *blocks, *(each.capsules for each in earlier)):
            fits = capsules.shape[1:] == self._no_capsules.shape[1:] and capsules.dtype == float
            require(fits and np.isfinite(capsules).all(), "ground")
        if ground := record.ground:
            require(ground.largest_body > 0 and len(ground.lattices) <= MOST_KEPT, "ground")
            for radius, stages, *_ in ground.lattices:
                require(self._store.dims == 2 and radius > 0 and 0 <= stages <= Lattice.STAGES, "ground")

    def restore(self, record: SurveyRecord, entity_for: Naming) -> None:
        self._changed = record.changed
        self.lattices.last_turn = record.last_turn
        self._frozen = self._blocks = self._no_capsules
        self.ground = None
        self.lattices.kept = []
        if recorded := record.ground:
            self.ground, kept = recorded.live or self._rebuilt(recorded)
            self.lattices.kept = list(kept)
            self._blocks = self.ground.blocks
            for lattice, (_, stages, _, used, _) in zip(kept, recorded.lattices, strict=True):
                lattice.stage = 0
                lattice.build(stages)  # those that were ready must be, or later routes would come a step late
                lattice.used = used

    def _rebuilt(self, record: GroundRecord) -> tuple[Ground, list[Lattice]]:
        space = Space(*self._store.space) if record.is_resized else self._store.space
        blocks = record.blocks if len(record.blocks) else self._no_capsules
        ground = self._new_ground(space, blocks, record.largest_body, record.born)
        earlier = iter(record.earlier)
        lattices = [
            Lattice(ground if is_current else self._as_it_was(next(earlier, None), ground), radius, begun)
            for radius, _, begun, _, is_current in record.lattices
        ]
        return ground, lattices

    def _as_it_was(self, earlier: EarlierGround | None, now: Ground) -> Ground:
        if earlier is None:
            return Ground(now.space, now.solids, now.blocks, now.largest_body, now.born)
        space = Space.of(earlier.size if any(earlier.size) else None, now.space.edges)
        ground = Ground(space, Solids(earlier.capsules, [], []), self._no_capsules, earlier.largest_body, 0)
        ground.tiles = earlier.tiles
        return ground

    def recover(self) -> None:
        self.ground = None
        self.lattices.kept = []


def _bounding(capsules: Array, dims: int) -> Array:
    """One capsule with the same box round it as all of these, or none."""
    if not len(capsules):
        return capsules
    points = capsules[:, :-1].reshape(-1, dims)
    return np.array([[*points.min(axis=0), *points.max(axis=0), capsules[:, -1].max()]])


def _box_round(capsules: Array, dims: int) -> Box:
    [bounds] = _bounding(capsules, dims)
    low, high = bounds[:-1].reshape(2, dims)
    return Box((low + high) / 2, (high - low) / 2 + bounds[-1])


def ground_of(store: Store) -> Ground | None:
    return store.state(Survey).ground


def solids_of(store: Store) -> CapsuleIndex:
    return store.state(Survey).solid


def lattices_of(store: Store) -> Lattices:
    return store.state(Survey).lattices


class SurveySystem(System):
    phase = Phase.SYNC - 10
    keeps_plans = True

    def run(self, store: Store) -> None:
        store.state(Survey).refresh()
