"""Questions that game logic asks about where boids are."""

from itertools import filterfalse

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.systems import Boids, Store


def _candidates(store: Store, flock: Flock | None) -> tuple[Array, Array, Array]:
    """Entities, ids and positions. Ids settle every order and tie, as entities' numbers differ between machines."""
    boids = store.boids
    if flock is None:
        return boids.entity, boids.id, boids.position
    rows = store.roster.members(flock.index)
    return boids.entity[rows], boids.id[rows], boids.position.take(rows, axis=0)


def _without(dead: list[int], entities: Array) -> list[int]:
    return list(filterfalse(set(dead).__contains__, entities.tolist()))


def _squared_distances(store: Store, positions: Array, point: checks.Point) -> Array:
    total = np.zeros(len(positions))
    for column, at, period in zip(positions.T, point, store.space.period, strict=True):  # faster than by rows
        offset = column - at
        total += (offset - np.rint(offset / period) * period if period else offset) ** 2
    return total


def in_circle(store: Store, center: checks.VectorLike, radius: float, flock: Flock | None) -> list[int]:
    dead = store.sync_but_for_deaths()
    entities, ids, positions = _candidates(store, flock)
    squared = _squared_distances(store, positions, checks.point(center, "center", store.dims))
    found = np.flatnonzero(squared <= np.square(checks.not_negative(radius, "radius")))
    return _without(dead, entities[found[np.lexsort((ids[found], squared[found]))]])


def in_rect(store: Store, corner: checks.VectorLike, opposite: checks.VectorLike, flock: Flock | None) -> list[int]:
    corners = checks.point(corner, "corner", store.dims), checks.point(opposite, "opposite", store.dims)
    dead = store.sync_but_for_deaths()
    entities, ids, positions = _candidates(store, flock)
    within = np.ones(len(entities), bool)
    for column, low, high, period in zip(positions.T, *np.sort(corners, axis=0), store.space.period, strict=True):
        within &= (column - low) % period <= high - low if period else (column >= low) & (column <= high)
    return _without(dead, entities[within][np.argsort(ids[within])])


def nearest(store: Store, point: checks.VectorLike, within: float | None, flock: Flock | None) -> int | None:
    dead = store.sync_but_for_deaths()
    entities, ids, positions = _candidates(store, flock)
    squared = _squared_distances(store, positions, checks.point(point, "point", store.dims))
    reach = np.inf if within is None else checks.not_negative(within, "within")
    if dead:
        squared[store.rows.of(dead) if flock is None else np.isin(entities, dead)] = np.inf
    if (least := squared.min(initial=np.inf)) == np.inf or least > reach * reach:
        return None
    tied = np.flatnonzero(squared == least)
    return int(entities[tied[ids[tied].argmin()]])


def nearest_enemies(store: Store, within: float | None, flock: Flock | None) -> dict[int, int]:
    reach = None if within is None else max(checks.not_negative(within, "within"), checks.SMALLEST)
    store.rows.tidy()  # the order of the rows settles ties
    near = Boids(store).neighbors(reach, k=1, among="enemies")
    boids = store.boids
    asked = slice(None) if flock is None else boids.flock[near.i] == flock.index
    pairs = np.stack([near.i[asked], near.j[asked]])
    return dict(zip(*boids.entity[pairs[:, np.argsort(boids.id[pairs[0]])]].tolist(), strict=True))


def entity_of(store: Store, boid_id: int) -> int | None:
    rows = np.flatnonzero(store.boids.id == checks.whole(boid_id, "id", most=int(checks.LARGEST)))
    return int(store.boids.entity[rows[0]]) if len(rows) else None
