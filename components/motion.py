"""Where a boid is, how it moves and which way it faces."""

from __future__ import annotations

import math
from collections.abc import Iterator
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from .handle import LOOSE, Handle, field

if TYPE_CHECKING:
    from .store import ColumnView, Store

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def _copied(function: Any) -> FunctionType:
    return FunctionType(function.__code__.replace(), function.__globals__)


class _Coordinates(Handle):
    __slots__ = ()
    _column: ClassVar[str]

    def __init__(self, x: float | checks.VectorLike = 0.0, y: float | None = None, z: float | None = None):
        name = type(self).__name__
        if type(x) is type(y) is float and z is None and abs(x) + abs(y) <= checks.LARGEST:  # the usual, quickly
            self._loosen([x, y])
        elif y is None and z is None and hasattr(x, "__iter__"):
            self._loosen(list(checks.point(x, name)))
        else:
            plane = [checks.finite(x, name), 0.0 if y is None else checks.finite(y, name)]
            self._loosen(plane if z is None else [*plane, checks.finite(z, name)])

    def __init_subclass__(cls) -> None:
        # CPython tunes a function's bytecode to one class of `self`, and games read two in turn. So each gets a copy.
        for axis in "xy" if _Coordinates in cls.__bases__ else ():
            shared = getattr(cls, axis)
            setattr(cls, axis, property(_copied(shared.fget), _copied(shared.fset)))

    # x and y are spelled out, down to checks.LARGEST, because games use them for every boid in every frame.
    @property
    def x(self) -> float:
        if self._key >= 0:
            return self._home.x[self._home.row_of[self._key]]  # type: ignore[no-any-return]
        return self._home[0]  # type: ignore[no-any-return]

    @x.setter
    def x(self, value: float) -> None:
        try:
            if value > -1e12 and value < 1e12 and self._key >= 0:
                self._home.x[self._home.row_of[self._key]] = value
                return
        except (TypeError, ValueError):  # not a number, as `_change` will say
            pass
        self._change(0, value)

    @property
    def y(self) -> float:
        if self._key >= 0:
            return self._home.y[self._home.row_of[self._key]]  # type: ignore[no-any-return]
        return self._home[1]  # type: ignore[no-any-return]

    @y.setter
    def y(self, value: float) -> None:
        try:
            if value > -1e12 and value < 1e12 and self._key >= 0:
                self._home.y[self._home.row_of[self._key]] = value
                return
        except (TypeError, ValueError):  # not a number, as `_change` will say
            pass
        self._change(1, value)

    @property
    def z(self) -> float:
        """Zero in the plane."""
        return float((*self._values(), 0.0)[2])

    @z.setter
    def z(self, value: float) -> None:
        self._change(2, value)

    def _change(self, index: int, value: Any) -> None:
        name = f"{type(self).__name__}.{'xyz'[index]}"
        value = checks.finite(value, name)
        if self._key == LOOSE:
            self._home[index : index + 1] = [value]
        elif index < len(self):
            self._home.array[self._row(), index] = value
        elif value:
            raise ValueError(f"{name} cannot be {value} in a 2D simulation; give it a size of three numbers")

    def __iter__(self) -> Iterator[float]:
        return iter(self._values())

    def __len__(self) -> int:
        return len(self._values())

    def __getitem__(self, axis: int) -> float:
        return float(self._values()[axis])

    @classmethod
    def _home_in(cls, store: Store) -> ColumnView:
        return store.cells[cls._column]

    def _read(self) -> list[Any]:
        return self._home.array[self._row()].tolist()  # type: ignore[no-any-return]

    @classmethod
    def _read_rows(cls, store: Store, rows: Array) -> list[list[Any]]:
        return cls._home_in(store).array[rows].tolist()  # type: ignore[no-any-return]

    def _write(self, store: Store, row: int) -> None:
        self._home_in(store).array[row] = (*self._home, 0.0)[: store.dims]

    @staticmethod
    def _stacked(handles: list[Any], store: Store, entities: list[int]) -> Array:
        """Their values, checked, as rows."""
        values = list(map(Handle._values, handles))
        if set(map(len, values)) != {store.dims}:
            for handle, entity in zip(handles, entities, strict=True):
                handle._check(store, entity)
            values = [[*each, 0.0][: store.dims] for each in values]
        return np.array(values)

    def _check(self, store: Store, entity: int) -> None:
        if len(self._values()) > store.dims and self.z:
            raise ValueError(f"entity {entity} has {self!r}, but the simulation is 2D; leave out z")


class Position(_Coordinates):
    """`Position(x, y)`, `Position(x, y, z)` or `Position(vector)`, in world units."""

    __slots__ = ()
    _column = "position"


class Velocity(_Coordinates):
    """`Velocity(x, y)`, `Velocity(x, y, z)` or `Velocity(vector)`, in world units a second."""

    __slots__ = ()
    _column = "velocity"


class Heading(Handle):
    """The way a boid faces. Every boid is given one, and it lasts when the boid stops."""

    __slots__ = ()
    angle: float = field(0, checks.finite, "Heading.angle", "Radians from +x towards +y.")

    def __init__(self, angle: float = 0.0) -> None:
        self._loosen([checks.finite(angle, "Heading.angle")])

    def _read(self) -> list[Any]:
        return self._read_rows(self._home, [self._row()])[0]

    @classmethod
    def _read_rows(cls, store: Store, rows: Any) -> list[list[Any]]:
        return [[math.atan2(heading[1], heading[0])] for heading in store.boids.heading[rows].tolist()]

    def _write(self, store: Store, row: int) -> None:
        store.boids.heading[row] = (math.cos(self.angle), math.sin(self.angle), 0.0)[: store.dims]


def headings_of(velocities: Array, rows: Array) -> Array:
    """Along each velocity. Boids at rest fan out, so that they do not all set off the same way."""
    speeds = np.sqrt(np.einsum("ij,ij->i", velocities, velocities))
    headings = velocities / np.maximum(speeds, 1e-300)[:, None]
    still = np.flatnonzero(speeds == 0)
    headings[still, 0] = np.cos(rows[still] * _GOLDEN_ANGLE)
    headings[still, 1] = np.sin(rows[still] * _GOLDEN_ANGLE)
    return np.asarray(headings)
