"""The flocks of one simulation, and what about them has changed since the systems last looked."""

from __future__ import annotations

import importlib
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import esper

from ecsflock.engine import checks
from ecsflock.engine.store import esper_tables

from .flock import Flock, Plan
from .settings import TURNS, packed
from .tables import Stage

if TYPE_CHECKING:
    from .store import Store


class Roster(Mapping[str, Flock]):
    """Flocks by name."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._by_name: dict[str, Flock] = {}
        self._vacant: set[int] = set()
        self.by_index: dict[int, Flock] = {}
        self.by_entity: dict[int, Flock] = {}
        self.retired: WeakValueDictionary[str, Flock] = WeakValueDictionary()  # a restore brings these back
        self.teams: list[str | int | None] = [None]
        self._team_numbers: dict[str | int | None, int] = {None: 0}
        # Work for the systems, by flock index.
        self.to_deal: set[int] = set()  # members or shape changed
        self.to_start: set[int] = set()  # a new order
        self.to_route: list[int] = []  # waiting for a search, first come first served
        self.following: set[int] = set()
        self.to_halt: set[int] = set()  # what they were following is gone
        self.emptied: set[int] = set()
        self.tracks_changed = False

    def __getitem__(self, name: str) -> Flock:
        if name not in self._by_name:
            raise KeyError(checks.unknown(name, self._by_name, "flock"))
        return self._by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._by_name))

    def __len__(self) -> int:
        return len(self._by_name)

    def __repr__(self) -> str:
        return repr(self._by_name)

    def team_number(self, team: str | int | None) -> int:
        if team not in self._team_numbers:
            self._team_numbers[team] = len(self.teams)
            self.teams.append(team)
        return self._team_numbers[team]

    def start_over(self, teams: list[str | int | None], rows: int) -> None:
        """With no flocks left, make ready for those of a save."""
        self.teams, self._team_numbers = list(teams), {team: number for number, team in enumerate(teams)}
        self._vacant = set(range(rows))
        for table in (self._store.flocks, self._store.anchors):
            table.resize(rows)

    def enroll(self, flock: Flock, index: int | None = None) -> None:
        if flock.name in self:
            raise ValueError(f"there is already a flock named {flock.name!r}; choose another name")
        store = self._store
        index = min(self._vacant, default=len(store.flocks)) if index is None else index
        self._vacant.discard(index)
        for table in (store.flocks, store.anchors):
            table.resize(max(len(table), index + 1))
            table.clear(index)
        store.rules.reset(index)
        with esper_tables.in_world(store.world):
            flock._index, flock._entity, flock._removed = index, esper.create_entity(flock), False
        self._by_name[flock.name] = self.by_index[index] = self.by_entity[flock.entity] = flock
        self.replan(flock, reshape=True)

    def retire(self, flock: Flock, for_good: bool) -> None:
        """Forget a flock that has no members left."""
        index = flock.index
        del self._by_name[flock.name], self.by_index[index], self.by_entity[flock.entity]
        for pending in (self.to_deal, self.to_start, self.following, self.to_halt, self.emptied):
            pending.discard(index)
        self.drop_track(flock)
        self._store.flocks.clear(index)
        self._store.anchors.clear(index)
        self._vacant.add(index)
        self._store.rules.vacate(index)
        self.retired[flock.name] = flock
        flock._index, flock._removed, flock.plan = -1, for_good, Plan()

    def publish(self, flock: Flock) -> None:
        """Copy a flock's settings to its row, and from there to its members'."""
        store, index, given = self._store, flock.index, flock.settings
        table = store.flocks
        measures = self._measures(index)
        table.radius[index], table.max_speed[index] = flock.radius, flock.max_speed
        for name in ("max_accel", "perception_radius", "separation_radius"):
            getattr(table, name)[index] = given.get(name, 0.0)
        table.color[index], table.team[index] = packed(flock.color), self.team_number(flock.team)
        table.view_cosine[index] = math.cos(flock.view_angle / 2)
        table.frozen[index], table.by_priority[index] = flock.frozen, flock.blend == "priority"
        table.keep_shape[index] = flock.keep_shape
        table.solid[index] = 0 if flock.solid is None else 1 + flock.solid
        table.guided[index] = flock.formation is not None or bool(flock.plan.legs)
        store.anchors.turn[index] = TURNS.index(flock.turn)
        store.dress(store.members(index))
        if measures != self._measures(index):
            self.unsettle(index)

    def _measures(self, index: int) -> list[float]:
        """The settings that slots and paces are worked out from."""
        table = self._store.flocks
        return [c[index] for c in (table.radius, table.max_speed, table.max_accel, table.frozen, table.keep_shape)]

    def replan(self, flock: Flock, reshape: bool) -> None:
        """Note a new formation, or else a new order. Either makes the flock busy at once."""
        index, plan, stage = flock.index, flock.plan, self._store.anchors.stage
        guided = flock.formation is not None or bool(plan.legs)
        if guided:
            importlib.import_module("scipy.optimize")  # now, and not in the middle of a step
        if reshape or guided != self._store.flocks.guided[index]:
            plan.reshaped = True
            self.to_deal.add(index)
            self.publish(flock)
        if not self._store.flocks.count[index]:
            self.to_deal.add(index)  # which finds nobody, and stands the flock down
        if not reshape or not guided:
            plan.reported = False
            self.to_start.add(index)
        if not guided:
            stage[index] = Stage.FREE
        elif not plan.legs and not self._store.flocks.count[index]:
            stage[index] = Stage.HOLDING
        elif not plan.legs or stage[index] == Stage.FREE or (reshape and plan.reported):
            stage[index] = Stage.FORMING
        elif stage[index] not in (Stage.FORMING, Stage.MARCHING):
            stage[index] = Stage.WHEELING

    def unsettle(self, index: int) -> None:
        """Note that a flock's members have changed."""
        if self._store.flocks.guided[index]:
            self.to_deal.add(index)
            self.by_index[index].plan.unsettled = True
            stage = self._store.anchors.stage
            if stage[index] not in (Stage.WHEELING, Stage.MARCHING):
                stage[index] = Stage.FORMING

    def drop_track(self, flock: Flock) -> None:
        if flock.index in self.to_route:
            self.to_route.remove(flock.index)
        if flock.plan.track is not None:
            flock.plan.track, self.tracks_changed = None, True
            self._store.anchors.track_points[flock.index] = 0
