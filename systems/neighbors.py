"""Exact neighbor queries, as lists of pairs."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Literal, get_args

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import HEAVY, LIGHT, Array, Floats, Ints, Vectors, inline, kernel, parallel
from ecsflock.engine.spatial.grid import Grid, build_grid
from ecsflock.engine.spatial.space import Space, shortest
from ecsflock.engine.spatial.walk import new_walk, walk
from ecsflock.engine.vectors import norms

from .state.store import Store
from .state.tables import BoidTable

MOST_PAIRS = 50_000_000
Among = Literal["all", "flockmates", "enemies"]
_AMONG = get_args(Among)
_ALL, _FLOCKMATES, _ENEMIES = range(3)
_MANY_NEIGHBORS = 64  # only these count towards giving up early, which spares the threads a shared write
_NO_ROOM = np.empty(0, np.int64)


class Pairs:
    """Boid `i[p]` has boid `j[p]` for a neighbor. Pairs are in order of `i`."""

    def __init__(self, store: Store, count: Array, j: Array) -> None:
        self._space = store.space
        self.positions = store.boids.position.copy()
        self.count = checks.read_only(count)  # of each boid's neighbors
        self.i = checks.read_only(np.repeat(np.arange(len(count)), count))
        self.j = checks.read_only(j)

    def __len__(self) -> int:
        return len(self.j)

    @cached_property
    def offset(self) -> Array:
        """From i to j, in world units."""
        offsets = np.empty((len(self), self._space.dims))
        _offsets(self._space, self.positions, self.i, self.j, offsets, range(len(self)))
        return checks.read_only(offsets)

    @cached_property
    def distance(self) -> Array:
        """From i to j, in world units."""
        return checks.read_only(norms(self.offset))

    def sum(self, values: Any) -> Array:
        """Add up a value for each pair into a row for each boid."""
        given = np.ascontiguousarray(values, float)
        if given.shape[:1] != (len(self),):
            raise ValueError(
                f"expected a value for each of the {len(self)} pairs, not shape {given.shape}; "
                "index a boid's array with near.i or near.j"
            )
        totals = np.zeros((len(self.count), *given.shape[1:]))
        _add_up(self._space, self.count, given.reshape(-1), totals.reshape(-1))
        return totals

    def mean(self, values: Any) -> Array:
        """Like `sum`, but the mean. A boid with no neighbors gets zero."""
        totals = self.sum(values)
        totals.T[...] /= np.maximum(self.count, 1)
        return totals


@parallel(LIGHT)
def _offsets(space: Space, positions: Vectors, i: Ints, j: Ints, out: Vectors, pairs: range) -> None:
    for pair in pairs:
        out[pair] = shortest(space, positions[j[pair]] - positions[i[pair]])


@kernel
def _add_up(space: Space, counts: Ints, values: Floats, totals: Floats) -> None:
    width = len(totals) // max(len(counts), 1)
    first = 0
    for row in range(len(counts)):
        for part in range(width):
            total = 0.0
            for pair in range(first, first + counts[row]):
                total += values[pair * width + part]
            totals[row * width + part] = total
        first += counts[row]


def pairs_within(store: Store, radius: float, among: str, include: Array | None = None) -> Pairs:
    boids = store.boids
    kind = _AMONG.index(checks.one_of(among, _AMONG, "kind of neighbor"))
    grid = build_grid(store.space, boids.position, radius, include)
    counts = np.zeros(len(boids), np.int64)
    total = np.zeros(1, np.int64)
    _find_pairs(boids, grid, radius, kind, counts, total, _NO_ROOM, range(len(grid.rows)))
    if counts.sum() > MOST_PAIRS:
        raise ValueError(
            f"neighbors({radius:g}) would make more than {MOST_PAIRS:,} pairs; "
            f"ask for the k nearest, as in neighbors({radius:g}, k=8), or use a smaller radius"
        )
    j = np.empty(counts.sum(), np.int64)
    if len(j):
        _find_pairs(boids, grid, radius, kind, counts, np.cumsum(counts) - counts, j, range(len(grid.rows)))
    return Pairs(store, counts, j)


@parallel(HEAVY)
def _find_pairs(
    boids: BoidTable, grid: Grid, radius: float, among: int, counts: Ints, firsts: Ints, j: Ints, places: range
) -> None:
    """With no room in `j`, count each boid's pairs, keeping a rough total in `firsts[0]`. With room, list them."""
    near = new_walk(grid)
    filling = len(j) > 0
    for place in places:
        row = grid.rows[place]
        found = walk(grid, grid.points[place], radius, near)
        count = 0 if filling or among != _ALL else found - 1
        for index in range(found if filling or among != _ALL else 0):
            other = grid.rows[near.places[index]]
            if _is_among(boids, among, row, other):
                if filling:
                    j[firsts[row] + count] = other
                count += 1
        if not filling:
            counts[row] = count
            if count > _MANY_NEIGHBORS:
                firsts[0] += count
                if firsts[0] > MOST_PAIRS:
                    return


@inline
def _is_among(boids: BoidTable, among: int, row: int, other: int) -> Any:
    if among == _ENEMIES:
        return boids.team[other] != boids.team[row]
    return other != row and (among == _ALL or boids.flock[other] == boids.flock[row])


def nearest_pairs(store: Store, k: int, radius: float, among: str) -> Pairs:
    boids = store.boids
    space = store.space
    checks.one_of(among, _AMONG, "kind of neighbor")
    k = min(k, max(len(boids) - 1, 1))
    if k * len(boids) > MOST_PAIRS:
        raise ValueError(f"k={k} for {len(boids):,} boids would make more than {MOST_PAIRS:,} pairs; lower k")
    points = space.wrapped(boids.position)
    best = np.full((len(boids), k), np.inf)
    found = np.zeros((len(boids), k), np.int64)
    for askers, candidates in _searches(boids, among):
        tree = space.tree(points[candidates])
        distances, places = tree.nearest(points[askers], k + (among != "enemies"), radius)
        others = candidates.take(places, mode="clip")
        distances = np.hstack([best[askers], np.where(others == askers[:, None], np.inf, distances)])
        order = np.argsort(distances, axis=1, kind="stable")[:, :k]
        best[askers] = np.take_along_axis(distances, order, 1)
        found[askers] = np.take_along_axis(np.hstack([found[askers], others]), order, 1)
    real = np.isfinite(best)
    return Pairs(store, real.sum(axis=1), found[real])


def _searches(boids: BoidTable, among: str) -> Iterator[tuple[Array, Array]]:
    """Sets of rows, each with the rows to look among."""
    labels = {"all": np.zeros(len(boids)), "flockmates": boids.flock, "enemies": boids.team}[among]
    order = np.argsort(labels, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(boids) else []
    if among != "enemies":
        yield from ((group, group) for group in groups)
        return
    pending = [groups]  # set half of the teams against the other half, so that many teams cost little more than two
    while pending:
        teams = pending.pop()
        if len(teams) > 1:
            halves = teams[: len(teams) // 2], teams[len(teams) // 2 :]
            these, those = map(np.concatenate, halves)
            yield from ((these, those), (those, these))
            pending += halves
