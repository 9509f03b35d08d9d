"""One simulation's systems: adding them to esper, and running them when the game drives time."""

import inspect
from typing import Any

import esper

from ecsflock.components import Store
from ecsflock.engine.store import esper_tables

from .system import Phase, System, default_name


class _Plain(System):
    """Stands in for an ordinary processor, so that it runs once a step with that step's dt, however time is driven."""

    def __init__(self, processor: esper.Processor, priority: int) -> None:
        self.name, self.when_paused = default_name(processor), priority <= Phase.REPORT
        self._draws = priority <= Phase.DRAW
        self._process = processor.process
        self._takes_dt = bool(inspect.signature(self._process).parameters)

    def run(self, store: Store) -> None:
        if store.clock.dt or self._draws:
            self._process(*[store.clock.dt] * self._takes_dt)


class Pipeline:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._runners: dict[int, tuple[esper.Processor, System]] = {}  # by the processor's id

    def _entries(self) -> list[tuple[esper.Processor, System]]:
        """In running order, less any that `esper.remove_processor` has taken. Call this in the right world."""
        return [self._runners[id(each)] for each in esper_tables.processors() if id(each) in self._runners]

    def systems(self) -> list[esper.Processor]:
        return [processor for processor, _ in self._entries()]

    def names(self) -> list[str]:
        return [runner.name for _, runner in self._entries()]

    def add(self, processor: esper.Processor, priority: int | None = None, /, **attributes: Any) -> None:
        """Set the attributes and add it. If it is refused, it is left as it was."""
        before = dict(vars(processor))
        try:
            vars(processor).update(attributes)
            self._add(processor, priority)
        except BaseException:
            vars(processor).clear()
            vars(processor).update(before)
            raise

    def _add(self, processor: esper.Processor, priority: int | None) -> None:
        if any(processor is other for other in esper_tables.processors()):
            raise ValueError(f"this {type(processor).__name__} has been added already")
        present = set(map(id, self.systems()))
        for stale in self._runners.keys() - present:
            self._let_go(*self._runners[stale])
        if priority is None:
            priority = type(processor).priority or getattr(processor, "phase", Phase.STEER)
        runner = processor if isinstance(processor, System) else _Plain(processor, priority)
        self._attach(runner, asked_for_name=runner is processor and "name" in vars(runner))
        if runner is not processor:
            vars(processor)["process"] = runner.process
        if esper.get_processor(type(processor)):  # esper keeps one processor a class, so give it its own
            processor.__class__ = type(type(processor).__name__, (type(processor),), {"__slots__": ()})
        esper.add_processor(processor, priority)
        self._runners[id(processor)] = processor, runner

    def _attach(self, system: System, asked_for_name: bool) -> None:
        if "store" in vars(system):
            raise ValueError(f"this {type(system).__name__} is in another simulation; make a new one")
        taken, stem = self.names(), system.name or default_name(system)
        if asked_for_name and stem in taken:
            raise ValueError(f"there is already a system named {stem!r}; choose another name")
        numbered = (f"{stem}_{number}" for number in range(2, len(taken) + 3))
        system.name = next(name for name in (stem, *numbered) if name not in taken)
        system.attach(self._store)
        system.store = self._store

    def remove(self, processor: esper.Processor) -> None:
        if id(processor) not in self._runners:
            raise ValueError(f"this {type(processor).__name__} is not in the simulation")
        if esper.get_processor(type(processor)) is processor:
            esper.remove_processor(type(processor))
        self._let_go(*self._runners[id(processor)])

    def clear(self) -> None:
        for processor, _ in list(self._runners.values()):
            self.remove(processor)

    def _let_go(self, processor: esper.Processor, runner: System) -> None:
        del self._runners[id(processor)]
        vars(processor).pop("process", None)
        runner.detach()
        del runner.store

    def step(self, dt: float, draw: bool = True) -> None:
        """Run the systems once. With no time to pass, only sync, events and drawing run."""
        self._store.clock.dt = dt
        for processor, runner in self._entries():
            if (draw or processor.priority > Phase.DRAW) and id(processor) in self._runners:
                runner.tick()

    def draw(self) -> None:
        for processor, runner in self._entries():
            if processor.priority <= Phase.DRAW:
                runner.tick()
