"""Making a route fit for a formation: rounded corners, and the room to each side measured all along."""

import math
from typing import NamedTuple

import numpy as np

from ecsflock.engine.compiled import Array, Floats, Vectors, length, plane_kernel, unit
from ecsflock.engine.ground.asking import speeds
from ecsflock.engine.ground.lines import free_run, run_on_good_ground
from ecsflock.engine.ground.pieces import Ground, Mover, is_even
from ecsflock.engine.ground.points import clearance, speed_at
from ecsflock.engine.navigation.nodes import COMFORT, settled
from ecsflock.engine.vectors import arcs_of, dots, norms, points_along

_FUNNEL = 0.6  # how steeply the measured room may widen, so that files close in gradually
_MOST_ROUNDS = 150
_ROOM_KEPT = 0.82  # by a point that moves as a corner is rounded
_FARTHEST_WALL = 16.0  # radii: rounding minds none beyond
_ON_A_ROAD = 0.5  # of its width
_OFF_THE_WALL = 1.1  # radii


class Gauge(NamedTuple):
    """What a track is laid for."""

    mover: Mover
    spacing: float
    half_width: float
    reach: float
    step: float  # between its points


def lay_track(ground: Ground, gauge: Gauge, corners: Array, laid: int, is_last: bool) -> tuple[Array, float]:
    """Rows of x, y, forward x, forward y, room left and room right; and how far along them the last corner is.

    The first `laid` corners are points of a track that this one goes on from, and stay where they are. A track runs on
    straight past the ends of its route, by `reach` if there is room, for the formation's tail and front.
    """
    from scipy.ndimage import minimum_filter1d

    mover, spacing, half_width, reach, step = gauge
    points = _resampled(corners, step)
    rounds = int(min(np.square(half_width / step + 2), _MOST_ROUNDS))
    _round_corners(ground, mover, points, max(laid, 1), half_width, rounds, *np.empty((3, len(points))))
    points[: max(laid - 1, 0)] = corners[: max(laid - 1, 0)]
    lead_in = [] if laid else [_run_on(ground, mover, points[0], points[min(3, len(points) - 1)], reach + step)]
    run_out = [_run_on(ground, mover, points[-1], points[-min(4, len(points))], reach + step)] if is_last else []
    goal_along = arcs_of(np.vstack([*lead_in, points]))[-1]
    points = _resampled(np.vstack([*lead_in, points, *run_out]), step)

    blur = max(0.4 * half_width, spacing) / step
    forward = _blurred(np.gradient(points, axis=0), blur)
    forward[~forward.any(axis=1)] = 1, 0
    forward /= norms(forward)[:, None]
    left = np.column_stack([-forward[:, 1], forward[:, 0]])
    bend = dots(np.gradient(forward, step, axis=0), left)
    slowest = minimum_filter1d(_fair_speeds(ground, gauge, points, left), 2 * int(2 * half_width / step) + 3)
    rooms = []
    for sign in (1, -1):
        room = _room_along(ground, mover, points, sign * left, 2 * half_width + spacing, slowest)
        room = np.minimum(room, 0.6 / np.maximum(sign * bend, 1e-12))  # or the inner file would fold over itself
        rooms.append(_funneled(minimum_filter1d(room, 3), _FUNNEL * step))
    return np.column_stack([points, forward, *rooms]), float(goal_along)


def _fair_speeds(ground: Ground, gauge: Gauge, points: Array, left: Array) -> Array:
    """The speed that it can have at each point, by keeping off slower ground to the side."""

    def aside(distance: float) -> list[Array]:
        return [speeds(ground, gauge.mover, points + side * distance * left) for side in (1, -1)]

    crossed = np.maximum(*aside(gauge.mover.radius))  # a quick route brushes slow ground, which is not to cross it
    on_a_road = np.minimum(*aside(_ON_A_ROAD * gauge.half_width))  # it narrows a little for one, but no more
    return np.asarray(np.minimum(crossed, np.maximum(on_a_road, 1.0)))


def _run_on(ground: Ground, mover: Mover, end: Array, inner: Array, most: float) -> Array:
    way = (end - inner) / (norms(end - inner) or 1.0)
    return np.asarray(end + way * _room_along(ground, mover, end[None], way[None], most, np.zeros(1)))


def _blurred(rows: Array, deviation: float) -> Array:
    """Three running means, which come close to a Gaussian."""
    half = min(round(math.sqrt(deviation * deviation + 0.25) - 0.5), len(rows))
    for _ in range(3):
        totals = np.cumsum(rows.take(np.arange(-half - 1, len(rows) + half), axis=0, mode="clip"), axis=0)
        rows = (totals[2 * half + 1 :] - totals[: len(rows)]) / (2 * half + 1)
    return rows


def _resampled(points: Array, step: float) -> Array:
    """The last may be nearer to the one before."""
    arcs = arcs_of(points)
    return points_along(points, arcs, step * np.arange(max(math.ceil(arcs[-1] / step - 1e-6) + 1, 2)))


def _room_along(ground: Ground, mover: Mover, points: Array, ways: Array, most: float, slowest: Array) -> Array:
    room = np.empty(len(points))
    _measure_room(ground, mover, np.ascontiguousarray(points), ways * most, slowest, room)
    if ground.space.contains:
        to_edge = np.where(ways > 0, ground.space.size - points, points) - mover.radius
        room = np.minimum(room, (np.maximum(to_edge, 0) / np.maximum(np.abs(ways), 1e-12)).min(axis=1))
    return np.asarray(room)


def _funneled(room: Array, slope: float) -> Array:
    ramp = slope * np.arange(len(room))
    opening = np.minimum.accumulate(room - ramp) + ramp
    closing = np.minimum.accumulate((room + ramp)[::-1])[::-1] - ramp
    return np.asarray(np.minimum(opening, closing))


@plane_kernel
def _measure_room(ground: Ground, mover: Mover, points: Vectors, moves: Vectors, slowest: Floats, room: Floats) -> None:
    for index in range(len(points)):
        move = moves[index] * free_run(ground, mover, points[index], moves[index], _OFF_THE_WALL * mover.radius)
        room[index] = length(move)
        if slowest[index] and room[index] > mover.radius and not is_even(ground, mover):
            # From a little aside, as the point itself may be just on the slow ground. The room is then negative.
            aside = move * (mover.radius / room[index])
            share = run_on_good_ground(ground, mover, points[index] + aside, move - aside, slowest[index])
            if share < 1:
                room[index] = share * (room[index] - mover.radius) - (0 if share else 2 * mover.radius)


@plane_kernel
def _round_corners(
    ground: Ground,
    mover: Mover,
    points: Vectors,
    first: int,
    wanted: float,
    rounds: int,
    least: Floats,
    speed: Floats,
    play: Floats,
) -> None:
    """Relax each point towards its neighbors, as long as it keeps most of its room, and its ground gets no slower.

    `play` is how far each may move before the ground has to be asked again.
    """
    radius = mover.radius
    farthest = min(wanted + 4 * radius, _FARTHEST_WALL * radius)
    for index in range(first, len(points) - 1):
        points[index] = settled(ground, mover, points[index], COMFORT)[0]
        least[index] = play[index] = 0
    for _ in range(rounds):
        for index in range(first, len(points) - 1):
            trial = (points[index - 1] + points[index + 1]) * 0.25 + points[index] * 0.5
            shift = abs(trial - points[index])
            moved = shift[0] + shift[1]
            if moved <= 1e-3 * radius or play[index] < 0:
                continue
            if not least[index]:
                least[index] = max(radius, _ROOM_KEPT * clearance(ground, mover, points[index], farthest)[0])
                speed[index] = speed_at(ground, mover, points[index] - unit(trial - points[index]) * radius)
            play[index] -= moved
            if play[index] < 0 and speed_at(ground, mover, trial) >= speed[index]:
                spare = clearance(ground, mover, trial, farthest)[0] - least[index]
                play[index] = spare if is_even(ground, mover) else min(spare, 0.2 * radius)
            if play[index] >= 0:
                points[index] = trial
