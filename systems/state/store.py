"""The store: everything one simulation knows."""

from functools import cached_property
from typing import Any, cast

import esper
import numpy as np

from ecsflock.components import Data, Flock, FlockMember, Position, Velocity
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.spatial.space import Space
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.esper_tables import Log, in_world
from ecsflock.engine.store.row_store import RowStore

from .census import Census, take_census
from .events import Events
from .flock_state import Flocks
from .mirror import Mirror
from .obstacles import Obstacles
from .roster import Roster
from .rule_book import RuleBook
from .tables import BoidTable
from .wearers import Wearers

_MOST_SPEED_SCALE = 100


class Store(RowStore):
    """Features add their own tables with `table`, and their own state with `keep`."""

    boids: BoidTable

    def __init__(self, space: Space, world: str, seed: int) -> None:
        super().__init__(BoidTable(space.dims), space, world, seed)
        self.rules = RuleBook()
        self.roster = Roster(self, self.boids, self.rules, self._forget_census)
        self.flocks = self.roster.flocks
        self.keep(Flocks(self.roster, self.boids))
        self.keep(self.rules)
        self.events = self.keep(Events(self.roster))
        self.obstacles = self.keep(Obstacles(self))
        self.mirrors: dict[type, Mirror] = {}
        self.for_this_step: dict[Any, Any] = {}  # answers that systems share; none outlasts the step
        self.timings: dict[str, float] = {}
        self.watched_entity: int | None = None
        self.forces: dict[str, tuple[float, ...]] = {}  # on the watched entity, by rule
        self.has_lent_speed_scales = False  # since they were last checked
        self._wearers: dict[type, Wearers] = {}
        self.rows.on_change.append(self._forget_census)

    @cached_property
    def census(self) -> Census:
        return take_census(self.boids, self.flocks)

    def _forget_census(self) -> None:
        vars(self).pop("census", None)

    def end_step(self) -> None:
        super().end_step()
        self.for_this_step.clear()

    def _logs(self) -> list[Log]:
        return [*super()._logs(), self.roster.watch.changed, *(each.watch.changed for each in self.mirrors.values())]

    def _before_binding(self, admit: bool) -> None:
        self.obstacles.note_doomed()
        self.roster.remove_orphans()
        for mirror in self.mirrors.values() if admit else ():
            mirror.complete(self.binder.bindings[FlockMember].watch.changed)

    def check_speed_scales(self) -> None:
        """The game writes them unseen. Any that is refused goes back to 1, so that play can go on."""
        if not self.has_lent_speed_scales:
            return
        self.loans.call_in()
        self.has_lent_speed_scales = False
        scales = self.boids.speed_scale
        if not (scales.min(initial=0) >= 0 and scales.max(initial=0) <= _MOST_SPEED_SCALE):
            rows = np.flatnonzero(~((scales >= 0) & (scales <= _MOST_SPEED_SCALE)))
            culprit = f"{scales[rows[0]]:g} for entity {self.boids.entity[rows[0]]}"
            scales[rows] = 1
            raise ValueError(f"boids.speed_scale must be from 0 to {_MOST_SPEED_SCALE}, not {culprit}")

    @property
    def watched(self) -> int | None:
        """The row of the entity whose forces are being recorded."""
        key = None if self.watched_entity is None else self.rows.key_of.get(self.watched_entity)
        return None if key is None else int(self.rows.by_key[key])

    def having(self, kind: type) -> Array:
        """Which boids have a component of any class."""
        if issubclass(kind, Data) and kind is not Data:
            return self.table(kind._table).buffers["present"][: len(self.boids)]
        if kind not in self._wearers:
            self._wearers[kind] = Wearers(self, kind)
        return self._wearers[kind].mask()

    def locate(self, entity: int) -> tuple[Array, Array] | None:
        """The position and velocity of any entity that has a position, boid or not."""
        if entity in self.rows.key_of:
            row = self.rows.by_key[self.rows.key_of[entity]]
            return self.boids.position[row].copy(), self.boids.velocity[row].copy()
        axes = "xyz"[: self.dims]
        with in_world(self.world):
            for kind in (*self.mirrors, Position) if esper.entity_exists(entity) else ():
                if (found := esper_tables.component_of(entity, kind)) is not None:
                    position = [getattr(found, axis, 0.0) for axis in axes]
                    velocity = [getattr(esper_tables.component_of(entity, Velocity), axis, 0.0) for axis in axes]
                    return np.array(checks.point(position, f"the position of entity {entity}")), np.array(velocity)
        return None


def store_of(flock: Flock) -> Store:
    return cast(Store, flock.store)
