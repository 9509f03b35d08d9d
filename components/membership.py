"""A boid's flock, and its place in that flock's formation."""

from typing import Any, Never

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.store.handle import Handle

from .flock import Flock


def _flock(value: Any, name: str) -> Flock:
    if not isinstance(value, Flock):
        raise TypeError(f"{name} must be a Flock, from sim.add_flock or sim.flocks[name], not {value!r}")
    value._check_usable()
    return value


def _rank(value: Any, name: str) -> int:
    return value if type(value) is int and abs(value) < 2**31 else checks.whole(value, name, least=-(2**31))


class FlockMember(Handle):
    """With a Position and a Velocity, makes an entity a boid."""

    __slots__ = ()
    flock = Attribute[Flock, Flock](_flock)
    """The flock that it is in. Set it to change sides."""
    rank = Attribute[int, int](_rank)
    """Members of lower rank stand in front; 0 by default."""

    def __init__(self, flock: Flock, rank: int = 0) -> None:
        self._loosen(FlockMember.flock.checked(flock), FlockMember.rank.checked(rank), None)

    @property
    def id(self) -> int | None:
        """The boid's number in order of birth, from 0: the same on every machine, and through saves.

        It is None until the entity is a boid, which for one made inside a step is when that step ends.
        """
        self.flock.store.sync()
        return self._values()[2]  # type: ignore[no-any-return]

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.flock!r}, {self.rank})"


class FormationSlot(Handle):
    """A member's place, given by the library for as long as it has one. It is read-only."""

    __slots__ = ()
    index = Attribute[int, Never]()
    """Slot 0 is front left; numbers run left to right, then back."""
    offset = Attribute[checks.Point, Never]()
    """In world units from the formation's center: x forward, y to the left."""
    facing = Attribute[float, Never]()
    """Radians from the formation's heading."""

    def __init__(self) -> None:
        raise TypeError("the library gives out FormationSlots; set flock.formation to a shape")
