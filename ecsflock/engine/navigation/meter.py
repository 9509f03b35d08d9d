"""Counting work, so that no step does too much. It is never timed, or runs would not repeat.

A sector is paid for when a step first uses it after a change, whether or not it has to be built then. So the
sectors that are built are only a cache, and what has been paid for is state.
"""

from typing import Any, NamedTuple

from ..compiled import Codes, Ints, Vector, Vectors, greater, inline, lesser, plane_kernel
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

_ACROSS = 128  # sectors; beyond that, several share a mark
PAID_BYTES = _ACROSS * _ACROSS


class Meter(NamedTuple):
    paid: Codes  # a bit for each level of each sector; with none, all is free
    left: Ints  # one number


@inline
def _mark(level: int, x: int, y: int) -> int:
    apart = 37 * (level >> 3)  # for levels that share a bit
    return (x + apart & _ACROSS - 1) * _ACROSS + (y + apart & _ACROSS - 1)


@inline
def pay_for(meter: Meter, sectors: SectorTable, sector: int) -> None:
    level = sectors.level[sector]
    mark = _mark(level, sectors.x[sector], sectors.y[sector])
    if len(meter.paid) and not meter.paid[mark] >> (level & 7) & 1:
        meter.paid[mark] |= 1 << (level & 7)
        meter.left[0] -= sectors.work[sector]


@inline
def touched(frame: Frame, level: int, low: Vector, high: Vector) -> Any:
    """The first and last x and y of a level's sectors that a change in a box may alter, or join into a larger one."""
    margin = MARGIN * cell_at_level(frame, level + 1) + frame.reach
    left, bottom = sector_numbers(frame, greater(low - margin, frame.low - SIDE * frame.cell))
    right, top = sector_numbers(frame, lesser(high + margin, frame.high + SIDE * frame.cell))
    return left >> level & ~1, bottom >> level & ~1, right >> level | 1, top >> level | 1


@plane_kernel
def owe_again(frame: Frame, paid: Codes, lows: Vectors, highs: Vectors) -> None:
    for box in range(len(lows)):
        for level in range(frame.top_level + 1):
            left, bottom, right, top = touched(frame, level, lows[box], highs[box])
            for x in range(left, min(right + 1, left + _ACROSS)):
                for y in range(bottom, min(top + 1, bottom + _ACROSS)):
                    paid[_mark(level, x, y)] &= ~(1 << (level & 7))
