"""Follow a flow field: go the way of the arrow underfoot."""

from typing import Any

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.compiled import Array

from ..boids import Boids
from .steering import BuiltIn, lengths, steer_along


def _field(value: Any, name: str) -> Array:
    wanted = f"{name} must be finite numbers of shape (rows, columns, 2) or (layers, rows, columns, 3)"
    try:
        field = np.array(value, float)
    except TypeError, ValueError:
        raise ValueError(f"{wanted}, with rows of one length") from None
    if field.ndim not in (3, 4) or field.shape[-1] != field.ndim - 1 or not field.size or not np.isfinite(field).all():
        raise ValueError(f"{wanted}; this has shape {field.shape}")
    return field


class FollowField(BuiltIn):
    """`vectors[row][column]` is the way to go there. Edge cells go on for ever, and a zero says nothing."""

    _saved_as = "follow_field"
    vectors = Attribute[Array, Any](_field)
    """By row and column, or in 3D by layer, row and column. Only their directions count."""
    cell_size = Attribute[float, float](checks.positive)
    """The side of a cell, in world units."""
    origin = Attribute[checks.Point | None, checks.VectorLike | None](checks.optional(checks.point))
    """The low corner of the field, in world units; by default None, for the world's origin."""

    def __init__(self, vectors: Any, cell_size: float, origin: checks.VectorLike | None = None) -> None:
        self.vectors = vectors
        self.cell_size = cell_size
        self.origin = origin

    def steer(self, boids: Boids) -> Array:
        cells = np.floor((boids.position - np.array(self.origin or 0)) / self.cell_size).astype(np.intp)
        numbers = np.ravel_multi_index(tuple(cells.T[::-1]), self.vectors.shape[:-1], mode="clip")
        ways = self.vectors.reshape(-1, boids.dims).take(numbers, axis=0)
        return np.asarray(steer_along(boids, ways) * (lengths(ways) > 0))
