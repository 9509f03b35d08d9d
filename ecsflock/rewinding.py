"""All the state at once, in memory: checkpoints, and the checksum."""

from collections.abc import Callable
from typing import Any

import esper

from ecsflock.engine.store.digest import digest_of
from ecsflock.engine.store.esper_tables import in_world
from ecsflock.engine.store.state import GONE, Naming, Records
from ecsflock.systems import Store

_ANY_OF_THE_GAMES = -1  # to the checksum, the game's own entities are all alike


class Checkpoint:
    """A simulation's state at one moment, for `Simulation.rewind`."""

    def __init__(self, store: Store, records: dict[str, Any]) -> None:
        self._store = store
        self.records = records

    @property
    def time(self) -> float:
        """The seconds that had been simulated."""
        return float(self.records["world"].time)


def _capture(store: Store, name_of: Naming) -> dict[str, Any]:
    with in_world(store.world):
        for mirror in store.mirrors.values():
            mirror.read()
        return store.capture(name_of)


def _is_there(store: Store, entity: int) -> bool:
    return entity in store.rows.key_of or esper.entity_exists(entity)


def checkpoint(store: Store) -> Checkpoint:
    return Checkpoint(store, _capture(store, lambda entity: entity if _is_there(store, entity) else GONE))


def checksum(store: Store) -> int:
    def name_of(entity: int) -> int:
        if entity in store.rows.key_of:
            return int(store.boids.id[store.rows.by_key[store.rows.key_of[entity]]]) + 1
        return _ANY_OF_THE_GAMES if esper.entity_exists(entity) else GONE

    return digest_of(list(_capture(store, name_of).values()))


def rewind(store: Store, checkpoint: Checkpoint) -> dict[int, int]:
    if not isinstance(checkpoint, Checkpoint):
        raise TypeError(f"rewind takes what checkpoint() returns, not {checkpoint!r:.60}; a snapshot goes to restore")
    if checkpoint._store is not store:
        raise ValueError("that checkpoint is of another simulation; carry state between two with snapshot and restore")
    return put_back(store, checkpoint.records, anew=False, keeps=esper.entity_exists)


def put_back(store: Store, records: Records, anew: bool, keeps: Callable[[int], bool]) -> dict[int, int]:
    with in_world(store.world):
        for mirror in store.mirrors.values():
            mirror.read()  # or an earlier write of the game's would win over the restored place
        renamed = store.restore(records, anew, keeps)
        for mirror in store.mirrors.values():
            mirror.write()
    return renamed
