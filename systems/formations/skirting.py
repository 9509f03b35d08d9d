"""In 3D: a formation flies round spheres as a whole, and stops short of one that its goal is in."""

from ecsflock.engine.compiled import dot, filled, kernel, unit
from ecsflock.engine.ground.pieces import Ground, Mover, new_mover, resized
from ecsflock.engine.ground.points import clearance, has_room
from ecsflock.engine.navigation.spheres import way_past, way_to_room
from ecsflock.engine.spatial.space import inside, shortest
from ecsflock.engine.vectors import norms

from ..state.store import Store
from .tables import AnchorTable, anchors_of, mover_for

_LEAST_HEADWAY = 0.3  # of its speed, towards its goal: so no crevice between spheres can hold it for ever


def stop_outside(store: Store, ground: Ground, index: int) -> bool:
    """If its goal is in a sphere, move that out. Returns whether the flock must stop short."""
    anchors = anchors_of(store)
    ordered = anchors.goal[index].copy()
    _move_goal_out(anchors, ground, mover_for(store, index), index)
    return bool(norms(anchors.goal[index] - ordered) > anchors.stop_within[index])


@kernel
def _move_goal_out(anchors: AnchorTable, ground: Ground, mover: Mover, k: int) -> None:
    goal = inside(ground.space, anchors.goal[k], 0.0)
    if not has_room(ground, resized(mover, 0.0), goal):
        whole = resized(mover, anchors.reach[k] + 2 * mover.radius)
        anchors.goal[k] = anchors.center[k] + way_to_room(ground, whole, anchors.center[k], goal)


@kernel
def find_ways_round(anchors: AnchorTable, ground: Ground) -> None:
    for k in range(len(anchors)):
        anchors.way_round[k] = filled(ground.space.size, 0.0)
        if not anchors.ordered[k] or anchors.at_rest_here[k]:
            continue
        mover = new_mover(anchors.layer[k], anchors.terrain[k], anchors.reach[k] + anchors.radius[k])
        at_the_goal = clearance(ground, mover, anchors.goal[k], mover.radius)[0]
        way = shortest(ground.space, anchors.goal[k] - anchors.center[k])
        is_in_the_way, heading = way_past(
            ground, resized(mover, max(at_the_goal, 0.0)), anchors.center[k], way, anchors.velocity[k]
        )
        if is_in_the_way:
            anchors.way_round[k] = unit(heading + unit(way) * max(_LEAST_HEADWAY - dot(heading, unit(way)), 0.0))
