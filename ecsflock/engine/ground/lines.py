"""What lies along a straight line."""

from typing import Any

import numpy as np

from ..compiled import Vector, greater, inline, least, length, lesser, routine
from ..spatial.space import shortest, wrapped
from .capsules import capsule_crossing, capsule_touch
from .index import gather, listed, new_list
from .pieces import Form, Ground, Mover, is_capsule, is_even, resized, speed_of
from .points import SIGHT, speed_at
from .tiles import tiles_crossing, tiles_touch

_SPAN = 2.0  # cells of the index that are looked up at once
_PIECES_PER_SPAN = 12  # that can be looked at in the time that a span takes
_LAP = 0.25  # of a wrapped world's shortest side: so far beyond its edges, every piece has its image
_SAMPLED_AT = 0.3819660112501  # of a stretch: its middle is too often the very corner of two tiles
_TOUCH = -1.0  # as `after`: look for the first solid, and not for a change of speed


@inline
def _is_sooner(ground: Ground, distance: float, piece: int, best: float, chosen: int) -> Any:
    obstacle = ground.pieces.obstacle
    return distance < best or (distance == best and chosen >= 0 and obstacle[piece] > obstacle[chosen])


@routine
def _first_on(ground: Ground, mover: Mover, start: Vector, way: Vector, after: float, most: float) -> Any:
    """The distance to the first touch, or to the first change of speed beyond `after`; and its piece."""
    pieces = ground.pieces
    reach = mover.radius if after == _TOUCH else 0.0
    chosen = -1
    found = new_list()
    done = max(after, 0.0)
    span = max(_SPAN * ground.cell, reach)
    is_short = (most - done) * _PIECES_PER_SPAN < span * len(pieces)
    of_maps = ground.map_levels != 0  # they are looked at once, for the whole line
    limit = most
    while done < most and (of_maps or ground.shape_levels):
        until = min(done + span, most) if is_short and not of_maps else most
        a, b = start + way * done, start + way * until
        levels = ground.map_levels if of_maps else ground.shape_levels
        count = gather(ground, levels, lesser(a, b) - reach, greater(a, b) + reach, found)
        for index in range(abs(count)):
            piece = listed(found, count, index)
            speed = speed_of(ground, mover, piece)
            if speed < 0 or (speed == 0) != (after == _TOUCH):
                continue
            distance = limit
            bound = min(limit, most * (1 + 1e-9) + 1e-300)  # so that a tie shows
            if is_capsule(pieces, piece):
                if after == _TOUCH:
                    distance = capsule_touch(pieces, piece, start, way, reach, bound)
                else:
                    distance = capsule_crossing(pieces, piece, start, way, after, bound)
            elif pieces.form[piece] == Form.TILES and (of_maps or count < 0):
                if after == _TOUCH:
                    distance = tiles_touch(pieces, piece, start, way, reach, bound)
                else:
                    distance = tiles_crossing(pieces, piece, start, way, after, bound)
            if _is_sooner(ground, distance, piece, most, chosen):
                most = distance
                chosen = piece
        if count < 0:
            break
        done = done if of_maps else until
        of_maps = False
    return most, chosen


@inline
def _lap_of(ground: Ground) -> Any:
    return _LAP * least(ground.space.size) if ground.space.wraps else np.inf


@routine
def cast(ground: Ground, mover: Mover, start: Vector, move: Vector) -> Any:
    """The share of a straight move that a body can make before it touches anything solid; and that piece, or -1."""
    total = length(move)
    way = move / total
    done = 0.0
    while done < total:
        lap = min(_lap_of(ground), total - done)
        distance, piece = _first_on(ground, mover, wrapped(ground.space, start + way * done), way, _TOUCH, lap)
        if piece >= 0:
            return (done + distance) / total, piece
        done = total if lap == total - done else done + lap
    return 1.0, -1


@inline
def free_run(ground: Ground, mover: Mover, start: Vector, move: Vector, radius: float) -> Any:
    return cast(ground, resized(mover, radius), start, move)[0]


@inline
def sees(ground: Ground, mover: Mover, here: Vector, there: Vector) -> Any:
    """Whether a body can go straight there, the short way."""
    return free_run(ground, mover, here, shortest(ground.space, there - here), SIGHT * mover.radius) == 1


@inline
def travel(ground: Ground, mover: Mover, start: Vector, move: Vector) -> Any:
    """How far the body would get on bare ground, in the time that a straight move takes. Solids count as bare."""
    return length(move) if is_even(ground, mover) else _uneven_travel(ground, mover, start, move)


@routine
def _uneven_travel(ground: Ground, mover: Mover, start: Vector, move: Vector) -> float:
    total = length(move)
    way = move / total
    taken = done = 0.0
    while done < total:
        lap = min(_lap_of(ground), total - done)
        here = wrapped(ground.space, start + way * done)
        passed = 0.0
        while passed < lap:
            crossing = _first_on(ground, mover, here, way, passed + 1e-9 * lap, lap)[0]
            speed = speed_at(ground, mover, here + way * (passed + _SAMPLED_AT * (crossing - passed)))
            taken += (crossing - passed) / (speed if speed else 1.0)
            passed = crossing
        done = total if lap == total - done else done + lap
    return taken


@routine
def run_on_good_ground(ground: Ground, mover: Mover, start: Vector, move: Vector, slowest: float) -> float:
    """The share of a straight move, no longer than a lap, before the ground gets slower than `slowest`."""
    total = min(length(move), _lap_of(ground))
    way = move / length(move)
    start = wrapped(ground.space, start)
    passed = 0.0
    while passed < total:
        crossing = _first_on(ground, mover, start, way, passed + 1e-9 * total, total)[0]
        if 0 < speed_at(ground, mover, start + way * (passed + _SAMPLED_AT * (crossing - passed))) < slowest:
            return float(passed / length(move))
        passed = crossing
    return 1.0
