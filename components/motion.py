"""Where a boid is, how it moves and which way it faces."""

from collections.abc import Iterator
from types import FunctionType
from typing import Any

from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute
from ecsflock.engine.store.handle import LOOSE, Handle, replaced


def _copied(function: Any) -> FunctionType:
    return FunctionType(function.__code__.replace(), function.__globals__)


class _Coordinates(Handle):
    __slots__ = ()

    def __init__(self, x: float | checks.VectorLike = 0.0, y: float | None = None, z: float | None = None):
        if type(x) is type(y) is float and z is None and abs(x) + abs(y) <= checks.LARGEST:  # the usual, quickly
            self._home = (x, y)
            self._key = LOOSE
            return
        name = type(self).__name__
        if y is None and z is None and hasattr(x, "__iter__"):
            self._loosen(*checks.point(x, name))
        else:
            plane = checks.finite(x, name), 0.0 if y is None else checks.finite(y, name)
            self._loosen(*plane, *([] if z is None else [checks.finite(z, name)]))

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # CPython tunes a function's bytecode to one class of `self`, and games read two in turn. So each gets a copy.
        for axis in "xy" if _Coordinates in cls.__bases__ else ():
            shared = getattr(cls, axis)
            setattr(cls, axis, property(_copied(shared.fget), _copied(shared.fset), doc=shared.__doc__))

    # x and y are spelled out, down to checks.LARGEST, because games use them for every boid in every frame.
    @property
    def x(self) -> float:
        """In world units, or those a second; 0 by default."""
        if self._key >= 0:
            return self._home.x[self._home.row_of[self._key]]  # type: ignore[no-any-return]
        return self._home[0]  # type: ignore[no-any-return]

    @x.setter
    def x(self, value: float) -> None:
        try:
            if value > -1e12 and value < 1e12 and self._key >= 0:
                self._home.x[self._home.row_of[self._key]] = value
                return
        except TypeError, ValueError:  # not a number, as `_change` will say
            pass
        self._change(0, value)

    @property
    def y(self) -> float:
        """In world units, or those a second; 0 by default."""
        if self._key >= 0:
            return self._home.y[self._home.row_of[self._key]]  # type: ignore[no-any-return]
        return self._home[1]  # type: ignore[no-any-return]

    @y.setter
    def y(self, value: float) -> None:
        try:
            if value > -1e12 and value < 1e12 and self._key >= 0:
                self._home.y[self._home.row_of[self._key]] = value
                return
        except TypeError, ValueError:  # not a number, as `_change` will say
            pass
        self._change(1, value)

    @property
    def z(self) -> float:
        """In world units, or those a second; 0 by default, and always in the plane."""
        return float((*self._values(), 0.0)[2])

    @z.setter
    def z(self, value: float) -> None:
        self._change(2, value)

    def _change(self, index: int, value: Any) -> None:
        name = f"{type(self).__name__}.{'xyz'[index]}"
        value = checks.finite(value, name)
        if self._key == LOOSE:
            self._home = replaced(self._home, index, value)
        elif index < len(self):
            self._home.array[self._home.row_of[self._key], index] = value
        elif value:
            raise ValueError(f"{name} cannot be {value} in a 2D simulation; give it a size of three numbers")

    def __iter__(self) -> Iterator[float]:
        return iter(self._values())

    def __len__(self) -> int:
        return len(self._values())

    def __getitem__(self, axis: int) -> float:
        return float(self._values()[axis])


class Position(_Coordinates):
    """`Position(x, y)`, `Position(x, y, z)` or `Position(vector)`, in world units."""

    __slots__ = ()


class Velocity(_Coordinates):
    """`Velocity(x, y)`, `Velocity(x, y, z)` or `Velocity(vector)`, in world units a second."""

    __slots__ = ()


class Heading(Handle):
    """The way a boid faces. Every boid is given one, and it lasts when the boid stops."""

    __slots__ = ()
    angle = Attribute[float, float](checks.finite)
    """Radians from +x towards +y; 0 by default."""

    def __init__(self, angle: float = 0.0) -> None:
        self._loosen(Heading.angle.checked(angle))
