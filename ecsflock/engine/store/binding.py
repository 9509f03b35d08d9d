"""How one kind of component is kept in columns. A feature writes one beside its table, and registers it."""

import copy
import sys
from itertools import compress, repeat
from operator import is_
from typing import Any, ClassVar

import numpy as np

from ..compiled import Array, Table
from . import esper_tables
from .esper_tables import Watch
from .guard import Guard
from .handle import LOOSE, Handle, Values, replaced, set_home, set_key
from .rows import Rows

# What `release` counts for an object that only its list holds.
_OURS_ALONE = next(map(sys.getrefcount, map([object()].__getitem__, [0])))


class Binding:
    """Subclasses say how values are read and written. This holds the handles that are bound."""

    kind: type[Handle]
    marked_in: tuple[type[Table], str] | None = None  # the column of flags that says who has it, if some do not
    with_subclasses: ClassVar[bool] = True
    essential: ClassVar[bool] = False  # an entity is a boid while it has all the essential kinds
    numbers_boids: ClassVar[bool] = False  # boids are numbered in the order in which they gain this kind
    on_every_boid: ClassVar[bool] = False  # one that lacks it is given it
    ours_to_give: ClassVar[bool] = False  # it is taken off an entity that stops being a boid

    def __init__(self, rows: Rows, guard: Guard) -> None:
        self.rows = rows
        self.guard = guard
        self.watch = Watch(self.kind, self.with_subclasses, counted=self.numbers_boids)
        self.handles: list[Any] = []  # by key; it stays empty until one is bound
        self._is_bound = bytearray()  # the same, for NumPy

    def read(self, rows: Array) -> list[Values]:
        raise NotImplementedError

    def check(self, entities: list[int], values: list[Values]) -> None:
        """Raise if these cannot go into this simulation."""

    def write(self, rows: Array, values: list[Values]) -> None:
        raise NotImplementedError

    def begin(self, rows: Array) -> None:
        """Fill in for new boids that come without a kind that is on every boid."""

    def erase(self, rows: Array) -> None:
        """Undo `write`, for boids that live on without the component."""

    def depart(self, rows: Array) -> None:
        """These rows are about to go."""

    # For one handle

    def values_of(self, key: int) -> Values:
        return self.read(self.rows.by_key[key : key + 1])[0]

    def value_of(self, key: int, index: int) -> Any:
        return self.values_of(key)[index]

    def change(self, key: int, index: int, value: Any) -> None:
        rows = self.rows.by_key[key : key + 1].copy()
        values = [replaced(self.read(rows)[0], index, value)]
        self.check(self.rows.boids.entity[rows].tolist(), values)
        with self.guard:
            self.write(rows, values)

    # For the binder

    def held(self, keys: list[int]) -> list[Any]:
        """The handle that is bound to each key, or None."""
        if not self.handles:
            return [None] * len(keys)
        self._make_room()
        return list(map(self.handles.__getitem__, keys))

    def _make_room(self) -> None:
        if len(self.handles) < self.rows.keys_made:
            self._is_bound = self._is_bound.ljust(self.rows.keys_made, b"\0")
            self.handles += repeat(None, self.rows.keys_made - len(self.handles))

    def bound_keys(self) -> Array:
        """By key, whether a handle is bound."""
        self._make_room()
        return np.frombuffer(self._is_bound, bool)

    def bind(self, entities: list[int], keys: list[int], handles: list[Handle]) -> None:
        """To rows that hold their values. One that is on another boid already is replaced by a copy."""
        self._make_room()
        held = self.handles
        for entity, key, handle in zip(entities, keys, handles, strict=True):
            if handle._key != LOOSE:
                esper_tables.swap(entity, handle, handle := copy.copy(handle))
            held[key] = handle
            set_home(handle, self)
            set_key(handle, key)
        self.bound_keys().put(keys, True)

    def release(self, keys: list[int]) -> None:
        """Let go of the handles that these boids have. Those that anyone else holds keep their last values."""
        if not self.handles:
            return
        self._make_room()
        held = self.handles
        references = map(sys.getrefcount, map(held.__getitem__, keys))
        kept = [
            key for key, count in zip(keys, references, strict=True) if count > _OURS_ALONE and held[key] is not None
        ]
        for key, values in zip(kept, self.read(self.rows.by_key.take(kept)) if kept else (), strict=True):
            set_home(held[key], values)
            set_key(held[key], LOOSE)
        for key in keys:
            held[key] = None
        self.bound_keys().put(keys, False)

    def give(self, rows: Array) -> None:
        """Add the component to boids whose rows hold its values, unless they have it."""
        entities = esper_tables.living(self.rows.boids.entity[rows].tolist())
        entities = list(compress(entities, map(is_, self.watch.find(entities), repeat(None))))
        keys = list(map(self.rows.key_of.__getitem__, entities))
        self._make_room()
        held = self.handles
        for key in keys:
            if held[key] is None:
                held[key] = self._new_handle(key)
        self.bound_keys().put(keys, True)
        self.watch.add_unheard(entities, map(held.__getitem__, keys))

    def _new_handle(self, key: int) -> Handle:
        handle = object.__new__(self.kind)
        set_home(handle, self)
        set_key(handle, key)
        return handle

    def take(self, rows: Array) -> None:
        """Remove the component from boids, and leave their rows as they are."""
        if not self.handles:
            return
        keys = self.rows.boids.key[rows].tolist()
        handles = self.held(keys)
        self.release(keys)
        for entity, handle in zip(self.rows.boids.entity[rows].tolist(), handles, strict=True):
            if handle is not None:
                esper_tables.take_off(entity, handle)

    def repair(self) -> None:
        """Finish with any handle that was being bound or let go."""
        for key, handle in enumerate(self.handles):
            if handle is not None and (handle._home is not self or handle._key != key):
                self.handles[key] = None
                if handle._key in (key, LOOSE):
                    handle._home = self.values_of(key) if handle._home is self else handle._home
                    set_key(handle, LOOSE)
        self._is_bound = bytearray(handle is not None for handle in self.handles)
