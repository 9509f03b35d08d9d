"""A scenario's parts as the plain data that TOML holds."""

from typing import Any

import numpy as np

from ecsflock.engine.checks import Terrain

from .schema import Table
from .values import Recipe

Toml = dict[str, Any]


def plain(value: Any) -> Any:
    """As TOML can hold it. It has no null, so a key of None, like an empty table, is left out."""
    if isinstance(value, Recipe):
        return plain({value.catalog.tag: value.name} | value.values)
    if isinstance(value, Table):
        return plain(stated_in(value))
    if isinstance(value, Terrain):  # its keys are the user's, and an empty one overrides the flock's
        return value
    if isinstance(value, dict):
        parts = {key: _color(v) if key == "color" else plain(v) for key, v in value.items() if v is not None}
        return {key: part for key, part in parts.items() if part != {} or isinstance(part, Terrain)}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value


def _color(value: Any) -> str:
    return (
        value if isinstance(value, str) else "#" + bytes(map(int, value)).removesuffix(b"\xff" * (len(value) - 3)).hex()
    )


def stated_in(table: Table) -> Toml:
    given = {key: getattr(table, key) for key in type(table).model_fields if key in table.model_fields_set}
    if "formation" in given:
        given["formation"] = given["formation"] or "none"
    settings: Toml = given.pop("settings", {})
    return given | settings
