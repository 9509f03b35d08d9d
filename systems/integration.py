"""Moving each boid by its velocity."""

from ecsflock.components import BoidTable, Role, Store, in_stretches, kernel

from .system import Phase, System


class IntegrationSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        in_stretches(_advance, store.boids, store.clock.dt)


@kernel
def _advance(boids: BoidTable, dt: float) -> None:
    for row in range(len(boids)):
        boids.position[row] += boids.velocity[row] * (0.0 if boids.role[row] == Role.FIXED else dt)
