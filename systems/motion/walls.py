"""Walls that hold: no boid's step may end in an obstacle or pass through one."""

from ecsflock.engine.compiled import HEAVY, Flags, Table, Vector, Vectors, dot, length, parallel, routine
from ecsflock.engine.spatial.capsules import CapsuleIndex, capsules_near, free_run, from_spine
from ecsflock.engine.spatial.space import inside, wrapped

from ..state.store import Store
from ..state.tables import BoidTable, Role
from ..survey import ground_of
from ..system import Phase, System

_LAST_RESORT = 0.99  # of its radius: sliding keeps the full radius, so the sweep stops only what sliding missed


class ClearedTable(Table):
    """Where each boid was last known to be outside every obstacle."""

    saved_as = "cleared"

    known: Flags
    position: Vectors


class WallSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        ground = ground_of(store)
        if ground and ground.has_solids:
            _hold(store.boids, store.table(ClearedTable), ground.solid, store.clock.dt, range(len(store.boids)))


@routine
def allowed_move(solids: CapsuleIndex, point: Vector, move: Vector, radius: float) -> Vector:
    """The move, slid along whatever it would run into."""
    here = wrapped(solids.space, point)
    near = length(move) > solids.cell - radius
    for _ in range(4):  # in a corner, sliding along one wall leads into the other
        slid = False
        for place in capsules_near(solids, here):
            capsule = solids.listed[place]
            outward = from_spine(solids, capsule, here)
            distance = length(outward)
            gap = max(distance - solids.radius[capsule] - radius, 0.0)
            near |= gap < length(move)
            excess = -dot(move, outward) / distance - gap
            if excess > 1e-9 * radius:
                move = move + outward * (excess / distance)
                slid = True
        if solids.space.contains and length(inside(solids.space, point + move, 0.0) - point - move) > 1e-9 * radius:
            move = inside(solids.space, point + move, 0.0) - inside(solids.space, point, 0.0)
        if not slid:
            break
    return move * free_run(solids, point, move, radius * _LAST_RESORT) if near else move


@parallel(HEAVY)
def _hold(boids: BoidTable, cleared: ClearedTable, solids: CapsuleIndex, dt: float, rows: range) -> None:
    for row in rows:
        if boids.role[row] != Role.FIXED:
            wanted = boids.velocity[row] * dt
            move = allowed_move(solids, boids.position[row], wanted, boids.radius[row])
            if dot(move - wanted, move - wanted) > 0:
                boids.velocity[row] = move / dt
            cleared.position[row] = boids.position[row] + move
            cleared.known[row] = True
