"""Answering a step's trips within a budget of work, and keeping the fields that many share."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .. import checks
from ..compiled import Array
from ..ground.landscape import Landscape
from ..ground.pieces import Block
from ..spatial.space import Space
from ..store.state import Naming, Record, Records, State, require
from .atlas import MOST_CHARTS, Atlas, Build, Search, corners_of, new_desk
from .chart import SIDE, Chart, Frame
from .field import QuestTable, Stage
from .meter import CALL_WORK, RECEIPTS, Meter, owe_again
from .quests import SHARED_WITHIN
from .sectors import PREPARING_WORK
from .trips import Desk, Outcome

WORK_A_STEP = 50_000
_FIELDS = 8
_MOST_BOOST = 2**20
_SECTORS_WORTH_PREPARING = 64  # that a change must cover; fewer are built when they are needed
_ALL_THE_WAY = 2**40  # nodes
_SOUGHT = Outcome.SOUGHT.value


@dataclass
class Ledger(Record):
    """Which of a chart's sectors have been paid for, and how far it has been prepared."""

    build: Build
    frame: Frame
    paid: np.ndarray
    box: tuple[checks.Point, checks.Point] | None = None  # that is being prepared
    cursor: np.ndarray | None = None

    def copy(self) -> Ledger:
        return replace(self, paid=self.paid.copy(), cursor=None if self.cursor is None else self.cursor.copy())


@dataclass
class Struggle(Record):
    """A search that takes several steps. If changes keep undoing it before it gets farther, it is given more work."""

    quest: int
    goal: checks.Point
    farthest: tuple[int, int] = (0, -1)  # stage and turns
    boost: int = 1


@dataclass
class RouterRecord(Record):
    ledgers: list[Ledger]
    builds: list[Build | None]
    kept_at: list[int]
    quests: dict[str, np.ndarray]  # empty until one is begun
    struggle: Struggle | None


def _distance(a: Sequence[float], b: Sequence[float]) -> float:
    """`math.dist` rounds differently in different Pythons."""
    return math.sqrt((a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]))


class Router(State[RouterRecord]):
    name = "routing"
    record = RouterRecord

    def __init__(self) -> None:
        self._ledgers: dict[Build, Ledger] = {}  # the last used is last
        self._builds: list[Build | None] = [None] * _FIELDS
        self._kept_at = [-1] * _FIELDS  # the step at which each field was last worth keeping
        self._quests = QuestTable(2, _FIELDS)
        self._struggle: Struggle | None = None
        self._desk = new_desk(0)
        self._left = np.zeros(1, np.int64)
        self._step = 0
        self.drop_caches()

    def drop_caches(self) -> None:
        self._atlas = Atlas()
        self._searches: dict[int, Search] = {}
        self._apart: tuple[Search, Desk, Meter] | None = None

    # Within a step

    def begin_step(self, step: int) -> None:
        self._step = step
        self._left[0] = WORK_A_STEP * (self._struggle.boost if self._struggle else 1)

    @property
    def has_work_left(self) -> bool:
        return bool(self._left[0] > 0)

    @property
    def has_most_work_left(self) -> bool:
        return bool(self._left[0] > 0.7 * WORK_A_STEP)

    def spend(self, work: int) -> None:
        self._left[0] -= work

    def blank_desk(self, trips: int) -> Desk:
        desk = self._desk
        desk.trips.resize(trips)
        desk.trips.clear(slice(trips))
        desk.used[0] = 0
        return desk

    def answer(self, landscape: Landscape, desk: Desk, build_of: Callable[[int], Build], keep: bool = False) -> bool:
        """Take the trips in order, while the work lasts. Returns whether it did. `build_of` takes a trip's body."""
        trips = desk.trips
        for lead in range(len(trips)):
            if trips.outcome[lead] > _SOUGHT:
                continue
            if not self.has_work_left:
                return False
            build = build_of(trips.body[lead])
            chart = self._atlas.chart(landscape, build)
            meter = Meter(self._ledger(build, chart).paid, self._left)
            goal = tuple(trips.goal[lead].tolist())
            quest, is_reused = self._quest_for(build, trips.start[lead].tolist(), goal)
            if quest not in self._searches:
                self._searches[quest] = Search(self._quests, quest)
            before = self._left[0]
            self._atlas.serve(chart, self._searches[quest], meter, desk, lead)
            self.spend(CALL_WORK)
            if trips.outcome[lead] <= _SOUGHT:
                trips.outcome[lead] = _SOUGHT
                self._kept_at[quest] = self._step + 2  # so that it outlasts others' turn
                if before > WORK_A_STEP / 2:
                    self._note_struggle(quest, goal)
                return False
            if keep or is_reused or not self.has_work_left:
                self._kept_at[quest] = self._step
            if self._struggle and self._struggle.goal == goal:
                self._end_struggle()
        return True

    def _note_struggle(self, quest: int, goal: checks.Point) -> None:
        struggle = self._struggle
        if struggle and struggle.goal == goal:
            self._struggle = replace(struggle, quest=quest)
        elif not struggle or self._kept_at[struggle.quest] < self._step or struggle.quest == quest:
            self._struggle = Struggle(quest, goal)

    def _end_struggle(self) -> None:
        assert self._struggle
        self._left[0] -= WORK_A_STEP * (self._struggle.boost - 1)
        self._struggle = None

    def _quest_for(self, build: Build, start: list[float], goal: checks.Point) -> tuple[int, bool]:
        """The field with the nearest goal, if that may serve; or else the one least worth keeping, made blank."""
        least = SHARED_WITHIN * _distance(start, goal)
        chosen = -1
        for quest, other in enumerate(self._quests.goal.tolist()):
            if self._builds[quest] != build or not self._quests.stage[quest]:
                continue
            is_awaited = self._kept_at[quest] > self._step  # if it did not serve, it would be begun anew
            if (drift := _distance(goal, other)) <= (0 if is_awaited else least):
                least = drift
                chosen = quest
        if chosen >= 0:
            return chosen, True
        chosen = self._kept_at.index(min(self._kept_at))
        self._quests.stage[chosen] = Stage.UNUSED
        self._builds[chosen] = build
        return chosen, False

    def _ledger(self, build: Build, chart: Chart) -> Ledger:
        ledger = self._ledgers.pop(build, None)
        if ledger is None or ledger.frame != chart.frame:
            ledger = Ledger(build, chart.frame, np.zeros(RECEIPTS, np.int16))
            self._quests.stage[[each == build for each in self._builds]] = Stage.UNUSED
            if len(self._ledgers) == MOST_CHARTS:
                del self._ledgers[next(iter(self._ledgers))]
        self._ledgers[build] = ledger
        return ledger

    def prepare(self, landscape: Landscape, build: Build) -> None:
        """Spend what is left of the step's work on the sectors round the obstacles, before any route needs them."""
        if not self.has_work_left:
            return
        if self._struggle and self._kept_at[self._struggle.quest] < self._step:  # nobody has come back to it
            self._end_struggle()
        chart = self._atlas.chart(landscape, build)
        ledger = self._ledger(build, chart)
        if ledger.box is None or ledger.cursor is None:
            low, high = np.clip(landscape.bounds, chart.frame.low, chart.frame.high).tolist()
            ledger.box = tuple(low), tuple(high)
            ledger.cursor = np.array([*low, high[1] + chart.frame.cell, 0])
        if ledger.cursor[1] <= ledger.box[1][1] and ledger.cursor[3] < PREPARING_WORK:
            self._atlas.prepare(chart, Meter(ledger.paid, self._left), *ledger.box, ledger.cursor)

    def disturb(self, space: Space, boxes: Array, block: int = 0) -> None:
        """Since the last step, the ground has changed in these boxes, for those that mind such a Block."""
        if not self._ledgers:
            return
        lows, highs = corners_of(space, boxes)
        area = float(np.prod(highs - lows, axis=1).max())
        for ledger in (each for each in self._ledgers.values() if each.build.minds >= block):
            owe_again(ledger.frame, ledger.paid, lows, highs)
            if area > _SECTORS_WORTH_PREPARING * (SIDE * ledger.frame.cell) ** 2:
                ledger.box = ledger.cursor = None
        quests = self._quests
        torn = self._depending_on(lows, highs, block)
        if (struggle := self._struggle) and torn[struggle.quest] and quests.stage[struggle.quest]:
            come = int(quests.stage[struggle.quest]), int(quests.turns[struggle.quest])
            boost = struggle.boost if come > struggle.farthest else min(2 * struggle.boost, _MOST_BOOST)
            self._struggle = replace(struggle, farthest=max(come, struggle.farthest), boost=boost)
        quests.stage[torn] = Stage.UNUSED

    def _depending_on(self, lows: Array, highs: Array, block: int) -> Array:
        overlaps = (self._quests.low[:, None] <= highs) & (self._quests.high[:, None] >= lows)
        minds = [build is None or build.minds >= block for build in self._builds]
        return np.asarray(overlaps.all(axis=2).any(axis=1) & minds)

    # At any time, and with no effect on later steps

    def redraw(self, space: Space, boxes: Array | None, block: int) -> None:
        """The landscape has changed in these boxes, or else everywhere."""
        if boxes is None:
            self.drop_caches()
        elif self._atlas:
            lows, highs = corners_of(space, boxes)
            self._atlas.forget(lows, highs, block)
            for quest in self._searches.keys() & np.flatnonzero(self._depending_on(lows, highs, block)).tolist():
                self._searches[quest].reset()

    def route(self, landscape: Landscape, build: Build, start: checks.Point, goal: checks.Point) -> Desk:
        """One trip, at once and from a field of its own."""
        if self._apart is None:
            self._apart = Search(QuestTable(2, 1), 0), new_desk(1), Meter(np.empty(0, np.int16), np.zeros(1, np.int64))
            self._apart[1].trips.most_nodes[0] = _ALL_THE_WAY
        search, desk, meter = self._apart
        trips = desk.trips
        trips.start[0] = start
        trips.goal[0] = goal
        trips.outcome[0] = search.field.quests.stage[0] = desk.used[0] = 0
        meter.left[0] = 2**62
        self._atlas.serve(self._atlas.chart(landscape, build), search, meter, desk, 0)
        return desk

    def warm(self, landscape: Landscape) -> None:
        """Build what has been prepared, so that the steps after a load are as short as they were before it."""
        for build, ledger in self._ledgers.items():
            chart = self._atlas.chart(landscape, build)
            if ledger.box and ledger.cursor is not None and chart.frame == ledger.frame:
                low, high = ledger.box
                until = high[0], min(high[1], float(ledger.cursor[1]))
                meter = Meter(np.empty(0, np.int16), np.array([2**22]))
                self._atlas.prepare(chart, meter, low, until, np.array([*low, until[1] + chart.frame.cell, 0]))

    # As state

    def capture(self, name_of: Naming) -> RouterRecord:
        quests = {name: column.copy() for name, column in self._quests.columns().items()} if any(self._builds) else {}
        ledgers = [ledger.copy() for ledger in self._ledgers.values()]
        return RouterRecord(ledgers, list(self._builds), list(self._kept_at), quests, self._struggle)

    def check(self, record: RouterRecord, records: Records) -> None:
        require(len(record.builds) == len(record.kept_at) == _FIELDS and len(record.ledgers) <= MOST_CHARTS, "routes")
        blank = self._quests.columns()
        require(record.quests.keys() in (set(), blank.keys()), "routes")
        for name, column in record.quests.items():
            is_alike = column.shape == blank[name].shape and column.dtype == blank[name].dtype
            require(is_alike and np.isfinite(column).all(), "routes")
        require((record.quests.get("stage", blank["stage"]) <= max(Stage)).all(), "routes")
        if struggle := record.struggle:
            require(0 <= struggle.quest < _FIELDS and 1 <= struggle.boost <= _MOST_BOOST, "routes")
        flocks = records["flocks"]
        for ledger in record.ledgers:
            build = ledger.build
            frame = ledger.frame
            require(0 <= build.layer < len(flocks.layers) and 0 <= build.terrain < len(flocks.terrains), "routes")
            require(build.radius > 0 and build.berth >= 0 and frame.cell > 0 and 0 <= frame.top_level < 60, "routes")
            require(0 <= build.minds <= max(Block) and 0 <= build.team < len(flocks.teams), "routes")
            require(all(len(point) == 2 for point in ledger.box or ()), "routes")
            require(ledger.paid.shape == (RECEIPTS,) and ledger.paid.dtype == np.int16, "routes")
            if (cursor := ledger.cursor) is not None:
                require(cursor.shape == (4,) and cursor.dtype == float and np.isfinite(cursor).all(), "routes")

    def restore(self, record: RouterRecord, entity_for: Naming) -> None:
        self._ledgers = {ledger.build: ledger.copy() for ledger in record.ledgers}
        is_same = np.array([mine == theirs for mine, theirs in zip(self._builds, record.builds, strict=True)])
        for name, column in self._quests.columns().items():
            is_same &= (column == record.quests.get(name, 0)).reshape(_FIELDS, -1).all(axis=1)
            column[:] = record.quests.get(name, 0)
        for quest, search in self._searches.items():
            if not is_same[quest]:
                search.reset()
        self._builds = list(record.builds)
        self._kept_at = list(record.kept_at)
        self._struggle = record.struggle

    def recover(self) -> None:
        self._quests.stage[:] = Stage.UNUSED
        self._struggle = None
        self.drop_caches()


def blank_record() -> dict[str, object]:
    """As plain data, for a save that has none."""
    return {"ledgers": [], "builds": [None] * _FIELDS, "kept_at": [-1] * _FIELDS, "quests": {}, "struggle": None}
