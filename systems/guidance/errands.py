"""All the tables of guidance as one argument for a kernel, and starting an errand afresh."""

from typing import Any, NamedTuple

from ecsflock.engine.compiled import Array, Vector, inline, length
from ecsflock.engine.spatial.space import Space, shortest

from ..state.store import Store
from ..state.tables import BoidTable, TurningTable
from .goals import GoalTable, TargetTable
from .progress import CompanyTable, ProgressTable, YieldTable
from .ways import CourseTable, DetourTable


class Errands(NamedTuple):
    boids: BoidTable
    turning: TurningTable
    goals: GoalTable
    targets: TargetTable
    detours: DetourTable
    course: CourseTable
    company: CompanyTable
    yields: YieldTable
    progress: ProgressTable

    @property
    def dims(self) -> int:
        return self.boids.dims


_KINDS = (
    BoidTable,
    TurningTable,
    GoalTable,
    TargetTable,
    DetourTable,
    CourseTable,
    CompanyTable,
    YieldTable,
    ProgressTable,
)


def errands_of(store: Store) -> Errands:
    if Errands not in store.for_this_step:
        store.for_this_step[Errands] = Errands._make(map(store.table, _KINDS))
    return store.for_this_step[Errands]  # type: ignore[no-any-return]


def forget_errands(store: Store, rows: Array) -> None:
    for kind in (GoalTable, DetourTable, ProgressTable, YieldTable, CompanyTable):
        store.tables.clear_rows(kind, rows)


@inline
def to_goal(errands: Errands, space: Space, row: int) -> Vector:
    return shortest(space, errands.goals.point[row] - errands.boids.position[row])


@inline
def between(errands: Errands, space: Space, row: int, other: int) -> Vector:
    return shortest(space, errands.boids.position[other] - errands.boids.position[row])


@inline
def have_one_goal(errands: Errands, space: Space, i: int, j: int) -> Any:
    """Whether there is no room for both on their goals."""
    goals = errands.goals
    apart = length(shortest(space, goals.point[i] - goals.point[j]))
    return apart < errands.boids.radius[i] + errands.boids.radius[j] or 0 != goals.obstacle[i] == goals.obstacle[j]
