"""In 3D: single boids go round the spheres between them and their goal, or stop at one that it is in."""

from ecsflock.engine.compiled import HEAVY, length, parallel
from ecsflock.engine.ground.pieces import Ground
from ecsflock.engine.navigation.spheres import way_past, way_to_room
from ecsflock.engine.navigation.trips import BESIDE_A_WALL

from ..state.tables import Role, mover_of
from .errands import Errands, to_goal
from .ways import Detour, near_enough

_AS_NEAR_AS_CAN_BE = 0.5  # radii
_STUCK = 2.0  # stalls


@parallel(HEAVY)
def skirt_spheres(errands: Errands, ground: Ground, rows: range) -> None:
    boids = errands.boids
    goals = errands.goals
    detours = errands.detours
    for row in rows:
        if boids.role[row] < Role.SLOT:
            continue
        here = boids.position[row]
        mover = mover_of(boids, row)
        straight = to_goal(errands, ground.space, row)
        way = way_to_room(ground, mover, here, goals.point[row])
        short = length(straight - way)
        is_shut_out = short > max(near_enough(boids, goals, errands.targets, row), BESIDE_A_WALL * mover.radius)
        is_in_the_way, heading = way_past(ground, mover, here, way, boids.velocity[row])
        is_buried_nearby = short > 0.01 * mover.radius and length(straight) <= goals.within[row]
        if is_buried_nearby or not (is_in_the_way or is_shut_out):
            detours.status[row] = Detour.NONE
            continue
        is_there = is_shut_out and length(way) < _AS_NEAR_AS_CAN_BE * mover.radius and not goals.moving[row]
        is_same_goal = length(goals.point[row] - detours.goal[row]) < mover.radius
        if detours.status[row] == Detour.HOPELESS and is_same_goal:
            continue
        is_hopeless = is_there or (errands.progress.stalled[row] > _STUCK and detours.status[row] == Detour.SKIRTING)
        detours.status[row] = Detour.HOPELESS if is_hopeless else Detour.SKIRTING
        detours.goal[row] = goals.point[row]
        detours.via[row] = here + heading * length(way)
        detours.onward[row] = heading
        detours.via_speed[row] = 0.0
