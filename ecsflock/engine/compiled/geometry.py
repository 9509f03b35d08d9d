"""Vector arithmetic for kernels, beyond the operators."""

import math
from typing import Any

import numpy as np

from .columns import Vector
from .pieces import inline
from .portable import cos_sin
from .values import dot, height, vector

GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))  # turns by it never line up
TINY = np.float32(1e-30)  # keeps a division finite, and leaves float32 sums in float32


@inline
def length(a: Vector) -> Any:
    return math.sqrt(dot(a, a))


@inline
def unit(a: Vector) -> Vector:
    """Length one, or zero for the zero vector."""
    return a * (np.float32(1) / (length(a) + TINY))


@inline
def limit(a: Vector, most: Any) -> Vector:
    return a * min(np.float32(1), most / (length(a) + TINY))


@inline
def least(a: Vector) -> Any:
    """The smallest of its elements."""
    return min(a[0], a[1], a[len(a) - 1])


@inline
def clamp(value: Any, low: Any, high: Any) -> Any:
    return min(max(value, low), high)


@inline
def left_of(a: Vector) -> Vector:
    """A quarter turn to the left, level with the ground."""
    return vector(a, (-a[1], a[0], 0.0))


@inline
def turned(a: Vector, forward: Vector) -> Vector:
    """Turned about z, so that +x comes to lie along the level unit vector `forward`."""
    return vector(a, (a[0] * forward[0] - a[1] * forward[1], a[0] * forward[1] + a[1] * forward[0], height(a)))


@inline
def direction(like: Vector, angle: Any) -> Vector:
    cos, sin = cos_sin(np.float64(angle))
    return vector(like, (cos, sin, 0.0))


@inline
def shortest_turn(angle: float) -> float:
    return float(angle - math.tau * np.rint(angle / math.tau))


@inline
def scatter(like: Vector, index: int) -> Vector:
    """A point within 1 of the origin on each axis. Successive indices land far apart."""
    x, y, z = (index * 0xD1B5) & 0xFFFF, (index * 0xABC9) & 0xFFFF, (index * 0x8CB9) & 0xFFFF
    return vector(like, (x, y, z)) * (1 / 0x8000) - 1.0


@inline
def braking_speed(distance: Any, braking: Any, dt: float) -> Any:
    """The speed from which steps of `dt` can stop within `distance`, and never pass it."""
    half_step = 0.5 * braking * dt
    return min(math.sqrt(half_step * half_step + 2 * braking * distance) - half_step, distance / dt)


@inline
def hashed(x: int, y: int, z: int, buckets: int) -> int:
    """A cell's bucket, of a number that is a power of two."""
    return ((x * 0x2545F4914F6CDD1D + y * 0x1E3779B97F4A7C15 + z * 0x165667B19E3779F9) >> 32) & (buckets - 1)
