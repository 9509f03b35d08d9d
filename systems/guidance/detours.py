"""Single boids that cannot go straight to their slot or their Target: asking for a route, and keeping to it."""

from typing import Any, NamedTuple

from ecsflock.engine.compiled import HEAVY, Vector, inline, length, parallel, routine, unit
from ecsflock.engine.ground.lines import free_run, sees, travel
from ecsflock.engine.ground.pieces import Block, Ground, Mover, is_even, minding, resized
from ecsflock.engine.ground.points import SIGHT, has_room, speed_at
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.navigation.trips import is_beside, is_direct
from ecsflock.engine.spatial.space import inside, shortest

from ..state.store import Store
from ..state.tables import Role, mover_of, passage_of, top_speed
from ..survey import Survey, ground_of
from ..system import Phase, System
from .errands import Errands, errands_of, to_goal
from .goals import Outcome
from .requests import answer_requests
from .skirting import skirt_spheres
from .waypoints import Waypoints, WaypointTable, ends_at_via, head_for_next
from .ways import Asking, Detour, near_enough, route_mover

_BETWEEN_LOOKS = 0.1  # seconds
_BETWEEN_RETRIES = 60  # steps
_DRIFT = 0.2  # of the distance to its goal: when that has moved so far, it asks again
_NOTICE = 0.5  # seconds before the end of a part of its route, at which it asks for the next
_NO_SLOWER = 1.02
_STUCK = 1.0  # stalls
# In radii:
_AT_HAND = 0.1
_AT_VIA = 0.3
_CORNERING = 3.0  # so near a corner it looks in every step, as a crowd may carry it past
_WIDE_BERTH = 2.0  # what a vehicle wants, to cut a corner
_SHORT_TRIP = 8.0  # too short to gain by going round to faster ground


class _Moment(NamedTuple):
    step: int
    dt: float
    period: int  # steps between a boid's looks
    changed_at: int  # the step at which the ground last did
    has_plugs: bool


class DetourSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        if not store.census.guided:
            return
        errands = errands_of(store)
        rows = range(len(store.boids))
        if (ground := ground_of(store)) is None:
            if errands.detours.status.any():
                errands.detours.clear(slice(None))
        elif store.dims == 3:
            skirt_spheres(errands, ground, rows)
        else:
            clock = store.clock
            survey = store.state(Survey)
            has_plugs = any(each.block == Block.PLUG for each in survey.marks)
            moment = _Moment(clock.steps, clock.dt, clock.steps_in(_BETWEEN_LOOKS), survey.changed_at, has_plugs)
            if (
                _find_way(errands, store.state(Waypoints).table, ground, moment, rows)
                and store.state(Router).has_work_left
            ):
                answer_requests(store)


@parallel(HEAVY, most_dims=2)
def _find_way(errands: Errands, waypoints: WaypointTable, ground: Ground, moment: _Moment, rows: range) -> int:
    """Returns how many want a route."""
    boids = errands.boids
    detours = errands.detours
    asking = 0
    for row in rows:
        distance = length(to_goal(errands, ground.space, row))
        if boids.role[row] < Role.SLOT or distance < _AT_HAND * boids.radius[row]:
            detours.status[row] = Detour.NONE
            detours.request[row] = Asking.NO
            detours.minds[row] = Block.FROZEN
            continue
        is_due = (moment.step + row) % moment.period == 0
        at_via = False
        if detours.status[row] == Detour.FOLLOWING:
            to_via = shortest(ground.space, detours.via[row] - boids.position[row])
            at_via = length(to_via) < _near_enough_to_via(errands, row, to_via, moment.dt)
            is_due |= at_via or length(to_via) < _CORNERING * boids.radius[row]
        elif detours.status[row] == Detour.NONE:  # it must not arrive through a wall
            is_told = errands.progress.has_stood[row] and errands.targets.announced[row] != Outcome.NONE
            is_due |= distance <= errands.goals.within[row] and not is_told
        if is_due:
            _look(errands, waypoints, ground, moment, row, at_via)
        asking += detours.request[row] != Asking.NO
    return asking


@inline
def _near_enough_to_via(errands: Errands, row: int, to_via: Vector, dt: float) -> Any:
    detours = errands.detours
    radius = errands.boids.radius[row]
    if ends_at_via(detours, row):
        return _AT_VIA * radius
    near = max(_AT_VIA * radius, top_speed(errands.boids, row) * dt)
    if errands.turning.radius[row]:  # it must begin its turn before the corner
        half_turn = length(detours.onward[row] - unit(to_via)) / (length(detours.onward[row] + unit(to_via)) + 1e-9)
        return max(near, radius, errands.turning.radius[row] * min(half_turn, 1.0))
    return near


@routine
def _look(errands: Errands, waypoints: WaypointTable, ground: Ground, moment: _Moment, row: int, at_via: bool) -> None:
    detours = errands.detours
    company = errands.company
    is_stuck = errands.progress.waited[row] > _STUCK and company.count[row] > 0
    is_held_up = is_stuck and (company.is_held[row] or company.is_queued[row])
    # Those at the back of a queue hear of what is at its head.
    has_heard = is_stuck and moment.has_plugs and detours.status[row] != Detour.HOPELESS
    is_news = has_heard and (detours.minds[row] < Block.PLUG or detours.asked[row] < moment.changed_at)
    detours.minds[row] = max(detours.minds[row], Block.PLUG.value * has_heard)
    is_close = length(to_goal(errands, ground.space, row)) < _CORNERING * errands.boids.radius[row]
    is_close &= errands.progress.stalled[row] > 0 or detours.is_walled[row]
    detours.is_walled[row] = is_close and not has_room(ground, mover_of(errands.boids, row), errands.goals.point[row])
    was_asking = detours.request[row] != Asking.NO
    detours.status[row], wants_route = _review(errands, waypoints, ground, moment, row, at_via, is_held_up)
    wants_route |= detours.status[row] == Detour.FOLLOWING and (is_news or was_asking)
    if not wants_route:
        detours.request[row] = Asking.NO
    elif detours.request[row] == Asking.NO:
        detours.request[row] = Asking.WAITING
        detours.asked[row] = moment.step
    if detours.status[row] == Detour.FOLLOWING:
        head_for_next(errands.boids, detours, waypoints, row)


@inline
def _review(
    errands: Errands,
    waypoints: WaypointTable,
    ground: Ground,
    moment: _Moment,
    row: int,
    at_via: bool,
    is_held_up: bool,
) -> tuple[Detour, bool]:
    """Its new status, and whether it wants a route. It may pass on to its next waypoint."""
    boids = errands.boids
    detours = errands.detours
    here = boids.position[row]
    goal = errands.goals.point[row]
    mover = route_mover(boids, detours, row)
    radius = mover.radius
    roomy = resized(mover, _WIDE_BERTH * radius) if boids.is_vehicle[row] else mover
    way = shortest(ground.space, goal - here)
    is_open = _can_reach(ground, mover, here, way, near_enough(boids, errands.goals, errands.targets, row))
    if is_open and _is_quickest(errands, ground, mover, row, way):
        has_corners = (
            boids.is_vehicle[row] and detours.status[row] == Detour.FOLLOWING and not ends_at_via(detours, row)
        )
        if not has_corners or sees(ground, roomy, here, goal):
            return Detour.NONE, False

    is_asking = detours.request[row] != Asking.NO
    may_ask_again = is_asking or detours.asked[row] <= moment.step - _BETWEEN_RETRIES
    may_have_opened = is_asking or (may_ask_again and detours.asked[row] < moment.changed_at)
    drift = length(shortest(ground.space, goal - detours.goal[row]))
    is_same_errand = drift < 2 * radius and detours.passage[row] == passage_of(boids, row)
    if detours.status[row] == Detour.HOPELESS and is_same_errand:
        return Detour.HOPELESS, may_have_opened
    via = detours.via[row]
    is_in_world = length(inside(ground.space, via, 0.0) - via) <= radius  # it may have shrunk
    if detours.status[row] != Detour.FOLLOWING or drift > 0.5 * length(way) + 4 * radius or not is_in_world:
        return Detour.LOST, True

    is_last = detours.next[row] == detours.end[row] - 1
    if detours.dead_end[row] and is_same_errand and (is_held_up or (is_last and errands.progress.waited[row] > _STUCK)):
        return Detour.HOPELESS, False
    wants_route = drift > _DRIFT * length(way) + 2 * radius or (detours.dead_end[row] and may_have_opened)
    wants_route |= is_held_up and may_ask_again
    if not is_last:
        if at_via or _can_skip(ground, roomy, here, via, waypoints.point[detours.next[row] + 1]):
            detours.next[row] += 1
            return Detour.FOLLOWING, wants_route
    elif at_via:
        is_hopeless = is_same_errand and not (detours.is_partial[row] or is_open)
        return (Detour.HOPELESS, False) if is_hopeless else (Detour.LOST, True)
    elif detours.is_partial[row]:
        wants_route |= length(shortest(ground.space, via - here)) < _NOTICE * boids.max_speed[row]
    # A new jam on its way is no reason to leave that.
    slim = minding(resized(mover, 0.5 * radius), min(mover.minds, Block.PLUG.value), mover.team)
    return (Detour.FOLLOWING, wants_route) if sees(ground, slim, here, via) else (Detour.LOST, True)


@routine
def _can_reach(ground: Ground, mover: Mover, here: Vector, way: Vector, near_enough: float) -> bool:
    """Whether going straight gets it there, or near enough with nothing solid between."""
    share = free_run(ground, mover, here, way, mover.radius * SIGHT)
    if share == 1:
        return True
    walls_only = minding(mover, Block.NONE.value, 0)
    if length(way) * (1 - share) > near_enough:
        return bool(is_beside(ground, walls_only, here + way * share, here + way))
    is_buried = speed_at(ground, walls_only, here + way) == 0
    return bool(is_buried or free_run(ground, walls_only, here, way * (1 - 1e-6), 0.0) == 1)


@routine
def _is_quickest(errands: Errands, ground: Ground, mover: Mover, row: int, way: Vector) -> bool:
    """Whether going straight is. A member near its slot, or any boid near its goal, only keeps off worse ground."""
    boids = errands.boids
    here = boids.position[row]
    if is_even(ground, mover):
        return True
    if boids.role[row] == Role.TARGET and length(way) > _SHORT_TRIP * mover.radius:
        return bool(is_direct(ground, mover, here, errands.goals.point[row]))
    at_the_goal = speed_at(ground, mover, here + way)
    slowest = min(boids.ground_speed[row], at_the_goal if at_the_goal else 1.0, 1.0)
    return bool(travel(ground, mover, here, way) * slowest <= _NO_SLOWER * length(way) + mover.radius)


@routine
def _can_skip(ground: Ground, mover: Mover, here: Vector, via: Vector, then: Vector) -> bool:
    if not sees(ground, mover, here, then):
        return False
    if is_even(ground, mover):
        return True
    round_about = travel(ground, mover, here, shortest(ground.space, via - here))
    round_about += travel(ground, mover, via, then - via)
    return bool(travel(ground, mover, here, shortest(ground.space, then - here)) <= round_about * (1 + 1e-6))
