"""How the components that every feature reads are kept in the boids' columns."""

from itertools import chain
from operator import itemgetter
from typing import Any, ClassVar

import numpy as np

from ecsflock.components import Body, Data, FlockMember, Heading, Kinematic, Position, Velocity
from ecsflock.engine.compiled import GOLDEN_ANGLE, Array
from ecsflock.engine.store.binding import Binding
from ecsflock.engine.store.handle import Values
from ecsflock.engine.vectors import bearings_of, directions, norms

from .roster import number_in
from .store import Store
from .tables import BodyTable, BoidTable, packed, unpacked


class StoreBinding(Binding):
    def __init__(self, store: Store) -> None:
        super().__init__(store.rows, store.changing)
        self.store = store
        self.boids = store.boids


class _VectorBinding(StoreBinding):
    """Its handles read `x` and `y`, which as memoryviews index faster than arrays and give Python floats."""

    essential = True
    column: ClassVar[str]

    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self._look_at_column()
        store.rows.on_new_buffers.append(self._look_at_column)

    def _look_at_column(self) -> None:
        self.array = self.boids.buffers[self.column]
        self.x = self.array[:, 0].data
        self.y = self.array[:, 1].data
        self.row_of = self.rows.by_key.data

    def read(self, rows: Array) -> list[Values]:
        return list(zip(*self.array.take(rows, axis=0).T.tolist(), strict=True))

    def values_of(self, key: int) -> Values:
        return tuple(self.array[self.row_of[key]].tolist())

    def check(self, entities: list[int], values: list[Values]) -> None:
        if max(map(len, values)) > self.boids.dims:
            for entity, each in zip(entities, values, strict=True):
                if any(each[2:]):
                    raise ValueError(
                        f"entity {entity} has {self.kind.__name__}{each}, but the simulation is 2D; leave out z"
                    )

    def write(self, rows: Array, values: list[Values]) -> None:
        self.array[rows] = as_vectors(values, self.boids.dims)


def as_vectors(values: list[Values], dims: int) -> Array:
    if set(map(len, values)) != {dims}:
        values = [(*each, 0.0)[:dims] for each in values]
    return np.fromiter(chain.from_iterable(values), float, len(values) * dims).reshape(-1, dims)


class PositionBinding(_VectorBinding):
    kind = Position
    column = "position"


class VelocityBinding(_VectorBinding):
    kind = Velocity
    column = "velocity"


class HeadingBinding(StoreBinding):
    kind = Heading
    on_every_boid = True

    def read(self, rows: Array) -> list[Values]:
        return list(zip(bearings_of(self.boids.heading.take(rows, axis=0)).tolist(), strict=True))

    def write(self, rows: Array, values: list[Values]) -> None:
        self.boids.heading[rows] = directions(np.array([angle for (angle,) in values]), self.boids.dims)

    def begin(self, rows: Array) -> None:
        self.boids.heading[rows] = headings_of(self.boids.velocity.take(rows, axis=0), self.boids.id[rows])


def headings_of(velocities: Array, numbers: Array) -> Array:
    """Along each velocity. Boids at rest fan out by their numbers, so that they do not all set off the same way."""
    speeds = norms(velocities)
    headings = velocities / np.maximum(speeds, 1e-300)[:, None]
    if len(still := np.flatnonzero(speeds == 0)):
        headings[still] = directions(numbers[still] * GOLDEN_ANGLE, velocities.shape[1])
    return np.asarray(headings)


class MemberBinding(StoreBinding):
    kind = FlockMember
    essential = True
    numbers_boids = True

    def read(self, rows: Array) -> list[Values]:
        boids = self.boids
        flocks = map(self.store.roster.by_index.__getitem__, boids.flock[rows].tolist())
        return list(zip(flocks, boids.rank[rows].tolist(), boids.id[rows].tolist(), strict=True))

    def check(self, entities: list[int], values: list[Values]) -> None:
        for flock, entity in dict(zip(map(itemgetter(0), values), entities, strict=True)).items():
            if flock.store is not self.store:
                raise ValueError(f"entity {entity} is put in {flock!r}, which belongs to another simulation")
            flock._check_usable()
            self.store.roster.check_name(flock)

    def write(self, rows: Array, values: list[Values]) -> None:
        flocks, ranks, _ = zip(*values, strict=True)
        for flock in dict.fromkeys(flocks):
            if flock._index < 0:  # back after `clear_database`
                self.store.roster.enroll(flock)
        self.store.roster.enlist(rows, np.array([flock._index for flock in flocks]), np.array(ranks))

    def depart(self, rows: Array) -> None:
        self.store.roster.discharge(rows)


def _where_given(is_given: Array, values: Array) -> list[float | None]:
    return [value if given else None for given, value in zip(is_given.tolist(), values.tolist(), strict=True)]


class BodyBinding(StoreBinding):
    kind = Body
    marked_in = (BodyTable, "present")

    def read(self, rows: Array) -> list[Values]:
        bodies = self.store.table(BodyTable)
        columns = bodies.radius, bodies.max_speed, bodies.max_accel, bodies.mass
        *sizes, masses = ([size or None for size in column[rows].tolist()] for column in columns)
        rates = _where_given(
            bodies.has_turn_rate[rows], np.where(bodies.turn_rate[rows], bodies.turn_rate[rows], np.inf)
        )
        circles = _where_given(bodies.has_turn_radius[rows], bodies.turn_radius[rows])
        painted = zip(bodies.color[rows].tolist(), bodies.has_color[rows].tolist(), strict=True)
        colors = [unpacked(color) if has_color else None for color, has_color in painted]
        roster = self.store.roster
        teams = [roster.teams[number] for number in bodies.team[rows].tolist()]
        terrains = [roster.terrains[number - 1] if number else None for number in bodies.terrain[rows].tolist()]
        layers = [roster.layers[number - 1] if number else None for number in bodies.layer[rows].tolist()]
        return list(zip(*sizes, colors, teams, terrains, layers, masses, rates, circles, strict=True))

    def write(self, rows: Array, values: list[Values]) -> None:
        bodies = self.store.table(BodyTable)
        roster = self.store.roster
        *sizes, colors, teams, terrains, layers, masses, rates, circles = zip(*values, strict=True)
        columns = bodies.radius, bodies.max_speed, bodies.max_accel, bodies.mass, bodies.turn_rate, bodies.turn_radius
        for column, given in zip(columns, (*sizes, masses, rates, circles), strict=True):
            column[rows] = [0.0 if size in (None, np.inf) else size for size in given]
        bodies.has_turn_rate[rows] = [rate is not None for rate in rates]
        bodies.has_turn_radius[rows] = [circle is not None for circle in circles]
        bodies.has_color[rows] = [color is not None for color in colors]
        bodies.color[rows] = [packed(color or ()) for color in colors]
        bodies.team[rows] = list(map(roster.team_number, teams))
        bodies.terrain[rows] = [0 if each is None else number_in(roster.terrains, each) + 1 for each in terrains]
        bodies.layer[rows] = [0 if each is None else number_in(roster.layers, each) + 1 for each in layers]
        bodies.present[rows] = True
        roster.refit(rows, affects_formation=True)

    def erase(self, rows: Array) -> None:
        self.store.table(BodyTable).clear(rows)
        self.store.roster.refit(rows, affects_formation=True)


class KinematicBinding(StoreBinding):
    kind = Kinematic
    marked_in = (BoidTable, "kinematic")

    def read(self, rows: Array) -> list[Values]:
        return [()] * len(rows)

    def write(self, rows: Array, values: list[Values]) -> None:
        self._mark(rows, True)

    def erase(self, rows: Array) -> None:
        self._mark(rows, False)

    def _mark(self, rows: Array, kinematic: bool) -> None:
        self.boids.kinematic[rows] = kinematic
        self.store.roster.refit(rows, affects_formation=True)


class DataBinding(StoreBinding):
    """For one of the game's kinds of Data. A subclass of that has columns, and so a binding, of its own."""

    with_subclasses = False

    def __init__(self, store: Store, kind: type[Data]) -> None:
        self.kind = kind
        self.marked_in = (kind._table, "present")
        self._table = kind._table
        self._fields = list(kind._attributes)
        super().__init__(store)

    def read(self, rows: Array) -> list[Values]:
        buffers = self.store.table(self._table).buffers
        return list(zip(*(buffers[name][rows].tolist() for name in self._fields), strict=True)) or [()] * len(rows)

    def value_of(self, key: int, index: int) -> Any:
        return self.store.table(self._table).buffers[self._fields[index]].item(self.rows.by_key[key])

    def change(self, key: int, index: int, value: Any) -> None:
        self.store.table(self._table).buffers[self._fields[index]][self.rows.by_key[key]] = value

    def write(self, rows: Array, values: list[Values]) -> None:
        buffers = self.store.table(self._table).buffers
        for name, column in zip(self._fields, zip(*values, strict=True), strict=True):
            buffers[name][rows] = column
        buffers["present"][rows] = True

    def erase(self, rows: Array) -> None:
        self.store.table(self._table).clear(rows)
