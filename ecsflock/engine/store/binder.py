"""Keeping the rows in step with esper's entities, at a cost that follows what has changed."""

import warnings
from collections.abc import Callable
from itertools import chain, compress, filterfalse, repeat
from operator import is_, is_not, not_
from typing import Any, NamedTuple

from . import esper_tables
from .binding import Binding
from .esper_tables import Watcher
from .guard import Guard
from .handle import LOOSE, Values
from .rows import Rows

_PATIENCE = 30  # steps for which a half-made boid may wait for the rest of it


class _Change(NamedTuple):
    """Boids whose component of one kind is not the one that is bound."""

    binding: Binding
    entities: list[int]  # with a new one
    handles: list[Any]
    values: list[Values]
    bared: list[int]  # with none
    replaces: bool  # some may have had one already


class Binder:
    """Use it in the simulation's world."""

    def __init__(self, rows: Rows, guard: Guard, watcher: Watcher) -> None:
        self.rows = rows
        self.guard = guard
        self.watcher = watcher
        self.bindings: dict[type, Binding] = {}  # written in this order
        self.births = 0
        self.waiting: dict[int, int] = {}  # the ids of entities that are not yet whole
        self._essentials: list[Binding] = []
        self._families: dict[type, Callable[[Any], Binding]] = {}
        self.logs = [watcher.doomed]
        self._patience: dict[int, int] = {}

    def register(self, binding: Binding) -> None:
        self.watcher.add(binding.watch)
        self.logs.append(binding.watch.changed)
        self._essentials += [binding] * binding.essential
        if binding.numbers_boids:
            self._numbering = binding.watch
        self.bindings[binding.kind] = binding

    def register_family(self, base: type, make: Callable[[Any], Binding]) -> None:
        """Each subclass of `base`, now or later, is a kind of its own."""
        self._families[base] = make

    def renew(self) -> None:
        for base, make in self._families.items():
            for kind in esper_tables.subclasses(base):
                if kind not in self.bindings and "_table" in vars(kind):  # without one, its definition was refused
                    self.register(make(kind))
        self.watcher.renew()

    def sync(self, admit: bool = True) -> None:
        """All is checked first. A component that does not suit raises each time, and nothing changes."""
        self._number_the_newborn()
        heard = [(log, len(log)) for log in self.logs if log]
        touched = list(dict.fromkeys(chain(self.watcher.doomed, *(b.watch.changed for b in self._essentials))))
        key_of = self.rows.key_of
        candidates = [entity for entity in touched if entity in key_of or entity in self.waiting]
        whole = self._whole(candidates)
        is_whole = set(whole)
        gone = [entity for entity in candidates if entity in key_of and entity not in is_whole]
        if not admit:
            self.drop(gone)
            return
        new = sorted((entity for entity in whole if entity not in key_of), key=self.waiting.__getitem__)
        self.rows.check_room(len(new) - len(gone))
        leaving = set(gone)
        changes = [change for each in self.bindings.values() if (change := self._change_of(each, leaving, new))]
        with self.guard:
            for log, length in heard:
                if len(log) == length:  # or a finalizer has just made a change, and all is looked at once more
                    log.clear()
            self.drop(gone)
            if new:
                self.rows.append(new, list(map(self.waiting.__getitem__, new)))
            for change in changes:
                self._apply(change)
            if self.waiting:
                self._keep_waiting(candidates)

    def _number_the_newborn(self) -> None:
        if gainers := self._numbering.gainers:
            first = self.births
            self.births += len(gainers)
            self.waiting.update(zip(gainers, range(first, self.births), strict=True))
            gainers.clear()

    def _whole(self, entities: list[int]) -> list[int]:
        entities = esper_tables.living(entities)
        for binding in self._essentials if entities else ():
            entities = list(compress(entities, map(is_not, binding.watch.find(entities), repeat(None))))
        return entities

    def _change_of(self, binding: Binding, leaving: set[int], new: list[int]) -> _Change | None:
        watch = binding.watch
        is_wanted = binding.on_every_boid or watch.has_holders() if new else False
        if not (watch.changed or is_wanted):
            return None
        key_of = self.rows.key_of
        old = [entity for entity in watch.changed if entity not in leaving and entity in key_of]
        if not (old or is_wanted):
            return None
        entities, handles, bared = self._replacements(binding, old) if old else ([], [], [])
        if is_wanted:
            present = watch.find(new)
            has_it = list(map(is_not, present, repeat(None)))
            entities += compress(new, has_it)
            handles += compress(present, has_it)
            bared += compress(new, map(not_, has_it)) if binding.on_every_boid else ()
        values = [each._home if each._key == LOOSE else each._values() for each in handles]
        if values:
            binding.check(entities, values)
        return _Change(binding, entities, handles, values, bared, len(old) > 0)

    def _replacements(self, binding: Binding, boids: list[int]) -> tuple[list[int], list[Any], list[int]]:
        """Those whose component is not the one that is bound; those components; and the boids that have lost it."""
        present = binding.watch.find(boids)
        held = binding.held(list(map(self.rows.key_of.__getitem__, boids)))
        is_new = [now is not None and now is not was for now, was in zip(present, held, strict=True)]
        lacking = compress(zip(boids, held, strict=True), map(is_, present, repeat(None)))
        bared = [entity for entity, was in lacking if was is not None or binding.on_every_boid]
        return list(compress(boids, is_new)), list(compress(present, is_new)), bared

    def _apply(self, change: _Change) -> None:
        binding = change.binding
        keys = list(map(self.rows.key_of.__getitem__, change.entities))
        if change.bared:
            self._bare(binding, change)
        if not keys:
            return
        if change.replaces:
            binding.release(keys)
        binding.write(self.rows.by_key.take(keys), change.values)
        if len(binding.watch.classes) > 1:
            self._take_off_older(binding, change)
        binding.bind(change.entities, keys, change.handles)

    def _take_off_older(self, binding: Binding, change: _Change) -> None:
        """A subclass replaces its parent, as one of the same class would."""
        for entity, newest in zip(change.entities, change.handles, strict=True):
            for each in binding.watch.all_on(entity):
                if each is not newest:
                    esper_tables.take_off(entity, each)

    def _bare(self, binding: Binding, change: _Change) -> None:
        rows = self.rows.of(change.bared)
        keys = self.rows.boids.key[rows].tolist()
        if not binding.on_every_boid:
            binding.release(keys)
            binding.erase(rows)
            return
        if change.replaces:
            binding.begin(rows[[each is None for each in binding.held(keys)]])
            binding.release(keys)
        else:
            binding.begin(rows)
        binding.give(rows)

    def _keep_waiting(self, entities: list[int]) -> None:
        """Of these, only those that are half made go on waiting."""
        entities = list(filter(self.waiting.__contains__, entities))
        others = esper_tables.living(filterfalse(self.rows.key_of.__contains__, entities))
        half_made = set(compress(others, map(is_not, self._numbering.find(others), repeat(None))))
        for entity in entities:
            if entity in half_made:
                self._patience.setdefault(entity, _PATIENCE)
            else:
                self.waiting.pop(entity, None)
        if not self.waiting:
            self.waiting = {}  # an emptied dict keeps its memory

    def warn_of_half_made(self) -> None:
        """Call it once a step."""
        for entity in list(self._patience):
            self._patience[entity] -= 1
            if entity not in self.waiting or self._patience[entity] < 0:
                del self._patience[entity]
                if entity in self.waiting:
                    lacks = [each.kind.__name__ for each in self._essentials if each.watch.find([entity]) == [None]]
                    warnings.warn(
                        f"entity {entity} has a {self._numbering.kind.__name__} but no ecsflock {' or '.join(lacks)}, "
                        "so it is not a boid; add that, or name your own position component to sim.mirror",
                        stacklevel=2,
                    )

    def drop(self, entities: list[int]) -> None:
        """Take rows away. Components that the game has kept hold their last values."""
        if not entities:
            return
        with self.guard:
            keys = list(map(self.rows.key_of.__getitem__, entities))
            rows = self.rows.by_key.take(keys)
            if survivors := esper_tables.living(entities):  # it may be made whole again
                self.waiting.update(zip(survivors, self.rows.boids.id[self.rows.of(survivors)].tolist(), strict=True))
            for binding in self.bindings.values():
                if binding.ours_to_give and survivors:
                    binding.take(self.rows.of(survivors))
                binding.release(keys)
            for binding in self._essentials:
                binding.depart(rows)
            self.rows.remove(entities, rows)

    def delete(self, entities: list[int]) -> None:
        """Boids, with their entities."""
        with self.guard:
            for entity in entities:
                esper_tables.delete_now(entity)
            self.drop(entities)

    def discharge(self, entities: list[int]) -> None:
        """Boids stop being boids, and keep their entities."""
        for entity in entities:
            for component in self._numbering.all_on(entity):
                esper_tables.take_off(entity, component)
        self.drop(entities)
        for entity in entities:
            self.waiting.pop(entity, None)

    def strip(self, entity: int) -> None:
        """Take all that could be bound off an entity that is not a boid."""
        for binding in self.bindings.values():
            for component in binding.watch.all_on(entity):
                esper_tables.take_off(entity, component)
        self.waiting.pop(entity, None)

    def renumber_waiting(self) -> None:
        """After a restore, which has numbered its boids itself. A half-made boid's id may have been given since."""
        gainers = self._numbering.gainers
        gainers[:] = [entity for entity in gainers if entity not in self.rows.key_of]
        ids = self.rows.boids.id
        gainers += [e for e, number in self.waiting.items() if number >= self.births or number in ids]
        self._number_the_newborn()

    def repair(self) -> None:
        """Go by the rows, and have the next `sync` look at everything."""
        self.rows.repair()
        for binding in self.bindings.values():
            binding.repair()
            binding.watch.changed.update(dict.fromkeys(self.rows.key_of))
        self.watcher.mend()
        self._number_the_newborn()
        members = chain.from_iterable(map(esper_tables.holders, self._numbering.classes))
        self._numbering.gainers += sorted(e for e in members if e not in self.rows.key_of and e not in self.waiting)
        self._numbering.changed.update(dict.fromkeys(self.waiting))
