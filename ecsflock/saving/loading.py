"""Reading a save and checking all of it, before anything is changed. Kernels trust the indices that they are given."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

import esper
from pydantic import TypeAdapter, ValidationError

from ecsflock.engine import checks
from ecsflock.engine.spatial.space import Space
from ecsflock.systems import Store

from ..models import MODELS
from ..rewinding import put_back
from ..spawning import collector_paused
from .archive import filled, unpack
from .format_1 import upgraded


class Save:
    """`size`, `edges` and `model` are those of a simulation that it can be put into."""

    def __init__(self, content: bytes, name: str) -> None:
        if not isinstance(content, bytes | bytearray | memoryview):
            raise TypeError(
                f"restore takes the bytes from snapshot(), not {content!r:.60}; for a file, use ecsflock.load"
            )
        self._name = name
        try:
            header, arrays = unpack(bytes(content))
        except ValueError as error:
            raise ValueError(f"{name} {error}") from None
        with self._blaming():
            self._state = upgraded(header, arrays) if header["version"] == 1 else filled(header["state"], arrays)
            self.model = checks.one_of(header["model"], MODELS, "model")
            self.size = self._state["world"]["size"]
            self.edges = self._state["world"]["edges"]
            self._dims = Space.of(self.size, self.edges).dims

    @contextmanager
    def _blaming(self) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, [error.title, *first["loc"]]))
            raise ValueError(f"{self._name} is damaged: {place}: {first['msg']}") from None
        except ValueError as error:
            raise ValueError(f"{self._name} cannot be loaded: {error}") from None
        except (TypeError, LookupError, OverflowError, AttributeError, RecursionError) as error:
            raise ValueError(f"{self._name} is damaged: {error!r}") from None

    def put_into(self, store: Store, model: str, in_place: bool) -> dict[int, int]:
        """Replace all that the store holds. Returns `{old entity: new entity}`.

        Only `in_place` do the game's own entities mean what they meant.
        """
        if (self._dims, self.model) != (store.dims, model):
            raise ValueError(
                f"the snapshot is of a {self._dims}D {self.model!r} simulation, "
                f"but this one is {store.dims}D {model!r}; restore it into one of its own kind"
            )
        import_module("ecsflock.scenarios.orders")  # which defines the timetable
        states = store.states.values()
        with self._blaming():
            records = {state.name: _adapter(state.record).validate_python(self._state[state.name]) for state in states}
            for state in states:
                state.check(records[state.name], records)
        with collector_paused():
            return put_back(store, records, anew=True, keeps=lambda entity: in_place and _is_the_games(store, entity))


def _is_the_games(store: Store, entity: int) -> bool:
    return esper.entity_exists(entity) and entity not in store.rows.key_of


@cache
def _adapter(record: Any) -> TypeAdapter[Any]:
    return TypeAdapter(record)
