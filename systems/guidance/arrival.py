"""Arrive-and-stop: the one place that says whether a boid is getting anywhere, and when its errand has ended."""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import MEDIUM, Codes, clamp, dot, inline, length, parallel
from ecsflock.engine.ground.pieces import Block
from ecsflock.engine.spatial.space import Space, shortest

from ..state.store import Store
from ..state.tables import Role, top_speed
from ..system import Phase, System
from .errands import Errands, errands_of, to_goal
from .goals import Outcome
from .progress import THERE, Hemming, Manner, Progress, stall_time
from .ways import Detour

# In radii:
_A_STEP_ON = 0.25  # the least that counts as getting anywhere
_IN_PLACE = 0.5
_AS_NEAR_AS_CAN_BE = 2.0
_GOT_AWAY = 4.0
# In stalls:
_MEMORY = 1.5  # of headway
_NESTLING = 0.15  # time to slide into a hollow of a heap
_OBSTRUCTED = 1.5  # after which it is as near as it will get
_SURE = 3.0  # that bodies which leave it no way are not about to move
_SHUT_IN = 8.0  # without moving, though it has a route: as when the friends on that cannot make way
_GETTING_NOWHERE = 40.0  # the same, while it is jostled to and fro
_GIVING_UP = 180.0  # whatever the cause
_AT_REST = 0.01  # of max_speed


class ArrivalSystem(System):
    phase = Phase.MOVE

    def run(self, store: Store) -> None:
        if not store.census.guided:
            return
        boids = store.boids
        news = np.zeros(len(boids), np.uint8)
        if _take_stock(errands_of(store), store.space, store.clock.dt, news, range(len(boids))):
            rows = np.flatnonzero(news)
            for entity, outcome in zip(boids.entity[rows].tolist(), news[rows].tolist(), strict=True):
                store.events.post("boid_blocked" if outcome == Outcome.BLOCKED else "boid_arrived", entity)


@parallel(MEDIUM // 2)
def _take_stock(errands: Errands, space: Space, dt: float, news: Codes, rows: range) -> int:
    """Puts the Outcomes to announce in `news`, and returns how many there are."""
    boids = errands.boids
    goals = errands.goals
    progress = errands.progress
    count = 0
    for row in rows:
        if boids.role[row] < Role.SLOT:
            continue
        is_in_sight = errands.detours.status[row] == Detour.NONE
        is_in_place = is_in_sight and errands.course.gap[row] < _IN_PLACE * boids.radius[row]
        if is_in_place and _is_marching_alone(errands, row):
            _note_keeping_up(errands, row)
            continue
        is_there = is_in_sight and errands.course.gap[row] < THERE * boids.radius[row]
        _measure(errands, space, row, is_in_place, dt)
        _adjust_slack(errands, space, row, is_in_sight)
        state = progress.state[row] = _next_state(errands, row, is_there, dt)
        is_at_rest = state >= Progress.SETTLED
        is_staying = is_in_place and dot(goals.drift[row], goals.drift[row]) == 0
        progress.way[row] = errands.course.way[row]
        progress.has_stood[row] = is_at_rest or (progress.has_stood[row] and not goals.moving[row])
        progress.is_standing[row] = (is_at_rest or is_staying) and not boids.reeling[row]
        if boids.role[row] == Role.TARGET:
            news[row] = _news_of(errands, row, is_there)
            count += news[row] != Outcome.NONE
    return count


@inline
def _is_marching_alone(errands: Errands, row: int) -> Any:
    """As most of a large army is, most of the time: it touches nobody, and has nothing on its mind."""
    progress = errands.progress
    is_marching = (errands.boids.role[row] == Role.SLOT) & errands.goals.moving[row] & (errands.company.count[row] == 0)
    is_carefree = (progress.state[row] == 0) & (errands.yields.manner[row] == 0) & (progress.slack[row] == 0)
    return is_marching & is_carefree & ~progress.has_stood[row] & (progress.waited[row] + progress.stalled[row] == 0)


@inline
def _note_keeping_up(errands: Errands, row: int) -> None:
    progress = errands.progress
    drift = errands.goals.drift[row]
    progress.was_at[row] = errands.boids.position[row]
    progress.way[row] = errands.course.way[row]
    progress.headway[row] = min(dot(drift, errands.course.aim[row]) / errands.boids.max_speed[row], 1.0)
    progress.is_standing[row] = dot(drift, drift) == 0 and not errands.boids.reeling[row]


@inline
def _measure(errands: Errands, space: Space, row: int, is_in_place: bool, dt: float) -> None:
    """Progress is what it has moved along its route, so a change of route or of waypoint loses none."""
    boids = errands.boids
    progress = errands.progress
    radius = boids.radius[row]
    moved = shortest(space, boids.position[row] - progress.was_at[row])
    progress.was_at[row] = boids.position[row]
    is_afresh = errands.goals.is_new[row] or dot(moved, moved) > (radius + 2 * boids.max_speed[row] * dt) ** 2
    is_idle = (is_in_place and errands.goals.moving[row]) or progress.state[row] == Progress.SETTLED
    is_idle |= progress.state[row] == Progress.BLOCKED and errands.detours.status[row] == Detour.HOPELESS
    elapsed = dt * min(boids.speed_scale[row], 1.0) / stall_time(boids, row)
    advance = dot(moved, errands.course.aim[row]) * (not is_afresh)
    pace = clamp(advance / (top_speed(boids, row) * dt + 1e-30), -1.0, 1.0)
    progress.headway[row] += (pace - progress.headway[row]) * elapsed * (1 / _MEMORY)
    progress.has_stood[row] &= not errands.goals.is_new[row]
    if is_afresh or is_idle:
        progress.stalled[row] = progress.stall_debt[row] = progress.waited[row] = progress.wait_debt[row] = 0.0
        return
    elapsed *= errands.detours.status[row] != Detour.LOST
    stall_debt = min(progress.stall_debt[row] - dot(moved, progress.way[row]), radius)
    has_moved = stall_debt < -_A_STEP_ON * radius
    progress.stall_debt[row] = 0.0 if has_moved else stall_debt
    progress.stalled[row] = 0.0 if has_moved else progress.stalled[row] + elapsed
    wait_debt = progress.wait_debt[row] - advance
    has_gained = wait_debt < -_A_STEP_ON * radius
    progress.wait_debt[row] = 0.0 if has_gained else wait_debt
    progress.waited[row] = 0.0 if has_gained else progress.waited[row] + elapsed


@inline
def _adjust_slack(errands: Errands, space: Space, row: int, is_in_sight: bool) -> None:
    goals = errands.goals
    company = errands.company
    progress = errands.progress
    radius = errands.boids.radius[row]
    gap = errands.course.gap[row]
    is_trying = is_in_sight and progress.state[row] == Progress.TRAVELLING
    allowed = (
        _IN_PLACE
        if company.is_held[row] and not (company.has_rival[row] or errands.detours.is_walled[row])
        else _AS_NEAR_AS_CAN_BE
    )
    is_nearly_there = is_trying and 0 < gap < allowed * radius - progress.slack[row]
    is_walled = errands.detours.is_walled[row]
    hemming = Hemming.FAST if is_walled or company.is_held[row] or company.has_rival[row] else Hemming.FRIENDS
    hemming = hemming if company.count[row] or is_walled else Hemming.NONE
    patience = _GETTING_NOWHERE if hemming == Hemming.FRIENDS else _OBSTRUCTED
    if company.is_crowded[row]:
        farther_in = max(length(to_goal(errands, space, row)) - radius, goals.nearest[row])
        progress.slack[row] = min(farther_in - goals.within[row], 0.0)
    elif goals.is_new[row] or gap > _GOT_AWAY * radius:
        progress.slack[row] = 0.0
    elif hemming < progress.hemming[row]:  # those that hemmed it in have gone
        progress.slack[row] = min(progress.slack[row], 0.0)
        progress.stalled[row] *= gap > _AS_NEAR_AS_CAN_BE * radius
    elif goals.moving[row]:
        progress.slack[row] = min(progress.slack[row], 0.0)
    elif progress.stalled[row] > patience and is_nearly_there and not company.is_packed[row]:
        progress.slack[row] += gap + _A_STEP_ON * radius
    progress.hemming[row] = hemming


@inline
def _next_state(errands: Errands, row: int, is_there: bool, dt: float) -> Progress:
    was = errands.progress.state[row]
    if errands.yields.manner[row] != Manner.NONE:
        is_aside = errands.yields.manner[row] == Manner.ASIDE and was in (Progress.YIELDING, Progress.WAITING)
        has_refuge = is_aside and length(errands.course.stop[row]) < _A_STEP_ON * errands.boids.radius[row]
        return Progress.WAITING if has_refuge else Progress.YIELDING
    if not errands.goals.moving[row] and (_has_stopped(errands, row, dt) if is_there else _packs(errands, row)):
        return Progress.SETTLED
    return Progress.BLOCKED if _has_no_way(errands, row) else Progress.TRAVELLING


@inline
def _has_stopped(errands: Errands, row: int, dt: float) -> Any:
    boids = errands.boids
    speed = length(boids.velocity[row])
    return speed * dt < THERE * boids.radius[row] and speed < _AT_REST * boids.max_speed[row]


@inline
def _packs(errands: Errands, row: int) -> Any:
    """Whether it stops against a heap. If it is far out, it first looks for a place nearer in."""
    company = errands.company
    progress = errands.progress
    if not company.is_packed[row]:
        return False
    has_nestled = company.is_snug[row] and not company.is_outlying[row] and progress.waited[row] > _NESTLING
    return progress.state[row] == Progress.SETTLED or has_nestled or progress.stalled[row] > _OBSTRUCTED


@inline
def _has_no_way(errands: Errands, row: int) -> Any:
    company = errands.company
    progress = errands.progress
    if errands.detours.status[row] == Detour.HOPELESS:
        is_for_walls = errands.detours.minds[row] < Block.PLUG
        return is_for_walls or progress.waited[row] > _SURE or progress.state[row] == Progress.BLOCKED
    is_stuck = progress.stalled[row] > _SHUT_IN or progress.waited[row] > _GETTING_NOWHERE
    is_shut_in = is_stuck and (company.is_held[row] or company.is_queued[row])
    return not errands.goals.moving[row] and (is_shut_in or progress.waited[row] > _GIVING_UP)


@inline
def _news_of(errands: Errands, row: int, is_there: bool) -> Outcome:
    """Each end of an errand is told once. A quarry that gets well away can be caught again."""
    announced = errands.targets.announced
    state = errands.progress.state[row]
    outcome = Outcome.BLOCKED if state == Progress.BLOCKED else Outcome.ARRIVED
    if state >= Progress.SETTLED or is_there:
        is_news = announced[row] != outcome
        announced[row] = outcome
        return outcome if is_news else Outcome.NONE
    has_got_away = errands.goals.moving[row] or errands.goals.is_new[row]
    if has_got_away and errands.course.gap[row] > _GOT_AWAY * errands.boids.radius[row]:
        announced[row] *= announced[row] != Outcome.ARRIVED
    return Outcome.NONE
