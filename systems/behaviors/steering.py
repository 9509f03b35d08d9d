"""What the built-in behaviors share."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ecsflock.components import Flock, Store, point_or_entity
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from ..behavior import Behavior
from ..boids import Boids, Place


def lengths(vectors: Array) -> Array:
    """As a column, ready to scale the vectors by."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None])


def units(vectors: Array) -> Array:
    return np.asarray(vectors / (lengths(vectors) + 1e-30))


def steer_along(boids: Boids, ways: Array, pace: Array | float = 1.0) -> Array:
    """Reynolds's steering: the wanted velocity less the present one. `pace` is a share of max_speed."""
    return np.asarray((units(ways) * pace - boids.velocity / boids.max_speed[:, None]) * boids.max_accel[:, None])


def predicted(boids: Boids, offsets: Array, velocity: Array, lookahead: float) -> Array:
    """From each boid to where a mover at `offsets` will be when they could meet, but not too far ahead."""
    # Counting the mover's approach keeps the guess from passing the boid and turning it the wrong way.
    closing = boids.max_speed[:, None] + np.maximum(-(units(offsets) @ velocity), 0)[:, None]
    return np.asarray(offsets + velocity * np.minimum(lengths(offsets) / closing, lookahead))


def place(value: Any, name: str) -> Place:
    return value if value is None or isinstance(value, Flock | str) else point_or_entity(value, name)


class BuiltIn(Behavior):
    """Its parameters are checked whenever they are set, and are kept in saves and scenarios."""

    parameters: ClassVar[dict[str, Callable[[Any, str], Any]]] = {}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self.parameters:
            value = self.parameters[name](value, f"{type(self).__name__}.{name}")
            if "store" in vars(self):
                self._check(self.store, name, value)
        super().__setattr__(name, value)

    def attach(self, store: Store) -> None:
        for name in self.parameters:
            self._check(store, name, getattr(self, name))
        super().attach(store)

    def _check(self, store: Store, name: str, value: Any) -> None:
        """Raise if a parameter does not suit this simulation."""
        if isinstance(value, tuple | np.ndarray) and np.shape(value)[-1] != store.dims:
            raise ValueError(
                f"{type(self).__name__}.{name} is {np.shape(value)[-1]}D, but the simulation is {store.dims}D"
            )
        if isinstance(value, str):
            checks.one_of(value, store.roster, "flock")
