"""Counting work, so that no step does too much. It is never timed, or runs would not repeat.

A sector is paid for when a step first uses it after a change, whether or not it has to be built then. So the
sectors that are built are only a cache, and what has been paid for is state.
"""

from typing import Any, NamedTuple

from ..compiled import Ints, Shorts, Vector, Vectors, greater, hashed, inline, lesser, plane_kernel
from .chart import MARGIN, SIDE, Frame, SectorTable, cell_at_level, sector_numbers

# A unit of work is some 30 ns.
QUESTION_WORK = 2  # to the ground
SECTOR_WORK = 200
PASS_WORK = 25
PAGE_WORK = 100
EXIT_WORK = 4  # to follow one, or to take a turn
TRIP_WORK = 60
POINT_WORK = 8  # of a path, to trace and to smooth
CALL_WORK = 500  # Python's share of a search

_ACROSS = 128  # sectors; beyond that, one takes the place of another, which must be paid for again
RECEIPTS = _ACROSS * _ACROSS
_ROUNDING = 1e-3  # cells


class Meter(NamedTuple):
    paid: Shorts  # receipts; with none, all is free
    left: Ints  # one number


@inline
def _receipt(level: int, x: int, y: int) -> tuple[int, int]:
    """Where a sector's is kept, and what it says."""
    place = ((x + 37 * level) & (_ACROSS - 1)) * _ACROSS + ((y + 53 * level) & (_ACROSS - 1))
    return place, 1 + hashed(x // _ACROSS, y // _ACROSS, level, 2**14)


@inline
def pay_for(meter: Meter, sectors: SectorTable, sector: int) -> None:
    place, receipt = _receipt(sectors.level[sector], sectors.x[sector], sectors.y[sector])
    if len(meter.paid) and meter.paid[place] != receipt:
        meter.paid[place] = receipt
        meter.left[0] -= sectors.work[sector]


@inline
def touched(frame: Frame, level: int, low: Vector, high: Vector) -> Any:
    """The first and last x and y of a level's sectors that a change in a box may alter, or join into a larger one."""
    margin = MARGIN * cell_at_level(frame, level + 1) + frame.reach + _ROUNDING * frame.cell
    left, bottom = sector_numbers(frame, greater(low - margin, frame.low - SIDE * frame.cell))
    right, top = sector_numbers(frame, lesser(high + margin, frame.high + SIDE * frame.cell))
    return left >> level & ~1, bottom >> level & ~1, right >> level | 1, top >> level | 1


@plane_kernel
def owe_again(frame: Frame, paid: Shorts, lows: Vectors, highs: Vectors) -> None:
    for box in range(len(lows)):
        for level in range(frame.top_level + 1):
            left, bottom, right, top = touched(frame, level, lows[box], highs[box])
            is_wide = max(right - left, top - bottom) >= _ACROSS
            for x in range(left, min(right + 1, left + _ACROSS)):
                for y in range(bottom, min(top + 1, bottom + _ACROSS)):
                    place, receipt = _receipt(level, x, y)
                    paid[place] *= not is_wide and paid[place] != receipt
