"""Walls that hold: no boid's step may end in an obstacle or pass through one."""

from ecsflock.engine.compiled import HEAVY, Flags, Ints, Table, Vectors, dot, parallel
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.ground.sliding import allowed_move

from ..state.store import Store
from ..state.tables import BoidTable, Role, mover_of, passage_of
from ..survey import ground_of
from ..system import Phase, System


class ClearedTable(Table):
    """Where each boid was last known to be outside every obstacle."""

    saved_as = "cleared"

    known: Flags
    position: Vectors
    passage: Ints


class WallSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if ground := ground_of(store):
            _hold(store.boids, store.table(ClearedTable), ground, store.clock.dt, range(len(store.boids)))


@parallel(HEAVY)
def _hold(boids: BoidTable, cleared: ClearedTable, ground: Ground, dt: float, rows: range) -> None:
    for row in rows:
        if boids.role[row] != Role.FIXED:
            wanted = boids.velocity[row] * dt
            move = allowed_move(ground, mover_of(boids, row), boids.position[row], wanted)
            if dot(move - wanted, move - wanted) > 0:
                boids.velocity[row] = move / dt
            cleared.position[row] = boids.position[row] + move
            cleared.passage[row] = passage_of(boids, row)
            cleared.known[row] = True
