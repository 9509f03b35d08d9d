"""Each flock's switch and weight for each behavior."""

from collections.abc import Callable, Iterator, Mapping
from typing import Protocol

from ecsflock.engine import checks


class Weights(Protocol):
    """A simulation's switches and weights, by a rule's name and a flock's index."""

    names: list[str]

    def get(self, name: str, flock: int) -> tuple[float, bool]: ...
    def set(self, name: str, flock: int, weight: float | None = None, enabled: bool | None = None) -> None: ...


class Rule:
    """How strongly one behavior acts on one flock."""

    __slots__ = ("_book", "_flock", "_name")

    def __init__(self, book: Weights, name: str, flock: Callable[[], int]) -> None:
        self._book = book
        self._name = name
        self._flock = flock

    @property
    def weight(self) -> float:
        """What its accelerations are multiplied by; 1 by default."""
        return self._book.get(self._name, self._flock())[0]

    @weight.setter
    def weight(self, value: float) -> None:
        self._book.set(self._name, self._flock(), weight=checks.not_negative(value, f"the weight of {self._name}"))

    @property
    def enabled(self) -> bool:
        """True by default."""
        return self._book.get(self._name, self._flock())[1]

    @enabled.setter
    def enabled(self, value: bool) -> None:
        self._book.set(self._name, self._flock(), enabled=checks.flag(value, f"{self._name}.enabled"))

    def __repr__(self) -> str:
        return f"Rule(weight={self.weight}, enabled={self.enabled})"


class Rules(Mapping[str, Rule]):
    """One flock's rules, by name. `flock` gives its index, which another flock may have once it is gone."""

    def __init__(self, book: Weights, flock: Callable[[], int]) -> None:
        self._book = book
        self._flock = flock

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
