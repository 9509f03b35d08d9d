"""The obstacle entities of one simulation."""

from dataclasses import dataclass
from operator import attrgetter
from typing import NamedTuple

import esper
import numpy as np

from ecsflock.components import MATERIAL, OBSTACLES, Obstacle, check_obstacle
from ecsflock.engine import checks
from ecsflock.engine.ground.footprint import Footprint, is_same
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import Watch
from ecsflock.engine.store.row_store import RowStore
from ecsflock.engine.store.state import Naming, Record, Records, State, require, unhashed

from .things import Thing

_ON_AN_ENTITY = 256  # numbers that each entity has for its obstacles
MOST_NUMBER = 2**60


@dataclass
class ObstacleRecord(Record):
    constant = True

    shape: Thing
    entity: int = unhashed()
    number: int = unhashed()


@dataclass
class ObstaclesRecord(Record):
    constant = True

    obstacles: list[ObstacleRecord]


class Placed(NamedTuple):
    """An obstacle as it was when we last looked."""

    obstacle: Obstacle
    footprint: Footprint
    number: int  # a later one has a higher number
    entity: int


class Obstacles(State[ObstaclesRecord]):
    """Use it in the simulation's world. How often it is refreshed between two steps changes nothing."""

    name = "obstacles"
    record = ObstaclesRecord

    def __init__(self, store: RowStore) -> None:
        self._store = store
        self._watch = store.watcher.add(Watch(Obstacle, with_subclasses=True))
        self.by_entity: dict[int, list[Placed]] = {}
        self.by_number: dict[int, Placed] = {}
        self.unshown: dict[int, None] = {}  # the numbers that have changed since the landscape was told
        self.before: dict[int, Footprint | None] = {}  # what those that have changed were at the last step
        self.slides: dict[int, tuple[Obstacle, np.ndarray]] = {}  # since the last step, by the obstacle's id
        self.version = 0
        self._first_numbers: dict[int, int] = {}  # by entity; kept until a step finds it with no obstacle
        self._last_number = 0
        self._described: dict[int, ObstacleRecord] = {}
        self._captured: ObstaclesRecord | None = None

    def all(self) -> list[Placed]:
        """In the order in which they came."""
        return sorted(self.by_number.values(), key=attrgetter("number"))

    def have_news(self) -> bool:
        return bool(self._watch.changed or self.unshown)

    def have_history(self) -> bool:
        """Whether anything waits for `end_changes`."""
        return bool(self.before) or len(self._first_numbers) > len(self.by_entity)

    def obstacle_changed(self, entity: int, obstacle: Obstacle, slide: checks.Point | None) -> None:
        self._watch.changed[entity] = None
        if slide is None:
            self.slides.pop(id(obstacle), None)
        elif any(slide):
            self.slides[id(obstacle)] = obstacle, np.add(self.slides.get(id(obstacle), (None, 0.0))[1], slide)

    def note_doomed(self) -> None:
        """Call it before the binder empties the log of put-off deletions."""
        if self.by_entity:
            self._watch.changed.update((e, None) for e in self._store.watcher.doomed if e in self.by_entity)

    def refresh(self) -> None:
        """Look at those that have come, gone or been edited."""
        log = self._watch.changed
        for entity in list(log):
            if entity not in self._first_numbers:
                self._first_numbers[entity] = self._last_number = self._last_number + _ON_AN_ENTITY
            was = self.by_entity.get(entity, [])
            shapes = self._watch.all_on(entity)[:_ON_AN_ENTITY] if esper.entity_exists(entity) else []
            if [(id(s), id(s._footprint)) for s in shapes] != [(id(p.obstacle), id(p.footprint)) for p in was]:
                self._place(entity, shapes)
            del log[entity]

    def _place(self, entity: int, shapes: list[Obstacle]) -> None:
        self.version += 1
        self._captured = None
        for placed in self.by_entity.get(entity, []):
            if not esper.entity_exists(entity):  # or it may be put back, having slid in the meantime
                placed.obstacle._listeners.pop((id(self), entity), None)
            self.before.setdefault(placed.number, placed.footprint)
            self.unshown[placed.number] = None
            self.by_number.pop(placed.number, None)
            self._described.pop(placed.number, None)
        now = [
            Placed(shape, shape._footprint, number, entity)
            for number, shape in enumerate(shapes, self._first_numbers[entity])
        ]
        for placed in now:
            placed.obstacle._listeners[id(self), entity] = self, entity
            self.before.setdefault(placed.number, None)
            self.unshown[placed.number] = None
            self.by_number[placed.number] = placed
        if now:
            self.by_entity[entity] = now
        else:
            self.by_entity.pop(entity, None)

    def check_new(self) -> None:
        """Raises if one that has changed does not suit the simulation."""
        self.refresh()
        for number in self.unshown:
            if number in self.by_number:
                check_obstacle(self.by_number[number].obstacle, self._store.dims)

    def footprint_of(self, number: int) -> Footprint | None:
        return self.by_number[number].footprint if number in self.by_number else None

    def changes(self) -> dict[int, Footprint | None]:
        """What those that differ from the last step were then."""
        return {
            number: was for number, was in sorted(self.before.items()) if not is_same(was, self.footprint_of(number))
        }

    def slide_of(self, number: int) -> np.ndarray | None:
        """Only one that was there at the last step has slid."""
        slide = (
            number in self.by_number
            and self.before.get(number)
            and self.slides.get(id(self.by_number[number].obstacle))
        )
        return slide[1] if slide else None

    def end_changes(self) -> None:
        """A step has taken them in."""
        if len(self._first_numbers) > len(self.by_entity):
            self._first_numbers = {entity: self._first_numbers[entity] for entity in self.by_entity}
        self.before.clear()
        self.slides.clear()

    def vacated(self) -> list[tuple[int, int]]:
        """Entities that have lost their obstacle since the last step, with the number that another would have."""
        if len(self._first_numbers) == len(self.by_entity):
            return []
        return [(entity, number) for entity, number in self._first_numbers.items() if entity not in self.by_entity]

    def reserve(self, entity: int, number: int) -> None:
        if entity not in self._first_numbers and number not in self._first_numbers.values():
            self._first_numbers[entity] = number
            self._last_number = max(self._last_number, number)

    def delete_all(self) -> None:
        self.refresh()
        for entity in list(self.by_entity):
            esper_tables.delete_now(entity)
        self.refresh()

    def capture(self, name_of: Naming) -> ObstaclesRecord:
        self.check_new()
        if self._captured is None:
            for number in self.by_number.keys() - self._described.keys():
                self._described[number] = _described(self.by_number[number])
            self._captured = ObstaclesRecord([self._described[number] for number in sorted(self.by_number)])
        return self._captured

    def check(self, record: ObstaclesRecord, records: Records) -> None:
        numbers = [each.number for each in record.obstacles]
        require(numbers == sorted(set(numbers)) and all(0 < n < MOST_NUMBER for n in numbers), "obstacles")
        for each in record.obstacles:
            each.shape.live = OBSTACLES[each.shape.kind](**each.shape.values)
            check_obstacle(each.shape.live, self._store.dims)

    def revive(self, record: ObstaclesRecord, anew: bool) -> dict[int, int]:
        """One that is still there is put back as it was, and keeps its entity."""
        self.refresh()
        if record is self._captured and not anew:
            return {}
        carriers = {id(placed.obstacle): entity for entity, each in self.by_entity.items() for placed in each}
        wanted: dict[int, list[ObstacleRecord]] = {}
        for each in record.obstacles:
            # A subclass comes back from a file as its parent, and an entity holds only one of a class.
            is_second = any(type(other.shape.live) is type(each.shape.live) for other in wanted.get(each.entity, []))
            wanted.setdefault(-len(wanted) if is_second else each.entity, []).append(each)
        renamed = {old: self._put_back(old, [one.shape for one in each], carriers) for old, each in wanted.items()}
        for entity in self.by_entity.keys() - renamed.values():
            esper_tables.delete_now(entity)
        numbers = {renamed[old]: each[0].number for old, each in wanted.items()}
        for entity in [entity for entity in self.by_entity if self._first_numbers[entity] != numbers.get(entity)]:
            self._place(entity, [])  # before another takes its number
            self._watch.changed[entity] = None
        self._first_numbers = numbers
        self._last_number = max(self._last_number, *numbers.values(), 0)
        self.refresh()
        self.by_entity = {entity: self.by_entity[entity] for entity in renamed.values()}
        self.version += 1
        self._captured = record if all(old == new for old, new in renamed.items()) else None
        return {old: new for old, new in renamed.items() if old > 0 and (anew or old != new)}

    def _put_back(self, old: int, things: list[Thing], carriers: dict[int, int]) -> int:
        shapes = [thing.live for thing in things]
        is_there = any(placed.obstacle is shapes[0] for placed in self.by_entity.get(old, []))
        entity = old if is_there else carriers.pop(id(shapes[0]), 0) or esper.create_entity()
        present = self._watch.all_on(entity)
        for shape in present:
            if not any(shape is each for each in shapes):
                esper_tables.take_off(entity, shape)
        for thing in things:
            for name, value in (MATERIAL | thing.values).items():
                if getattr(thing.live, name) is not value and not np.array_equal(getattr(thing.live, name), value):
                    setattr(thing.live, name, value)
            if not any(thing.live is each for each in present):
                esper.add_component(entity, thing.live)
        return entity

    def restore(self, record: ObstaclesRecord, entity_for: Naming) -> None:
        """The survey puts back what had changed since the last step."""
        self.end_changes()

    def forget(self) -> None:
        self._watch.changed.update(dict.fromkeys(self.by_entity))

    def tidy_up(self) -> None:
        self.forget()


def _described(placed: Placed) -> ObstacleRecord:
    """A game's subclass is saved as its parent."""
    shape = placed.obstacle
    kind = next((name for name, ours in OBSTACLES.items() if isinstance(shape, ours)), "")
    return ObstacleRecord(Thing(kind, shape.settings, live=shape), placed.entity, placed.number)
