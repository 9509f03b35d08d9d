"""Keeping boids outside obstacles that have come to them: sweeping them before one that slides, or putting them out."""

import numpy as np

from ecsflock.engine.compiled import HEAVY, Vector, Vectors, dot, kernel, parallel
from ecsflock.engine.ground.footprint import at_most, boxes_round
from ecsflock.engine.ground.lines import cast
from ecsflock.engine.ground.pieces import Ground, singling
from ecsflock.engine.ground.points import nearest_room
from ecsflock.engine.ground.sliding import allowed_move
from ecsflock.engine.spatial.space import is_near_box, shortest, wrapped

from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of, passage_of
from ..survey import Survey, ground_of
from ..system import Phase, System
from .walls import ClearedTable


class EvictionSystem(System):
    phase = Phase.SYNC - 10

    def run(self, store: Store) -> None:
        if not (ground := ground_of(store)):
            return
        boids = store.boids
        lows = highs = np.empty((0, store.dims))
        if disturbance := store.state(Survey).disturbance:
            lows, highs, slides = disturbance
            for number, slide in slides.items():
                [box] = at_most(1, boxes_round([store.obstacles.by_number[number].footprint], store.dims))
                low = np.minimum(box[0], box[0] - slide)
                high = np.maximum(box[1], box[1] - slide)
                _sweep(boids, ground, number, *(tuple(each.tolist()) for each in (slide, low, high)))
        _put_outside(boids, store.table(ClearedTable), ground, lows, highs, range(len(boids)))


@kernel
def _sweep(boids: BoidTable, ground: Ground, obstacle: int, slide: Vector, low: Vector, high: Vector) -> None:
    """As the obstacle sees it, each boid has made the opposite move, and has slid along it."""
    for row in range(len(boids)):
        here = boids.position[row]
        if boids.role[row] == Role.FIXED or not is_near_box(ground.space, here, low, high, boids.radius[row]):
            continue
        mover = mover_of(boids, row, False)
        if cast(ground, singling(mover, obstacle), here + slide, -slide)[0] < 1:
            push = slide + allowed_move(ground, singling(mover, obstacle), here + slide, -slide)
            boids.position[row] = wrapped(
                ground.space, here + allowed_move(ground, singling(mover, -obstacle), here, push)
            )


@parallel(4 * HEAVY)
def _put_outside(
    boids: BoidTable, cleared: ClearedTable, ground: Ground, lows: Vectors, highs: Vectors, rows: range
) -> None:
    """It looks at boids that are new, that the game has moved, or that a change has come near."""
    for row in rows:
        here = boids.position[row]
        jump = shortest(ground.space, here - cleared.position[row])
        is_clear = cleared.known[row] and cleared.passage[row] == passage_of(boids, row)
        is_clear &= dot(jump, jump) <= 1e-8 * boids.radius[row] ** 2
        for box in range(len(lows)):
            is_clear &= not is_near_box(ground.space, here, lows[box], highs[box], boids.radius[row])
        if not is_clear and boids.role[row] != Role.FIXED:
            boids.position[row] = wrapped(ground.space, nearest_room(ground, mover_of(boids, row, False), here)[1])
