"""Functions that every platform's own library rounds in its own way, made here of `+ - * /`, which all round alike.

Those of angles have no branches, so one body serves a float, an array of float64 and a kernel.
"""

import math
from decimal import Context, Decimal
from functools import lru_cache
from typing import Any

from numba.extending import register_jitable

_WHOLE = 1.5 * (1 << 52)  # a float this large has no fraction, so adding it rounds
# Pi over two, in three parts. The first two have so few bits that their multiples are exact.
_QUARTER_TURN_HIGH = math.floor(math.pi / 2 * (1 << 25)) / (1 << 25)
_QUARTER_TURN_MIDDLE = math.pi / 2 - _QUARTER_TURN_HIGH
_QUARTER_TURN_LOW = 6.123233995736766e-17
_TAN_OF_A_SIXTEENTH_TURN = math.sqrt(2) - 1
# Taylor series, last term first, each as long as its range needs for the full precision of a float.
_COS_TERMS = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))
_SIN_TERMS = tuple((-1) ** n / math.factorial(2 * n + 1) for n in range(8, -1, -1))
_ATAN_TERMS = tuple((-1) ** n / (2 * n + 1) for n in range(19, -1, -1))
_DIGITS = Context(prec=18)


@register_jitable
def _series(terms: tuple[float, ...], square: Any) -> Any:
    total = square * 0.0
    for term in terms:
        total *= square
        total += term
    return total


@register_jitable
def cos_sin(angle: Any) -> tuple[Any, Any]:
    quarters = angle * (2 / math.pi) + _WHOLE - _WHOLE
    rest = angle - quarters * _QUARTER_TURN_HIGH - quarters * _QUARTER_TURN_MIDDLE - quarters * _QUARTER_TURN_LOW
    cos = _series(_COS_TERMS, rest * rest)
    sin = _series(_SIN_TERMS, rest * rest) * rest
    quadrant = quarters - 4 * (quarters / 4 + _WHOLE - _WHOLE)  # from -2 to 2
    quadrant_cos = 1 - abs(quadrant)
    quadrant_sin = quadrant * (2 - abs(quadrant))
    return cos * quadrant_cos - sin * quadrant_sin, sin * quadrant_cos + cos * quadrant_sin


@register_jitable
def angle_of(x: Any, y: Any) -> Any:
    """From -pi to pi. The sign of a zero, on which platforms disagree, makes no difference."""
    is_steep = (abs(y) > abs(x)) * 1.0
    rise = abs(x) * is_steep + abs(y) * (1 - is_steep)
    run = abs(y) * is_steep + abs(x) * (1 - is_steep)
    slope = rise / (run + (run == 0))
    is_past_halfway = (slope > _TAN_OF_A_SIXTEENTH_TURN) * 1.0
    slope = (slope - is_past_halfway) / (1 + slope * is_past_halfway)
    angle = _series(_ATAN_TERMS, slope * slope) * slope + is_past_halfway * (math.pi / 4)
    angle = abs(is_steep * (math.pi / 2) - angle)
    angle = abs((x < 0) * math.pi - angle)
    return angle * (1.0 - 2.0 * (y < 0))


@lru_cache(maxsize=256)
def exp(exponent: float) -> float:
    """Outside kernels only."""
    return float(_DIGITS.exp(Decimal(exponent)))


@lru_cache(maxsize=256)
def power(base: float, exponent: float) -> float:
    """Outside kernels only."""
    return float(_DIGITS.power(Decimal(base), Decimal(exponent)))
