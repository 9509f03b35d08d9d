"""The flock workload as it is usually written on esper: dataclasses, a dict for a grid, and a processor a rule."""

import itertools
import math
from dataclasses import dataclass, field

import esper

SIGHT, ELBOW, SPEED = 50.0, 20.0, 100.0


@dataclass(slots=True)
class Place:
    x: float
    y: float


@dataclass(slots=True)
class Motion:
    x: float
    y: float


@dataclass(slots=True)
class Mind:
    x: float = 0.0
    y: float = 0.0
    seen: list = field(default_factory=list)


class Look(esper.Processor):
    def __init__(self, side):
        self.side, self.across = side, int(side / SIGHT)

    def process(self, dt):
        side, across, cells = self.side, self.across, {}
        for _, (place, motion, mind) in esper.get_components(Place, Motion, Mind):
            cell = int(place.x * across / side) % across, int(place.y * across / side) % across
            cells.setdefault(cell, []).append((place.x, place.y, motion, mind))
        for (column, row), residents in cells.items():
            around = [
                (x + i // across * side, y + j // across * side, motion)
                for i, j in itertools.product((column - 1, column, column + 1), (row - 1, row, row + 1))
                for x, y, motion, _ in cells.get((i % across, j % across), ())
            ]
            for own_x, own_y, _, mind in residents:
                mind.seen = seen = []
                for x, y, motion in around:
                    dx, dy = x - own_x, y - own_y
                    if 0.0 < (d2 := dx * dx + dy * dy) < 2500.0:
                        seen.append((dx, dy, d2, motion))


class KeepApart(esper.Processor):
    def process(self, dt):
        for _, mind in esper.get_component(Mind):
            for dx, dy, d2, _ in mind.seen:
                if d2 < 400.0:
                    mind.x, mind.y = mind.x - 500 * dx / d2, mind.y - 500 * dy / d2


class Match(esper.Processor):
    def process(self, dt):
        for _, (own, mind) in esper.get_components(Motion, Mind):
            x = y = 0.0
            for _, _, _, motion in mind.seen:
                x, y = x + motion.x, y + motion.y
            if count := len(mind.seen):
                mind.x, mind.y = mind.x + x / count - own.x, mind.y + y / count - own.y


class Gather(esper.Processor):
    def process(self, dt):
        for _, mind in esper.get_component(Mind):
            x = y = 0.0
            for dx, dy, _, _ in mind.seen:
                x, y = x + dx, y + dy
            if count := len(mind.seen):
                mind.x, mind.y = mind.x + x / count, mind.y + y / count


class Move(esper.Processor):
    def __init__(self, side):
        self.side = side

    def process(self, dt):
        for _, (place, motion, mind) in esper.get_components(Place, Motion, Mind):
            x, y = motion.x + mind.x * dt, motion.y + mind.y * dt
            trim = SPEED / max(math.hypot(x, y), SPEED)
            motion.x, motion.y, mind.x, mind.y = x * trim, y * trim, 0.0, 0.0
            place.x, place.y = (place.x + motion.x * dt) % self.side, (place.y + motion.y * dt) % self.side


def populate(side, positions, velocities):
    for position, velocity in zip(positions.tolist(), velocities.tolist(), strict=True):
        esper.create_entity(Place(*position), Motion(*velocity), Mind())
    for processor in (Look(side), KeepApart(), Match(), Gather(), Move(side)):
        esper.add_processor(processor)
