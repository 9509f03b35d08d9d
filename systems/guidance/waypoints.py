"""What is left of each single boid's route."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from ecsflock.engine.compiled import Array
from ecsflock.engine.store.state import Naming, Record, Records, State, require


@dataclass
class WaypointsRecord(Record):
    ids: list[int]
    counts: list[int]
    points: np.ndarray


class Waypoints(State[WaypointsRecord]):
    name = "waypoints"
    record = WaypointsRecord

    def __init__(self) -> None:
        self.ahead: dict[int, Array] = {}  # by a boid's id

    def capture(self, name_of: Naming) -> WaypointsRecord:
        ids = sorted(self.ahead)
        routes = list(map(self.ahead.__getitem__, ids))
        return WaypointsRecord(ids, list(map(len, routes)), np.concatenate([np.empty((0, 2)), *routes]))

    def check(self, record: WaypointsRecord, records: Records) -> None:
        require(len(record.ids) == len(record.counts) and min(record.counts, default=1) > 0, "routes")
        require(record.points.shape == (sum(record.counts), 2) and np.isfinite(record.points).all(), "routes")

    def restore(self, record: WaypointsRecord, entity_for: Naming) -> None:
        spans = pairwise(accumulate(record.counts, initial=0))
        self.ahead = {boid: record.points[start:stop] for boid, (start, stop) in zip(record.ids, spans, strict=True)}
