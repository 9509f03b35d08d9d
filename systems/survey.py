"""Keeping the landscape in step with the obstacles, and telling each step what has changed since the last."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import count, filterfalse
from typing import NamedTuple

import esper
import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.footprint import Footprint, at_most, boxes_round, differences
from ecsflock.engine.ground.landscape import Landscape
from ecsflock.engine.ground.pieces import Block, Ground
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.store.esper_tables import in_world
from ecsflock.engine.store.state import Naming, Record, Records, State, in_memory, require, unhashed

from .blocks import Blocks
from .state.obstacles import MOST_NUMBER
from .state.store import Store
from .system import Phase, System

_FIRST_MARK = MOST_NUMBER + 2**32  # past the numbers of blocks
_MOST_BOXES = 32  # each boid may be held against each


class Disturbance(NamedTuple):
    """The corners of boxes round all that has changed since the last step, and how far each obstacle has slid."""

    lows: Array
    highs: Array
    slides: dict[int, Array]


@dataclass
class Change(Record):
    was: Footprint | None
    slide: checks.Point | None
    number: int = unhashed()


@dataclass
class SurveyRecord(Record):
    changes: list[Change]
    blocks: list[Footprint]
    size: checks.Point | None  # of the world at the last step
    changed_at: int
    vacated: list[tuple[int, int]] = unhashed(default_factory=list)
    marks: list[Footprint] = field(default_factory=list)
    is_in_memory: bool | None = in_memory()


class Survey(State[SurveyRecord]):
    """The landscape is a cache, and is brought up to date whenever it is asked for between steps."""

    name = "ground"
    record = SurveyRecord

    def __init__(self, store: Store, router: Router) -> None:
        self._store = store
        self._router = router
        self.on_disturbance: list[Callable[[Disturbance], None]] = []
        self.disturbance: Disturbance | None = None  # of this step
        self.has_obstacles = False  # in this step
        self.changed_at = -1  # the step
        self.may_be_uneven = False  # some boid's ground_speed may not be 1
        self._size: checks.Point | None = store.space.size
        self._blocks = Blocks()
        self._shown_blocks: list[Footprint] = []
        self.marks: list[Footprint] = []  # plugs and jams
        self._shown_marks: dict[int, Footprint] = {}
        self._landscape: Landscape | None = None
        self.entities: dict[int, int] = {}  # of the obstacles that the landscape shows, by number

    @property
    def landscape(self) -> Landscape:
        """Within a step, it shows the obstacles as they were when the step began."""
        store = self._store
        landscape = self._landscape
        if landscape is None or (
            not store.stepping and (store.obstacles.have_news() or landscape.space != store.space)
        ):
            return self._shown()
        landscape.adopt(store.roster.layers, store.roster.terrains)
        return landscape

    @property
    def ground(self) -> Ground | None:
        """Within a step. None if there are no obstacles."""
        return self.landscape.ground if self.has_obstacles else None

    def _shown(self) -> Landscape:
        store = self._store
        obstacles = store.obstacles
        with in_world(store.world):
            obstacles.check_new()
        landscape, self._landscape = self._landscape, None  # until it is whole again
        if landscape is None or landscape.space != store.space:
            space = store.space
            self._router.drop_caches()
            landscape = Landscape(space, partial(self._router.redraw, space))
            obstacles.unshown = dict.fromkeys(obstacles.by_number)
            self._shown_blocks = []
            self._shown_marks = {}
        landscape.adopt(store.roster.layers, store.roster.terrains)
        landscape.fit(store.census.largest_radius)
        changes = {number: obstacles.footprint_of(number) for number in obstacles.unshown}
        for number in changes:
            if placed := obstacles.by_number.get(number):
                self.entities[number] = placed.entity
            else:
                self.entities.pop(number, None)
        if self._shown_blocks is not self._blocks.footprints:
            changes |= dict.fromkeys(range(MOST_NUMBER, MOST_NUMBER + len(self._shown_blocks)))
            changes |= dict(enumerate(self._blocks.footprints, MOST_NUMBER))
            self._shown_blocks = self._blocks.footprints
        if changes:
            landscape.show(changes)
        self._show_marks(landscape)
        obstacles.unshown.clear()
        self._landscape = landscape
        return landscape

    def _show_marks(self, landscape: Landscape) -> None:
        kept = {number: each for number, each in self._shown_marks.items() if each in self.marks}
        fresh = [each for each in self.marks if each not in kept.values()]
        added = dict(zip(filterfalse(kept.__contains__, count(_FIRST_MARK)), fresh, strict=False))
        if changes := dict.fromkeys(self._shown_marks.keys() - kept.keys()) | added:
            landscape.show(changes)
        self._shown_marks = kept | added

    def mark(self, marks: list[Footprint]) -> None:
        """Show these plugs and jams from now on. Those that stay must be the same objects."""
        changed = [each for each in (*self.marks, *marks) if (each in self.marks) != (each in marks)]
        if not changed:
            return
        store = self._store
        landscape = self.landscape
        self.marks = marks
        self._show_marks(landscape)
        block = min(each.block for each in changed)
        self._router.disturb(store.space, boxes_round(changed, store.dims), block)
        self.changed_at = store.clock.steps if block == Block.PLUG else self.changed_at
        if not self.has_obstacles:
            self._begin_routing()

    def refresh(self) -> None:
        """A step begins."""
        store = self._store
        obstacles = store.obstacles
        self.disturbance = None
        blocks = self._blocks.footprints
        self._blocks.renew(store)
        is_resized = self._size != store.space.size
        has_news = obstacles.have_news() or obstacles.have_history() or blocks is not self._blocks.footprints
        if has_news or is_resized or self._landscape is None or self._landscape.space != store.space:
            self._shown()
            changes = obstacles.changes()
            pairs = [(was, obstacles.footprint_of(number)) for number, was in changes.items()]
            if blocks is not self._blocks.footprints:
                pairs += [(each, None) for each in (*blocks, *self._blocks.footprints)]
            boxes = differences(pairs, store.dims)
            if is_resized:
                boxes = np.array([[(-checks.LARGEST,) * store.dims, (checks.LARGEST,) * store.dims]])
            slides = {number: slide for number in changes if (slide := obstacles.slide_of(number)) is not None}
            obstacles.end_changes()
            self._size = store.space.size
            if len(boxes):
                self._tell(boxes, slides)
        self._begin_routing()

    def _begin_routing(self) -> None:
        store = self._store
        self.has_obstacles = bool(self._landscape and self._landscape.shown)
        if self._landscape and self.has_obstacles:
            self._landscape.fit(store.census.largest_radius)
            self._router.begin_step(store.clock.steps)

    def _tell(self, boxes: Array, slides: dict[int, Array]) -> None:
        store = self._store
        self.changed_at = store.clock.steps
        if store.dims == 2:
            self._router.disturb(store.space, boxes)
        boxes = at_most(_MOST_BOXES, boxes)
        self.disturbance = Disturbance(boxes[:, 0].copy(), boxes[:, 1].copy(), slides)
        for listener in self.on_disturbance:
            listener(self.disturbance)

    def capture(self, name_of: Naming) -> SurveyRecord:
        obstacles = self._store.obstacles
        slides = {number: obstacles.slide_of(number) for number in obstacles.before}
        changes = [
            Change(was, None if (slide := slides[number]) is None else tuple(slide.tolist()), number)
            for number, was in obstacles.changes().items()
        ]
        vacated = [(entity, number) for entity, number in obstacles.vacated() if esper.entity_exists(entity)]
        blocks = self._blocks.footprints
        return SurveyRecord(changes, blocks, self._size, self.changed_at, vacated, self.marks, is_in_memory=True)

    def check(self, record: SurveyRecord, records: Records) -> None:
        dims = self._store.dims
        for change in record.changes:
            require(change.slide is None or len(change.slide) == dims, "ground")
            require(change.was is None or change.was.is_whole(dims), "ground")
        require(all(0 < number < MOST_NUMBER for _, number in record.vacated), "ground")
        for each in (*record.blocks, *record.marks):
            require(each.is_whole(dims) and not (each.bands or each.is_area), "ground")
            require(Block.NONE < each.block <= max(Block) and 0 <= each.team < len(records["flocks"].teams), "ground")

    def restore(self, record: SurveyRecord, entity_for: Naming) -> None:
        obstacles = self._store.obstacles
        obstacles.before = {change.number: change.was for change in record.changes}
        for change in record.changes:
            if change.slide and (placed := obstacles.by_number.get(change.number)):
                obstacles.slides[id(placed.obstacle)] = placed.obstacle, np.array(change.slide)
        for entity, number in record.vacated:
            if entity := entity_for(entity):
                obstacles.reserve(entity, number)
        self._blocks.put(record.blocks)
        self.marks = record.marks
        self._size = record.size
        self.changed_at = record.changed_at
        self.may_be_uneven = True
        if self._landscape or not record.is_in_memory:
            self._shown()
        if not record.is_in_memory and self._store.dims == 2:
            self._router.warm(self.landscape)

    def recover(self) -> None:
        self._landscape = None
        self._size = None  # so that all is looked at again


def ground_of(store: Store) -> Ground | None:
    """For systems."""
    return store.state(Survey).ground


def landscape_of(store: Store) -> Landscape:
    return store.state(Survey).landscape


class SurveySystem(System):
    phase = Phase.SYNC - 10
    keeps_plans = True

    def run(self, store: Store) -> None:
        store.state(Survey).refresh()
