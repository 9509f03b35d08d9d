"""Giving a scenario's orders, each at its time."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ecsflock.components import Flock
from ecsflock.systems import Phase, Store, System, store_of

from .plain import plain
from .schema import Order, Rule
from .values import spelled, under

_SLACK = 1e-7  # sixty steps of 1/60 s may add up to just under a second


class Cue(NamedTuple):
    time: float
    repeat: float | None
    flock: str
    order: Order


def written(cues: list[Cue]) -> str:
    """As text that a save can hold."""
    return json.dumps([[cue.time, cue.repeat, cue.flock, plain(cue.order)] for cue in cues])


def rule_named(flock: Flock, name: str) -> str:
    with under("rules", name):
        return name if name in flock.rules else spelled(name, flock.rules, "rule")


def set_rules(flock: Flock, rules: Mapping[str, Rule]) -> None:
    """A rule keeps its weight while its behavior is away, so these need not have been added yet."""
    for name, rule in rules.items():
        store_of(flock).rules.set(name, flock.index, rule.weight, rule.enabled)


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
    elif order.follow and (leaders := store_of(flock).roster.get(order.follow)) and leaders.count:
        flock.follow(leaders.entities[0], order.distance, order.speed)


class TimetableSystem(System):
    """Gives the orders whose time came in this step. It goes by the clock alone, so it follows a rewind."""

    phase = Phase.REPORT
    when_paused = True  # by this phase the step has been closed

    _saved_as = "timetable"

    def __init__(self, cues: str, dims: int) -> None:
        """The cues are as `written` gives them."""
        self._text = ""
        self._take_up({"cues": cues, "dims": dims})

    @property
    def _arguments(self) -> dict[str, Any]:
        return {"cues": self._text, "dims": self._dims}

    def _take_up(self, arguments: dict[str, Any]) -> None:
        if arguments["cues"] != self._text:
            context = {"dims": arguments["dims"]}
            self.cues = [
                Cue(float(time), repeat and float(repeat), flock, Order.model_validate(order, context=context))
                for time, repeat, flock, order in json.loads(arguments["cues"])
            ]
            self._times = np.array([cue.time for cue in self.cues])
            self._periods = np.array([cue.repeat or np.inf for cue in self.cues])
            self._text = arguments["cues"]
            self._dims = arguments["dims"]

    def run(self, store: Store) -> None:
        since = store.clock.time + _SLACK - self._times
        ago = np.abs(since) % self._periods
        # Orders at the very start were given when the scenario was built.
        due = (since >= 0) & (ago < store.clock.dt) & (store.clock.time - ago > 0)
        for number in sorted(np.flatnonzero(due), key=lambda number: -ago[number]):
            cue = self.cues[number]
            if cue.flock in store.roster:
                give(store.roster[cue.flock], cue.order)
