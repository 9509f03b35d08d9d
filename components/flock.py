"""A flock: its settings, its orders, and a read-only view of its members."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.store.row_store import RowStore
from ecsflock.engine.vectors import bearing_of, bearings_of

from .rules import Rules, Weights
from .settings import Settings
from .shapes import Along, Shape, lay_out


class FlockState(StrEnum):
    """What a flock is doing. Each is a string, and compares equal to it."""

    FREE = "free"
    """It has no formation and no order."""
    FORMING = "forming"
    """Members are going to new slots."""
    HOLDING = "holding"
    """It is formed, and has no order."""
    WHEELING = "wheeling"
    """It is turning to face its goal."""
    MARCHING = "marching"
    """It is on its way."""
    ARRIVED = "arrived"
    """It is at its last point, and at rest."""
    BLOCKED = "blocked"
    """There is no way there, or no room."""


class Leg(NamedTuple):
    """One stretch of an order."""

    goal: checks.Point | int  # a point, or an entity to follow
    facing: float | None = None
    speed: float | None = None
    stop_within: float = 0.0


class Membership(Protocol):
    """What a flock asks of the simulation about itself and its members."""

    @property
    def rules(self) -> Weights: ...
    def enroll(self, flock: Flock) -> None: ...
    def configure(self, flock: Flock, given: dict[str, Any]) -> None: ...
    def members(self, index: int) -> Array: ...
    def count(self, index: int) -> int: ...


class Command(Protocol):
    """What a flock asks of the systems that carry out orders. Its index is -1 once it is gone."""

    def reshape(self, flock: Flock, shape: Shape | None) -> None: ...
    def give(self, flock: Flock, legs: list[Leg], queue: bool = False, loop: bool = False) -> None: ...
    def check_leader(self, flock: Flock, entity: int) -> None: ...
    def legs_of(self, flock: Flock) -> tuple[Leg, ...]: ...
    def route_of(self, flock: Flock) -> Array: ...
    def state_of(self, flock: Flock) -> FlockState: ...
    def last_center_of(self, flock: Flock) -> checks.Point: ...
    def heading_of(self, flock: Flock) -> float | None: ...
    def slot_positions(self, flock: Flock, rows: Array) -> Array: ...


class Flock(Settings):
    """A group of boids with shared settings and orders. `Simulation.add_flock` makes one."""

    __slots__ = ("__weakref__", "_command", "_entity", "_formation", "_membership", "_removed", "_temporary", "store")

    def __init__(self, name: str, given: dict[str, Any], store: RowStore, membership: Membership, command: Command):
        self._name = name
        self._given = given
        self.store = store
        self._membership = membership
        self._command = command
        self._index = self._entity = -1
        self._formation: Shape | None = None
        self._removed = False
        self._temporary = False  # made by `group`: it goes when it is empty

    def __repr__(self) -> str:
        return f"Flock({self._name!r})"

    @property
    def name(self) -> str:
        """Its key in `sim.flocks`."""
        return self._name

    @property
    def entity(self) -> int:
        """The esper entity that carries this flock."""
        return self._entity

    @property
    def index(self) -> int:
        """The number that stands for this flock in `boids.flock`; -1 once it is gone."""
        return self._index

    @property
    def rules(self) -> Rules:
        """Each behavior's `weight`, 1 by default, and its switch `enabled`, by the rule's name."""
        self._enroll()
        return Rules(self._membership.rules, self._enroll)

    def _check_usable(self) -> None:
        if self._removed:
            raise ValueError(f"{self!r} has been removed from its simulation; make another with add_flock")

    def _enroll(self) -> int:
        """Join the simulation if not in it, as after `clear_database`, and return the index."""
        self.store.sync()
        self._check_usable()
        if self._index < 0:
            self._membership.enroll(self)
        return self._index

    def _apply(self, given: dict[str, Any]) -> None:
        self._enroll()
        self._membership.configure(self, given)

    # Orders

    @property
    def formation(self) -> Shape | None:
        """The shape that its members keep; None by default. It can be changed on the march."""
        return self._formation

    @formation.setter
    def formation(self, shape: Shape | None) -> None:
        if shape is not None:
            if not isinstance(shape, Shape):
                raise TypeError(f"formation must be a shape, such as Wedge(), or None, not {shape!r}")
            if isinstance(shape, Along) and self.store.dims == 3:
                raise ValueError("Along works only in the plane; in 3D choose another shape")
            # A faulty shape fails here, and not in a step.
            lay_out(shape, max(self.count, 1), self.radius, self.store.dims)
        self._enroll()
        self._command.reshape(self, shape)

    def move_to(
        self, point: checks.VectorLike, facing: float | None = None, speed: float | None = None, queue: bool = False
    ) -> None:
        """Go to a point, and stay. With `queue`, go there after the points already given, without stopping.

        `facing` is in radians, by default the way that it came. `speed` is in world units a second, by default three
        quarters of its slowest member's.
        """
        goal = checks.point(point, "the point to move to", self.store.dims)
        facing = None if facing is None else checks.finite(facing, "facing")
        self._order([Leg(goal, facing, _pace(speed))], checks.flag(queue, "queue"))

    def patrol(self, points: Iterable[checks.VectorLike], speed: float | None = None) -> None:
        """Go round these points until told otherwise. `speed` is as for `move_to`."""
        loop = checks.points(points, "a patrol", self.store.dims, least=2)
        self._order([Leg(tuple(point), None, _pace(speed)) for point in loop.tolist()], loop=True)

    def follow(self, entity: int, distance: float = 0.0, speed: float | None = None) -> None:
        """Keep the center within `distance` world units, 0 by default, of an entity that has a position."""
        leg = Leg(entity, None, _pace(speed), checks.not_negative(distance, "distance"))
        self.store.sync()
        self._command.check_leader(self, entity)
        self._order([leg._replace(goal=int(entity))])

    def halt(self) -> None:
        """Drop the order. A formation stops and holds; a crowd stops where it is."""
        is_crowd = self._formation is None and self.count
        self._order([Leg(self.center)] if is_crowd else [])

    def release(self) -> None:
        """Drop the order and the formation, and flock freely."""
        self.formation = None
        self._order([])

    def _order(self, legs: list[Leg], queue: bool = False, loop: bool = False) -> None:
        self._enroll()
        self._command.give(self, legs, queue, loop)

    @property
    def waypoints(self) -> list[checks.Point | int]:
        """What is left of its order: points, or the entity that it follows."""
        return [leg.goal for leg in self._command.legs_of(self)]

    @property
    def route(self) -> Array:
        """What is left of its way round obstacles to its next point, in world units; empty if it goes straight."""
        return checks.read_only(self._command.route_of(self))

    @property
    def state(self) -> FlockState:
        """A string: "free", "forming", "holding", "wheeling", "marching", "arrived" or "blocked"."""
        self.store.sync()
        return self._command.state_of(self)

    @property
    def busy(self) -> bool:
        """Whether it is forming, wheeling or marching."""
        return self.state in ("forming", "wheeling", "marching")

    # Members

    def _rows(self) -> Array:
        self.store.sync()
        return self._membership.members(self._index)

    def _column(self, name: str) -> Array:
        rows = self._rows()
        return checks.read_only(self.store.boids.buffers[name].take(rows, axis=0))

    @property
    def entities(self) -> list[int]:
        """Its members, oldest first. Its arrays are in this order."""
        return self._column("entity").tolist()  # type: ignore[no-any-return]

    @property
    def count(self) -> int:
        """How many members it has. Spawns and deletions show at once."""
        self.store.sync()
        return self._membership.count(self._index)

    @property
    def positions(self) -> Array:
        """A row for each member, in world units."""
        return self._column("position")

    @property
    def velocities(self) -> Array:
        """A row for each member, in world units a second."""
        return self._column("velocity")

    @property
    def headings(self) -> Array:
        """Each member's heading, in radians from +x towards +y."""
        return checks.read_only(bearings_of(self._column("heading")))

    @property
    def slot_positions(self) -> Array:
        """Where each member's slot is, in world units; its own position if it has none."""
        return checks.read_only(self._command.slot_positions(self, self._rows()))

    @property
    def center(self) -> checks.Point:
        """The mean of its members' positions, in world units; for an empty flock, where its formation last stood."""
        if len(positions := self.positions):
            return tuple(self.store.space.middle(positions).tolist())
        return self._command.last_center_of(self)

    @property
    def heading(self) -> float:
        """In radians: the way its formation faces or, without one, its members' mean heading."""
        forward = self._column("heading").sum(axis=0, dtype=float)
        of_formation = self._command.heading_of(self)
        return bearing_of(forward) if of_formation is None else of_formation


def _pace(speed: float | None) -> float | None:
    return None if speed is None else checks.positive(speed, "speed")
