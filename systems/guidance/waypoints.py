"""The corners of single boids' routes, one route after another."""

from dataclasses import dataclass

import numpy as np

from ecsflock.engine.compiled import Table, Vectors, plane_kernel
from ecsflock.engine.store.state import Naming, Record, Records, State, require

from ..state.store import Store
from .goals import Detour, DetourTable

_SPENT_BEFORE_TIDYING = 1024  # rows, and as many again as are in use


class WaypointTable(Table):
    point: Vectors


@dataclass
class WaypointsRecord(Record):
    points: np.ndarray


class Waypoints(State[WaypointsRecord]):
    name = "waypoints"
    record = WaypointsRecord

    def __init__(self, store: Store) -> None:
        self._store = store
        self.table = WaypointTable(2)

    def add(self, points: np.ndarray) -> int:
        """Returns the row of the first."""
        detours = self._store.table(DetourTable)
        first = len(self.table)
        if first > _SPENT_BEFORE_TIDYING and first > _SPENT_BEFORE_TIDYING + 2 * (used := _count(detours)):
            _gather(detours, self.table.point.copy(), self.table)
            first = used
        self.table.resize(first + len(points))
        self.table.point[first:] = points
        return first

    def capture(self, name_of: Naming) -> WaypointsRecord:
        return WaypointsRecord(self.table.point.copy())

    def check(self, record: WaypointsRecord, records: Records) -> None:
        require(record.points.shape[1:] == (2,) and np.isfinite(record.points).all(), "routes")
        status, first, end = (records["boids"].column(DetourTable, name) for name in ("status", "next", "end"))
        is_within = (first >= 0) & (first < end) & (end <= len(record.points))
        require(np.isin(status, list(Detour)).all() and is_within[status == Detour.FOLLOWING].all(), "routes")

    def restore(self, record: WaypointsRecord, entity_for: Naming) -> None:
        self.table.resize(len(record.points))
        self.table.point[:] = record.points

    def recover(self) -> None:
        self._store.tables.clear_rows(DetourTable, np.arange(len(self._store.boids)))


@plane_kernel
def _count(detours: DetourTable) -> int:
    count = 0
    for row in range(len(detours)):
        count += (detours.end[row] - detours.next[row]) * (detours.status[row] == Detour.FOLLOWING)
    return count


@plane_kernel
def _gather(detours: DetourTable, points: Vectors, waypoints: WaypointTable) -> None:
    """Close up the rows that are still ahead of some boid."""
    count = 0
    for row in range(len(detours)):
        if detours.status[row] == Detour.FOLLOWING:
            first = count
            for corner in range(detours.next[row], detours.end[row]):
                waypoints.point[count] = points[corner]
                count += 1
            detours.next[row] = first
            detours.end[row] = count
