"""Shapes, obstacles and behaviors, as records."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ecsflock.components import SHAPES, Shape
from ecsflock.engine import checks
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.state import Record, exact, in_memory, unhashed

_OWN = "class "  # begins the kind of a game's own shape
_SHAPE_NAMES = {kind: name for name, kind in SHAPES.items()}


@dataclass
class Thing(Record):
    kind: str
    values: dict[str, Any] = exact()
    module: str = unhashed(default="")  # of a game's class
    live: Any = in_memory()


def kind_of(thing: object, catalog: Mapping[str, Any]) -> str | None:
    """Its name in a catalog. A game's subclass has none."""
    return next((name for name, kind in catalog.items() if type(thing) is kind), None)


def describe_shape(shape: Shape) -> Thing:
    kind = type(shape)
    if kind in _SHAPE_NAMES:  # ours cannot be edited
        return Thing(_SHAPE_NAMES[kind], vars(shape), live=shape)
    kept = copy.copy(shape)
    return Thing(_OWN + kind.__qualname__, vars(kept), kind.__module__, kept)


def is_own_shape(thing: Thing) -> bool:
    return thing.kind.startswith(_OWN)


def rebuild_shape(thing: Thing) -> Shape:
    """A game's shape is found among the classes already defined; a save never imports anything."""
    if not is_own_shape(thing):
        return SHAPES[checks.one_of(thing.kind, SHAPES, "shape")](**thing.values)
    named = [kind for kind in esper_tables.subclasses(Shape) if _OWN + kind.__qualname__ == thing.kind]
    if not named:
        raise ValueError(f"it has a formation of {thing.kind}; define or import that class first")
    shape: Shape = object.__new__(([kind for kind in named if kind.__module__ == thing.module] or named)[-1])
    vars(shape).update(thing.values)
    return shape
