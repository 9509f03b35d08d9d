"""A flock: its settings, its orders, and a read-only view of its members."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from enum import StrEnum
from types import NoneType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from .rules import Rules
from .settings import Settings
from .shapes import SHAPES, Along, Shape, lay_out
from .tables import Stage

if TYPE_CHECKING:
    from .store import Store


class FlockState(StrEnum):
    FREE = "free"
    FORMING = "forming"
    HOLDING = "holding"
    WHEELING = "wheeling"
    MARCHING = "marching"
    ARRIVED = "arrived"
    BLOCKED = "blocked"


_STATES = list(FlockState)  # in the order of Stage


class Leg(NamedTuple):
    """One stretch of an order."""

    goal: checks.Point | int  # a point, or an entity to follow
    facing: float | None = None
    speed: float | None = None
    stop_within: float = 0.0


class Flock(Settings):
    """A group of boids with shared settings and orders. `Simulation.add_flock` makes one."""

    __slots__ = ("__weakref__", "_entity", "_formation", "_removed", "plan", "store")

    def __init__(self, store: Store, name: str, given: dict[str, Any]) -> None:
        self.store, self._name, self._given = store, name, given
        self._index = self._entity = -1
        self._formation: Shape | None = None
        self._removed = False
        self.plan = Plan()

    def __repr__(self) -> str:
        return f"Flock({self._name!r})"

    @property
    def name(self) -> str:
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
        self.enroll()
        return Rules(self.store.rules, self.enroll)

    def check_usable(self) -> None:
        if self._removed:
            raise ValueError(f"{self!r} has been removed from its simulation; make another with add_flock")

    def enroll(self) -> int:
        """Join the simulation if not in it, as after `clear_database`, and return the index."""
        self.store.sync()
        self.check_usable()
        if self._index < 0:
            self.store.roster.enroll(self)
        return self._index

    def _apply(self, given: dict[str, Any]) -> None:
        self.enroll()
        self._given = given
        self.store.roster.publish(self)

    # Orders

    @property
    def formation(self) -> Shape | None:
        return self._formation

    @formation.setter
    def formation(self, shape: Shape | None) -> None:
        if shape is not None:
            if not isinstance(shape, Shape):
                raise TypeError(f"formation must be a shape, such as Wedge(), or None, not {shape!r}")
            if isinstance(shape, Along) and self.store.dims == 3:
                raise ValueError("Along works only in the plane; in 3D choose another shape")
            # A faulty shape fails here, and not in a step.
            lay_out(shape, max(len(self._rows()), 1), self.radius, self.store.dims)
        self.enroll()
        # One of ours cannot have been edited, so setting it again changes nothing.
        if shape is not self._formation or isinstance(shape, Along) or type(shape) not in (NoneType, *SHAPES.values()):
            self._formation = shape
            if isinstance(shape, Along):  # it says where to stand
                self._order([])
            self.plan.on_its_line = isinstance(shape, Along)
            self.store.roster.replan(self, reshape=True)

    def move_to(
        self, point: checks.VectorLike, facing: float | None = None, speed: float | None = None, queue: bool = False
    ) -> None:
        """Go to a point, and stay. With `queue`, go there after the points already given, without stopping."""
        goal = checks.point(point, "the point to move to", self.store.dims)
        facing = None if facing is None else checks.finite(facing, "facing")
        self._order([Leg(goal, facing, _pace(speed))], checks.flag(queue, "queue"))

    def patrol(self, points: Iterable[checks.VectorLike], speed: float | None = None) -> None:
        """Go round these points until told otherwise."""
        loop = checks.points(points, "a patrol", self.store.dims, least=2)
        self._order([Leg(tuple(point), None, _pace(speed)) for point in loop.tolist()], loop=True)

    def follow(self, entity: int, distance: float = 0.0, speed: float | None = None) -> None:
        """Keep the center within `distance` of an entity that has a position, wherever it goes."""
        leg = Leg(entity, None, _pace(speed), checks.not_negative(distance, "distance"))
        self.store.sync()
        if not checks.is_entity(entity) or self.store.locate(entity) is None:
            raise ValueError(f"cannot follow {entity!r}: it must be an entity that has a Position")
        if entity in self.store.boids.entity[self._rows()[~self.store.boids.kinematic[self._rows()]]]:
            raise ValueError(f"{self!r} cannot follow entity {entity}, its own member; put the leader in another flock")
        self._order([leg._replace(goal=int(entity))])

    def halt(self) -> None:
        """Drop the order. A formation stops and holds; a crowd stops where it is."""
        if self._formation is None and len(self._rows()):
            self._order([Leg(self.center)])
        else:
            self._order([])

    def release(self) -> None:
        """Drop the order and the formation, and flock freely."""
        self.formation = None
        self._order([])

    @property
    def waypoints(self) -> list[checks.Point | int]:
        """What is left of its order: points, or the entity that it follows."""
        return [leg.goal for leg in self.plan.legs]

    @property
    def route(self) -> Array:
        """What is left of its way round obstacles to its next point; empty if it goes straight."""
        track, anchors = self.plan.track, self.store.anchors
        if track is None:
            return checks.read_only(np.empty((0, self.store.dims)))
        here, goal = (
            round(arc[self._index] / anchors.track_step[self._index]) for arc in (anchors.along, anchors.track_goal)
        )
        return checks.read_only(track[min(here, goal) : goal + 1, :2])

    def _order(self, legs: list[Leg], queue: bool = False, loop: bool = False) -> None:
        index, plan = self.enroll(), self.plan
        if queue and plan.legs and not plan.reported:
            plan.legs.extend(legs)
            self.store.anchors.final[index] = False
        elif not legs or legs != list(plan.legs) or loop != plan.loops or self.state == "blocked" or not self.busy:
            plan.legs, plan.loops, plan.on_its_line = deque(legs), loop, plan.on_its_line and not legs
            self.store.roster.replan(self, reshape=False)

    # Members

    def _rows(self) -> Array:
        self.store.sync()
        return self.store.members(self._index)

    def _column(self, name: str) -> Array:
        rows = self._rows()
        return checks.read_only(getattr(self.store.boids, name).take(rows, axis=0))

    @property
    def entities(self) -> list[int]:
        """Its members, oldest first. The arrays below are in this order."""
        return self._column("entity").tolist()  # type: ignore[no-any-return]

    @property
    def count(self) -> int:
        self.store.sync()
        return int(self.store.flocks.count[self._index]) if self._index >= 0 else 0

    @property
    def positions(self) -> Array:
        return self._column("position")

    @property
    def velocities(self) -> Array:
        return self._column("velocity")

    @property
    def headings(self) -> Array:
        """Each member's heading, as an angle."""
        forward = self._column("heading").astype(float)
        return checks.read_only(np.arctan2(forward[:, 1], forward[:, 0]))

    @property
    def slot_positions(self) -> Array:
        """Where each member's slot is in the world; its own position if it has none."""
        return checks.read_only(self.store.slot_positions(self._rows()))

    @property
    def center(self) -> checks.Point:
        """The mean of its members' positions; for an empty flock, where its formation last stood."""
        if len(positions := self.positions):
            return tuple(self.store.space.middle(positions).tolist())
        return tuple(self.store.anchors.center[self._index].tolist()) if self._index >= 0 else (0.0,) * self.store.dims

    @property
    def heading(self) -> float:
        """The way its formation faces or, without one, its members' mean heading."""
        forward = self._column("heading").sum(axis=0, dtype=float)
        if self._formation is not None and self.plan.anchored:
            return math.remainder(self.store.anchors.heading[self._index], math.tau)
        return math.atan2(forward[1], forward[0])

    @property
    def state(self) -> FlockState:
        self.store.sync()
        return _STATES[self.store.anchors.stage[self._index] if self._index >= 0 else Stage.FREE]

    @property
    def busy(self) -> bool:
        return self.state in ("forming", "wheeling", "marching")


class Plan:
    """The part of a flock's orders that does not fit in columns."""

    def __init__(self) -> None:
        self.legs: deque[Leg] = deque()
        self.loops = False
        self.temporary = False  # made by `group`: it goes when it is empty
        self.anchored = False  # its anchor has been placed
        self.reported = False  # the end of this order has been announced
        self.reshaped = False  # the shape is new, so no member has a claim to its old slot
        self.on_its_line = False  # its shape is an Along, and it has not been ordered off
        self.unsettled = False  # its members have changed since the deal began
        self.bent = False  # some slots have been moved out of obstacles
        self.retries = 0
        self.no_way = False
        self.no_room = False
        self.outcome = ""  # the event that it last sent on coming to rest
        self.deal: Any = None  # a large flock's slots take several steps to deal
        self.asked = 0  # the step at which it began to wait for a route
        self.planned_at = 0.0  # when its route was found
        self.track: Array | None = None


def _pace(speed: float | None) -> float | None:
    return None if speed is None else checks.positive(speed, "speed")
