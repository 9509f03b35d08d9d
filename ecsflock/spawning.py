"""Making many boids at once, and deleting them all."""

import gc
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper
import numpy as np

from ecsflock.components import SPACING_PER_RADIUS, Flock, FlockMember, Heading, Position, Velocity
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, power
from ecsflock.engine.navigation.surroundings import onto_free_ground
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.handle import Values, loose
from ecsflock.engine.store.rows import MOST_BOIDS
from ecsflock.engine.vectors import directions, random_in_ball
from ecsflock.systems import Store, headings_of, landscape_of, place_anchor, stand_at, store_of

from .surveying import mover_of_flock

_AREA_EACH = 36.0  # in square radii: room for a loose flock
_STARTING_SPEED = 0.5  # of max_speed


def spawn(flock: Flock, count: Any, at: Any, facing: Any, positions: Any, velocities: Any, rank: Any) -> list[int]:
    store = store_of(flock)
    rank = FlockMember(flock, rank).rank
    facing = None if facing is None else checks.finite(facing, "facing")
    at = None if at is None else np.array(checks.point(at, "at", store.dims))
    if positions is not None:
        positions = checks.points(positions, "positions", store.dims)
        if at is not None or count not in (None, len(positions)):
            raise ValueError(f"give positions, or else count and at: {len(positions)} positions say how many and where")
        count = len(positions)
    elif count is None:
        raise TypeError("spawn needs a count, or positions")
    count = checks.whole(count, "count", most=MOST_BOIDS - len(store.boids))
    if velocities is not None:
        velocities = _velocities(velocities, count, store.dims)
    if not count:
        return []

    angles = None if facing is None else np.full(count, facing)
    in_slots = positions is None and at is not None and flock.formation is not None
    if in_slots:
        center, heading, positions, angles = stand_at(store, flock, count, flock.radius, at, facing or 0.0)
        if not flock.count:
            place_anchor(flock, center, heading)
    elif positions is None:
        positions = _scattered(store, flock, count, at)
        if velocities is None and flock.formation is None and not flock.frozen:
            ways = random_in_ball(store.rng, count, store.dims) if angles is None else directions(angles, store.dims)
            velocities = headings_of(ways, np.arange(count)) * min(_STARTING_SPEED * flock.max_speed, 30 * flock.radius)
    if at is not None:
        positions = _within_reach(store, flock, at, positions)
    velocities = np.zeros_like(positions) if velocities is None else velocities
    return _create(store, flock, positions, velocities, angles, rank)


def _velocities(given: Any, count: int, dims: int) -> Array:
    one_for_all = np.iterable(given) and len(given) and not np.iterable(given[0])  # type: ignore[arg-type, index]
    velocities = checks.points([given] if one_for_all else given, "velocities", dims)
    if not one_for_all and len(velocities) != count:
        raise ValueError(f"there are {len(velocities)} velocities for {count} boids; give one each, or one for all")
    return np.broadcast_to(velocities, (count, dims))


def _scattered(store: Store, flock: Flock, count: int, at: Array | None) -> Array:
    """Over the whole world or, with a point or no bounds, in a ball just large enough."""
    space = store.space
    dims = store.dims
    size = np.array(space.size)
    inset = np.minimum(flock.radius * space.contains, size / 2)
    if at is None and size.any():
        return np.asarray(inset + (size - inset - inset) * store.rng.random((count, dims)))
    unit_ball = math.pi if dims == 2 else math.pi * 4 / 3
    reach = flock.radius * math.sqrt(_AREA_EACH) * power((count - 1) / unit_ball, 1 / dims)
    points = (0 if at is None else at) + random_in_ball(store.rng, count, dims) * reach
    if space.contains:  # fold what sticks out back in
        span = np.maximum(size - 2 * inset, 1e-9)
        points = inset + span - np.abs((points - inset) % (2 * span) - span)
    return space.wrapped(points)


def _within_reach(store: Store, flock: Flock, at: Array, positions: Array) -> Array:
    """Any that are on an obstacle, or cut off from the point, are moved to free ground."""
    landscape = landscape_of(store)
    if store.dims == 3 or not landscape.shown:
        return positions
    mover = mover_of_flock(store, flock, flock.radius)
    spacing = SPACING_PER_RADIUS * flock.radius
    return store.space.wrapped(onto_free_ground(landscape.ground, mover, at, positions, spacing)[0])


def _create(
    store: Store, flock: Flock, positions: Array, velocities: Array, angles: Array | None, rank: int
) -> list[int]:
    """They come in as any boid does: at once, or when the step ends. If this is cut short, none is left."""
    with collector_paused():
        members = loose(FlockMember, [(flock, rank, None)] * len(positions))
        parts = [loose(Position, _as_tuples(positions)), loose(Velocity, _as_tuples(velocities)), members]
        if angles is not None:
            parts.append(loose(Heading, _as_tuples(angles[:, None])))
        entities: list[int] = []
        with store.changing:
            try:
                entities += map(esper.create_entity, *parts, strict=True)
            except BaseException:
                for entity in entities:
                    esper_tables.delete_now(entity)
                raise
        del parts, members
        store.sync()
    return entities


def _as_tuples(rows: Array) -> list[Values]:
    return list(zip(*rows.T.tolist(), strict=True))


@contextmanager
def collector_paused() -> Iterator[None]:
    """It would walk every boid's components over and over, which takes longer than making them."""
    was_enabled = gc.isenabled()
    try:
        gc.disable()
        yield
    finally:
        if was_enabled:
            gc.enable()


def delete_everything(store: Store) -> None:
    """Boids, flocks and obstacles. Call this in the right world."""
    store.end_step()
    store.sync(admit=False)
    for flock in list(store.roster.values()):
        store.roster.remove(flock)
    store.obstacles.delete_all()
    store.events.waiting.clear()
