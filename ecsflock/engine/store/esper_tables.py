"""The one place that knows esper's private tables.

esper announces no changes, and its queries cost more than a step. So in place of its set of the entities that have a
component, we put a set that notes each `add` and `discard`. esper's own functions then tell us all, unpatched.
"""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, ClassVar

import esper

Log = dict[int, None]  # entities, in the order in which they were first touched
_NO_COMPONENTS: dict[type, Any] = {}
_add = set.add
_discard = set.discard


class Watchable:
    """The base of our components. esper files a game's subclass of one apart, so that is another kind to watch."""

    __slots__ = ()
    _kinds_defined: ClassVar[list[int]] = [0]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Watchable._kinds_defined[0] += 1


class _Noting(set[int]):
    __slots__ = ("gainers", "logs")
    logs: tuple[Log, ...]
    gainers: list[int]

    def add(self, entity: int) -> None:
        for log in self.logs:
            log[entity] = None
        _add(self, entity)

    def discard(self, entity: Any) -> None:
        for log in self.logs:
            log[entity] = None
        _discard(self, entity)


class _Holders(_Noting):
    __slots__ = ()
    __bool__ = True.__bool__  # or esper would drop it when it is empty


class _CountedHolders(_Holders):
    __slots__ = ()

    def add(self, entity: int) -> None:
        if entity not in self:
            self.gainers.append(entity)
        for log in self.logs:
            log[entity] = None
        _add(self, entity)


class Watch:
    """The entities whose component of one kind has come, gone or been replaced. Its reader empties `changed`.

    If it is `counted`, `gainers` lists every gain of the component, though the entity be gone by now.
    """

    def __init__(self, kind: type, with_subclasses: bool, counted: bool = False) -> None:
        self.kind = kind
        self.with_subclasses = with_subclasses
        self.counted = counted
        self.classes = [kind]
        self.changed: Log = {}
        self.gainers: list[int] = []

    def all_on(self, entity: int) -> list[Any]:
        """Oldest first."""
        return [each for kind, each in esper._entities.get(entity, _NO_COMPONENTS).items() if kind in self.classes]

    def find(self, entities: Iterable[int]) -> list[Any]:
        """Each entity's newest component of the kind, or None."""
        if not any(len(holders(kind)) for kind in self.classes[1:]):  # `map` loops in C
            return list(map(dict.get, map(esper._entities.get, entities, repeat(_NO_COMPONENTS)), repeat(self.kind)))
        return [(self.all_on(entity) or [None])[-1] for entity in entities]

    def add_unheard(self, entities: list[int], components: Iterable[Any]) -> None:
        """As `esper.add_component` would, but for many at once, and as news only to other watches."""
        kind = self.kind
        present = esper._components[kind]
        for log in present.logs:  # type: ignore[attr-defined]
            if log is not self.changed:
                log.update(dict.fromkeys(entities))
        esper.clear_cache()
        present.update(entities)
        for own, component in zip(map(esper._entities.__getitem__, entities), components, strict=True):
            own[kind] = component

    def has_holders(self) -> bool:
        return any(map(len, map(holders, self.classes)))


class Watcher:
    """All of one simulation's watches. Make and use it in that simulation's world."""

    def __init__(self) -> None:
        self.watches: list[Watch] = []
        self.doomed: Log = {}  # entities whose deletion has been put off
        self._components = esper._components
        self._token: set[int] = set()
        self._kinds_seen = -1

    @property
    def was_cleared(self) -> bool:
        """By `clear_database`, which takes our sets away with the rest."""
        return bool(self.watches) and self._components.get(self.watches[0].kind) is not self._token

    @property
    def is_stale(self) -> bool:
        return self._kinds_seen != Watchable._kinds_defined[0] or self.was_cleared

    def add(self, watch: Watch) -> Watch:
        self._install(watch)
        self.watches.append(watch)
        self._token = esper._components[self.watches[0].kind]
        return watch

    def renew(self) -> None:
        """Watch new subclasses, and all over again after `clear_database`."""
        kinds_defined = Watchable._kinds_defined[0]
        for watch in self.watches:
            self._install(watch)
        if not isinstance(esper._dead_entities, _Noting) or esper._dead_entities.logs[0] is not self.doomed:
            doomed = _Noting(esper._dead_entities)
            doomed.logs = (self.doomed,)
            esper._dead_entities = doomed
        self._components = esper._components
        self._token = esper._components[self.watches[0].kind]
        self._kinds_seen = kinds_defined

    def _install(self, watch: Watch) -> None:
        watch.classes = [watch.kind, *subclasses(watch.kind)] if watch.with_subclasses else [watch.kind]
        for kind in watch.classes:
            present = holders(kind)
            logs = getattr(present, "logs", ())
            if any(log is watch.changed for log in logs):
                continue
            noting = (
                present if isinstance(present, _Holders) else (_CountedHolders if watch.counted else _Holders)(present)
            )
            if watch.counted:
                noting.gainers = watch.gainers
                watch.gainers += sorted(present)
            watch.changed.update(dict.fromkeys(sorted(present)))
            noting.logs = (*logs, watch.changed)
            esper._components[kind] = noting

    def mend(self) -> None:
        """After an interrupt inside one of esper's functions: make its sets true again, and report every holder."""
        for watch in self.watches:
            for kind in watch.classes:
                if isinstance(noting := esper._components.get(kind), _Noting):
                    actual = [entity for entity, components in esper._entities.items() if kind in components]
                    noting.intersection_update(actual)
                    noting.update(actual)
                    watch.changed.update(dict.fromkeys(actual))
        esper._dead_entities.intersection_update(esper._entities)
        esper.clear_cache()

    def close(self) -> None:
        """Give esper plain sets again."""
        for kind, entities in list(esper._components.items()):
            if isinstance(entities, _Noting):
                del esper._components[kind]
                if len(entities):
                    esper._components[kind] = set(entities)
        esper._dead_entities = set(esper._dead_entities)


def subclasses(kind: type) -> list[Any]:
    """However far down."""
    children: list[type] = kind.__subclasses__()
    return list(dict.fromkeys(each for child in children for each in (child, *subclasses(child))))


def holders(kind: type) -> set[int]:
    return esper._components.get(kind, set())


def living(entities: Iterable[int]) -> list[int]:
    existing = esper._entities
    doomed = esper._dead_entities
    return [entity for entity in entities if entity in existing and entity not in doomed]


def newest_entity() -> int:
    """Of those that exist. esper counts upward, so any made later has a higher number."""
    return next(reversed(esper._entities), 0)


def component_of(entity: int, kind: type) -> Any:
    """Its component of this class or of a subclass, or None."""
    components = esper._entities.get(entity, _NO_COMPONENTS).values()
    return next((each for each in components if isinstance(each, kind)), None)


def take_off(entity: int, component: Any) -> None:
    """Remove this very object, under whatever class it was added."""
    for kind, each in list(esper._entities.get(entity, _NO_COMPONENTS).items()):
        if each is component:
            esper.remove_component(entity, kind)


def swap(entity: int, old: Any, new: Any) -> None:
    for kind, each in list(esper._entities[entity].items()):
        if each is old:
            esper.add_component(entity, new, kind)


def dying() -> set[int]:
    """Entities whose deletion waits for the next `esper.process`."""
    return esper._dead_entities


def processors() -> list[esper.Processor]:
    return esper._processors


def delete_now(entity: int) -> None:
    """Delete an entity, unless that is done or due: esper fails on one that is deleted twice."""
    if esper.entity_exists(entity):
        esper.delete_entity(entity, immediate=True)


class in_world:
    """`with in_world(name):` makes that the current world for a while."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._before = esper.current_world

    def __enter__(self) -> None:
        if self._before != self._name:
            esper.switch_world(self._name)

    def __exit__(self, *error: object) -> None:
        if self._before != self._name == esper.current_world:  # or an event handler has switched, and means to stay
            esper.switch_world(self._before)
