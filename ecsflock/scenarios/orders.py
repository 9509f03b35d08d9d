"""Giving a scenario's orders, each at its time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ecsflock.components import Flock, Store
from ecsflock.systems import Phase, System

from .schema import Order, Rule
from .values import spelled, under

_SLACK = 1e-7  # sixty steps of 1/60 s may add up to just under a second


class Cue(NamedTuple):
    time: float
    repeat: float | None
    flock: str
    order: Order


def rule_named(flock: Flock, name: str) -> str:
    with under("rules", name):
        return name if name in flock.rules else spelled(name, flock.rules, "rule")


def set_rules(flock: Flock, rules: Mapping[str, Rule]) -> None:
    """A rule keeps its weight while its behavior is away, so these need not have been added yet."""
    book = flock.store.rules
    for name, rule in rules.items():
        book.reserve(name)
        for column, value in ((book.weight, rule.weight), (book.enabled, rule.enabled)):
            if value is not None:
                column[name][flock.index] = value
    book.changed()


def give(flock: Flock, order: Order) -> None:
    flock.configure(**order.settings)
    set_rules(flock, order.rules)
    if order.release:
        flock.release()
    if "formation" in order.model_fields_set:
        flock.formation = order.formation.make() if order.formation else None
    if order.to:
        flock.move_to(order.to, order.facing, order.speed, bool(order.queue))
    elif order.patrol:
        flock.patrol(order.patrol, order.speed)
    elif order.halt:
        flock.halt()
    elif order.follow and (leaders := flock.store.roster.get(order.follow)) and leaders.count:
        flock.follow(leaders.entities[0], order.distance, order.speed)


class TimetableSystem(System):
    """Gives the orders whose time came in this step. It keeps no state, so it follows a `restore`."""

    phase = Phase.REPORT
    when_paused = True  # by this phase the step has been closed

    def __init__(self, cues: list[Cue]) -> None:
        self.cues = cues
        self._times = np.array([cue.time for cue in cues])
        self._periods = np.array([cue.repeat or np.inf for cue in cues])

    def run(self, store: Store) -> None:
        since = store.clock.time + _SLACK - self._times
        ago = np.abs(since) % self._periods
        # Orders at the very start were given when the scenario was built.
        due = (since >= 0) & (ago < store.clock.dt) & (store.clock.time - ago > 0)
        for number in sorted(np.flatnonzero(due), key=lambda number: -ago[number]):
            cue = self.cues[number]
            if cue.flock in store.roster:
                give(store.roster[cue.flock], cue.order)
