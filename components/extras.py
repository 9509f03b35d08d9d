"""Components that set one boid apart from its flock."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Table

from .handle import Handle, field
from .settings import packed, unpacked
from .tables import BodyTable, Detour, DetourTable, GoalTable, TargetTable

if TYPE_CHECKING:
    from .store import Store


_SIZE = checks.optional(checks.positive)
_COLOR = checks.optional(checks.color)
_TEAM = checks.optional(checks.team)


class Body(Handle):
    """A boid unlike its flock. Whatever is left as None comes from the flock."""

    __slots__ = ()
    radius: float | None = field(0, _SIZE, "Body.radius")
    max_speed: float | None = field(1, _SIZE, "Body.max_speed")
    max_accel: float | None = field(2, _SIZE, "Body.max_accel")
    color: checks.ColorLike | None = field(3, _COLOR, "Body.color")
    team: str | int | None = field(4, _TEAM, "Body.team")

    def __init__(
        self,
        radius: float | None = None,
        max_speed: float | None = None,
        max_accel: float | None = None,
        color: checks.ColorLike | None = None,
        team: str | int | None = None,
    ) -> None:
        sizes = (_SIZE(radius, "Body.radius"), _SIZE(max_speed, "Body.max_speed"), _SIZE(max_accel, "Body.max_accel"))
        self._loosen([*sizes, _COLOR(color, "Body.color"), _TEAM(team, "Body.team")])

    def _read(self) -> list[Any]:
        bodies, row = self._home.table(BodyTable), self._row()
        sizes = [float(column[row]) or None for column in (bodies.radius, bodies.max_speed, bodies.max_accel)]
        color = unpacked(bodies.color[row]) if bodies.has_color[row] else None
        return [*sizes, color, self._home.roster.teams[bodies.team[row]]]

    def _write(self, store: Store, row: int) -> None:
        bodies = store.table(BodyTable)
        radius, max_speed, max_accel, color, team = self._home
        bodies.radius[row] = radius or 0
        bodies.max_speed[row] = max_speed or 0
        bodies.max_accel[row] = max_accel or 0
        bodies.has_color[row], bodies.color[row] = color is not None, packed(color or (0, 0, 0, 0))
        bodies.team[row] = store.roster.team_number(team)
        store.refit([row])

    @classmethod
    def _erase(cls, store: Store, rows: list[int]) -> None:
        store.table(BodyTable).clear(np.array(rows))
        store.refit(rows)


def point_or_entity(value: Any, name: str) -> checks.Point | int:
    if np.iterable(value):
        return checks.point(value, name)
    if not checks.is_entity(value):
        raise TypeError(f"{name} must be a point, such as (100, 200), or an entity, not {value!r}")
    return checks.whole(value, name, 1, 10**12)


class Target(Handle):
    """A goal of the boid's own: a point, or an entity to chase. It overrides the slot until removed."""

    __slots__ = ()
    target: checks.Point | int = field(0, point_or_entity, "Target.target", "A point or an entity.")
    stop_within: float = field(1, checks.not_negative, "Target.stop_within")

    def __init__(self, target: checks.VectorLike | int, stop_within: float = 0.0) -> None:
        self._loosen([point_or_entity(target, "Target"), checks.not_negative(stop_within, "Target.stop_within")])

    def _read(self) -> list[Any]:
        return _target_in(self._home.table(TargetTable), self._row())

    def _write(self, store: Store, row: int) -> None:
        targets, (target, stop_within) = store.table(TargetTable), self._home
        targets.active[row], targets.stop_within[row] = True, stop_within
        if isinstance(target, int):
            targets.entity[row], targets.key[row] = target, store.key_of.get(target, 0)
            targets.point[row] = store.boids.position[row]
        else:
            targets.point[row] = target

    @classmethod
    def _erase(cls, store: Store, rows: list[int]) -> None:
        for kind in (TargetTable, GoalTable, DetourTable):
            _clear(store, kind, rows)
        store.refit(rows, affects_formation=False)

    @classmethod
    def _supersede(cls, handles: list[Any], store: Store, rows: list[int]) -> None:
        """Many games give a Target again in every frame. A boid keeps its route, until it sees that it is no use."""
        targets, status = store.table(TargetTable), store.table(DetourTable).status
        pairs = zip(handles, rows, strict=True)
        changed = [row for new, row in pairs if not targets.active[row] or new._home != _target_in(targets, row)]
        _clear(store, DetourTable, [r for r in changed if not targets.active[r] or status[r] == Detour.HOPELESS])
        _clear(store, GoalTable, changed)
        _clear(store, TargetTable, rows)
        store.refit(changed, affects_formation=False)

    def _check(self, store: Store, entity: int) -> None:
        target = self._values()[0]
        if not isinstance(target, int) and len(target) != store.dims:
            raise ValueError(f"the Target of entity {entity} must be {store.dims} numbers, not {target!r}")


def _target_in(targets: TargetTable, row: int) -> list[Any]:
    return [int(targets.entity[row]) or tuple(targets.point[row].tolist()), float(targets.stop_within[row])]


def _clear(store: Store, kind: type[Table], rows: list[int]) -> None:
    if rows and kind in store.tables:
        store.table(kind).clear(np.array(rows) if len(rows) > 1 else rows[0])  # one is far quicker by its number


class Kinematic(Handle):
    """A boid that is seen, solid and drawn, but moved only by the game."""

    __slots__ = ()

    def __init__(self) -> None:
        self._loosen([])

    def _write(self, store: Store, row: int) -> None:
        store.boids.kinematic[row] = True
        store.refit([row])

    @classmethod
    def _erase(cls, store: Store, rows: list[int]) -> None:
        store.boids.kinematic[rows] = False
        store.refit(rows)
