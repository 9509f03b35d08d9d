"""Checks on what callers pass in. Each returns the clean value, or raises an error that names the mend."""

import difflib
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn

import numpy as np

from .compiled import Array

Point = tuple[float, ...]
VectorLike = Iterable[float]
ColorLike = str | Iterable[int]
LARGEST = 1e12  # squares of anything larger would overflow the float32 sums
SMALLEST = 1e-6
_PLAIN = (float, int)
SLOWEST_GROUND, FASTEST_GROUND = 0.01, 100.0


def finite(value: Any, name: str) -> float:
    if type(value) in _PLAIN and -LARGEST <= value <= LARGEST:  # games make components by the thousand
        return float(value)
    if isinstance(value, str | bytes | bool) or not hasattr(value, "__float__") or np.ndim(value):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not -LARGEST <= value <= LARGEST:
        raise ValueError(f"{name} must be a finite number within ±{LARGEST:g}, not {value!r}")
    return float(value)


def positive(value: Any, name: str) -> float:
    if finite(value, name) < SMALLEST:
        raise ValueError(f"{name} must be positive ({SMALLEST:g} or more), not {value!r}")
    return float(value)


def not_negative(value: Any, name: str) -> float:
    if finite(value, name) < 0:
        raise ValueError(f"{name} must be zero or more, not {value!r}")
    return float(value)


def whole(value: Any, name: str, least: int = 0, most: int = 2**31 - 1) -> int:
    if finite(value, name) != int(value) or not least <= value <= most:
        raise ValueError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")
    return int(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def field_of_view(value: Any, name: str) -> float:
    if positive(value, name) > math.tau + 1e-3:
        raise ValueError(f"{name} is in radians, up to 2 pi, not {value!r}; convert degrees with math.radians")
    return min(float(value), math.tau)


def point(value: Any, name: str, dims: int | None = None) -> Point:
    if type(value) is tuple and len(value) == 2 and dims != 3:  # the usual case, quickly
        x, y = value
        if type(x) in _PLAIN and type(y) in _PLAIN and -LARGEST <= x <= LARGEST and -LARGEST <= y <= LARGEST:
            return float(x), float(y)
    is_sequence = type(value) is tuple or (np.iterable(value) and not isinstance(value, (str, bytes, dict, set)))
    each = f"each number in {name}"
    result = tuple([finite(part, each) for part in value]) if is_sequence else ()
    if len(result) not in ((dims,) if dims else (2, 3)):
        raise (ValueError if is_sequence else TypeError)(f"{name} must be {dims or '2 or 3'} numbers, not {value!r}")
    return result


def points(values: Any, name: str, dims: int | None = None, least: int = 0) -> Array:
    """An (n, dims) array of our own."""
    wanted = f"{name} must be a list of points of {dims or '2 or 3'} numbers each"
    try:
        if not isinstance(values, np.ndarray):
            values = list(values)
            if any(isinstance(row, str) for row in values):
                raise TypeError("it holds text")
            if values and isinstance(values[0], numbers.Real):
                raise TypeError(f"it holds the bare number {values[0]!r}")
        result = np.array(values if isinstance(values, np.ndarray) else list(map(tuple, values)), float, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{wanted}: {error}") from None
    if not result.size:
        result = result.reshape(0, dims or 2)
    if result.ndim != 2 or result.shape[1] not in ((dims,) if dims else (2, 3)):
        raise ValueError(f"{wanted}, not of shape {result.shape}")
    if len(result) < least:
        raise ValueError(f"{name} needs at least {least} points, not {len(result)}")
    for row in np.flatnonzero(~(np.abs(result) <= LARGEST))[:1] // result.shape[1]:
        point(result[row].tolist(), f"{name}[{row}]")
    return result


def one_of[T](value: Any, choices: Iterable[T], name: str) -> T:
    options = list(choices)
    if value not in options:
        raise ValueError(unknown(value, options, name))
    return options[options.index(value)]


def unknown(value: Any, choices: Iterable[Any], name: str) -> str:
    """The message for a name that is not among the choices."""
    options = [str(choice) for choice in choices]
    close = difflib.get_close_matches(str(value).lower(), options, 1)
    mend = f"did you mean {close[0]!r}?" if close else f"the choices are {', '.join(options[:20]) or 'none yet'}"
    return f"unknown {name} {value!r}; {mend}"


def color(value: Any, name: str) -> tuple[int, int, int, int]:
    """Red, green, blue and alpha from a CSS name, "#rrggbb", or 3 or 4 numbers up to 255."""
    if isinstance(value, str):
        from PIL import ImageColor

        try:
            value = ImageColor.getrgb(value)
        except ValueError:
            raise ValueError(unknown(value, ImageColor.colormap, name)) from None
    parts = [whole(part, f"each part of {name}", most=255) for part in value] if np.iterable(value) else []
    if len(parts) not in (3, 4):
        raise ValueError(f"{name} must be a name or 3 or 4 numbers from 0 to 255, not {value!r}")
    return parts[0], parts[1], parts[2], parts[3] if len(parts) == 4 else 255


def team(value: Any, name: str) -> str | int:
    if not isinstance(value, str | numbers.Integral):
        raise TypeError(f"{name} must be a string or a whole number, not {value!r}")
    return value if isinstance(value, str) else int(value)


def label(value: Any, name: str) -> str:
    if not isinstance(value, str) or not value:
        raise TypeError(f"{name} must be a string that is not empty, not {value!r}")
    return str(value)


def ground_speed(value: Any, name: str) -> float:
    if finite(value, name) != 0 and not SLOWEST_GROUND <= value <= FASTEST_GROUND:
        raise ValueError(
            f"{name} multiplies a boid's speed, and must be 0 for solid or from {SLOWEST_GROUND:g} "
            f"to {FASTEST_GROUND:g}, not {value!r}"
        )
    return abs(float(value))


class Terrain(dict[str, float]):
    """Speeds by kind of ground. A change in place would go unseen, so it is refused."""

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise TypeError(
            'a terrain cannot be edited; assign a new one, as in flock.terrain = flock.terrain | {"bog": 1}'
        )

    __setitem__ = __delitem__ = clear = pop = popitem = setdefault = update = _refuse

    def __ior__(self, other: Any) -> Any:  # type: ignore[misc]
        return self | other

    def __reduce__(self) -> tuple[Any, ...]:
        return Terrain, (dict(self),)


def terrain(value: Any, name: str) -> Terrain:
    if not isinstance(value, Mapping):
        raise TypeError(f'{name} must give a speed for each kind of ground, such as {{"water": 1}}, not {value!r}')
    speeds = {label(kind, f"each kind in {name}"): ground_speed(value[kind], f"{name}[{kind!r}]") for kind in value}
    return Terrain(sorted(speeds.items()))


def choice[T](choices: Iterable[T]) -> Callable[[Any, str], T]:
    return lambda value, name: one_of(value, choices, name)


def point_or_entity(value: Any, name: str) -> Point | int:
    if type(value) is int and 1 <= value <= LARGEST:
        return value
    if np.iterable(value):
        return point(value, name)
    if not is_entity(value):
        raise TypeError(f"{name} must be a point, such as (100, 200), or an entity, not {value!r}")
    return whole(value, name, 1, int(LARGEST))


def optional[T](check: Callable[[Any, str], T]) -> Callable[[Any, str], T | None]:
    return lambda value, name: None if value is None else check(value, name)


def is_entity(value: Any) -> bool:
    return isinstance(value, numbers.Integral) and not isinstance(value, bool)


def read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def limit(value: Any, name: str) -> float:
    """Positive, or infinite for none."""
    return math.inf if isinstance(value, float) and value == math.inf else positive(value, name)
