"""What the built-in behaviors share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine import checks
from ecsflock.engine.attributes import Attribute, HasAttributes
from ecsflock.engine.compiled import Array
from ecsflock.engine.vectors import dots, norms

from ..behavior import Behavior
from ..boids import Boids, Place
from ..state.store import Store


def lengths(vectors: Array) -> Array:
    """As a column, ready to scale the vectors by."""
    return np.asarray(norms(vectors)[:, None])


def units(vectors: Array) -> Array:
    return np.asarray(vectors / (lengths(vectors) + 1e-30))


def steer_along(boids: Boids, ways: Array, pace: Array | float = 1.0) -> Array:
    """Reynolds's steering: the wanted velocity less the present one. `pace` is a share of max_speed."""
    return np.asarray((units(ways) * pace - boids.velocity / boids.max_speed[:, None]) * boids.max_accel[:, None])


def predicted(boids: Boids, offsets: Array, velocity: Array, lookahead: float) -> Array:
    """From each boid to where a mover at `offsets` will be when they could meet, but not too far ahead."""
    # Counting the mover's approach keeps the guess from passing the boid and turning it the wrong way.
    closing = boids.max_speed[:, None] + np.maximum(-dots(units(offsets), velocity), 0)[:, None]
    return np.asarray(offsets + velocity * np.minimum(lengths(offsets) / closing, lookahead))


def _place(value: Any, name: str) -> Place:
    return value if value is None or isinstance(value, Flock | str) else checks.point_or_entity(value, name)


def target_parameter() -> Attribute[Place, Place]:
    return Attribute(_place)


class BuiltIn(Behavior, HasAttributes):
    """Its parameters are checked whenever they are set, and are kept in saves and scenarios."""

    @property
    def _arguments(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self._attributes}

    def _take_up(self, arguments: dict[str, Any]) -> None:
        vars(self).update(arguments)

    def _set(self, attribute: Attribute[Any, Any], value: Any) -> None:
        if "store" in vars(self):
            _check_fit(self._label(attribute.name), value, self.store.dims, self.store.roster)
        super()._set(attribute, value)

    def _check_dims(self, dims: int) -> None:
        for name, value in self._arguments.items():
            _check_fit(self._label(name), value, dims, None)

    def attach(self, store: Store) -> None:
        for name, value in self._arguments.items():
            _check_fit(self._label(name), value, store.dims, store.roster)
        super().attach(store)


def _check_fit(label: str, value: Any, dims: int, flocks: Iterable[str] | None) -> None:
    if isinstance(value, tuple | np.ndarray) and np.shape(value)[-1] != dims:
        raise ValueError(f"{label} is {np.shape(value)[-1]}D, but the simulation is {dims}D")
    if isinstance(value, str) and flocks is not None:
        checks.one_of(value, flocks, "flock")
