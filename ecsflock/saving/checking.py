"""Reading a save and checking all of it, before anything is changed. Kernels trust the indices that they are given."""

from typing import Any, TypeVar

import numpy as np

from ecsflock.components import (
    MOST_BOIDS,
    OBSTACLES,
    USUAL_RADIUS,
    AnchorTable,
    BodyTable,
    BoidTable,
    DataTable,
    FlockTable,
    Plan,
    Request,
    Stage,
    checked,
    data,
    lay_out,
)
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, Table
from ecsflock.engine.spatial.space import Space
from ecsflock.engine.store.clock import LONGEST_STEP, MOST_TIME_SCALE
from ecsflock.systems import BEHAVIORS, check_obstacle

from ..models import MODELS
from .archive import FlockRecord, unpack
from .capture import CLOCK, DEAL, NOT_PLAIN, PENDING, table_name
from .things import filled, rebuild_shape

T = TypeVar("T", bound=Table)


class Save:
    """A save that is known to be whole."""

    def __init__(self, content: bytes, name: str) -> None:
        if not isinstance(content, bytes | bytearray | memoryview):
            raise TypeError(
                f"restore takes the bytes from snapshot(), not {content!r:.60}; for a file, use ecsflock.load"
            )
        try:
            self.header, self.arrays = unpack(bytes(content))
        except ValueError as error:
            raise ValueError(f"{name} {error}") from None
        try:
            self._check()
        except (ValueError, TypeError, LookupError, OverflowError) as error:
            raise ValueError(f"{name} cannot be loaded: {error}") from None

    def _check(self) -> None:
        header, arrays = self.header, self.arrays
        self.space = Space.of(header.size, header.edges)
        checks.one_of(header.model, MODELS, "model")
        np.random.default_rng().bit_generator.state = header.rng
        _require(header.clock.keys() == set(CLOCK) and 0 < header.clock["default_dt"] <= LONGEST_STEP, "clock")
        _require(0 <= header.clock["scale"] <= MOST_TIME_SCALE and abs(header.clock["owed"]) < 1, "clock")
        _require(header.boids == len(arrays.get("boid/entity", ())) <= MOST_BOIDS, "number of boids")
        _require(header.flock_rows <= MOST_BOIDS and header.teams[:1] == [None], "list of flocks")
        for name, array in arrays.items():  # what a game keeps in its own Data is its own affair
            _require(array.dtype.kind in "biuf" and (name.startswith("data/") or np.isfinite(array).all()), name)

        ours = [
            kind for kind in Table.__subclasses__() if kind.lasting and kind not in (AnchorTable, FlockTable, DataTable)
        ]
        known = {table_name(kind): kind for kind in (*ours, *(kind._table for kind in data.kinds.values()))}
        for name in header.tables:
            if name not in known:
                raise ValueError(
                    f"it holds the component {name.removeprefix('data/')}; define or import that Data class first"
                )
        self.tables = {known[name]: self._table(known[name], header.boids) for name in header.tables}
        self.anchors = self._table(AnchorTable, header.flock_rows)
        boids: Any = self.tables[BoidTable]
        indices = {flock.index for flock in header.flocks}
        _require(len(indices) == len({flock.name for flock in header.flocks}) == len(header.flocks), "list of flocks")
        _require(
            max(indices, default=-1) < header.flock_rows and np.isin(boids.flock, list(indices)).all(), "boids' flocks"
        )
        _require(len(np.unique(boids.entity)) == len(boids), "entities")
        _require(
            header.pending.keys() == set(PENDING) and all(indices.issuperset(q) for q in header.pending.values()),
            "orders",
        )
        _require(
            (self.anchors.stage <= max(Stage)).all() and (self.anchors.request <= max(Request)).all(), "flocks' states"
        )
        _require(
            np.count_nonzero(self.anchors.track_points) == sum(f"track/{index}" in arrays for index in indices),
            "routes",
        )
        if bodies := self.tables.get(BodyTable):
            _require(((bodies.buffers["team"] >= 0) & (bodies.buffers["team"] < len(header.teams))).all(), "teams")
        _require(
            arrays.get("waypoints/point", np.empty((0, 2))).shape == (len(arrays.get("waypoints/entity", ())), 2),
            "routes",
        )

        self.shapes = {flock.name: self._flock(flock) for flock in header.flocks}
        self.obstacles = {
            entity: OBSTACLES[thing.kind](**filled(thing, arrays)) for entity, thing in header.obstacles.items()
        }
        for obstacle in self.obstacles.values():
            check_obstacle(obstacle, self.space.dims)
        self.behaviors = [BEHAVIORS[record.kind](**filled(record, arrays)) for record in header.behaviors]
        _require(all(self.shapes.keys() >= set(record.flocks or ()) for record in header.behaviors), "behaviors")

    def _table(self, kind: type[T], rows: int) -> T:
        table = kind(self.space.dims, rows)
        for name, column in table.columns().items():
            if (saved := self.arrays.get(key := f"{table_name(kind)}/{name}")) is not None:
                _require(saved.shape == column.shape, key)
                column[:] = saved
        return table

    def _flock(self, flock: FlockRecord) -> Any:
        settings, dims = checked(flock.settings), self.space.dims
        _require(flock.plan.keys() <= vars(Plan()).keys() - set(NOT_PLAIN), f"plan of {flock.name}")
        _require(all(isinstance(leg[0], int) or len(leg[0]) == dims for leg in flock.legs), f"orders of {flock.name}")
        if (track := self.arrays.get(f"track/{flock.index}")) is not None:
            fits = (
                track.shape == (self.anchors.track_points[flock.index], 6) and len(track) > 1 and track.dtype == float
            )
            _require(fits and dims == 2 and self.anchors.track_step[flock.index] > 0, f"route of {flock.name}")
        if flock.deal:
            entities, wishes, ranks, offsets, facings = self.deal(flock.index)
            shapes = (entities.shape, ranks.shape, facings.shape, wishes.shape, offsets.shape)
            _require(shapes == (*[(len(entities),)] * 3, *[(len(entities), dims)] * 2), f"slots of {flock.name}")
            _require(wishes.dtype == offsets.dtype == float and flock.deal.steps < 10_000, f"slots of {flock.name}")
        if flock.formation is None:
            return None
        shape = rebuild_shape(flock.formation, self.arrays)
        boids: Any = self.tables[BoidTable]
        lay_out(shape, max(int((boids.flock == flock.index).sum()), 1), settings.get("radius", USUAL_RADIUS), dims)
        return shape

    def deal(self, index: int) -> list[Array]:
        return [self.arrays[f"deal/{index}/{name}"] for name in (*DEAL, "offsets", "facings")]


def _require(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"it is damaged in its {part}")
