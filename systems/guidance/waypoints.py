"""The corners of single boids' routes, one route after another."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ecsflock.engine.compiled import Table, Vectors, dot, inline, plane_kernel, unit
from ecsflock.engine.ground.pieces import Block
from ecsflock.engine.store.state import Naming, Record, Records, State, require

from ..state.store import Store
from ..state.tables import BoidTable
from .ways import Detour, DetourTable

_AT_A_CORNER = 0.75  # of its top speed, for a right angle or more
_VEHICLE_AT_A_CORNER = 0.3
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
        require(np.isin(records["boids"].column(DetourTable, "minds"), list(Block)).all(), "routes")
        require(np.isin(status, list(Detour)).all() and is_within[status == Detour.FOLLOWING].all(), "routes")

    def restore(self, record: WaypointsRecord, entity_for: Naming) -> None:
        self.table.resize(len(record.points))
        self.table.point[:] = record.points

    def recover(self) -> None:
        self._store.tables.clear_rows(DetourTable, np.arange(len(self._store.boids)))


@inline
def ends_at_via(detours: DetourTable, row: int) -> Any:
    return detours.next[row] == detours.end[row] - 1 and not detours.is_partial[row]


@inline
def head_for_next(boids: BoidTable, detours: DetourTable, waypoints: WaypointTable, row: int) -> None:
    """It slows down for a sharp corner, and stops at the last."""
    corner = detours.next[row]
    via = detours.via[row] = waypoints.point[corner]
    before = after = unit(via - boids.position[row])
    if corner < detours.end[row] - 1:
        after = unit(waypoints.point[corner + 1] - via)
    detours.onward[row] = after
    straightness = max(dot(before, after), 0.0)
    slowest = _VEHICLE_AT_A_CORNER if boids.is_vehicle[row] else _AT_A_CORNER
    detours.via_speed[row] = 0.0 if ends_at_via(detours, row) else slowest + (1 - slowest) * straightness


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
