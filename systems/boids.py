"""What a behavior sees: every boid, a row each."""

from typing import Any, Never, Protocol, cast

import numpy as np

from ecsflock.components import Data, Flock
from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute, HasAttributes
from ecsflock.engine.compiled import LIGHT, Array, in_shares
from ecsflock.engine.store.loans import LentTable

from .neighbors import Among, Pairs, nearest_pairs, pairs_within
from .state.store import Store
from .state.tables import BoidTable, Role
from .steering import BankTable, Sensed, SteeringTable

Place = checks.VectorLike | int | Flock | str | None  # a point, an entity, a flock or its name, or nothing


class _Vectors(np.ndarray):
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


class Sums(Protocol):
    """Each boid's sums over the others that it can see, a row each."""

    count: Array
    """Of flockmates."""
    offset: Array
    """Of the offsets to flockmates, in world units."""
    velocity: Array
    """Of flockmates' velocities, in world units a second."""
    crowding: Array
    """Of directions to teammates within the separation radius r, each times r / d - d / r at distance d."""
    threat: Array
    """The same for other teams, with r the perception radius."""


class _Column(Attribute[Array, Never]):
    pass


class Boids(HasAttributes):
    """Every boid, a row each. The arrays are read-only, and rows change between steps: keep entities, never rows.

    An array that is kept goes on showing the step in which it was read.
    """

    position = _Column()
    """(n, dims), in world units."""
    velocity = _Column()
    """(n, dims), in world units a second."""
    heading = _Column()
    """(n, dims) unit vectors."""
    entity = _Column()
    """esper's numbers."""
    id = _Column()
    """Each boid's number in order of birth, which is the same on every machine."""
    flock = _Column()
    """Each boid's `Flock.index`."""
    team = _Column()
    """Numbers that are equal for teammates."""
    rank = _Column()
    """From FlockMember."""
    radius = _Column()
    """In world units: the flock's, or the Body's."""
    max_speed = _Column()
    """In world units a second: the flock's, or the Body's."""
    max_accel = _Column()
    """In world units a second squared: the flock's, or the Body's."""
    mass = _Column()
    """The flock's, or the Body's; by default 1 for a radius of 5."""
    perception_radius = _Column()
    """How far each sees, in world units."""
    separation_radius = _Column()
    """How far each keeps from teammates, in world units."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.columns: BoidTable = store.boids  # the same arrays as one argument for a kernel

    def _get(self, attribute: Attribute[Any, Any]) -> Array:
        column = self._store.loans.lend(self.columns, attribute.name)
        return column.view(_Vectors) if column.ndim == 2 else column

    def __len__(self) -> int:
        return len(self.columns)

    @property
    def dims(self) -> int:
        """2 or 3."""
        return self._store.dims

    @property
    def dt(self) -> float:
        """The step under way, in seconds."""
        return self._store.clock.dt

    @property
    def time(self) -> float:
        """Seconds simulated before this step."""
        return self._store.clock.time

    @property
    def rng(self) -> np.random.Generator:
        """Seeded and saved with the simulation, so that runs which draw from it repeat."""
        return self._store.rng

    @property
    def sensed(self) -> Sums:
        """Each boid's sums from the neighbor pass."""
        return cast(Sums, LentTable(self._store.loans, self._store.table(Sensed), writable=False))

    @property
    def steering(self) -> Array:
        """What earlier behaviors have asked for in this step, weighted, in world units a second squared."""
        return self._store.loans.lend(self._store.table(SteeringTable), "total")

    @property
    def scratch(self) -> Array:
        """A float32 (n, dims) array that a behavior may fill and return, to save making one."""
        return self._store.table(SteeringTable).scratch

    @property
    def speed_scale(self) -> Array:
        """What multiplies each boid's top speed; 1 by default, and 0 stuns. Write it, and it stays so."""
        self._store.has_lent_speed_scales = True
        return self._store.loans.lend(self.columns, "speed_scale", writable=True)

    @speed_scale.setter
    def speed_scale(self, scales: Any) -> None:
        self.speed_scale[...] = scales

    @property
    def bank(self) -> Array:
        """In 3D, each boid's roll in radians; positive is to the left."""
        return self._store.loans.lend(self._store.table(BankTable), "angle")

    @property
    def free(self) -> Array:
        """Which boids have no slot, order or Target, and are neither frozen nor Kinematic."""
        return np.asarray(self.columns.role == Role.FREE)

    def __getitem__[D: Data](self, kind: type[D]) -> D:
        """The writable columns of a Data component; `.present` says which boids have it."""
        if not (isinstance(kind, type) and issubclass(kind, Data)):
            raise TypeError(f"boids[...] takes a subclass of Data, not {kind!r}")
        return cast(D, LentTable(self._store.loans, self._store.table(kind._table), writable=True))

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

    def neighbors(self, radius: float | None = None, *, k: int | None = None, among: Among = "all") -> Pairs:
        """Pairs of each boid with those within `radius` world units, or its `k` nearest, or both.

        `among` is "all", "flockmates" or "enemies".
        """
        if radius is None and k is None:
            raise TypeError("neighbors needs a radius, or k for the k nearest")
        reach = np.inf if radius is None else checks.positive(radius, "radius")
        store = self._store
        question = (reach, k, among)
        pairs = store.for_this_step.get(question)  # behaviors that ask the same in one step share the answer
        if pairs is None or not np.array_equal(pairs.positions, self.columns.position):
            if k is None:
                pairs = pairs_within(store, reach, among)
            else:
                pairs = nearest_pairs(store, checks.whole(k, "k", least=1), reach, among)
            if store.stepping:
                store.for_this_step[question] = pairs
        return pairs
