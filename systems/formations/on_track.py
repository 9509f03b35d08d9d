"""The routes that formations are following, as kernels see them."""

from typing import Any, NamedTuple

import numpy as np

from ecsflock.engine.compiled import Floats, Vector, Vectors, clamp, left_of, routine, unit

from .tables import AnchorTable


class Tracks(NamedTuple):
    """Every route being followed, one after another, as evenly spaced points."""

    point: Vectors
    forward: Vectors
    left: Floats  # room to each side
    right: Floats


def joined(tracks: list[Any], dims: int) -> Tracks:
    rows = np.concatenate([np.empty((0, 2 * dims + 2)), *tracks])
    return Tracks(*map(np.ascontiguousarray, (rows[:, :dims], rows[:, dims:-2], rows[:, -2], rows[:, -1])))


@routine
def on_track(anchors: AnchorTable, tracks: Tracks, k: int, along: float, local: Vector) -> tuple[Vector, Vector]:
    """Where a place in the formation falls when its x bends along the track, and the way forward there."""
    steps = clamp((along + local[0]) / anchors.track_step[k], 0.0, anchors.track_points[k] - 1.0)
    before = min(int(steps), anchors.track_points[k] - 2)
    a = anchors.track_start[k] + before
    part = steps - before
    point = tracks.point[a] + (tracks.point[a + 1] - tracks.point[a]) * part
    forward = unit(tracks.forward[a] + (tracks.forward[a + 1] - tracks.forward[a]) * part)
    left = tracks.left[a] + (tracks.left[a + 1] - tracks.left[a]) * part
    right = tracks.right[a] + (tracks.right[a + 1] - tracks.right[a]) * part
    half = min(anchors.half_width[k], (left + right) / 2)
    aside = local[1] + clamp(0.0, half - right, left - half)  # shift towards the roomier side
    return point + left_of(forward) * clamp(aside, -right, left), forward
