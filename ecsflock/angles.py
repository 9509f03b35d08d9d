"""Trigonometry for games in lockstep. Python's and NumPy's own round differently on each platform."""

from typing import Any, overload

import numpy as np

from ecsflock.engine.compiled import Array, angle_of, cos_sin


def _floats(value: Any) -> Any:
    return float(value) if np.isscalar(value) else np.asarray(value, float)  # type: ignore[arg-type]


@overload
def cos(angle: float) -> float: ...
@overload
def cos(angle: Array) -> Array: ...
def cos(angle: Any) -> Any:
    """The cosine of a finite angle in radians, or of each in an array: the same bits on every machine."""
    return cos_sin(_floats(angle))[0]


@overload
def sin(angle: float) -> float: ...
@overload
def sin(angle: Array) -> Array: ...
def sin(angle: Any) -> Any:
    """The sine of a finite angle in radians, or of each in an array: the same bits on every machine."""
    return cos_sin(_floats(angle))[1]


@overload
def atan2(y: float, x: float) -> float: ...
@overload
def atan2(y: Array, x: Array | float) -> Array: ...
@overload
def atan2(y: float, x: Array) -> Array: ...
def atan2(y: Any, x: Any) -> Any:
    """The angle of a finite (x, y) in radians, from -pi to pi, or of each in arrays: the same bits on every machine."""
    return angle_of(_floats(x), _floats(y))
