"""A boid's flock, and its place in that flock's formation."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ecsflock.engine import checks

from .flock import Flock
from .handle import Handle, field
from .tables import SlotTable

if TYPE_CHECKING:
    from .store import Store


def _flock(value: Any, name: str) -> Flock:
    if not isinstance(value, Flock):
        raise TypeError(f"{name} must be a Flock, from sim.add_flock or sim.flocks[name], not {value!r}")
    value.check_usable()
    return value


def _rank(value: Any, name: str) -> int:
    return value if type(value) is int and abs(value) < 2**31 else checks.whole(value, name, least=-(2**31))


class FlockMember(Handle):
    """With a Position and a Velocity, makes an entity a boid."""

    __slots__ = ()
    flock: Flock = field(0, _flock, "FlockMember.flock")
    rank: int = field(1, _rank, "FlockMember.rank", "Members of lower rank stand in front.")

    def __init__(self, flock: Flock, rank: int = 0) -> None:
        self._loosen([_flock(flock, "FlockMember.flock"), _rank(rank, "FlockMember.rank")])

    def _read(self) -> list[Any]:
        return self._read_rows(self._home, [self._row()])[0]

    @classmethod
    def _read_rows(cls, store: Store, rows: Any) -> list[list[Any]]:
        pairs = zip(store.boids.flock[rows].tolist(), store.boids.rank[rows].tolist(), strict=True)
        return [[store.roster.by_index[flock], rank] for flock, rank in pairs]

    def _write(self, store: Store, row: int) -> None:
        store.enlist(np.array([row]), self.flock, self.rank)

    def _check(self, store: Store, entity: int) -> None:
        if self.flock.store is not store:
            raise ValueError(f"entity {entity} is put in {self.flock!r}, which belongs to another simulation")
        self.flock.check_usable()


class FormationSlot(Handle):
    """A member's place, given by the library for as long as it has one."""

    __slots__ = ()
    index: int = field(0, None, "", "Slot 0 is front left; numbers run left to right, then back.")
    offset: checks.Point = field(1, None, "", "From the formation's center: x forward, y to the left.")
    facing: float = field(2, None, "", "Radians from the formation's heading.")

    def __init__(self) -> None:
        raise TypeError("the library gives out FormationSlots; set flock.formation to a shape")

    def _read(self) -> list[Any]:
        slots, row = self._home.table(SlotTable), self._row()
        return [int(slots.index[row]), tuple(slots.offset[row].tolist()), float(slots.facing[row])]
