"""Turning a path of nodes into a few straight stretches, none slower or more cramped than what it replaces."""

from typing import Any

from ..compiled import Vector, inline, left_of, length, on_stack, routine, unit
from ..ground.lines import free_run, travel
from ..ground.pieces import is_even
from ..ground.points import SIGHT, clearance
from .chart import FLANK, NONE, Chart
from .nodes import slide_to
from .tracing import PathTable

_ROOM_KEPT = 0.9
NO_SLOWER = 1 + 1e-9
_FINEST = 0.04  # of a route's length: a corner is moved no more exactly than this
_FINEST_OF_A_STRETCH = 0.33  # or than this share of the mean stretch, if that is less


@routine
def time_along(chart: Chart, a: Vector, b: Vector) -> float:
    """As a distance on bare ground. A formation takes as long as its slower flank."""
    taken = travel(chart.ground, chart.mover, a, b - a)
    if chart.berth and chart.frame.fastest:
        flank = left_of(unit(b - a)) * (FLANK * chart.berth)
        taken = max(
            taken,
            travel(chart.ground, chart.mover, a + flank, b - a),
            travel(chart.ground, chart.mover, a - flank, b - a),
        )
    return float(taken)


@inline
def is_open(chart: Chart, a: Vector, b: Vector, room: float) -> Any:
    """With most of this much room."""
    return free_run(chart.ground, chart.mover, a, b - a, max(SIGHT * chart.mover.radius, _ROOM_KEPT * room)) == 1


@routine
def _is_better(chart: Chart, a: Vector, b: Vector, cost: float, room: float) -> bool:
    """Whether going straight is possible, and as good as a way with this cost and this much room."""
    return bool(is_open(chart, a, b, room) and (not chart.frame.fastest or time_along(chart, a, b) <= NO_SLOWER * cost))


@inline
def _least_room(chart: Chart, path: PathTable, first: int, last: int) -> Any:
    room = chart.berth
    for index in range(first, last + 1 if room else first):
        room = min(room, path.room[index])
    return room


@routine
def smooth(chart: Chart, path: PathTable, count: int, out: PathTable, first: int) -> int:
    """Writes the corners from row `first` of `out`, which has room for each point and its bends. Returns how many."""
    ground = chart.ground
    mover = chart.mover
    path.taken[0] = 0
    for index in range(0 if is_even(ground, mover) else count - 1):
        path.taken[index + 1] = path.taken[index] + time_along(chart, path.point[index], path.point[index + 1])
    for index in range(count if chart.berth else 0):
        path.room[index] = clearance(ground, mover, path.point[index], chart.berth)[0]

    out.point[first] = path.point[0]
    last = first
    here = 0
    leap = 4
    while here < count - 1:
        reached = here
        beyond = count
        while beyond - reached > 1:  # gallop, and then halve
            trial = min(reached + leap, count - 1) if beyond == count else (reached + beyond) // 2
            cost = path.taken[trial] - path.taken[here]
            if _is_better(chart, path.point[here], path.point[trial], cost, _least_room(chart, path, here, trial)):
                reached = trial
                leap *= 2
            else:
                beyond = trial
        if reached == here:
            reached += 1
            last = _add_bends(chart, path.point[here], path.point[reached], out, last)
        last += 1
        out.point[last] = path.point[reached]
        out.room[last] = _least_room(chart, path, here, reached)
        leap = max(reached - here, 4)
        here = reached
    return _tighten(chart, out, first, last) + 1 - first


@routine
def _add_bends(chart: Chart, a: Vector, b: Vector, out: PathTable, last: int) -> int:
    """Those of a link that is not straight. Returns the last row."""
    bends = on_stack(a)
    count = slide_to(chart.ground, chart.mover, a, b, bends)
    is_reversed = count == NONE
    count = slide_to(chart.ground, chart.mover, b, a, bends) if is_reversed else count
    for bend in range(count):
        last += 1
        out.point[last] = bends[count - 1 - bend if is_reversed else bend]
        out.room[last] = 0
    return last


@inline
def _tighten(chart: Chart, out: PathTable, first: int, last: int) -> int:
    """The corners lie beyond the walls that they turn round. Draw each back, or drop it. Returns the last row."""
    whole = 0.0
    for corner in range(first, last):
        whole += length(out.point[corner + 1] - out.point[corner])
    finest = max(whole * min(_FINEST, _FINEST_OF_A_STRETCH / max(last - first, 1)), 0.5 * chart.mover.radius)
    kept = first
    for corner in range(first + 1, last):
        before = out.point[kept]
        after = out.point[corner + 1]
        room = max(out.room[corner], out.room[corner + 1])
        point = _drawn_back(chart, out.point[corner], before, after, room, finest)
        if length(point - before) > 0:
            kept += 1
            out.point[kept] = _drawn_back(chart, point, after, before, room, finest)
    out.point[kept + 1] = out.point[last]
    return kept + 1 if last > first else first


@routine
def _drawn_back(chart: Chart, corner: Vector, toward: Vector, other: Vector, room: float, finest: float) -> Vector:
    """The corner, moved along one of its stretches for as long as the other stays good."""
    onward = time_along(chart, corner, other)
    good = 0.0
    bad = 2.0
    share = 1.0
    while good < 1 and (bad - good) * length(toward - corner) > finest:
        trial = toward + (corner - toward) * (1 - share)
        if _is_better(chart, trial, other, onward + time_along(chart, trial, corner), room):
            good = share
        else:
            bad = share
        share = (good + bad) / 2
    return toward + (corner - toward) * (1 - good)
