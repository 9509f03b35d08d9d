"""The store, as far as it goes without knowing of flocks: rows, the list of all state, and keeping both whole."""

from collections.abc import Callable
from types import FrameType
from typing import Any

import esper
import numpy as np

from ..compiled import Table
from ..spatial.space import Space
from .binder import Binder
from .clock import Clock
from .esper_tables import Log, Watcher, in_world, living
from .guard import Guard, Underway
from .population import Population
from .rows import Rows, RowTable
from .state import GONE, Naming, Records, State
from .world import World

_MOST_UNBURIED = 64


class RowStore:
    """Make it in its world."""

    def __init__(self, boids: RowTable, space: Space, world: str, seed: int) -> None:
        self.space = space
        self.dims = space.dims
        self.world = world
        self.seed = seed
        self.rng = np.random.default_rng(seed)
        self.clock = Clock()
        self.boids = boids
        self.rows = Rows(boids)
        self.tables = self.rows.tables
        self.loans = self.rows.loans
        self.watcher = Watcher()
        self.changing = Guard(self._first_aid)
        self.binder = Binder(self.rows, self.changing, self.watcher)
        self.states: dict[type, State[Any]] = {}  # restored in this order
        self.closed = False
        self.stepping = False  # rows must stay where they are
        self._driver: Underway | None = None
        self._unfinished: Callable[[], Any] | None = None
        self.keep(World(self))
        self.keep(Population(self.binder))

    def table[T: Table](self, kind: type[T]) -> T:
        """With a row for each boid."""
        return self.tables[kind]  # type: ignore[return-value]

    def keep[S: State[Any]](self, state: S) -> S:
        self.states[type(state)] = state
        return state

    def state[S: State[Any]](self, kind: type[S]) -> S:
        return self.states[kind]  # type: ignore[return-value]

    # Steps

    def drive_from(self, frame: FrameType) -> None:
        """The coming step lasts no longer than this call."""
        self.check_between_steps("a step")
        self._driver = Underway(frame)

    def check_between_steps(self, call: str) -> None:
        if self.stepping and self.is_in_step():
            raise RuntimeError(f"{call} cannot run inside a step; call it from an event handler or a later processor")

    def end_step(self) -> None:
        self.stepping = False
        self._driver = None

    def is_in_step(self) -> bool:
        """An exception in a game's processor between ours ends the step without our knowing."""
        if self.stepping and not (self._driver and self._driver.is_running()):
            self.end_step()
        return self.stepping

    # Keeping in step with esper

    def sync(self, admit: bool = True) -> None:
        """Match the rows to esper's entities, unless a step or a change is under way."""
        if self.closed or (self.stepping and self.is_in_step()) or self.changing.is_changing():
            return
        if not (self.changing.torn or self._has_news()):
            return
        if self.world == esper.current_world or self.world in esper.list_worlds():
            with in_world(self.world):
                self._catch_up(admit)

    def sync_but_for_deaths(self) -> list[int]:
        """For a question that can pass over the dead. Returns the boids that are deleted and still have rows.

        Taking rows away costs as much for one as for dozens, so a game that asks and deletes by turns lets them gather.
        """
        logs = list(filter(None, self._logs()))
        is_in_order = not (self.stepping or self.changing.torn or self.watcher.is_stale)
        if logs and is_in_order and self.world == esper.current_world and max(map(len, logs)) <= _MOST_UNBURIED:
            touched = set().union(*logs)
            if touched <= self.rows.key_of.keys() and not living(touched):
                return list(touched)
        self.sync()
        return []

    def _logs(self) -> list[Log]:
        """All that `sync` has to go through."""
        return self.binder.logs

    def _has_news(self) -> bool:
        return any(self._logs()) or self.watcher.is_stale

    def _catch_up(self, admit: bool) -> None:
        if self.changing.torn:
            self.binder.repair()
            for state in self.states.values():
                state.tidy_up()
        if self.watcher.is_stale:
            with self.changing:
                if self.watcher.was_cleared:
                    self._forget_everything()
                self.binder.renew()
        if self._unfinished:
            self._unfinished()
        self._before_binding(admit)
        self.binder.sync(admit)
        if self.changing.torn and admit:
            with self.changing:
                for state in self.states.values():
                    state.recover()
            self.changing.torn = False

    def _before_binding(self, admit: bool) -> None:
        """For changes to entities that follow from the game's."""

    def _forget_everything(self) -> None:
        """Entity numbers have started again, so nothing that we knew by them holds."""
        self.binder.drop(list(self.rows.key_of))
        self.binder.waiting.clear()
        for state in self.states.values():
            state.forget()

    def _first_aid(self) -> None:
        """The game may use its components before the next `sync` does the rest."""
        self.end_step()
        with in_world(self.world):
            self.binder.repair()

    # All the state at once

    def capture(self, name_of: Naming) -> dict[str, Any]:
        return {state.name: state.capture(name_of) for state in self.states.values()}

    def restore(self, records: Records, anew: bool, keeps: Callable[[int], bool]) -> dict[int, int]:
        """Returns `{recorded entity: present one}`. `keeps` says whether one of the game's own is still there.

        If it is cut short, it is done again before anything else.
        """

        def put_back() -> dict[int, int]:
            with self.changing:
                renamed: dict[int, int] = {}
                for state in self.states.values():
                    renamed |= state.revive(records[state.name], anew)

                def entity_for(old: int) -> int:
                    return renamed.get(old) or (old if old == GONE or keeps(old) else 0)

                for state in self.states.values():
                    state.restore(records[state.name], entity_for)
                self._unfinished = None
            return renamed

        self._unfinished = put_back
        try:
            return put_back()
        except BaseException:
            self.changing.torn = True
            raise
