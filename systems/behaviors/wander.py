"""Wander: drift off course smoothly and at random."""

import math
from typing import ClassVar

import numpy as np

from ecsflock.components import WanderTable
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from ..boids import Boids
from .steering import BuiltIn

_STRENGTH = 0.2  # of max_accel


class Wander(BuiltIn):
    """Each boid has a whim, a random sideways push that takes about `persistence` seconds to change."""

    parameters: ClassVar = {"persistence": checks.positive}

    def __init__(self, persistence: float = 1.0) -> None:
        self.persistence = persistence

    def steer(self, boids: Boids) -> Array:
        whim, kept = self.store.table(WanderTable).whim, math.exp(-boids.dt / self.persistence)
        whim *= kept
        whim += math.sqrt(1 - kept**2) * boids.rng.standard_normal(whim.shape, np.float32)
        sideways = whim - boids.heading * np.einsum("ij,ij->i", whim, boids.heading)[:, None]
        return np.asarray(sideways * (_STRENGTH * boids.max_accel[:, None]))
