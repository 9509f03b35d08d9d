"""Where a flock's orders come in, and where its questions about them are answered."""

import importlib
import math
from types import NoneType

import numpy as np

from ecsflock.components import SHAPES, TURNS, Along, Flock, FlockState, Leg, Shape
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.asking import passes_near

from ..guidance.errands import forget_errands
from ..state.store import Store
from ..survey import Disturbance, Survey
from .agenda import Agenda, Plan, plan_of
from .frame import marchers
from .slot_components import hide_slots
from .tables import SlotTable, Stage

_STATES = list(FlockState)  # in the order of Stage


class Commands:
    def __init__(self, store: Store, agenda: Agenda) -> None:
        self._store = store
        self._agenda = agenda
        self._anchors = agenda.anchors
        store.state(Survey).on_disturbance.append(self._ground_changed)

    # From the game

    def reshape(self, flock: Flock, shape: Shape | None) -> None:
        is_ours = type(shape) in (NoneType, *SHAPES.values())
        if shape is flock.formation and is_ours and not isinstance(shape, Along):  # it cannot have been edited
            return
        self._load_what_orders_need()
        with self._store.changing:
            flock._formation = shape
            if isinstance(shape, Along):  # it says where to stand
                self.give(flock, [])
            plan_of(flock).on_its_line = isinstance(shape, Along)
            self._replan(flock, reshape=True)

    def give(self, flock: Flock, legs: list[Leg], queue: bool = False, loop: bool = False) -> None:
        plan = plan_of(flock)
        is_under_way = self._anchors.stage[flock.index] in (Stage.FORMING, Stage.WHEELING, Stage.MARCHING)
        if legs:
            self._load_what_orders_need()
        with self._store.changing:
            if queue and plan.legs and not plan.reported:
                plan.legs += tuple(legs)
                self._anchors.final[flock.index] = False
            elif not (legs and is_under_way and tuple(legs) == plan.legs and loop == plan.loops):
                plan.legs = tuple(legs)
                plan.loops = loop
                plan.on_its_line &= not legs
                self._replan(flock, reshape=False)

    def _load_what_orders_need(self) -> None:
        for module in ("scipy.optimize", "scipy.ndimage"):
            importlib.import_module(module)  # now, and not in the middle of a step

    def _replan(self, flock: Flock, reshape: bool) -> None:
        """Note a new formation, or else a new order. Either makes the flock busy at once."""
        index = flock.index
        plan = plan_of(flock)
        stage = self._anchors.stage
        guided = flock.formation is not None or bool(plan.legs)
        is_empty = not self._store.roster.count(index)
        if reshape or guided != self._store.flocks.guided[index]:
            plan.reshaped = True
            self._agenda.to_deal.add(index)
            self._store.roster.guide(index, guided)
        if is_empty:
            self._agenda.to_deal.add(index)  # which finds nobody, and stands the flock down
        if not reshape or not guided:
            plan.reported = False
            self._agenda.to_start.add(index)
        if not guided:
            stage[index] = Stage.FREE
        elif not plan.legs and is_empty:
            stage[index] = Stage.HOLDING
        elif not plan.legs or stage[index] == Stage.FREE or (reshape and plan.reported):
            stage[index] = Stage.FORMING
        elif stage[index] not in (Stage.FORMING, Stage.MARCHING):
            stage[index] = Stage.WHEELING

    def check_leader(self, flock: Flock, entity: int) -> None:
        store = self._store
        if not checks.is_entity(entity) or store.locate(entity) is None:
            raise ValueError(f"cannot follow {entity!r}: it must be an entity that has a Position")
        if entity in store.boids.entity[marchers(store, flock)]:
            raise ValueError(
                f"{flock!r} cannot follow entity {entity}, its own member; put the leader in another flock"
            )

    # From the roster, and the ground

    def flock_added(self, flock: Flock) -> None:
        self._agenda.plans[flock.index] = Plan()
        self._replan(flock, reshape=True)

    def flock_retired(self, index: int) -> None:
        self._agenda.drop(index)

    def flock_configured(self, flock: Flock) -> None:
        self._anchors.turn[flock.index] = TURNS.index(flock.turn)

    def unsettle(self, index: int) -> None:
        self._agenda.unsettle(index)

    def members_moved(self, rows: Array) -> None:
        hide_slots(self._store, rows)
        self._store.tables.clear_rows(SlotTable, rows)
        forget_errands(self._store, rows[~self._store.boids.targeted[rows]])

    def _ground_changed(self, change: Disturbance) -> None:
        """Slots that were moved aside may go back."""
        anchors = self._anchors
        for index, plan in self._agenda.plans.items():
            reach = float(anchors.reach[index] + anchors.spacing[index]) if plan.bent else 0.0
            if reach and passes_near(self._store.space, anchors.center[index, None], change.lows, change.highs, reach):
                plan.reshaped = True
                self.unsettle(index)

    # Questions

    def legs_of(self, flock: Flock) -> tuple[Leg, ...]:
        return plan_of(flock).legs

    def state_of(self, flock: Flock) -> FlockState:
        return _STATES[self._anchors.stage[flock.index] if flock.index >= 0 else Stage.FREE]

    def route_of(self, flock: Flock) -> Array:
        track = plan_of(flock).track
        if track is None:
            return np.empty((0, self._store.dims))
        step = self._anchors.track_step[flock.index]
        here = round(self._anchors.along[flock.index] / step)
        goal = round(self._anchors.track_goal[flock.index] / step)
        laid = track[min(here, goal) : goal + 1, :2]
        return laid if (unlaid := plan_of(flock).unlaid) is None else np.vstack([laid, unlaid])

    def last_center_of(self, flock: Flock) -> checks.Point:
        return tuple(self._anchors.center[flock.index].tolist()) if flock.index >= 0 else (0.0,) * self._store.dims

    def heading_of(self, flock: Flock) -> float | None:
        if flock.formation is None or not plan_of(flock).anchored:
            return None
        return math.remainder(self._anchors.heading[flock.index], math.tau)

    def slot_positions(self, flock: Flock, rows: Array) -> Array:
        store = self._store
        positions: Array = store.boids.position[rows]
        if SlotTable not in store.tables or flock.formation is None:
            return positions
        slots = store.table(SlotTable)
        return np.where(slots.placed[rows, None], store.space.wrapped(slots.position[rows]), positions)
