"""Keeping a game's own position component in step with ours."""

from itertools import chain
from operator import attrgetter
from typing import Any

import esper
import numpy as np

from ecsflock.components import FlockMember, Position, Velocity
from ecsflock.engine import checks
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import Log, Watch
from ecsflock.engine.store.row_store import RowStore

from .tables import BoidTable


class Mirror:
    """For one class with x and y (and z, in 3D). Whichever side changed is copied; the game's write wins."""

    def __init__(self, store: RowStore, boids: BoidTable, kind: type) -> None:
        if issubclass(kind, tuple) or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
            raise TypeError(f"cannot mirror {kind.__name__}: its x and y cannot be written")
        self._store = store
        self._kind = kind
        self._axes = "xyz"[: store.dims]
        self._values = attrgetter(*self._axes)
        self._boids = boids
        self._is_listed = False
        self._theirs: list[Any] = []
        self._entities = self._keys = np.empty(0, np.int64)
        self._written = np.empty((0, store.dims))  # what each held when we last looked
        self.watch = store.watcher.add(Watch(kind, with_subclasses=False))
        store.rows.on_change.append(self._forget_list)

    def _forget_list(self) -> None:
        self._is_listed = False

    def complete(self, new_members: Log) -> None:
        """Give a Position and a Velocity to members that have only the game's component."""
        entities = esper_tables.living([*new_members, *self.watch.changed])
        for entity, theirs in zip(entities, self.watch.find(entities), strict=True):
            if theirs is not None and esper_tables.component_of(entity, FlockMember) is not None:
                if esper_tables.component_of(entity, Position) is None:
                    esper.add_component(entity, Position(self._checked([theirs])[0]))
                if esper_tables.component_of(entity, Velocity) is None:
                    esper.add_component(entity, Velocity())
        if any(entity in self._store.rows.key_of for entity in self.watch.changed):
            self._forget_list()
        self.watch.changed.clear()

    def read(self) -> None:
        store = self._store
        if not self._is_listed:
            self._list_components()
        now = self._checked(self._theirs)
        which, axis = np.nonzero(now != self._written)
        self._boids.position[store.rows.by_key[self._keys[which]], axis] = now[which, axis]
        self._written = now

    def write(self) -> None:
        store = self._store
        if not self._is_listed:
            self._list_components()
        ours = self._boids.position[store.rows.by_key[self._keys]]
        # A processor inside the pipeline may have written since `read`; the next `read` takes that up.
        changed = (ours != self._written).any(axis=1) & (self._checked(self._theirs) == self._written).all(axis=1)
        moved = np.flatnonzero(changed)
        theirs = [self._theirs[index] for index in moved.tolist()]
        for axis, column in zip(self._axes, ours[moved].T.tolist(), strict=True):
            for component, value in zip(theirs, column, strict=True):
                setattr(component, axis, value)
        self._written[moved] = self._checked(theirs)  # read back: a pygame Rect rounds what it is given

    def _list_components(self) -> None:
        store = self._store
        entities = sorted(esper_tables.holders(self._kind) & store.rows.key_of.keys())
        written = np.full((len(entities), store.dims), np.nan)
        _, new, old = np.intersect1d(entities, self._entities, assume_unique=True, return_indices=True)
        written[new] = self._written[old]
        self._entities = np.array(entities, np.int64)
        self._written = written
        self._theirs = self.watch.find(entities)
        self._keys = np.array([store.rows.key_of[entity] for entity in entities], np.int64)
        self._is_listed = True

    def _checked(self, components: list[Any]) -> Any:
        name = self._kind.__name__
        dims = self._store.dims
        try:
            values = np.fromiter(chain.from_iterable(map(self._values, components)), float, dims * len(components))
        except (AttributeError, TypeError, ValueError) as error:
            raise TypeError(
                f"mirror({name}) needs numbers in the attributes {', '.join(self._axes)}: {error}"
            ) from None
        return checks.points(values.reshape(-1, dims), name, dims)
