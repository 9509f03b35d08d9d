"""The one place that reads esper's private tables.

esper announces no changes, and its queries cost more than a whole step for a large flock. We only
read; every write goes through esper's own functions.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper

_NOBODY: set[int] = set()


class _NeverAttached:
    """Queried only to see whether esper's cache has been emptied."""


def change_token() -> object:
    """The same object for as long as no entity in the current world gains or loses a component."""
    return esper.get_component(_NeverAttached)


def database_token() -> object:
    """The same object until `clear_database`."""
    return esper._entity_count


def holders(kind: type) -> set[int]:
    return esper._components.get(kind, _NOBODY)


def entities() -> dict[int, dict[type, Any]]:
    return esper._entities


def dying() -> set[int]:
    """Entities whose deletion waits for the next `esper.process`."""
    return esper._dead_entities


def processors() -> list[esper.Processor]:
    return esper._processors


def delete_now(entity: int) -> None:
    """Delete an entity, unless that is done or due: esper fails on one that is deleted twice."""
    if esper.entity_exists(entity):
        esper.delete_entity(entity, immediate=True)


@contextmanager
def in_world(name: str) -> Iterator[None]:
    before = esper.current_world
    esper.switch_world(name)
    try:
        yield
    finally:
        if esper.current_world == name:  # or an event handler has switched, and means to stay
            esper.switch_world(before)
