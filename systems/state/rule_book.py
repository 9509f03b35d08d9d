"""Each flock's switch and weight for each behavior."""

from dataclasses import dataclass

import numpy as np

from ecsflock.engine.compiled import Array
from ecsflock.engine.store.state import Naming, Record, Records, State, require

_USUAL = (1.0, True)


@dataclass
class RulesRecord(Record):
    constant = True

    tuned: list[tuple[int, str, float, bool]]  # flock, rule, weight, enabled


class RuleBook(State[RulesRecord]):
    """A rule keeps its weights while its behavior is away."""

    name = "rules"
    record = RulesRecord

    def __init__(self) -> None:
        self.names: list[str] = []  # of the behaviors that are present
        self.tuned: dict[int, dict[str, tuple[float, bool]]] = {}  # by flock: what differs from the usual
        self._in_force: dict[str, tuple[Array, float | None]] = {}
        self._captured: RulesRecord | None = None

    def get(self, name: str, flock: int) -> tuple[float, bool]:
        return self.tuned[flock].get(name, _USUAL)

    def set(self, name: str, flock: int, weight: float | None = None, enabled: bool | None = None) -> None:
        before = self.get(name, flock)
        after = (before[0] if weight is None else weight, before[1] if enabled is None else enabled)
        if after != before:
            self._changed()
            self.tuned[flock][name] = after

    def enroll(self, flock: int, tuned: dict[str, tuple[float, bool]]) -> None:
        self._changed()
        self.tuned[flock] = dict(tuned)

    def vacate(self, flock: int) -> dict[str, tuple[float, bool]]:
        self._changed()
        return self.tuned.pop(flock, {})

    def unusual(self, flock: int) -> dict[str, tuple[float, bool]]:
        return {name: rule for name, rule in self.tuned[flock].items() if rule != _USUAL}

    def _changed(self) -> None:
        self._captured = None
        self._in_force.clear()

    def in_force(self, name: str) -> tuple[Array, float | None]:
        """Each flock's weight, zero where switched off; and their common value, if they have one."""
        if name not in self._in_force:
            weights = np.ones(max(self.tuned, default=-1) + 1, np.float32)
            for flock, tuned in self.tuned.items():
                if name in tuned:
                    weights[flock] = tuned[name][0] * tuned[name][1]
            distinct = np.unique(weights[list(self.tuned)])
            self._in_force[name] = weights, float(distinct[0]) if len(distinct) == 1 else None
        return self._in_force[name]

    def capture(self, name_of: Naming) -> RulesRecord:
        if self._captured is None:
            tuned = [(flock, name, *rule) for flock in self.tuned for name, rule in self.unusual(flock).items()]
            self._captured = RulesRecord(sorted(tuned))
        return self._captured

    def check(self, record: RulesRecord, records: Records) -> None:
        indices = {flock.index for flock in records["flocks"].flocks}
        require(all(flock in indices and weight >= 0 for flock, _, weight, _ in record.tuned), "rules")

    def restore(self, record: RulesRecord, entity_for: Naming) -> None:
        if record is not self._captured:
            self._changed()
            self.tuned = {flock: {} for flock in self.tuned}
            for flock, name, weight, enabled in record.tuned:
                self.tuned[flock][name] = (weight, enabled)
            self._captured = record
