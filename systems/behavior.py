"""The base of every steering rule, ours and yours."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine import checks
from ecsflock.engine.compiled import LIGHT, Array, Flags, Floats32, Vectors32, dot, length, limit, parallel

from .boids import Boids
from .guidance.ways import CourseTable
from .state.store import Store
from .state.tables import BoidTable, FlockTable, Role
from .steering import SteeringTable
from .system import Phase, System

_EVERYONE = np.empty(0, bool)
_NO_GOALS = np.empty(0, np.float32)


class Behavior(System):
    """Returns accelerations for all boids at once. Once added, it has a switch and a weight on every flock."""

    phase: int = Phase.STEER
    """Its esper priority, unless `sim.add` is given one; `Phase.STEER` by default."""
    wakes = False
    """Whether it moves boids that have stopped at a goal; False by default."""
    immediate = False
    """Whether it changes velocities at once, with no blending or limit; False by default."""
    free_only = False
    """Whether it leaves alone boids that have a slot, an order or a Target; False by default."""
    flocks: Iterable[Flock | str] | Flock | str | None = None
    """It acts only on these; on all by default."""
    having: type | None = None
    """It acts only on entities that have a component of this class; on all by default."""
    hunts: Flock | str | int | None = None
    """A flock, its name or a boid, whose team those that it acts on do not avoid; None by default."""

    def steer(self, boids: Boids) -> Any:
        """An (n, dims) array of accelerations in world units a second squared, one vector for everyone, or None."""
        raise NotImplementedError(f"{type(self).__name__} must define steer(self, boids)")

    def attach(self, store: Store) -> None:
        if self.flocks is not None:
            self.flocks = _resolved(store, self.flocks)
        if not isinstance(self.having, type | None):
            raise TypeError(f"having must be a component's class, not {self.having!r}")
        store.rules.names.append(self.name)

    def detach(self) -> None:
        self.store.rules.names.remove(self.name)

    @property
    def chosen_flocks(self) -> list[Flock]:
        """Those that `flocks` names; empty if it acts on all."""
        return _resolved(self.store, self.flocks or [])

    @property
    def weights(self) -> Array:
        """This rule's weight for each `Flock.index`; zero where it is switched off."""
        return self.store.rules.in_force(self.name)[0]

    @property
    def _hunted_team(self) -> int | None:
        store = self.store
        quarry = store.roster.get(self.hunts) if isinstance(self.hunts, str) else self.hunts
        if isinstance(quarry, Flock) and quarry.index >= 0:
            return int(store.flocks.team[quarry.index])
        if isinstance(quarry, int) and quarry in store.rows.key_of:
            return int(store.boids.team[store.rows.of([quarry])[0]])
        return None

    @property
    def _rows_steered(self) -> Array:
        mask = self._mask(self.store)
        return np.flatnonzero((self.weights > 0)[self.store.boids.flock] & (mask if len(mask) else True))

    def run(self, store: Store) -> None:
        boids = store.boids
        rows = range(len(boids))
        if not rows:
            return
        name = self.name
        result = None if store.rules.in_force(name)[1] == 0 else self.steer(Boids(store))
        if result is None or not hasattr(self, "store"):  # it may have removed itself
            return
        weights, weight = store.rules.in_force(name)  # only now, as `steer` may have made a flock
        if store.loans.out:
            store.loans.call_in()
        mask = self._mask(store)
        steering = store.table(SteeringTable)
        census = store.census
        if self.immediate:
            self._apply_at_once(store, self._as_rows(result, np.float64), mask)
            return
        result = self._as_rows(result, np.float32)
        watched = None if store.watched_entity is None else store.watched
        before = None if watched is None else steering.total[watched].copy()
        yields = not self.wakes and census.guided
        if weight is None or yields or len(mask) or census.by_priority:
            pliancy = store.table(CourseTable).pliancy if yields else _NO_GOALS
            faults = _add_each(boids, store.flocks, steering, result, weights, mask, pliancy, rows)
        else:
            faults = _add_evenly(steering.total, result, weight, rows)
        if faults:
            self._refuse(result, mask)
        if before is not None:
            store.forces[self.name] = tuple((steering.total[watched] - before).tolist())

    def _as_rows(self, result: Any, dtype: type) -> Array:
        shape = self.store.boids.position.shape
        if type(result) is np.ndarray and result.shape == shape and result.dtype == dtype and result.flags.c_contiguous:
            return result
        who = f"{type(self).__name__}.steer"
        try:
            with np.errstate(over="ignore"):
                array: Array = np.asarray(result, dtype)
        except TypeError, ValueError:
            raise TypeError(f"{who} returned {result!r:.60}; expected an array of accelerations") from None
        if array.shape not in (shape, shape[1:]):
            raise ValueError(f"{who} returned shape {array.shape}; expected {shape[1:]} or {shape}")
        return np.ascontiguousarray(np.broadcast_to(array, shape))

    def _refuse(self, result: Array, mask: Array) -> None:
        sizes = np.nan_to_num(np.abs(result).max(axis=1), nan=np.inf)
        row = np.argmax(np.where(mask, sizes, 0) if len(mask) else sizes)
        raise ValueError(
            f"{type(self).__name__}.steer returned {tuple(result[row].tolist())} for entity "
            f"{self.store.boids.entity[row]}; accelerations must be finite, not NaN (is a distance zero?)"
        )

    def _apply_at_once(self, store: Store, result: Array, mask: Array) -> None:
        boids = store.boids
        rows = np.flatnonzero((boids.role != Role.FIXED) & (mask if len(mask) else True))
        if not (np.abs(result[rows]) < checks.LARGEST).all():
            self._refuse(result, mask)
        boids.velocity[rows] += result[rows] * self.weights[boids.flock[rows], None] * store.clock.dt

    def _mask(self, store: Store) -> Array:
        mask = _EVERYONE
        if self.flocks is not None:
            chosen = np.zeros(len(store.flocks) + 1, bool)  # a removed flock's index, -1, falls on the extra one
            chosen[[flock.index for flock in self.chosen_flocks]] = True
            mask = chosen[store.boids.flock]
        if self.having is not None:
            mask = store.having(self.having) & (mask if len(mask) else True)
        if self.free_only and store.census.guided:
            mask = (store.boids.role == Role.FREE) & (mask if len(mask) else True)
        return mask


def _resolved(store: Store, flocks: Iterable[Flock | str] | Flock | str) -> list[Flock]:
    if not isinstance(flocks, Flock | Iterable):
        raise TypeError(f"flocks must be a flock, its name, or a list of those, not {flocks!r}")
    listed = [flocks] if isinstance(flocks, Flock | str) else flocks
    return [flock if isinstance(flock, Flock) else store.roster[flock] for flock in listed]


@parallel(LIGHT)
def _add_evenly(total: Vectors32, result: Vectors32, weight: float, rows: range) -> int:
    """Returns how many results were not finite."""
    faults = np.int32(0)
    for row in rows:
        total[row] = after = total[row] + result[row] * weight
        faults = np.int32(faults + (not dot(after, after) < np.inf))
    return int(faults)


@parallel(LIGHT // 4)
def _add_each(
    boids: BoidTable,
    flocks: FlockTable,
    steering: SteeringTable,
    result: Vectors32,
    weights: Floats32,
    mask: Flags,
    pliancy: Floats32,
    rows: range,
) -> int:
    faults = 0
    for row in rows:
        flock = boids.flock[row]
        if weights[flock] == 0 or (len(mask) and not mask[row]):
            continue
        granted = result[row] * weights[flock]
        faults += not dot(granted, granted) < np.inf
        if len(pliancy) and boids.role[row] >= Role.SLOT:
            granted = granted * pliancy[row]
        if flocks.by_priority[flock]:
            granted = limit(granted, max(boids.max_accel[row] - steering.spent[row], np.float32(0)))
            steering.spent[row] += length(granted)
        steering.total[row] += granted
    return faults
