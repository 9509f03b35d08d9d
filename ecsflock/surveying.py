"""Questions that game logic asks about the map. None of them changes what happens next."""

from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.asking import all_sight, first_hit, rooms, speeds
from ecsflock.engine.ground.pieces import Mover
from ecsflock.engine.navigation.atlas import Build
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import Outcome
from ecsflock.systems import Store, Survey, landscape_of

_SHUT_IN = Outcome.SHUT_IN.value
_REACHED = Outcome.REACHED.value


class Route(NamedTuple):
    """A way for one body, as `Simulation.find_route` finds it."""

    points: Array
    """Its corners from start to end, a row each, in world units. Across a wrapped edge they run on, unwrapped."""
    length: float
    """In world units."""
    seconds: float
    """At the flock's `max_speed`, on the ground that it crosses."""
    reached: bool
    """Whether it ends at the goal, or beside it against a wall. If not, it ends as near as the body can get."""


class Hit(NamedTuple):
    """Where a ray first meets something solid."""

    entity: int
    """The obstacle's."""
    point: checks.Point
    """The point of contact, in world units."""
    normal: checks.Point
    """Out from the obstacle there, of length 1."""
    distance: float
    """How far the ray went, in world units; 0 if it began inside."""


def mover_of_flock(store: Store, flock: Flock | None, radius: float) -> Mover:
    if flock is None:
        return Mover(0, 0, radius)
    return Mover(store.flocks.layer.item(flock.index), store.flocks.terrain.item(flock.index), radius)


def find_route(store: Store, start: checks.VectorLike, goal: checks.VectorLike, flock: Flock) -> Route:
    if store.dims == 3:
        raise ValueError("routes are found only in the plane, and this simulation is 3D")
    start = checks.point(start, "start", 2)
    goal = checks.point(goal, "goal", 2)
    flocks = store.flocks
    index = flock._index
    build = Build.of(flocks.layer.item(index), flocks.terrain.item(index), flocks.radius.item(index))
    desk = store.state(Router).route(landscape_of(store), build, start, goal)
    trips = desk.trips
    if (outcome := trips.outcome.item(0)) == _SHUT_IN:
        return Route(np.array([start]), 0.0, 0.0, False)
    points = desk.corners.point[: trips.count.item(0)].copy()
    return Route(points, trips.length.item(0), trips.travel.item(0) / flocks.max_speed.item(index), outcome == _REACHED)


def raycast(
    store: Store, start: checks.VectorLike, end: checks.VectorLike, radius: float, flock: Flock | None
) -> Hit | None:
    ends = checks.point(start, "start", store.dims), checks.point(end, "end", store.dims)
    mover = mover_of_flock(store, flock, checks.not_negative(radius, "radius"))
    landscape = landscape_of(store)
    found = np.empty((2, store.dims))
    number, distance = first_hit(landscape.ground, mover, *ends, found)
    if not number:
        return None
    point, normal = found.tolist()
    return Hit(store.state(Survey).entities[number], tuple(point), tuple(normal), distance)


def _one_or_many(value: Any, name: str, dims: int) -> tuple[Array, bool]:
    """As rows, and whether it was one point."""
    if np.iterable(value) and not isinstance(value, np.ndarray | str):
        value = list(value)
    is_one = not isinstance(value, np.ndarray | list) or (len(value) > 0 and not np.iterable(value[0]))
    return np.array([checks.point(value, name, dims)]) if is_one else checks.points(value, name, dims), is_one


def line_of_sight(store: Store, a: Any, b: Any, flock: Flock | None) -> Any:
    starts, is_one_start = _one_or_many(a, "a", store.dims)
    ends, is_one_end = _one_or_many(b, "b", store.dims)
    if not (is_one_start or is_one_end or len(starts) == len(ends)):
        raise ValueError(f"there are {len(starts)} points in a and {len(ends)} in b; give as many of each, or just one")
    ground = landscape_of(store).ground
    mover = mover_of_flock(store, flock, 0.0)
    seen = all_sight(ground, mover, starts, ends) & (speeds(ground, mover, starts) > 0)
    return bool(seen[0]) if is_one_start and is_one_end else seen


def is_free(store: Store, points: Any, radius: float, flock: Flock | None) -> Any:
    places, is_one = _one_or_many(points, "points", store.dims)
    mover = mover_of_flock(store, flock, checks.not_negative(radius, "radius"))
    free = rooms(landscape_of(store).ground, mover, places)
    return bool(free[0]) if is_one else free
