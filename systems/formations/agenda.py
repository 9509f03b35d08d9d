"""The part of flocks' orders that does not fit in columns, and the work that waits for the systems."""

from dataclasses import dataclass, fields
from itertools import chain
from operator import attrgetter

import numpy as np

from ecsflock.components import Flock, Leg
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array
from ecsflock.engine.store.state import Naming, Record, Records, State, require

from ..state.flock_state import RosterRecord
from ..state.store import Store, store_of
from .deals import Deal
from .on_track import Tracks, joined
from .tables import AnchorTable, Request, SlotTable, Stage, anchors_of

_MOST_DEALING_STEPS = 10_000


@dataclass
class Plan(Record):
    """Its values are replaced and never changed, so a shallow copy is a record of it."""

    legs: tuple[Leg, ...] = ()
    loops: bool = False
    anchored: bool = False  # its anchor has been placed
    reported: bool = False  # the end of this order has been announced
    reshaped: bool = False  # the shape is new, so no member has a claim to its old slot
    on_its_line: bool = False  # its shape is an Along, and it has not been ordered off
    unsettled: bool = False  # its members have changed since the deal began
    bent: bool = False  # some slots have been moved out of obstacles
    retries: int = 0
    no_way: bool = False
    no_room: bool = False
    outcome: str = ""  # the event that it last sent on coming to rest
    deal: Deal | None = None
    dealing_steps: int = 0
    trip: tuple[checks.Point, checks.Point] | None = None  # the start and the goal of the route being sought
    planned_at: float = 0.0  # when its route was found
    is_found: bool = False  # that search is over
    searching_steps: int = 0
    track: np.ndarray | None = None
    unlaid: np.ndarray | None = None  # the corners of its route beyond the track
    is_partial: bool = False  # the route is only the first part of the way


_values_of = attrgetter(*(each.name for each in fields(Plan)))


@dataclass
class AgendaRecord(Record):
    plans: list[tuple[int, Plan]]
    to_deal: list[int]
    to_start: list[int]
    to_route: list[int]
    following: list[int]
    to_halt: list[int]


class Agenda(State[AgendaRecord]):
    """All is by flock index."""

    name = "orders"
    record = AgendaRecord

    def __init__(self, store: Store) -> None:
        self._store = store
        self.anchors = anchors_of(store)
        self.plans: dict[int, Plan] = {}
        self.to_deal: set[int] = set()  # members or shape changed
        self.to_start: set[int] = set()  # a new order
        self.to_route: list[int] = []  # waiting for a search, first come first served
        self.following: set[int] = set()
        self.to_halt: set[int] = set()  # what they were following is gone
        self.joined_tracks: Tracks | None = None  # until one of them changes

    def unsettle(self, index: int) -> None:
        """Note that a flock's members have changed."""
        if self._store.flocks.guided[index]:
            self.to_deal.add(index)
            self.plans[index].unsettled = True
            if self.anchors.stage[index] not in (Stage.WHEELING, Stage.MARCHING):
                self.anchors.stage[index] = Stage.FORMING

    def drop_track(self, index: int) -> None:
        if index in self.to_route:
            self.to_route.remove(index)
        if self.plans[index].track is not None:
            self.anchors.track_points[index] = 0
            self.anchors.track_is_open[index] = False
            self.plans[index].track = self.plans[index].unlaid = self.joined_tracks = None

    def drop(self, index: int) -> None:
        self.drop_track(index)
        for waiting in (self.to_deal, self.to_start, self.following, self.to_halt):
            waiting.discard(index)
        del self.plans[index]

    def tracks(self) -> Tracks:
        if self.joined_tracks is None:
            on_tracks = np.flatnonzero(self.anchors.track_points)
            lengths = self.anchors.track_points[on_tracks]
            self.anchors.track_start[on_tracks] = np.cumsum(lengths) - lengths
            self.joined_tracks = joined([self.plans[index].track for index in on_tracks.tolist()], self._store.dims)
        return self.joined_tracks

    def capture(self, name_of: Naming) -> AgendaRecord:
        plans = [(index, Plan(*_values_of(self.plans[index]))) for index in sorted(self.plans)]
        for _, plan in plans:
            if any(type(leg.goal) is int for leg in plan.legs):
                plan.legs = tuple(
                    leg._replace(goal=name_of(leg.goal)) if type(leg.goal) is int else leg for leg in plan.legs
                )
        to_deal, to_start, following, to_halt = map(sorted, (self.to_deal, self.to_start, self.following, self.to_halt))
        return AgendaRecord(plans, to_deal, to_start, list(self.to_route), following, to_halt)

    def check(self, record: AgendaRecord, records: Records) -> None:
        flocks: RosterRecord = records["flocks"]
        names = {flock.index: flock.name for flock in flocks.flocks}
        dims = self._store.dims

        def column(name: str) -> Array:
            return flocks.tables.column(AnchorTable, name, flocks.rows)

        require(sorted(index for index, _ in record.plans) == sorted(names), "orders")
        queues = record.to_deal, record.to_start, record.to_route, record.following, record.to_halt
        require(names.keys() >= set(chain(*queues)), "orders")
        require((column("stage") <= max(Stage)).all() and (column("request") <= max(Request)).all(), "flocks' states")
        require(np.count_nonzero(column("track_points")) == sum(p.track is not None for _, p in record.plans), "routes")
        for index, plan in record.plans:
            goals = [leg.goal for leg in plan.legs]
            require(all(isinstance(goal, int) or len(goal) == dims for goal in goals), f"orders of {names[index]}")
            if (track := plan.track) is not None:
                fits = track.shape == (column("track_points")[index], 6) and len(track) > 1 and track.dtype == float
                is_sound = fits and dims == 2 and column("track_step")[index] > 0 and np.isfinite(track).all()
                require(is_sound, f"route of {names[index]}")
            require(all(len(point) == 2 for point in plan.trip or ()), f"route of {names[index]}")
            require(column("track_is_open")[index] == (plan.unlaid is not None), f"route of {names[index]}")
            if (unlaid := plan.unlaid) is not None:
                fits = unlaid.shape[1:] == (2,) and len(unlaid) > 0 and unlaid.dtype == float and track is not None
                require(fits and np.isfinite(unlaid).all(), f"route of {names[index]}")
            if plan.deal:
                require(
                    plan.deal.is_whole(dims) and plan.dealing_steps < _MOST_DEALING_STEPS, f"slots of {names[index]}"
                )

    def restore(self, record: AgendaRecord, entity_for: Naming) -> None:
        self.plans = {index: Plan(*_values_of(plan)) for index, plan in record.plans}
        for index, plan in self.plans.items():
            if any(type(leg.goal) is int for leg in plan.legs):
                last_seen = tuple(self.anchors.goal[index].tolist())
                plan.legs = tuple(
                    leg._replace(goal=entity_for(leg.goal) or last_seen) if type(leg.goal) is int else leg
                    for leg in plan.legs
                )
        self.to_deal = set(record.to_deal)
        self.to_start = set(record.to_start)
        self.to_route = list(record.to_route)
        self.following = set(record.following)
        self.to_halt = set(record.to_halt)
        self.joined_tracks = None

    def tidy_up(self) -> None:
        self.plans = {index: self.plans.get(index) or Plan() for index in self._store.roster.by_index}
        for waiting in (self.to_deal, self.to_start, self.following, self.to_halt):
            waiting.intersection_update(self.plans)
        self.to_route.clear()

    def recover(self) -> None:
        """Orders stand, and whatever was being planned for them is planned afresh."""
        store = self._store
        anchors = self.anchors
        self.joined_tracks = None
        self.following.clear()
        for index, plan in self.plans.items():
            if plan.track is not None or anchors.track_points[index]:
                store.tables.clear_rows(SlotTable, store.roster.members(index))
                plan.anchored = False
            plan.track = plan.unlaid = plan.deal = None
            plan.reshaped = True
            store.roster.guide(index, store.roster.by_index[index].formation is not None or bool(plan.legs))
            self.unsettle(index)
            self.to_deal.add(index)
            if not (plan.reported and plan.legs) or type(plan.legs[0].goal) is int:
                self.to_start.add(index)
        for column in (anchors.track_points, anchors.track_is_open, anchors.files, anchors.request):
            column[:] = 0


def agenda_of(store: Store) -> Agenda:
    return store.states[Agenda]  # type: ignore[return-value]


def plan_of(flock: Flock) -> Plan:
    """A flock that is gone has a blank one."""
    return agenda_of(store_of(flock)).plans.get(flock.index) or Plan()


def tracks_of(store: Store) -> Tracks:
    return agenda_of(store).tracks()
