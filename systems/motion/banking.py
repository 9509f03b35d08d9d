"""Banking: in 3D, boids roll into their turns."""

from ecsflock.engine.compiled import LIGHT, dot, exp, left_of, parallel, single, unit

from ..state.store import Store
from ..state.tables import BoidTable
from ..steering import BankTable
from ..system import Phase, System

_GRAVITY = 0.3  # of max_accel: a sideways acceleration this large is a bank of 45 degrees
_ROLL_TIME = 0.15  # seconds


class BankingSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if store.dims == 3:
            _bank(
                store.boids,
                store.table(BankTable),
                store.clock.dt,
                1 - exp(-store.clock.dt / _ROLL_TIME),
                range(len(store.boids)),
            )


@parallel(LIGHT)
def _bank(boids: BoidTable, banks: BankTable, dt: float, rate: float, rows: range) -> None:
    for row in rows:
        velocity = single(boids.velocity[row])
        before = banks.velocity[row]
        sideways = dot(velocity - before, unit(left_of(velocity + before))) / (dt * _GRAVITY * boids.max_accel[row])
        wanted = sideways / (1 + 0.55 * abs(sideways))  # nearly its arctangent, and far cheaper
        angle = banks.angle[row] + (min(max(wanted, -1.3), 1.3) - banks.angle[row]) * rate
        banks.angle[row] = angle if abs(angle) > 1e-5 else 0.0
        banks.velocity[row] = velocity
