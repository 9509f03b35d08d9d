"""Each flock's switch and weight for each behavior."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array


class RuleBook:
    """The weights of every rule, with a row for each flock. A rule keeps them while its behavior is away."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.weight: dict[str, Array] = {}
        self.enabled: dict[str, Array] = {}
        self._flocks = 0
        self._enrolled: set[int] = set()
        self._in_force: dict[str, tuple[Array, float | None]] = {}

    def add(self, name: str) -> None:
        self.reserve(name)
        self.names.append(name)

    def reserve(self, name: str) -> None:
        if name not in self.weight:
            self.weight[name], self.enabled[name] = np.ones(self._flocks), np.ones(self._flocks, bool)

    def reset(self, flock: int) -> None:
        """Give a new flock the defaults."""
        self._enrolled.add(flock)
        self._flocks = max(self._flocks, flock + 1)
        for columns in (self.weight, self.enabled):
            for name, column in columns.items():
                columns[name] = np.resize(column, self._flocks)
                columns[name][flock] = 1
        self.changed()

    def vacate(self, flock: int) -> None:
        self._enrolled.discard(flock)
        self.changed()

    def changed(self) -> None:
        self._in_force.clear()

    def in_force(self, name: str) -> tuple[Array, float | None]:
        """Each flock's weight, zero where switched off; and their common value, if they have one."""
        if name not in self._in_force:
            weights = (self.weight[name] * self.enabled[name]).astype(np.float32)
            distinct = np.unique(weights[list(self._enrolled)])
            self._in_force[name] = weights, float(distinct[0]) if len(distinct) == 1 else None
        return self._in_force[name]


class Rule:
    """How strongly one behavior acts on one flock."""

    __slots__ = ("_book", "_flock", "_name")

    def __init__(self, book: RuleBook, name: str, flock: Callable[[], int]) -> None:
        self._book, self._name, self._flock = book, name, flock

    @property
    def weight(self) -> float:
        """1 is the default strength."""
        return float(self._book.weight[self._name][self._flock()])

    @weight.setter
    def weight(self, value: float) -> None:
        self._book.weight[self._name][self._flock()] = checks.not_negative(value, f"the weight of {self._name}")
        self._book.changed()

    @property
    def enabled(self) -> bool:
        return bool(self._book.enabled[self._name][self._flock()])

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self._book.enabled[self._name][self._flock()] = checks.flag(value, f"{self._name}.enabled")
        self._book.changed()

    def __repr__(self) -> str:
        return f"Rule(weight={self.weight}, enabled={self.enabled})"


class Rules(Mapping[str, Rule]):
    """One flock's rules, by name. `flock` gives its index, which another flock may have once it is gone."""

    def __init__(self, book: RuleBook, flock: Callable[[], int]) -> None:
        self._book, self._flock = book, flock

    def __getitem__(self, name: str) -> Rule:
        if name not in self._book.names:
            raise KeyError(checks.unknown(name, self._book.names, "rule"))
        return Rule(self._book, name, self._flock)

    def __setitem__(self, name: str, value: object) -> None:
        raise TypeError(f"a rule cannot be replaced; set rules[{name!r}].weight or .enabled")

    def __iter__(self) -> Iterator[str]:
        return iter(self._book.names)

    def __len__(self) -> int:
        return len(self._book.names)

    def __repr__(self) -> str:
        return repr(dict(self))
