"""Flee: run from where a threat is now."""

from typing import ClassVar

from ecsflock.engine import checks

from ..boids import Place
from .evade import Evade
from .steering import place


class Flee(Evade):
    """Acts within `radius` of the threat, by default three times each boid's perception radius."""

    parameters: ClassVar = {"target": place, "radius": checks.optional(checks.positive)}

    def __init__(self, target: Place, radius: float | None = None) -> None:
        super().__init__(target, radius, lookahead=0.0)
