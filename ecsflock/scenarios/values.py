"""The values in a scenario file. The library's own checks judge them; this adds the key to their errors."""

import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import PlainValidator

from ecsflock.engine import checks

Key = tuple[str | int, ...]
_DEEPEST = 3  # lists within a list: a 3D flow field has the most
_LONGEST_REASON = 400  # errors quote the value, which may be megabytes long


class ScenarioError(ValueError):
    """A scenario cannot be loaded. The message names the file and the key."""

    @classmethod
    def at(cls, source: str, key: Key, reason: object) -> ScenarioError:
        path = "".join(f"[{part}]" if isinstance(part, int) else f".{part:.60}" for part in key)
        words = " ".join(str(reason).split())
        if len(words) > _LONGEST_REASON:
            words = f"{words[: _LONGEST_REASON // 2]} ... {words[-_LONGEST_REASON // 2 :]}"
        return cls(": ".join(filter(None, [source, " ".join(path[1:].split()), words])))


class BadValue(ValueError):
    """A mistake, and the keys that lead down to it."""

    def __init__(self, reason: str, *key: str | int) -> None:
        super().__init__(reason)
        self.key: Key = key


@contextmanager
def under(*key: str | int) -> Iterator[None]:
    """Blame this key for whatever the library refuses."""
    try:
        yield
    except BadValue as error:
        raise BadValue(str(error), *key, *error.key) from None
    except (ValueError, TypeError, KeyError, OverflowError) as error:
        raise BadValue(error.args[0] if isinstance(error, KeyError) else str(error), *key) from None


def checked_by(check: Callable[[Any, str], Any]) -> PlainValidator:
    def validate(value: Any, info: Any) -> Any:
        with under():
            return check(value, info.field_name)

    return PlainValidator(validate)


def spelled(value: Any, choices: Iterable[str], name: str) -> str:
    """The choice that a word means, however it is written: "HollowSquare" is "hollow_square"."""
    by_letters = {_letters(choice): choice for choice in choices}
    if not isinstance(value, str) or _letters(value) not in by_letters:
        raise ValueError(checks.unknown(value, by_letters.values(), name))
    return by_letters[_letters(value)]


def _letters(word: str) -> str:
    return re.sub(r"[\s_-]", "", word).casefold()


def known_keys(table: Any, keys: Iterable[str]) -> dict[str, Any]:
    """A table with its keys in lower case, all of them among `keys`."""
    if not isinstance(table, dict):
        raise ValueError(f"must be a table, {{ key = value }}, not {table!r}")
    result = {}
    known = list(keys)
    for key, value in table.items():
        if key.lower() not in known:
            raise BadValue(checks.unknown(key[:80], known, "key"), key)
        if key.lower() in result:
            raise BadValue("this key is given twice", key)
        result[key.lower()] = value
    return result


def _check_numbers(values: list[Any], name: str, depth: int = 0) -> None:
    """NumPy would take "12" or true for a number."""
    for number, value in enumerate(values):
        if isinstance(value, list) and depth < _DEEPEST:
            with under(number):
                _check_numbers(value, name, depth + 1)
        elif type(value) not in (int, float) or not abs(value) <= checks.LARGEST:
            raise BadValue(f"{name} must hold finite numbers, not {value!r:.60}", number)


@dataclass(frozen=True)
class Catalog:
    """Classes by name. In a file, one is a table of its name, under `tag`, and its arguments."""

    tag: str
    classes: Mapping[str, Any]

    def recipe(self, table: Any, extras: Iterable[str] = ()) -> Recipe:
        table = {self.tag: table} if isinstance(table, str) else table
        if not isinstance(table, dict):
            raise ValueError(f'must be a table such as {{ {self.tag} = "{next(iter(self.classes))}" }}')
        tag = next((key for key in table if key.lower() == self.tag), None)
        if tag is None:
            known_keys(table, [self.tag, *extras, *(p for c in self.classes for p in self.parameters(c))])
            raise BadValue(f"this key is missing; the choices are {', '.join(self.classes)}", self.tag)
        with under(tag):
            name = spelled(table[tag], self.classes, self.tag)
        parameters = self.parameters(name)
        given = known_keys(table, [self.tag, *parameters, *extras])
        for key, parameter in parameters.items():
            if key not in given and parameter.default is parameter.empty:
                raise BadValue(f"this key is missing; {name} needs it", key)
            if isinstance(given.get(key), list) and key != "blocked":  # tiles may be text, or true and false
                with under(key):
                    _check_numbers(given[key], key)
        return Recipe(self, name, {key: value for key, value in given.items() if key != self.tag})

    def parameters(self, name: str) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.classes[name]).parameters


@dataclass(frozen=True)
class Recipe:
    """How to make a shape, an obstacle or a behavior. Each simulation needs new ones."""

    catalog: Catalog
    name: str
    values: dict[str, Any]

    def make(self) -> Any:
        parameters = self.catalog.parameters(self.name)
        with under(), np.errstate(all="ignore"):
            return self.catalog.classes[self.name](
                **{key: value for key, value in self.values.items() if key in parameters}
            )
