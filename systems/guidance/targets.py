"""Boids that have a Target of their own."""

import math

import esper
import numpy as np

from ecsflock.components import Target
from ecsflock.engine.compiled import (
    MEDIUM,
    Flags,
    Ints,
    Ints32,
    Vector,
    direction,
    filled,
    kernel,
    length,
    parallel,
    routine,
)
from ecsflock.engine.ground.footprint import boxes_round
from ecsflock.engine.ground.index import box_of
from ecsflock.engine.ground.pieces import Ground, Mover
from ecsflock.engine.ground.points import from_obstacle, has_room
from ecsflock.engine.spatial.space import Space, inside, shortest
from ecsflock.engine.store import esper_tables

from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of
from ..survey import landscape_of
from ..system import Phase, System
from .goals import TOUCHING, GoalTable, Outcome, TargetTable

_VIEWS = 24
_STEADYING = 0.1  # seconds over which a goal's velocity is averaged, as a game may move it by fits
_STILL = 0.01  # of the boid's max_speed
_JUMP = 4.0  # radii beyond a stride: a goal that moves so far at once is a new one
_JUST_OUTSIDE = 0.01  # radii: a point on an obstacle's very edge would have no side


class TargetSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        if not store.census.targets:
            return
        boids = store.boids
        targets = store.table(TargetTable)
        strangers = np.zeros(len(boids), bool)
        goals = store.table(GoalTable)
        if _track_boids(boids, targets, goals, store.rows.by_key, strangers):
            _track_others(store, targets, np.flatnonzero(strangers))
        _set_goals(boids, targets, goals, store.space, store.clock.dt, range(len(boids)))


@kernel
def _track_boids(boids: BoidTable, targets: TargetTable, goals: GoalTable, row_of: Ints32, strangers: Flags) -> int:
    """Look up the targets that are boids. Marks and counts those that are other entities, or gone."""
    count = 0
    for row in range(len(boids)):
        goals.obstacle[row] = goals.quarry[row] = goals.girth[row] = 0
        if targets.entity[row]:
            prey = row_of[targets.key[row]]
            if prey < len(boids) and boids.entity[prey] == targets.entity[row]:
                targets.point[row] = boids.position[prey]
                goals.quarry[row] = prey + 1
            else:
                strangers[row] = True
                count += 1
    return count


def _track_others(store: Store, targets: TargetTable, rows: np.ndarray) -> None:
    order = np.argsort(targets.entity[rows], kind="stable")
    entities, starts = np.unique(targets.entity[rows[order]], return_index=True)
    chased = zip(entities.tolist(), np.split(rows[order], starts[1:]), strict=True)
    for entity, chasers in sorted(chased, key=lambda pair: pair[1][0]):  # events must not follow entities' numbers
        if entity not in store.rows.key_of and _track_obstacle(store, targets, entity, chasers):
            continue
        if found := store.locate(entity):
            targets.point[chasers] = found[0]
            targets.key[chasers] = key = store.rows.key_of.get(entity, 0)
            store.table(GoalTable).quarry[chasers] = (store.rows.by_key[key] + 1) * (entity in store.rows.key_of)
            continue
        for chaser in store.boids.entity[chasers].tolist():
            target = esper_tables.component_of(chaser, Target)
            if esper.entity_exists(chaser) and target is not None and target.target == entity:
                esper_tables.take_off(chaser, target)
                store.events.post("target_lost", chaser)
        targets.announced[chasers] = Outcome.ARRIVED  # so that stopping now is not announced


def _track_obstacle(store: Store, targets: TargetTable, entity: int, chasers: np.ndarray) -> bool:
    """Returns whether it is one."""
    landscape = landscape_of(store)
    numbers = [
        placed.number for placed in store.obstacles.by_entity.get(entity, []) if placed.number in landscape.shown
    ]
    if numbers:
        pieces = np.concatenate([landscape.shown[number].rows for number in numbers])
        _find_edges(store.boids, targets, landscape.ground, pieces, chasers)
        goals = store.table(GoalTable)
        goals.obstacle[chasers] = numbers[0]
        boxes = boxes_round([landscape.shown[number].footprint for number in numbers], store.dims)
        low = boxes[:, 0].min(axis=0)
        high = boxes[:, 1].max(axis=0)
        goals.girth[chasers] = (high - low).mean() / 2
        goals.middle[chasers] = (low + high) / 2
    return bool(numbers)


@kernel
def _find_edges(boids: BoidTable, targets: TargetTable, ground: Ground, pieces: Ints32, rows: Ints) -> None:
    for index in range(len(rows)):
        row = rows[index]
        here = boids.position[row]
        mover = mover_of(boids, row)
        targets.point[row], is_open = _edge_from(ground, mover, pieces, here)
        if is_open or len(here) == 3:
            continue
        # Another obstacle covers that part, so look from all round for the nearest that is open.
        low, high = box_of(ground, pieces[len(pieces) - 1])
        least = np.inf
        for view in range(_VIEWS):
            outside = (low + high) * 0.5 + direction(here, view * math.tau / _VIEWS) * (0.6 * length(high - low))
            edge, is_open = _edge_from(ground, mover, pieces, outside)
            if is_open and length(shortest(ground.space, edge - here)) < least:
                least = length(shortest(ground.space, edge - here))
                targets.point[row] = edge


@routine
def _edge_from(ground: Ground, mover: Mover, pieces: Ints32, point: Vector) -> tuple[Vector, bool]:
    """The nearest point of an obstacle's edge, and whether a body has room beside that."""
    distance, away = from_obstacle(ground, pieces, point)
    edge = point - away * (distance if distance < np.inf else 0.0)
    return edge + away * (_JUST_OUTSIDE * mover.radius), has_room(
        ground, mover, edge + away * (TOUCHING * mover.radius)
    )


@parallel(MEDIUM)
def _set_goals(boids: BoidTable, targets: TargetTable, goals: GoalTable, space: Space, dt: float, rows: range) -> None:
    for row in rows:
        if boids.role[row] != Role.TARGET:
            continue
        radius = boids.radius[row]
        prey = goals.quarry[row] - 1
        nearest = 0.0
        if goals.obstacle[row]:
            nearest = (TOUCHING - _JUST_OUTSIDE) * radius
        elif prey >= 0 and boids.solid[row] and boids.solid[prey] and boids.layer[prey] == boids.layer[row]:
            nearest = TOUCHING * (radius + boids.radius[prey])
        goals.nearest[row] = nearest
        goals.within[row] = max(targets.stop_within[row] - _JUST_OUTSIDE * radius * (goals.obstacle[row] != 0), nearest)

        point = inside(space, targets.point[row], 0.0)
        step = shortest(space, point - goals.point[row])
        goals.is_new[row] = length(step) > _JUMP * radius + boids.max_speed[row] * dt
        drift = goals.drift[row] + (step * (1 / dt) - goals.drift[row]) * min(dt / _STEADYING, 1.0)
        # The nearest point of an edge moves with the boid.
        is_moving = length(drift) > _STILL * boids.max_speed[row] and not (goals.is_new[row] or goals.obstacle[row])
        goals.moving[row] = is_moving
        goals.drift[row] = drift * is_moving
        goals.point[row] = point
        goals.facing[row] = filled(point, 0.0)
