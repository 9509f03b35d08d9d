"""One simulation's systems: adding them to esper, and running them when the game drives time."""

import esper

from ecsflock.components import Store, esper_tables

from .system import Phase, System, default_name


class Pipeline:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._added: list[esper.Processor] = []

    def systems(self) -> list[esper.Processor]:
        """In running order, less any that `esper.remove_processor` has taken. Call this in the right world."""
        registered = set(map(id, esper_tables.processors()))
        self._added = [s for s in self._added if id(s) in registered or not self._lives_in_esper(s)]
        return self._added

    def _lives_in_esper(self, system: esper.Processor) -> bool:
        # esper would run a plain processor even when the game drives time.
        return self._store.clock.auto or isinstance(system, System)

    def add(self, system: esper.Processor, priority: int | None) -> None:
        present = self.systems()
        if any(system is other for other in present):
            raise ValueError(f"this {type(system).__name__} has been added already")
        if isinstance(system, System):
            self._attach(system, {other.name for other in present if isinstance(other, System)})
        if priority is None:
            priority = type(system).priority or getattr(system, "phase", Phase.STEER)
        system.priority = priority
        if self._lives_in_esper(system):
            if esper.get_processor(type(system)):  # esper keeps one processor a class, so give it its own
                system.__class__ = type(type(system).__name__, (type(system),), {"__slots__": ()})
            esper.add_processor(system, priority)
        self._added = sorted([*present, system], key=lambda other: -other.priority)

    def _attach(self, system: System, taken: set[str]) -> None:
        if getattr(system, "store", self._store) is not self._store:
            raise ValueError(f"this {type(system).__name__} is in another simulation; make a new one")
        if vars(system).get("name") in taken:
            raise ValueError(f"there is already a system named {system.name!r}; choose another name")
        stem = system.name or default_name(system)
        names = (stem if number == 1 else f"{stem}_{number}" for number in range(1, len(taken) + 2))
        before, system.name = system.name, next(name for name in names if name not in taken)
        try:
            system.attach(self._store)
        except BaseException:
            system.name = before
            raise
        system.store = self._store

    def remove(self, system: esper.Processor) -> None:
        if not any(system is other for other in self.systems()):
            raise ValueError(f"this {type(system).__name__} is not in the simulation")
        self._added = [other for other in self._added if other is not system]
        if self._lives_in_esper(system):
            esper.remove_processor(type(system))
        if isinstance(system, System):
            system.detach()
            self._store.timings.pop(system.name, None)
            del system.store

    def step(self, dt: float, draw: bool = True) -> None:
        """Run the systems once. With no time to pass, only sync, events and drawing run."""
        store = self._store
        store.clock.dt = dt
        for system in self.systems():
            if system.priority <= Phase.DRAW and not draw:
                break
            self._run(system)

    def draw(self) -> None:
        for system in self.systems():
            if system.priority <= Phase.DRAW:
                self._run(system)

    def _run(self, system: esper.Processor) -> None:
        if isinstance(system, System):
            system.tick()
        elif self._store.clock.dt or system.priority <= Phase.DRAW:
            system.process(self._store.clock.dt)
