"""Slow and fast ground: noting what each boid stands on."""

from ecsflock.engine.compiled import HEAVY, parallel
from ecsflock.engine.ground.pieces import Ground, is_even
from ecsflock.engine.ground.points import speed_at

from ..state.store import Store
from ..state.tables import BoidTable, mover_of
from ..survey import Survey
from ..system import Phase, System


class TerrainSystem(System):
    phase = Phase.SYNC - 10

    def run(self, store: Store) -> None:
        survey = store.state(Survey)
        if not (survey.has_obstacles or survey.may_be_uneven):
            return
        landscape = survey.landscape
        if landscape.is_uneven or survey.may_be_uneven:
            _feel_ground(store.boids, landscape.ground, range(len(store.boids)))
            survey.may_be_uneven = landscape.is_uneven


@parallel(2 * HEAVY)
def _feel_ground(boids: BoidTable, ground: Ground, rows: range) -> None:
    for row in rows:
        mover = mover_of(boids, row)
        speed = 1.0 if is_even(ground, mover) else speed_at(ground, mover, boids.position[row])
        boids.ground_speed[row] = speed if speed else 1.0
