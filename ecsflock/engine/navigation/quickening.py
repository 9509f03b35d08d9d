"""Making a path over uneven ground quicker, by small changes that each save time.

One long shortcut would not do: it could spend, in a bog, what it had saved elsewhere.
"""

from ..compiled import inline, length, routine, vector
from ..ground.points import clearance
from ..spatial.space import inside
from .chart import Chart
from .smoothing import NO_SLOWER, is_open, time_along
from .tracing import PathTable

_WORTH_MOVING = 0.02  # of the whole path's time: a corner that cannot save so much is left
_AT_EACH_END = 2  # corners, which lie in the middle of their cells though the ends do not
_FIRST_STRIDE = 0.45  # of the shorter stretch; a half would put corners on the very edges of tiles
_FINEST = 0.12  # cells


@routine
def quicken(chart: Chart, path: PathTable, count: int) -> int:
    """Returns how many points are left. `taken` and `room` are those of the stretch that ends at each."""
    whole = 0.0
    for index in range(count):
        path.taken[index] = time_along(chart, path.point[max(index - 1, 0)], path.point[index])
        path.room[index] = (
            clearance(chart.ground, chart.mover, path.point[index], chart.berth)[0] if chart.berth else 0.0
        )
        whole += path.taken[index]
    for index in range(1, count - 1):
        if min(index, count - 1 - index) <= _AT_EACH_END:
            _move_corner(chart, path, index, whole)
    for _ in range(2):
        before = count + 1
        while count < before:
            before = count
            count = _drop_corners(chart, path, count)
        for index in range(1, count - 1):
            _move_corner(chart, path, index, whole)
    return count


@inline
def _drop_corners(chart: Chart, path: PathTable, count: int) -> int:
    """No two in a row, so that stretches grow evenly."""
    kept = 0
    index = 1
    while index < count:
        taken = path.taken[index]
        room = path.room[index]
        if index + 1 < count:
            straight = time_along(chart, path.point[kept], path.point[index + 1])
            least = min(path.room[kept], room, path.room[index + 1])
            is_no_slower = straight <= NO_SLOWER * (taken + path.taken[index + 1])
            if is_no_slower and is_open(chart, path.point[kept], path.point[index + 1], least):
                index += 1
                taken = straight
                room = least
        kept += 1
        path.point[kept] = path.point[index]
        path.taken[kept] = taken
        path.room[kept] = room
        index += 1
    return kept + 1


@routine
def _move_corner(chart: Chart, path: PathTable, index: int, whole: float) -> None:
    """Try it a stride away on each side, with ever shorter strides."""
    before = path.point[index - 1]
    after = path.point[index + 1]
    room = min(path.room[index - 1], path.room[index], path.room[index + 1])
    if path.taken[index] + path.taken[index + 1] - length(after - before) < _WORTH_MOVING * whole:
        return
    stride = (
        max(min(length(path.point[index] - before), length(after - path.point[index])), chart.frame.cell)
        * _FIRST_STRIDE
    )
    while stride > _FINEST * chart.frame.cell:
        middle = path.point[index]
        for around in range(9):
            trial = inside(
                chart.ground.space, middle + vector(middle, (around % 3 - 1, around // 3 - 1, 0)) * stride, 0.0
            )
            to = time_along(chart, before, trial)
            onward = time_along(chart, trial, after)
            saves = to + onward < 0.995 * (path.taken[index] + path.taken[index + 1])
            if saves and is_open(chart, before, trial, room) and is_open(chart, trial, after, room):
                path.point[index] = trial
                path.taken[index] = to
                path.taken[index + 1] = onward
        stride *= 0.5 if length(path.point[index] - middle) == 0 else 0.8
