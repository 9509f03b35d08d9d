"""The world's extent, its time and its random numbers, as state."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from ..spatial.space import Space
from .clock import LONGEST_STEP, MOST_TIME_SCALE, Clock
from .state import Naming, Record, Records, State, in_memory, require, unhashed


class _Owner(Protocol):
    space: Space
    clock: Clock
    seed: int
    rng: np.random.Generator


@dataclass
class WorldRecord(Record):
    size: tuple[float, ...] | None
    edges: str
    seed: int
    rng: dict[str, Any]
    default_dt: float
    steps: int
    time: float
    sorted_at: int
    strays: int
    scale: float = unhashed()  # these three follow the frame rate and the player's taste
    owed: float = unhashed()
    between: float = unhashed()
    space: Any = in_memory()


_CLOCK = ("default_dt", "steps", "time", "sorted_at", "strays", "scale", "owed", "between")


class World(State[WorldRecord]):
    name = "world"
    record = WorldRecord

    def __init__(self, owner: _Owner) -> None:
        self._owner = owner

    def capture(self, name_of: Naming) -> WorldRecord:
        owner = self._owner
        space = owner.space
        clock = {name: getattr(owner.clock, name) for name in _CLOCK}
        size = space.size if any(space.size) else None
        return WorldRecord(size, space.edges, owner.seed, dict(owner.rng.bit_generator.state), **clock, space=space)

    def check(self, record: WorldRecord, records: Records) -> None:
        record.space = Space.of(record.size, record.edges)
        np.random.default_rng().bit_generator.state = record.rng
        require(0 < record.default_dt <= LONGEST_STEP and 0 <= record.scale <= MOST_TIME_SCALE, "clock")
        require(abs(record.owed) < 1 and 0 <= record.steps < 2**62 and record.seed >= 0, "clock")

    def restore(self, record: WorldRecord, entity_for: Naming) -> None:
        owner = self._owner
        owner.space = record.space
        owner.seed = record.seed
        owner.rng.bit_generator.state = record.rng
        for name in _CLOCK:
            setattr(owner.clock, name, getattr(record, name))
