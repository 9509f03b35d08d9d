"""Keeping a game's own position component in step with ours."""

from __future__ import annotations

from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import esper
import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import holders

from .membership import FlockMember
from .motion import Position, Velocity

if TYPE_CHECKING:
    from .store import Store


class Mirror:
    """For one class with x and y (and z, in 3D). Whichever side changed is copied; the game's write wins."""

    def __init__(self, store: Store, kind: type) -> None:
        if issubclass(kind, tuple) or getattr(getattr(kind, "__dataclass_params__", None), "frozen", False):
            raise TypeError(f"cannot mirror {kind.__name__}: its x and y cannot be written")
        self._store, self._kind = store, kind
        self._axes = "xyz"[: store.dims]
        self._values = attrgetter(*self._axes)
        self._seen: object = None
        self._theirs: list[Any] = []
        self._entities = self._keys = np.empty(0, np.int64)
        self._written = np.empty((0, store.dims))  # what each held when we last looked

    def complete(self) -> None:
        """Give a Position and a Velocity to members that have only the game's component."""
        members = holders(FlockMember) & holders(self._kind)
        for entity in sorted(members - holders(Position)):
            values = self._checked([esper.component_for_entity(entity, self._kind)])
            esper.add_component(entity, Position(values[0]))
        for entity in sorted(members - holders(Velocity)):
            esper.add_component(entity, Velocity())

    def read(self) -> None:
        store = self._store
        if self._seen != (version := (store.binder.changes, len(store.boids))):
            self._list_components()
            self._seen = version
        now = self._checked(self._theirs)
        which, axis = np.nonzero(now != self._written)
        store.boids.position[store.rows_by_key[self._keys[which]], axis] = now[which, axis]
        self._written = now
        if not store.clock.dt:
            self.write()

    def write(self) -> None:
        store = self._store
        ours = store.boids.position[store.rows_by_key[self._keys]]
        # A processor inside the pipeline may have written since `read`; the next `read` takes that up.
        changed = (ours != self._written).any(axis=1) & (self._checked(self._theirs) == self._written).all(axis=1)
        moved = np.flatnonzero(changed)
        theirs = [self._theirs[index] for index in moved.tolist()]
        for axis, column in zip(self._axes, ours[moved].T.tolist(), strict=True):
            for component, value in zip(theirs, column, strict=True):
                setattr(component, axis, value)
        self._written[moved] = self._checked(theirs)  # read back: a pygame Rect rounds what it is given

    def _list_components(self) -> None:
        store, table = self._store, esper_tables.entities()
        entities = sorted(holders(self._kind) & store.key_of.keys())
        written = np.full((len(entities), store.dims), np.nan)
        _, new, old = np.intersect1d(entities, self._entities, assume_unique=True, return_indices=True)
        written[new] = self._written[old]
        self._entities, self._written = np.array(entities, np.int64), written
        self._theirs = [table[entity][self._kind] for entity in entities]
        self._keys = np.array([store.key_of[entity] for entity in entities], np.int64)

    def _checked(self, components: list[Any]) -> Any:
        name, dims = self._kind.__name__, self._store.dims
        try:
            values = np.fromiter(chain.from_iterable(map(self._values, components)), float, dims * len(components))
        except (AttributeError, TypeError, ValueError) as error:
            raise TypeError(
                f"mirror({name}) needs numbers in the attributes {', '.join(self._axes)}: {error}"
            ) from None
        return checks.points(values.reshape(-1, dims), name, dims)
