"""The added systems as state: their order, the flocks that each behavior acts on, and our own systems' arguments."""

from dataclasses import dataclass, replace
from typing import Any

import esper

from ecsflock.components import Flock
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.state import Naming, Record, Records, State, in_memory, require, unhashed

from .behavior import Behavior
from .pipeline import Pipeline
from .state.store import Store
from .state.things import Thing
from .system import System


@dataclass
class SystemRecord(Record):
    name: str
    kind: str  # empty if only the game can make it
    priority: int
    flocks: list[str] | None
    arguments: Thing
    last_seen: tuple[float, ...] | None  # where its target was, if that is an entity
    holds_flock: bool = False  # its target is that very flock, and not whichever has the name
    live: Any = in_memory()


@dataclass
class LineupRecord(Record):
    systems: list[SystemRecord]  # the behaviors, and any others that a save can make again
    order: list[str] = unhashed()  # of all, though one machine may draw and another not
    awaited: list[SystemRecord] = unhashed()  # in a save that was loaded, and not yet added again by the game
    is_live: Any = in_memory()  # the records hold the very systems that were in the simulation


class Lineup(State[LineupRecord]):
    """Systems are added through this, so that one that a save knew takes up its place and its flocks."""

    name = "systems"
    record = LineupRecord

    def __init__(self, store: Store) -> None:
        self._store = store
        self.pipeline = Pipeline(store)
        self._awaited: dict[str, SystemRecord] = {}
        self._order: list[str] = []
        self._absent: set[str] = set()  # from that order

    def add(self, processor: esper.Processor, priority: int | None = None, /, **options: Any) -> None:
        system = self.pipeline.add(processor, priority, **options).system
        if recorded := self._awaited.pop(system.name, None):
            self._resume(system, recorded)
        if system.name in self._absent:
            self._absent.remove(system.name)
            self.pipeline.arrange(self._order)

    def capture(self, name_of: Naming) -> LineupRecord:
        systems = [entry.system for entry in self.pipeline.entries()]
        records = [self._described(each, name_of) for each in systems if isinstance(each, Behavior) or each._saved_as]
        order = [system.name for system in systems]
        if self._absent:
            order = list(dict.fromkeys([*self._order, *order]))
        awaited = [self._retargeted(each, name_of) for each in self._awaited.values()]
        return LineupRecord(records, order, awaited, is_live=True)

    def _described(self, system: System, name_of: Naming) -> SystemRecord:
        flocks = None
        can_be_made = "_saved_as" in vars(type(system))
        if isinstance(system, Behavior):
            can_be_made &= system.having is None
            if system.flocks is not None:
                flocks = [flock.name for flock in system.chosen_flocks if flock.index >= 0]
        kind = system._saved_as if can_be_made else ""
        arguments = Thing(system._saved_as, system._arguments)
        return self._retargeted(
            SystemRecord(system.name, kind, int(system.priority), flocks, arguments, None, live=system), name_of
        )

    def _retargeted(self, record: SystemRecord, name_of: Naming) -> SystemRecord:
        target = record.arguments.values.get("target")
        if isinstance(target, Flock):
            is_there = target.index >= 0
            return replace(_aimed(record, target.name if is_there else None, None), holds_flock=is_there)
        if isinstance(target, int):
            found = self._store.locate(target)
            return _aimed(record, name_of(target), found and tuple(found[0].tolist()))
        return record

    def check(self, record: LineupRecord, records: Records) -> None:
        names = {flock.name for flock in records["flocks"].flocks}
        kinds = {kind._saved_as: kind for kind in esper_tables.subclasses(System) if "_saved_as" in vars(kind)}
        require(len({each.name for each in record.systems}) == len(record.systems), "behaviors")
        for each in record.systems:
            require(names.issuperset(each.flocks or ()), "behaviors")
            require(not each.holds_flock or each.arguments.values["target"] in names, "behaviors")
            if each.arguments.kind:
                made = kinds[each.arguments.kind](**each.arguments.values)
                made._check_dims(self._store.dims)
                each.arguments.values = made._arguments
                each.live = made if each.kind else None

    def restore(self, record: LineupRecord, entity_for: Naming) -> None:
        """A save keeps the systems that are there. A checkpoint also undoes the adding and removing of behaviors."""
        present = {entry.system.name: entry.system for entry in self.pipeline.entries()}
        if record.is_live:
            recorded = {each.name: each.live for each in record.systems}
            for name, system in list(present.items()):
                if isinstance(system, Behavior) and recorded.get(name) is not system:
                    self.pipeline.remove(present.pop(name))
        self._awaited = {}
        for each in (*record.systems, *record.awaited):
            target = each.arguments.values.get("target")
            if isinstance(target, int):
                each = _aimed(each, entity_for(target) or each.last_seen, None)
            if each.name not in present and each.live is not None:
                self._clear_references(each.live)
                present[each.name] = self.pipeline.add(each.live, each.priority, name=each.name).system
            if each.name in present:
                self._resume(present[each.name], each)
            else:
                self._awaited[each.name] = each
        self._order = record.order
        self._absent = set(record.order) - present.keys()
        if record.order != list(present):
            self.pipeline.arrange(record.order)

    def _clear_references(self, system: System) -> None:
        """They may name flocks that are gone, and are about to be set."""
        for name in ("target", "flocks"):
            if vars(system).get(name) is not None and (name == "flocks" or name in system._arguments):
                vars(system)[name] = None

    def _resume(self, system: System, record: SystemRecord) -> None:
        if isinstance(system, Behavior) and (record.flocks is not None or system.flocks is not None):
            roster = self._store.roster
            system.flocks = (
                None if record.flocks is None else [roster[name] for name in record.flocks if name in roster]
            )
        if record.arguments.values and system._saved_as == record.arguments.kind:
            arguments = record.arguments.values
            if record.holds_flock:
                arguments = arguments | {"target": self._store.roster.get(arguments["target"])}
            system._take_up(arguments)


def _aimed(record: SystemRecord, target: Any, last_seen: Any) -> SystemRecord:
    arguments = Thing(record.arguments.kind, record.arguments.values | {"target": target})
    return replace(record, arguments=arguments, last_seen=last_seen)
