"""Shapes, obstacles and behaviors as plain data, and back."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from ecsflock.components import SHAPES, Flock, Shape
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array

from .archive import Thing


def kind_of(thing: object, catalog: dict[str, Any]) -> str | None:
    """Its name in a catalog. A second instance of a system has a subclass of the same name."""
    return next(
        (n for n, kind in catalog.items() if isinstance(thing, kind) and type(thing).__name__ == kind.__name__), None
    )


def plain(values: dict[str, Any], owner: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """The values as JSON would hold them. Arrays are added to `arrays`."""

    def convert(value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            arrays[name := f"things/{len(arrays)}"] = value
            return {"array": name}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Flock):
            return value.name
        raise TypeError(
            f"cannot save {owner}: it holds {value!r:.60}, and a save holds only numbers, text, lists and arrays"
        )

    return json.loads(json.dumps(values, default=convert))  # type: ignore[no-any-return]


def filled(thing: Thing, arrays: dict[str, Array]) -> dict[str, Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, dict):
            return arrays[value["array"]] if value.keys() == {"array"} else {k: convert(v) for k, v in value.items()}
        return [convert(part) for part in value] if isinstance(value, list) else value

    return {name: convert(value) for name, value in thing.values.items()}


def describe_shape(shape: Shape, arrays: dict[str, Array]) -> Thing:
    kind = kind_of(shape, SHAPES) or f"class {type(shape).__qualname__}"
    return Thing(kind=kind, values=plain(vars(shape), f"the formation {type(shape).__name__}", arrays))


def rebuild_shape(thing: Thing, arrays: dict[str, Array]) -> Shape:
    """A user's shape is found among the classes already defined; a save never imports anything."""
    if not thing.kind.startswith("class "):
        return SHAPES[checks.one_of(thing.kind, SHAPES, "shape")](**filled(thing, arrays))
    known = {f"class {kind.__qualname__}": kind for kind in _subclasses(Shape)}
    if thing.kind not in known:
        raise ValueError(f"it has a formation of {thing.kind}; define or import that class first")
    shape = object.__new__(known[thing.kind])
    vars(shape).update(filled(thing, arrays))
    return shape


def _subclasses(kind: type[Shape]) -> Iterator[type[Shape]]:
    for child in kind.__subclasses__():
        yield child
        yield from _subclasses(child)
