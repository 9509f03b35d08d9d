"""The game's own components."""

from dataclasses import dataclass

import ecsflock as ef


class Weapon(ef.Data):
    """An ef.Data, so the simulation's snapshot holds it."""

    reach: float = 18
    damage: float = 22
    reload: float = 0.7  # seconds
    ready_at: float = 0


@dataclass
class Health:
    """An ordinary component, so it is the game's to save."""

    points: float = 100


@dataclass
class Trace:
    """What is left to see of a blow or a death. It fades, and is not saved."""

    start: tuple
    end: tuple
    color: tuple
    seconds: float
    age: float = 0
