"""Route finding for flocks. At most one flock is routed in a step, so that no step is long and runs repeat."""

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Array
from ecsflock.engine.navigation.ground import Ground
from ecsflock.engine.navigation.lattice import Lattice, end_of_the_way
from ecsflock.engine.navigation.smoothing import smooth_path
from ecsflock.engine.vectors import bearing_of, dots, norms, points_along

from ..guidance.goals import Detour, DetourTable
from ..state.store import Store
from ..survey import ground_of, lattices_of
from ..system import Phase, System
from .agenda import agenda_of, plan_of, tracks_of
from .anchor import files_that_fit
from .frame import hold_places, marchers, stand_at
from .orders import way_is_clear
from .tables import SlotTable, Stage, anchors_of
from .tracks import make_track

_MOST_SCOUTS = 64


class RouteSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        ground = ground_of(store)
        roster = store.roster
        if ground is None:
            agenda = agenda_of(store)
            agenda.to_start.update(agenda.to_route)
            agenda.to_route.clear()
        elif store.dims == 2:
            anchors = anchors_of(store)
            lattices = lattices_of(store)
            step = store.clock.steps
            if ground.born == step:
                afoot = (anchors.spacing > 0) & ~anchors.waiting & ~anchors.dealing & ~store.flocks.frozen
                for index in np.flatnonzero(afoot).tolist():
                    _check_way(store, ground, roster.by_index[index])
            if agenda_of(store).to_route and lattices.last_turn < step and not _single_boids_turn(store):
                flock = roster.by_index[agenda_of(store).to_route[0]]
                if lattice := lattices.take_turn(
                    ground, float(anchors.radius[flock.index]), plan_of(flock).asked, step
                ):
                    agenda_of(store).to_route.pop(0)
                    _route(store, ground, lattice, flock)
                    if not lattice.is_current(ground) and plan_of(flock).track is not None:
                        _check_way(store, ground, flock)


def _single_boids_turn(store: Store) -> bool:
    """While both flocks and single boids wait, they have every other step."""
    return bool(store.clock.steps % 2 and (store.table(DetourTable).status == Detour.LOST).any())


def _check_way(store: Store, ground: Ground, flock: Flock) -> None:
    """The obstacles have changed: find a new way if the flock's has closed, or new ground for its slots."""
    index = flock.index
    anchors = anchors_of(store)
    slots = store.table(SlotTable)
    radius = anchors.radius[index]
    placed = store.roster.members(index)[slots.placed[store.roster.members(index)]]
    if (track := plan_of(flock).track) is not None:
        first = max(int((anchors.along[index] + anchors.back[index]) / anchors.track_step[index]), 0)
        ahead = track[first : int(anchors.track_goal[index] / anchors.track_step[index]) + 1, :2]
        if not ground.sees(ahead[:-1], ahead[1:], 0.7 * radius).all():
            agenda_of(store).to_start.add(index)
    elif anchors.ordered[index] and not anchors.at_rest_here[index]:
        if not way_is_clear(store, flock):
            agenda_of(store).to_start.add(index)
    elif not plan_of(flock).no_room and not ground.has_room(slots.position[placed], radius, ground.mapped).all():
        plan_of(flock).reshaped = True
        agenda_of(store).unsettle(index)


def _route(store: Store, ground: Ground, lattice: Lattice, flock: Flock) -> None:
    index = flock.index
    anchors = anchors_of(store)
    space = store.space
    rows = marchers(store, flock)
    anchors.waiting[index] = False
    scouts, nodes = _starting_points(store, ground, lattice, index, rows)
    if not len(nodes):  # shut in, with no room to move
        plan_of(flock).no_way = anchors.at_rest_here[index] = anchors.final[index] = True
        anchors.files[index] = 0
        return

    goal = np.clip(anchors.goal[index], 0, space.size) if space.contains else anchors.goal[index]
    half_width = anchors.width[index] / 2

    def way_to(goal: Array) -> tuple[Array, Array, bool]:
        end, source, reached = end_of_the_way(ground, lattice, goal, int(nodes[0]), anchors.stop_within[index])
        costs, toward = lattice.districts.search(source, nodes, half_width + lattice.radius)
        last = int(costs[nodes].argmax())  # a flock that is strung out starts its track at the tail
        corners = smooth_path(lattice.nodes, scouts[last], int(nodes[last]), toward, end, half_width + lattice.radius)
        return corners, end, reached

    corners, end, reached = way_to(goal)
    if reached and space.contains:  # or it would narrow to a file, only to get into a corner
        heading = bearing_of(corners[-1] - corners[-2])
        inward = stand_at(store, flock, len(rows), float(anchors.radius[index]), end, heading).center
        if norms(inward - end) > lattice.radius and ground.sees(end[None], inward[None], lattice.radius)[0]:
            corners, end, reached = way_to(inward)
    track, step, goal_along = make_track(
        ground, lattice, corners, anchors.spacing[index], half_width, anchors.full_reach[index]
    )
    if reached and anchors.stop_within[index]:
        goal_along = max(goal_along - anchors.stop_within[index], 0.0)
        end = points_along(track[:, :2], np.arange(len(track)), np.array([goal_along / step]))[0]
    plan_of(flock).track = track
    plan_of(flock).no_way = not reached
    plan_of(flock).planned_at = store.clock.time
    agenda_of(store).joined_tracks = None
    anchors.track_points[index] = len(track)
    anchors.track_step[index] = step
    anchors.track_goal[index] = goal_along
    anchors.track_end[index] = space.wrapped(end)
    anchors.stage[index] = Stage.MARCHING
    _step_on_track(store, ground, flock, rows, track)


def _starting_points(store: Store, ground: Ground, lattice: Lattice, index: int, rows: Array) -> tuple[Array, Array]:
    """The center, if most members can see it. Otherwise a sample of the members that are together. With their nodes."""
    positions = store.boids.position[rows]
    center = anchors_of(store).center[index, None]
    keeping_up = positions[~store.table(SlotTable).straggling[rows]]
    scouts = keeping_up if 2 * len(keeping_up) > len(rows) else positions
    scouts = scouts[:: len(scouts) // _MOST_SCOUTS + 1]
    if ground.sees(scouts, center, lattice.radius).mean() > 0.75 and lattice.attach(center)[0] >= 0:
        scouts = center
    nodes = lattice.attach(scouts)
    regions = lattice.region[nodes]
    together = (nodes >= 0) & (regions == np.bincount(regions[nodes >= 0], minlength=1).argmax())
    return scouts[together], nodes[together]


def _step_on_track(store: Store, ground: Ground, flock: Flock, rows: Array, track: Array) -> None:
    """Find each member's place along the track, and the width that there is. Slots are dealt in the next step."""
    index = flock.index
    anchors = anchors_of(store)
    space = store.space
    step = anchors.track_step[index]
    positions = store.boids.position[rows]
    # Only the start of the track: a later stretch may pass close by, behind a wall.
    strung_out = len(rows) * anchors.spacing[index] if anchors.files[index] else 0.0
    start = track[: int((strung_out + 4 * anchors.full_reach[index]) / step) + 8, :2]
    nearest = space.tree(start).nearest(space.wrapped(positions))[1][:, 0]
    offsets = space.shortest(positions - track[nearest, :2])
    forward = track[nearest, 2:4]
    along = nearest * step + dots(offsets, forward)
    aside = forward[:, 0] * offsets[:, 1] - forward[:, 1] * offsets[:, 0]
    slots = store.table(SlotTable)
    lost = ~ground.sees(positions, track[nearest, :2], anchors.radius[index])
    middle = float(np.median(along[~lost])) if not lost.all() else 0.0
    along[lost] = along[~lost].min(initial=middle)
    anchors.along[index] = middle
    anchors.front[index] = along.max() - middle
    anchors.back[index] = along.min() - middle
    hold_places(store, flock, rows, np.column_stack([along - middle, aside]))
    slots.straggling[rows] = lost
    slots.placed[rows] = True
    anchors.files[index] = files_that_fit(anchors, tracks_of(store), index)
