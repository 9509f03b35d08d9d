"""A camera for 3D simulations."""

import math
from typing import Any

import numpy as np

from ecsflock.engine import checks

_STEEPEST = math.radians(88)


class OrbitCamera:
    """Circles a point, with z up. Call `apply(window)` before drawing.

    `center` and `distance` are in world units. `yaw` and `pitch` are in radians, -2 and 0.45 by default.
    """

    def __init__(self, center: checks.VectorLike, distance: float, yaw: float = -2.0, pitch: float = 0.45) -> None:
        self.center = checks.point(center, "center", 3)
        self.distance = checks.positive(distance, "distance")
        self.yaw = checks.finite(yaw, "yaw")
        self.pitch = checks.finite(pitch, "pitch")

    @classmethod
    def framing(cls, size: checks.VectorLike) -> OrbitCamera:
        """One that shows the whole of a world of this size."""
        sides = np.array(checks.point(size, "size", 3))
        return cls(sides * (0.5, 0.5, 0.35), 1.1 * float(np.linalg.norm(sides)))

    def orbit(self, dx: float, dy: float) -> None:
        """For a mouse drag, in pixels."""
        self.yaw -= 0.006 * dx
        self.pitch = min(max(self.pitch - 0.006 * dy, -_STEEPEST), _STEEPEST)

    def zoom(self, clicks: float) -> None:
        """For the mouse wheel."""
        self.distance *= 0.9**clicks

    def matrices(self, aspect: float) -> tuple[Any, Any]:
        """pyglet's projection and view."""
        from pyglet.math import Mat4, Vec3

        level = math.cos(self.pitch)
        center = Vec3(*self.center)
        eye = (
            center + Vec3(level * math.cos(self.yaw), level * math.sin(self.yaw), math.sin(self.pitch)) * self.distance
        )
        projection = Mat4.perspective_projection(aspect, self.distance / 50, self.distance * 50, fov=45)
        return projection, Mat4.look_at(eye, center, Vec3(0, 0, 1))

    def apply(self, window: Any) -> None:
        """Set a pyglet window's projection and view."""
        window.projection, window.view = self.matrices(window.width / max(window.height, 1))
