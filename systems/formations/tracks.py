"""Making a route fit for a formation: rounded corners, and the room to each side measured all along."""

import math

import numpy as np

from ecsflock.engine.compiled import Array, Floats, Vectors, kernel
from ecsflock.engine.navigation.ground import Ground
from ecsflock.engine.navigation.lattice import Lattice
from ecsflock.engine.navigation.nodes import Nodes, room_at
from ecsflock.engine.spatial.capsules import clearance
from ecsflock.engine.vectors import arcs_of, dots, norms, points_along

_MOST_POINTS = 20_000
_FUNNEL = 0.6  # how steeply the measured room may widen, so that files close in gradually


def make_track(
    ground: Ground, lattice: Lattice, corners: Array, spacing: float, half_width: float, reach: float
) -> tuple[Array, float, float]:
    """Rows of x, y, forward x, forward y, room left and room right; their spacing; and how far along the goal is.

    The track runs on straight past both ends, by `reach` if there is room, for the formation's tail and front.
    """
    from scipy.ndimage import minimum_filter1d

    radius = lattice.radius
    step = max(min(spacing / 2, 1.5 * radius), arcs_of(corners)[-1] / _MOST_POINTS)
    points = _resampled(corners, step)
    rounds = int(min(np.square(half_width / step + 2), 150))
    _round_corners(lattice.nodes, points, half_width, rounds, np.empty(2 * len(points)))
    ends = []
    for end, inner in ((points[0], points[min(3, len(points) - 1)]), (points[-1], points[-min(4, len(points))])):
        way = (end - inner) / (norms(end - inner) or 1.0)
        ends.append(end + way * _room_along(ground, end[None], way[None], reach + step, radius))
    goal_along = arcs_of(np.vstack([ends[0], points]))[-1]
    points = _resampled(np.vstack([ends[0], points, ends[1]]), step)
    step = max(float(arcs_of(points)[-1] / (len(points) - 1)), 1e-6 * radius)

    blur = max(0.4 * half_width, spacing) / step
    forward = _blurred(np.gradient(points, axis=0), blur)
    forward[~forward.any(axis=1)] = 1, 0
    forward /= norms(forward)[:, None]
    left = np.column_stack([-forward[:, 1], forward[:, 0]])
    bend = dots(np.gradient(forward, step, axis=0), left)
    rooms = []
    for sign in (1, -1):
        room = _room_along(ground, points, sign * left, 2 * half_width + spacing, radius)
        room = np.minimum(room, 0.6 / np.maximum(sign * bend, 1e-12))  # or the inner file would fold over itself
        rooms.append(_funneled(minimum_filter1d(room, 3), _FUNNEL * step))
    return np.column_stack([points, forward, *rooms]), step, float(goal_along)


def _blurred(rows: Array, deviation: float) -> Array:
    """Three running means, which come close to a Gaussian."""
    half = min(round(math.sqrt(deviation * deviation + 0.25) - 0.5), _MOST_POINTS)
    for _ in range(3):
        totals = np.cumsum(np.pad(rows, ((half + 1, half), (0, 0)), mode="edge"), axis=0)
        rows = (totals[2 * half + 1 :] - totals[: len(rows)]) / (2 * half + 1)
    return rows


def _resampled(points: Array, step: float) -> Array:
    arcs = arcs_of(points)
    at = np.linspace(0, arcs[-1], max(int(np.ceil(arcs[-1] / step)) + 1, 2))
    return points_along(points, arcs, at)


def _room_along(ground: Ground, points: Array, ways: Array, most: float, radius: float) -> Array:
    room = ground.free_runs(points, points + ways * most, 1.1 * radius, short_way=False) * most
    if ground.space.contains:
        to_edge = np.where(ways > 0, ground.space.size - points, points) - radius
        room = np.minimum(room, (np.maximum(to_edge, 0) / np.maximum(np.abs(ways), 1e-12)).min(axis=1))
    return np.asarray(room)


def _funneled(room: Array, slope: float) -> Array:
    ramp = slope * np.arange(len(room))
    opening = np.minimum.accumulate(room - ramp) + ramp
    closing = np.minimum.accumulate((room + ramp)[::-1])[::-1] - ramp
    return np.asarray(np.minimum(opening, closing))


@kernel
def _round_corners(nodes: Nodes, points: Vectors, wanted: float, rounds: int, least: Floats) -> None:
    """Relax each point towards its neighbors, as long as that keeps most of the room that it had."""
    count = len(points)
    for index in range(count):
        least[index] = 0.8 * min(room_at(nodes, points[index]), wanted)
        least[count + index] = max(nodes.radius, 0.85 * clearance(nodes.solids, points[index])[0])
    for _ in range(rounds):
        for index in range(1, count - 1):
            trial = (points[index - 1] + points[index + 1]) * 0.25 + points[index] * 0.5
            shift = trial - points[index]
            if abs(shift[0]) + abs(shift[1]) > 1e-3 * nodes.radius and room_at(nodes, trial) >= least[index]:
                points[index] = trial if clearance(nodes.solids, trial)[0] >= least[count + index] else points[index]
