"""In 3D: single boids go round the spheres between them and their goal, or stop at one that it is in."""

from ecsflock.engine.compiled import HEAVY, braking_speed, filled, length, parallel
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.navigation.spheres import way_past, way_to_room
from ecsflock.engine.navigation.trips import BESIDE_A_WALL
from ecsflock.engine.spatial.space import shortest

from ..state.tables import BoidTable, Role, mover_of, top_speed
from .arrival import STUCK
from .goals import Detour, DetourTable, GoalTable, TargetTable, near_enough

_AS_NEAR_AS_CAN_BE = 0.5  # radii


@parallel(HEAVY)
def skirt_spheres(
    boids: BoidTable,
    goals: GoalTable,
    targets: TargetTable,
    detours: DetourTable,
    ground: Ground,
    dt: float,
    rows: range,
) -> None:
    for row in rows:
        if boids.role[row] < Role.SLOT:
            continue
        here = boids.position[row]
        mover = mover_of(boids, row, False)
        way = way_to_room(ground, mover, here, goals.point[row])
        short = length(shortest(ground.space, goals.point[row] - here) - way)
        is_shut_out = short > max(near_enough(boids, targets, row), BESIDE_A_WALL * mover.radius)
        is_in_the_way, heading = way_past(ground, mover, here, way, boids.velocity[row])
        if goals.remaining[row] == 0 or not (is_in_the_way or is_shut_out):
            goals.resting[row] &= detours.status[row] != Detour.HOPELESS
            detours.status[row] = Detour.NONE
            continue
        is_there = is_shut_out and length(way) < _AS_NEAR_AS_CAN_BE * mover.radius and not goals.moving[row]
        has_given_up = (
            detours.status[row] == Detour.HOPELESS and length(goals.point[row] - detours.goal[row]) < mover.radius
        )
        goals.pull[row] = goals.facing[row] = goals.carry[row] = filled(here, 0.0)
        if is_there or has_given_up or goals.stalled[row] > 2 * STUCK:
            detours.goal[row] = detours.goal[row] if has_given_up else goals.point[row]
            detours.status[row] = Detour.HOPELESS
        else:
            detours.status[row] = Detour.NONE
            goals.resting[row] = False
            goals.carry[row] = heading * min(
                braking_speed(length(way), 0.5 * boids.max_accel[row], dt), top_speed(boids, row)
            )
