"""One simulation's systems: adding them to esper, and running them when the game drives time."""

import inspect
import sys
from itertools import groupby
from typing import Any, NamedTuple

import esper

from ecsflock.engine.store import esper_tables

from .state.store import Store
from .system import Phase, System, default_name


class _Plain(System):
    """Stands in for an ordinary processor, so that it runs once a step with that step's dt, however time is driven."""

    def __init__(self, processor: esper.Processor, priority: int) -> None:
        self.name = default_name(processor)
        self.when_paused = priority <= Phase.REPORT
        self._draws = priority <= Phase.DRAW
        self._processor = processor
        self._takes_dt = bool(inspect.signature(processor.process).parameters)

    def run(self, store: Store) -> None:
        if store.clock.dt or self._draws:
            self._processor.process(*[store.clock.dt] * self._takes_dt)


class _StandIn(esper.Processor):
    """esper keeps one processor of each class. It is given one of these, of a class of its own, for any other."""

    def __init__(self, system: System) -> None:
        self._system = system

    def process(self, *args: Any, **kwargs: Any) -> None:
        self._system.process(*args, **kwargs)


class Entry(NamedTuple):
    given: esper.Processor  # what was added
    system: System  # what runs it
    listed: esper.Processor  # what esper has


class Pipeline:
    """Use it in the simulation's world."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._entries: dict[int, Entry] = {}  # by the id of what esper has

    def entries(self) -> list[Entry]:
        """In running order, less any that `esper.remove_processor` has taken."""
        return list(filter(None, map(self._entries.get, map(id, esper_tables.processors()))))

    def systems(self) -> list[esper.Processor]:
        return [entry.given for entry in self.entries()]

    def names(self) -> list[str]:
        return [entry.system.name for entry in self.entries()]

    def add(self, processor: esper.Processor, priority: int | None = None, /, **options: Any) -> Entry:
        """A system's options become its attributes. If it is refused, it is left as it was."""
        if any(processor is other for other in (*esper_tables.processors(), *self.systems())):
            raise ValueError(f"this {type(processor).__name__} has been added already")
        for stale in self._entries.keys() - map(id, esper_tables.processors()):
            self._let_go(self._entries[stale])
        if priority is None:
            priority = type(processor).priority or getattr(processor, "phase", Phase.STEER)
        system = processor if isinstance(processor, System) else _Plain(processor, priority)
        before = dict(vars(system))
        try:
            vars(system).update(options)
            self._attach(system, asked_for_name="name" in options or (system is processor and "name" in before))
        except BaseException:
            vars(system).clear()
            vars(system).update(before)
            raise
        listed: esper.Processor = system
        if system is not processor or esper.get_processor(type(system)):
            listed = type(type(processor).__name__, (_StandIn,), {})(system)
        system.priority = priority
        self._entries[id(listed)] = Entry(processor, system, listed)
        esper.add_processor(listed, priority)
        return self._entries[id(listed)]

    def _attach(self, system: System, asked_for_name: bool) -> None:
        if "store" in vars(system):
            raise ValueError(f"this {type(system).__name__} is in another simulation; make a new one")
        taken = self.names()
        stem = system.name or default_name(system)
        if asked_for_name and stem in taken:
            raise ValueError(f"there is already a system named {stem!r}; choose another name")
        numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
        system.name = next(name for name in (stem, *numbered) if name not in taken)
        system.attach(self._store)
        system.store = self._store

    def remove(self, processor: esper.Processor) -> None:
        entry = next((entry for entry in self._entries.values() if entry.given is processor), None)
        if entry is None:
            raise ValueError(f"this {type(processor).__name__} is not in the simulation")
        if esper.get_processor(type(entry.listed)) is entry.listed:
            esper.remove_processor(type(entry.listed))
        self._let_go(entry)

    def clear(self) -> None:
        for entry in list(self._entries.values()):
            self.remove(entry.given)

    def _let_go(self, entry: Entry) -> None:
        del self._entries[id(entry.listed)]
        entry.system.detach()
        del entry.system.store

    def arrange(self, names: list[str]) -> None:
        """Have those of these that share a priority run in this order. The others keep their places."""
        places = {name: place for place, name in enumerate(names)}
        for _, sharing in groupby(self.entries(), lambda entry: entry.listed.priority):
            present = list(sharing)
            named = iter(sorted((e for e in present if e.system.name in places), key=lambda e: places[e.system.name]))
            wanted = [next(named) if entry.system.name in places else entry for entry in present]
            for entry in wanted if list(map(id, wanted)) != list(map(id, present)) else ():
                esper.remove_processor(type(entry.listed))
                esper.add_processor(entry.listed, entry.listed.priority)  # which puts it last of its priority

    def step(self, dt: float, draw: bool = True) -> None:
        """Run the systems once. With no time to pass, only sync, events and drawing run."""
        self._store.drive_from(sys._getframe())
        self._store.clock.dt = dt
        for _, system, listed in self.entries():
            if (draw or listed.priority > Phase.DRAW) and id(listed) in self._entries:
                system.tick()

    def draw(self) -> None:
        for _, system, listed in self.entries():
            if listed.priority <= Phase.DRAW:
                system.tick()
