"""What a behavior sees: every boid, a row each."""

from typing import Any

import numpy as np

from ecsflock.components import BankTable, BoidTable, Data, Flock, Role, Sensed, SteeringTable, Store
from ecsflock.engine import checks
from ecsflock.engine.compiled import LIGHT, Array, in_shares

from .neighbors import Pairs, nearest_pairs, pairs_within

Place = checks.VectorLike | int | Flock | str | None  # a point, an entity, a flock or its name, or nothing


class Rows(np.ndarray):
    """A read-only column of vectors. Indexing it by an array of rows uses `take`, which is ten times faster."""

    def __getitem__(self, index: Any) -> Any:
        plain = self.view(np.ndarray)
        if type(index) is not np.ndarray or index.dtype != np.intp or index.ndim != 1 or not len(index):
            return plain[index]
        if index.view(np.uintp).max() >= len(plain):  # some are negative, or out of range
            return plain[index]
        taken = np.empty((len(index), *plain.shape[1:]), plain.dtype)

        def take(part: range) -> None:
            plain.take(index[part.start : part.stop], 0, taken[part.start : part.stop], "wrap")

        in_shares(take, range(len(index)), LIGHT)
        return taken

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array.view(np.ndarray)


def _column(name: str, doc: str) -> Any:
    def read(self: "Boids") -> Array:
        column = getattr(self.columns, name)
        return checks.read_only(column.view(Rows) if column.ndim == 2 else column)

    return property(read, doc=doc)


class Boids:
    """The arrays are read-only, and rows change between steps: keep entities, never rows."""

    position: Array = _column("position", "(n, dims)")
    velocity: Array = _column("velocity", "(n, dims)")
    heading: Array = _column("heading", "(n, dims) unit vectors")
    entity: Array = _column("entity", "esper's ids")
    flock: Array = _column("flock", "Each boid's `Flock.index`.")
    team: Array = _column("team", "Numbers that are equal for teammates.")
    rank: Array = _column("rank", "From FlockMember.")
    radius: Array = _column("radius", "The flock's, or the Body's.")
    max_speed: Array = _column("max_speed", "The flock's, or the Body's.")
    max_accel: Array = _column("max_accel", "The flock's, or the Body's.")
    perception_radius: Array = _column("perception_radius", "How far each sees.")
    separation_radius: Array = _column("separation_radius", "How far each keeps from teammates.")

    def __init__(self, store: Store) -> None:
        self._store = store
        self.columns: BoidTable = store.boids  # the same arrays as one argument for a kernel

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def dims(self) -> int:
        return self._store.dims

    @property
    def dt(self) -> float:
        return self._store.clock.dt

    @property
    def time(self) -> float:
        return self._store.clock.time

    @property
    def rng(self) -> np.random.Generator:
        return self._store.rng

    @property
    def sensed(self) -> Sensed:
        """Each boid's sums from the neighbor pass."""
        return self._store.table(Sensed)

    @property
    def steering(self) -> Array:
        """The weighted accelerations that earlier behaviors have asked for in this step."""
        return checks.read_only(self._store.table(SteeringTable).total)

    @property
    def scratch(self) -> Array:
        """A float32 (n, dims) array that a behavior may fill and return, to save making one."""
        return self._store.table(SteeringTable).scratch

    @property
    def bank(self) -> Array:
        """In 3D, each boid's roll in radians; positive is to the left."""
        return checks.read_only(self._store.table(BankTable).angle)

    @property
    def free(self) -> Array:
        """Which boids have no slot, order or Target, and are neither frozen nor Kinematic."""
        return np.asarray(self.columns.role == Role.FREE)

    def __getitem__(self, kind: type[Data]) -> Any:
        """The writable columns of a Data component; `.present` says which boids have it."""
        if not (isinstance(kind, type) and issubclass(kind, Data)):
            raise TypeError(f"boids[...] takes a subclass of Data, not {kind!r}")
        return self._store.table(kind._table)

    def of(self, flock: Flock | str) -> Array:
        """Which boids are in this flock."""
        found = self._store.roster[flock] if isinstance(flock, str) else flock
        return np.asarray(self.columns.flock == found.index)

    def locate(self, target: Place) -> tuple[Array, Array] | None:
        """The position and velocity of a point, an entity or a flock's center; None if it is gone or empty."""
        if isinstance(target, str):
            target = self._store.roster.get(target)
        if target is None:
            return None
        if isinstance(target, Flock):
            return (np.array(target.center), target.velocities.mean(axis=0)) if target.count else None
        if isinstance(target, int | np.integer):
            return self._store.locate(int(target))
        return np.array(checks.point(target, "target", self.dims)), np.zeros(self.dims)

    def offset_to(self, points: Any) -> Array:
        """From each boid to a point, or to its own row of `points`, the short way across wrapped edges."""
        return self._store.space.shortest(np.asarray(points, float) - self.columns.position)

    def neighbors(self, radius: float | None = None, *, k: int | None = None, among: str = "all") -> Pairs:
        """Pairs of each boid with those within `radius`, or its `k` nearest, or both.

        `among` is "all", "flockmates" or "enemies".
        """
        if radius is None and k is None:
            raise TypeError("neighbors needs a radius, or k for the k nearest")
        reach = np.inf if radius is None else checks.positive(radius, "radius")
        store, question = self._store, (reach, k, among)
        pairs = store.asked.get(question)  # behaviors that ask the same in one step share the answer
        if pairs is None or not np.array_equal(pairs.positions, self.columns.position):
            if k is None:
                pairs = pairs_within(store, reach, among)
            else:
                pairs = nearest_pairs(store, checks.whole(k, "k", least=1), reach, among)
            if store.stepping:
                store.asked[question] = pairs
        return pairs
