"""The obstacle entities of one simulation."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import esper
import numpy as np

from ecsflock.components import OBSTACLES, Obstacle, check_obstacle
from ecsflock.engine.compiled import Array
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import Watch
from ecsflock.engine.store.row_store import RowStore
from ecsflock.engine.store.state import Naming, Record, Records, State, unhashed

from .things import Thing


@dataclass
class ObstacleRecord(Record):
    constant = True

    shape: Thing
    entity: int = unhashed()


@dataclass
class ObstaclesRecord(Record):
    constant = True

    obstacles: list[ObstacleRecord]


class Placed(NamedTuple):
    """An obstacle as it was when we last looked."""

    obstacle: Obstacle
    capsules: Array
    record: ObstacleRecord


class Obstacles(State[ObstaclesRecord]):
    """In the order in which they came. Use it in the simulation's world."""

    name = "obstacles"
    record = ObstaclesRecord

    def __init__(self, store: RowStore) -> None:
        self._store = store
        self._watch = store.watcher.add(Watch(Obstacle, with_subclasses=True))
        self.by_entity: dict[int, list[Placed]] = {}
        self.before: dict[int, list[Placed]] = {}  # what the changed entities had when the ground was last made
        self.version = 0
        self._captured: ObstaclesRecord | None = None

    def all(self) -> list[Placed]:
        return [placed for each in self.by_entity.values() for placed in each]

    def matter(self) -> bool:
        """Whether there are any, or any have changed since the ground was made."""
        return bool(self.by_entity or self._watch.changed or self.before)

    def note_doomed(self) -> None:
        """Call it before the binder empties the log of put-off deletions."""
        if self.by_entity:
            self._watch.changed.update((e, None) for e in self._store.watcher.doomed if e in self.by_entity)

    def refresh(self) -> None:
        """Look at those that have come, gone or been edited."""
        log = self._watch.changed
        for entity in list(log):
            was = self.by_entity.get(entity, [])
            shapes = self._watch.all_on(entity) if esper.entity_exists(entity) else []
            if [(id(shape), id(shape.capsules)) for shape in shapes] != [(id(p.obstacle), id(p.capsules)) for p in was]:
                self.before.setdefault(entity, was)
                self._place(entity, shapes)
            del log[entity]

    def _place(self, entity: int, shapes: list[Obstacle]) -> None:
        self.version += 1
        self._captured = None
        for placed in self.by_entity.get(entity, []):
            placed.obstacle._listeners.pop((id(self), entity), None)
        for shape in shapes:
            shape._listeners[id(self), entity] = (entity, self._watch.changed)
        if shapes:
            self.by_entity[entity] = [Placed(shape, shape.capsules, _described(shape, entity)) for shape in shapes]
        else:
            self.by_entity.pop(entity, None)

    def changed_capsules(self) -> list[Array]:
        """Of all that have changed since the ground was made, before and after. Raises if one does not suit."""
        self.refresh()
        now = [placed for entity in self.before for placed in self.by_entity.get(entity, [])]
        for placed in now:
            check_obstacle(placed.obstacle, self._store.dims)
        return [placed.capsules for placed in (*now, *chain.from_iterable(self.before.values()))]

    def delete_all(self) -> None:
        self.refresh()
        for entity in list(self.by_entity):
            esper_tables.delete_now(entity)
        self.refresh()

    def capture(self, name_of: Naming) -> ObstaclesRecord:
        self.changed_capsules()
        if self._captured is None:
            self._captured = ObstaclesRecord([placed.record for placed in self.all()])
        return self._captured

    def check(self, record: ObstaclesRecord, records: Records) -> None:
        for each in record.obstacles:
            each.shape.live = OBSTACLES[each.shape.kind](**each.shape.values)
            check_obstacle(each.shape.live, self._store.dims)

    def revive(self, record: ObstaclesRecord, anew: bool) -> dict[int, int]:
        """One that is still there is put back as it was, and keeps its entity."""
        self.refresh()
        if record is self._captured and not anew:
            return {}
        carriers = {id(placed.obstacle): entity for entity, each in self.by_entity.items() for placed in each}
        wanted: dict[int, list[Thing]] = {}
        for each in record.obstacles:
            # A subclass comes back from a file as its parent, and an entity holds only one of a class.
            is_second = any(type(other.live) is type(each.shape.live) for other in wanted.get(each.entity, []))
            wanted.setdefault(-len(wanted) if is_second else each.entity, []).append(each.shape)
        renamed = {old: self._put_back(old, things, carriers) for old, things in wanted.items()}
        for entity in self.by_entity.keys() - renamed.values():
            esper_tables.delete_now(entity)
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
            for name, value in thing.values.items():
                if getattr(thing.live, name) is not value and not np.array_equal(getattr(thing.live, name), value):
                    setattr(thing.live, name, value)
            if not any(thing.live is each for each in present):
                esper.add_component(entity, thing.live)
        return entity

    def restore(self, record: ObstaclesRecord, entity_for: Naming) -> None:
        self.before.clear()

    def forget(self) -> None:
        self._watch.changed.update(dict.fromkeys(self.by_entity))

    def tidy_up(self) -> None:
        self.forget()


def _described(shape: Obstacle, entity: int) -> ObstacleRecord:
    """A game's subclass is saved as its parent."""
    kind = next((name for name, ours in OBSTACLES.items() if isinstance(shape, ours)), "")
    return ObstacleRecord(Thing(kind, shape.settings, live=shape), entity)
