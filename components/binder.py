"""Keeping the store's rows in step with esper's entities, at a cost that follows what changed."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Iterable
from itertools import compress, islice, repeat
from operator import is_not
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ecsflock.engine.compiled import Array
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import holders

from . import data
from .extras import Body, Kinematic, Target
from .flock import Flock
from .handle import LOOSE, Handle, loose_counts
from .membership import FlockMember, FormationSlot
from .motion import Heading, Position, Velocity, headings_of

if TYPE_CHECKING:
    from .store import Store

_ESSENTIAL: tuple[type[Handle], ...] = (Position, Velocity, FlockMember)
_ON_EVERY_BOID: tuple[type[Handle], ...] = (*_ESSENTIAL, Heading)
_AUDITED_A_STEP, _NEWEST = 256, 16  # the newest are the likeliest to be changed, so they are looked at every time
_PATIENCE = 30  # steps for which a FlockMember may wait for the rest of its boid


class Binder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._boids: set[int] = set()
        self._handles: dict[type[Handle], list[Any]] = {kind: [] for kind in _ON_EVERY_BOID}  # by key
        self.worn: dict[type[Handle], dict[int, Any]] = {Body: {}, Target: {}, Kinematic: {}}  # by entity
        self._slots: dict[int, FormationSlot] = {}
        self._incomplete: dict[int, float] = {}  # the step at which to warn of each
        self._seen: object = None
        self._seen_dying: set[int] = set()
        self._unaudited = np.empty(0, np.int32)  # keys
        self._audit_due = False
        self.changes = 0
        with esper_tables.in_world(store.world):
            self._database = esper_tables.database_token()

    def sync(self, admit: bool = True) -> None:
        if esper_tables.change_token() is self._seen and esper_tables.dying() == self._seen_dying:
            return
        self.changes += 1
        self._audit_due |= bool(self._boids)
        if esper_tables.database_token() is not self._database:
            self._database = esper_tables.database_token()
            self.forget_everything(for_good=False)
        dying = esper_tables.dying()
        self._drop(self._boids - holders(FlockMember) | dying & self._boids)
        self._drop_orphans(dying)
        if not admit:
            return
        for kind in _ON_EVERY_BOID:
            if loose_counts[kind] != len(holders(kind)) - len(self._boids):
                self._inspect(kind, slice(None))
        for mirror in self._store.mirrors.values():
            mirror.complete()
        self._admit(dying)
        for kind in {**self.worn, **data.in_use()}:
            self._match_optional(kind)
        self._seen, self._seen_dying = esper_tables.change_token(), set(dying)

    def each_step(self) -> None:
        """Checks that can wait: warn of half-made boids, and look for components that changed places.

        No count shows one boid's component put on another, so after the game's changes all are looked at, a few a step.
        """
        if not len(self._unaudited) and self._audit_due:
            self._unaudited, self._audit_due = np.sort(self._store.boids.key), False  # rows move; keys stay
        if len(self._unaudited):
            keys, self._unaudited = self._unaudited[:_AUDITED_A_STEP], self._unaudited[_AUDITED_A_STEP:]
            keys = np.union1d(keys, self._store.boids.key[-_NEWEST:])
            for kind in _ESSENTIAL:
                self._inspect(kind, self._store.rows_of_keys(keys))
        for entity, due in self._incomplete.items():
            if due <= self._store.clock.steps:
                self._incomplete[entity] = np.inf
                lacks = " or ".join(kind.__name__ for kind in _ESSENTIAL if entity not in holders(kind))
                warnings.warn(
                    f"entity {entity} has a FlockMember but no ecsflock {lacks}, so it is not a boid; "
                    "add that, or name your own position component to sim.mirror",
                    stacklevel=2,
                )

    # Arrivals

    def create(self, rows: Array, keys: list[int]) -> list[int]:
        """Make an entity for each of these filled rows."""
        store = self._store
        handles = [kind._bound(store, keys) for kind in _ON_EVERY_BOID]
        entities = list(map(esper.create_entity, *handles))
        self._register(entities, rows, keys, handles)
        self._seen, self.changes = esper_tables.change_token(), self.changes + 1
        return entities

    def _register(self, entities: list[int], rows: Array, keys: list[int], handles: list[list[Any]]) -> None:
        self._store.boids.entity[rows] = entities
        self._store.key_of.update(zip(entities, keys, strict=True))
        self._boids.update(entities)
        for by_key, new in zip(self._handles.values(), handles, strict=True):
            by_key.extend(repeat(None, max(keys, default=0) + 1 - len(by_key)))
            for key, handle in zip(keys, new, strict=True):
                by_key[key] = handle

    def _members_without_rows(self) -> set[int]:
        """Nearly always they are among the newest entities, and their number shows whether that is so."""
        members = holders(FlockMember)
        missing = len(members) - len(self._boids)
        if not missing:
            return set()
        newest = islice(reversed(esper_tables.entities()), 8 * missing + 256)
        found = members.intersection([*newest, *self._incomplete, *esper_tables.dying()]) - self._boids
        return found if len(found) == missing else members - self._boids

    def _admit(self, dying: set[int]) -> None:
        """Give rows to entities that the game has made into boids."""
        store, waiting = self._store, self._members_without_rows() - dying
        entities = sorted(waiting & holders(Position) & holders(Velocity))
        due = store.clock.steps + _PATIENCE
        self._incomplete = {entity: self._incomplete.get(entity, due) for entity in waiting.difference(entities)}
        if not entities:
            return
        handles = positions, velocities, members = [_components(entities, kind) for kind in _ESSENTIAL]
        motion = Position._stacked(positions, store, entities), Velocity._stacked(velocities, store, entities)
        flocks, ranks = zip(*map(Handle._values, members), strict=True)
        recruits: dict[Flock, list[int]] = {}
        for index, flock in enumerate(flocks):
            recruits.setdefault(flock, []).append(index)
        for first, *_ in recruits.values():
            members[first]._check(store, entities[first])
        for flock in recruits:
            if flock.index < 0:  # back after `clear_database`; this can be refused, so it comes first
                store.roster.enroll(flock)
        rows, keys = store.append(len(entities))
        boids = store.boids
        boids.position[rows], boids.velocity[rows] = motion
        boids.heading[rows] = headings_of(motion[1], rows)
        for flock, indices in recruits.items():
            store.enlist(rows[indices], flock, np.array([ranks[index] for index in indices]))
        for kind, each in zip(_ESSENTIAL, handles, strict=True):
            each[:] = _unshared(entities, each)
            kind._attach(each, store, keys)
        headings = Heading._bound(store, keys)
        for index, (entity, given) in enumerate(zip(entities, _components(entities, Heading), strict=True)):
            if given is None:
                esper.add_component(entity, headings[index])
            else:
                [headings[index]] = self._claim([entity], [given], [keys[index]])
        self._register(entities, rows, keys, [*handles, headings])

    def _claim(self, entities: list[int], handles: list[Handle], keys: list[int]) -> list[Handle]:
        """Bind checked components of one kind, and return them, with copies in place of any that were in use."""
        store, handles = self._store, _unshared(entities, handles)
        rows = [store.row_of[key] for key in keys]
        handles[0]._supersede(handles, store, rows)
        for handle, row in zip(handles, rows, strict=True):
            handle._write(store, row)
        handles[0]._attach(handles, store, keys)
        return handles

    # Replacements

    def _inspect(self, kind: type[Handle], rows: Array | slice) -> None:
        """Find the boids whose component of this kind is no longer the one that we hold."""
        store, held = self._store, self._handles[kind]
        entities, keys = store.boids.entity[rows].tolist(), store.boids.key[rows].tolist()
        present = _components(entities, kind)
        ours = list(map(held.__getitem__, keys))
        if present == ours:
            return
        changed = list(compress(zip(entities, keys, present, strict=True), map(is_not, present, ours)))
        for entity, _, new in changed:
            if new is not None:
                new._check(store, entity)
        replaced = [change for change in changed if change[2] is not None or kind is Heading]
        for _, key, _ in replaced:
            held[key]._release()
        for entity, key, new in replaced:
            if new is None:
                esper.add_component(entity, new := copy.copy(held[key]))
            [held[key]] = self._claim([entity], [new], [key])
        self._drop({entity for entity, _, new in changed if new is None and kind is not Heading})

    def _match_optional(self, kind: type[Handle]) -> None:
        store, worn, listed = self._store, self.worn.setdefault(kind, {}), holders(kind)
        if not (listed and loose_counts[kind]) and listed == worn.keys():
            return
        wearers = list(worn)
        changed = list(compress(wearers, map(is_not, _components(wearers, kind), worn.values())))
        entities = sorted(listed.difference(worn) & self._boids | listed.intersection(changed))
        handles, keys = _components(entities, kind), [store.key_of[entity] for entity in entities]
        for handle, entity in zip(handles, entities, strict=True):
            handle._check(store, entity)
        for entity in changed:
            worn.pop(entity)._release()
        if bared := [store.row_of[store.key_of[entity]] for entity in changed if entity not in listed]:
            kind._erase(store, bared)
        if entities:
            worn.update(zip(entities, self._claim(entities, handles, keys), strict=True))

    def give(self, kind: type[Handle], rows: Array) -> None:
        """Add a component to the entities of rows that already hold its values."""
        worn = self._slots if kind is FormationSlot else self.worn.setdefault(kind, {})
        boids = self._store.boids
        pairs = zip(boids.entity[rows].tolist(), boids.key[rows].tolist(), strict=True)
        lacking = {entity: key for entity, key in pairs if entity not in worn}
        for entity, handle in zip(lacking, kind._bound(self._store, list(lacking.values())), strict=True):
            if entity in esper_tables.entities():  # a processor may have deleted it in this very step
                esper.add_component(entity, handle)
                worn[entity] = handle

    def take_slots(self, entities: Array) -> None:
        if self._slots:
            with esper_tables.in_world(self._store.world):
                for entity in self._slots.keys() & entities.tolist():
                    self._take_slot(entity)

    def _take_slot(self, entity: int) -> None:
        slot = self._slots.pop(entity)
        slot._release()
        if esper.try_component(entity, FormationSlot) is slot:
            esper.remove_component(entity, FormationSlot)

    # Departures

    def _drop(self, entities: Iterable[int]) -> None:
        """Take rows away. Components that the game has kept hold their last values."""
        store, gone = self._store, list(entities)
        if not gone:
            return
        keys = [store.key_of.pop(entity) for entity in gone]
        self._boids.difference_update(gone)
        rows = store.rows_by_key[keys]
        for kind, by_key in self._handles.items():
            kind._release_all(list(map(by_key.__getitem__, keys)), store, rows)
            for key in keys:
                by_key[key] = None
        for worn in self.worn.values():
            for entity in worn.keys() & gone if worn else ():
                worn.pop(entity)._release()
        for entity in self._slots.keys() & gone if self._slots else ():
            self._take_slot(entity)
        store.remove(keys)

    def _drop_orphans(self, dying: set[int]) -> None:
        """Remove flocks whose own entity the game has deleted."""
        flocks = self._store.roster.by_entity
        for entity in sorted(flocks.keys() - holders(Flock) | dying & flocks.keys()):
            self.remove_flock(flocks[entity])

    def remove_flock(self, flock: Flock) -> None:
        members = self._store.boids.entity[self._store.members(flock.index)].tolist()
        self._drop(members)
        for entity in members:
            esper_tables.delete_now(entity)
        if esper.try_component(flock.entity, Flock) is flock:
            esper_tables.delete_now(flock.entity)
        self._store.roster.retire(flock, for_good=True)

    def forget_everything(self, for_good: bool) -> None:
        self._drop(list(self._boids))
        for flock in list(self._store.roster.values()):
            self._store.roster.retire(flock, for_good)


def _unshared(entities: list[int], handles: list[Handle]) -> list[Handle]:
    """One component given to several boids: each after the first gets a copy."""
    result: dict[int, Handle] = {}  # by id, as a game's Data may define equality
    for entity, handle in zip(entities, handles, strict=True):
        if handle._key != LOOSE or id(handle) in result:
            esper.add_component(entity, handle := copy.copy(handle))
        result[id(handle)] = handle
    return list(result.values())


def _components(entities: list[int], kind: type) -> list[Any]:
    """Each entity's component of this kind, or None. Made of `map`s, so that the loop runs in C."""
    return list(map(dict.get, map(esper_tables.entities().__getitem__, entities), repeat(kind)))
