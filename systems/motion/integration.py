"""Moving each boid by its velocity."""

from ecsflock.engine.compiled import LIGHT, parallel

from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..system import Phase, System


class IntegrationSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        _advance(store.boids, store.clock.dt, range(len(store.boids)))


@parallel(LIGHT)
def _advance(boids: BoidTable, dt: float, rows: range) -> None:
    for row in rows:
        boids.position[row] += boids.velocity[row] * (0.0 if boids.role[row] == Role.FIXED else dt)
