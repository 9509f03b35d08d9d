"""Formation assignment: giving each member a slot, whenever the members or the shape have changed."""

from dataclasses import replace

import numpy as np

from ecsflock.components import SPACING_PER_RADIUS, Along, Flock, Slots, Square
from ecsflock.engine.compiled import Array
from ecsflock.engine.ground.asking import all_sight
from ecsflock.engine.vectors import bearing_of, norms

from ..guidance.errands import forget_errands
from ..state.store import Store
from ..state.tables import Role, TurningTable
from ..survey import ground_of
from ..system import Phase, System
from .agenda import agenda_of, plan_of
from .deals import Deal
from .frame import bounds, fitted_slots, marchers, shape_of, to_local, to_world, within_edges
from .free_ground import move_blocked_slots
from .matching import MOST_EXACT, match_exactly
from .slot_components import hide_slots, show_slots
from .tables import SlotTable, Stage, Turn, anchors_of, mover_for

_NEARBY = 3.0  # spacings beyond the outermost slot, within which a newcomer forms up with the rest
_PAIRS_A_STEP = 5 * MOST_EXACT**2  # of a member and a slot; once these are spent, other flocks wait their turn


class AssignmentSystem(System):
    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        if not (waiting := sorted(agenda_of(store).to_deal)):
            return
        budget = _PAIRS_A_STEP
        first = store.clock.steps * 7919 % len(waiting)  # so that none waits for ever behind busier ones
        for index in waiting[first:] + waiting[:first]:
            if budget > 0 or not store.flocks.guided[index]:
                budget -= min(max(int(store.flocks.count[index]), 50), MOST_EXACT) ** 2  # even a few take some time
                deal(store, store.roster.by_index[index])
            else:
                anchors_of(store).dealing[index] = True


def deal(store: Store, flock: Flock) -> None:
    index = flock.index
    plan = plan_of(flock)
    anchors = anchors_of(store)
    rows = marchers(store, flock)
    if not store.flocks.guided[index] or not len(rows):
        _disband(store, flock)
        return
    if index in agenda_of(store).to_route and store.table(SlotTable).placed[rows].all():
        return  # the route will decide the shape
    if plan.deal is None or plan.reshaped:
        plan.deal = _begin(store, flock, rows)
        plan.dealing_steps = 0
    plan.dealing_steps += 1
    choice = plan.deal.after(plan.dealing_steps)
    anchors.dealing[index] = choice is None
    if choice is not None:
        finished = plan.deal
        plan.deal = None
        _, present, listed = np.intersect1d(store.boids.id[rows], finished.ids, True, return_indices=True)
        if len(present):
            _seat(store, flock, rows[present], finished.slots, choice[listed], finished.mend)
        if not plan.unsettled:
            agenda_of(store).to_deal.discard(index)


def _disband(store: Store, flock: Flock) -> None:
    index = flock.index
    rows = store.roster.members(flock.index)
    hide_slots(store, rows)
    agenda_of(store).drop_track(flock.index)
    agenda_of(store).to_deal.discard(index)
    if SlotTable in store.tables:
        store.table(SlotTable).clear(rows)
        forget_errands(store, rows[store.boids.role[rows] != Role.TARGET])
    kept = anchors_of(store).center[index].copy(), anchors_of(store).turn[index]
    anchors_of(store).clear(index)
    anchors_of(store).center[index], anchors_of(store).turn[index] = kept
    anchors_of(store).stage[index] = Stage.FREE if flock.formation is None else Stage.HOLDING
    plan_of(flock).anchored = False
    plan_of(flock).deal = None


def _begin(store: Store, flock: Flock, rows: Array) -> Deal:
    index = flock.index
    plan = plan_of(flock)
    anchors = anchors_of(store)
    table = store.table(SlotTable)
    _measure_members(store, flock, rows)
    if not plan.anchored:
        _drop_anchor(store, flock, rows)
    if plan.legs and not anchors.ordered[index]:  # ordered while it had no members
        agenda_of(store).to_start.add(index)
    radius = float(anchors.radius[index])
    shape = shape_of(flock, radius)
    if isinstance(shape, Along) and plan.reshaped and plan.on_its_line:
        _stand_on_line(store, flock, rows, shape)
    if anchors.files[index]:
        shape = Square(columns=int(anchors.files[index]), spacing=float(anchors.spacing[index]))
    on_track = plan.track is not None
    slots, has_room = fitted_slots(store, shape, len(rows), radius, anchors.heading[index], bounded=not on_track)
    plan.no_room = not has_room
    plan.bent = False

    mend = not plan.reshaped
    plan.reshaped = False
    plan.unsettled = False
    wishes = _places_now(store, flock, rows)
    placed = table.placed[rows]
    if on_track:
        wishes[:, 0] -= 0.3 * np.abs(wishes[:, 1])  # when a rank becomes a file, its middle goes first
    if placed.any():
        # Those that are away claim their old slots, and a far newcomer the nearest side, so neither upsets the rest.
        away = placed & (mend | (store.boids.role[rows] == Role.TARGET))
        closing = anchors.closing[index] if len(rows) <= MOST_EXACT else 0.0
        old_slots = table.offset.take(rows, axis=0) + table.lag.take(rows, axis=0) * closing
        wishes = np.where(away[:, None], old_slots, wishes)
        far = np.flatnonzero(~placed & mend)
        reach = anchors.reach[index] + slots.spacing
        wishes[far] *= (reach / np.maximum(norms(wishes[far]), reach))[:, None]
    if mend:
        wishes += slots.offsets[0] - anchors.first[index]
    return Deal(store.boids.id[rows], wishes, store.boids.rank[rows], *slots, mend)


def _places_now(store: Store, flock: Flock, rows: Array) -> Array:
    """Where members are, in the formation's own coordinates."""
    local = to_local(store, flock.index, store.boids.position[rows])
    slots = store.table(SlotTable)
    if plan_of(flock).track is None:
        return local
    lag = slots.lag[rows] * anchors_of(store).longest[flock.index]
    closed = anchors_of(store).longest[flock.index] - anchors_of(store).closing[flock.index]
    left = np.maximum(np.abs(lag).max(axis=1, keepdims=True) - closed, 0)
    tail = np.array([anchors_of(store).back[flock.index], 0.0])
    return np.where(slots.placed[rows, None], slots.offset[rows] + np.clip(lag, -left, left), tail)


def _measure_members(store: Store, flock: Flock, rows: Array) -> None:
    index = flock.index
    anchors = anchors_of(store)
    boids = store.boids
    pace_setter = np.min if flock.keep_shape else np.max
    anchors.max_speed[index] = pace_setter(boids.max_speed[rows])
    anchors.max_accel[index] = pace_setter(boids.max_accel[rows])
    anchors.turn_rate[index] = anchors.turn_radius[index] = 0
    if store.census.vehicles:
        rates = store.table(TurningTable).rate[rows]
        anchors.turn_rate[index] = rates[rates > 0].min() if rates.any() else 0
        anchors.turn_radius[index] = store.table(TurningTable).radius[rows].max()
    largest = boids.radius[rows].max()
    anchors.radius[index] = flock.radius if largest == np.float32(flock.radius) else largest
    anchors.ranked[index] = np.ptp(boids.rank[rows].astype(np.int64)) > 0
    anchors.crowd[index] = flock.formation is None
    for own, members in ((anchors.layer, boids.layer), (anchors.terrain, boids.terrain)):
        if own[index] != (most := np.bincount(members[rows]).argmax()):
            own[index] = most
            if plan_of(flock).legs and not plan_of(flock).reported:  # another way may be open, or this one closed
                agenda_of(store).to_start.add(index)


def _drop_anchor(store: Store, flock: Flock, rows: Array) -> None:
    """Start among the members, facing where they are sent, or else the way that most of them face."""
    index = flock.index
    anchors = anchors_of(store)
    positions = store.boids.position[rows]
    center = store.space.middle(positions)
    if ground := ground_of(store):
        nearest = positions[norms(store.space.shortest(positions - center)).argmin()]
        center = center if all_sight(ground, mover_for(store, index), nearest[None], center[None])[0] else nearest
    way = store.boids.heading[rows].mean(axis=0, dtype=float)
    heading = bearing_of(way) if norms(way[:2]) > 0.5 else 0.0
    can_pivot = not anchors.turn_radius[index]
    if can_pivot and plan_of(flock).legs and not isinstance((leg := plan_of(flock).legs[0]).goal, int):
        way = store.space.shortest(leg.goal - center)
        if anchors.turn[index] != Turn.FIXED and norms(way[:2]) > 8 * anchors.radius[index]:
            heading = bearing_of(way)
        elif leg.facing is not None:
            heading = leg.facing
    anchors.center[index] = center
    anchors.velocity[index] = 0
    anchors.heading[index] = anchors.aim[index] = heading
    anchors.stage[index] = Stage.FORMING
    plan_of(flock).anchored = plan_of(flock).reshaped = True


def _stand_on_line(store: Store, flock: Flock, rows: Array, line: Along) -> None:
    index = flock.index
    anchors = anchors_of(store)
    agenda_of(store).drop_track(flock.index)
    spaced = replace(line, spacing=line.spacing or SPACING_PER_RADIUS * anchors.radius[index])
    anchors.center[index] = spaced.places(len(rows)).mean(axis=0)
    anchors.heading[index] = anchors.aim[index] = line.heading
    anchors.velocity[index] = anchors.spin[index] = anchors.files[index] = 0
    slots = store.table(SlotTable)
    slots.offset[rows] = to_local(store, index, store.boids.position[rows])
    slots.lag[rows] = 0


def _seat(store: Store, flock: Flock, rows: Array, slots: Slots, choice: Array, mend: bool) -> None:
    """Give out the slots, and start everyone towards them so as to arrive together."""
    index = flock.index
    anchors = anchors_of(store)
    table = store.table(SlotTable)
    offsets = slots.offsets[choice]
    placed = table.placed[rows]
    here = _shift_frame(store, flock, rows, offsets, mend)
    _measure_slots(store, flock, slots)
    alone = store.boids.role[rows] == Role.TARGET
    if mend:
        far = norms(here) > anchors.reach[index] + _NEARBY * slots.spacing
        alone |= np.where(placed, table.straggling[rows], far)
    if plan_of(flock).track is not None:
        alone |= ~placed | table.straggling[rows]
    else:
        if (anchors.at_rest_here[index] or not plan_of(flock).legs) and not flock.frozen:
            offsets = move_blocked_slots(store, flock, offsets)
            if plan_of(flock).bent and len(rows) <= MOST_EXACT and not anchors.ranked[index]:
                again = match_exactly(here, offsets)
                offsets = offsets[again]
                choice = choice[again]
        table.position[rows] = places = to_world(store, index, offsets)
        anchors.low[index], anchors.high[index] = bounds(places - anchors.center[index])
        if ground := ground_of(store):
            alone |= ~all_sight(ground, mover_for(store, index), store.boids.position[rows], places)

    lag = np.where(alone[:, None], 0.0, here - offsets)
    longest = float(norms(lag).max())
    anchors.closing[index] = anchors.longest[index] = longest
    table.lag[rows] = lag / (longest or 1.0)
    table.straggling[rows] = alone
    table.behind[rows] = 0
    table.is_new[rows] = ~placed | (table.index[rows] != choice)
    table.placed[rows] = True
    table.index[rows] = choice
    table.offset[rows] = offsets
    table.facing[rows] = slots.facings[choice]
    if flock.formation is None:
        hide_slots(store, rows)
    else:
        show_slots(store, rows)
    if len(pilots := store.roster.members(index)[store.boids.kinematic[store.roster.members(index)]]):
        hide_slots(store, pilots)
        table.clear(pilots)


def _shift_frame(store: Store, flock: Flock, rows: Array, offsets: Array, mend: bool) -> Array:
    """Move the anchor so that the new slots disturb the fewest. Returns the members' places in the new frame."""
    index = flock.index
    anchors = anchors_of(store)
    table = store.table(SlotTable)
    placed = table.placed[rows]
    if plan_of(flock).track is not None:  # the front stays, unless that would put the tail before the track's start
        here = _places_now(store, flock, rows)
        along = max(anchors.along[index] + anchors.front[index] - offsets[:, 0].max(), -offsets[:, 0].min())
        here[:, 0] -= along - anchors.along[index]
        anchors.along[index] = along
        return here
    if mend and placed.any():
        anchors.center[index] = to_world(store, index, np.median((table.offset[rows] - offsets)[placed], axis=0))
    world_offsets = to_world(store, index, offsets) - anchors.center[index]
    inward = within_edges(store, anchors.center[index], world_offsets, anchors.radius[index])
    ground = ground_of(store)
    if not ground or all_sight(ground, mover_for(store, index), anchors.center[index, None], inward[None])[0]:
        anchors.center[index] = inward
    if mend and plan_of(flock).reported:  # or the whole block would shuffle back by the shift
        anchors.goal[index] = anchors.center[index]
    return _places_now(store, flock, rows)


def _measure_slots(store: Store, flock: Flock, slots: Slots) -> None:
    index = flock.index
    anchors = anchors_of(store)
    offsets = slots.offsets
    anchors.spacing[index] = slots.spacing
    anchors.first[index] = offsets[0]
    anchors.reach[index] = reach = norms(offsets[:, :2]).max()
    anchors.front[index] = offsets[:, 0].max()
    anchors.back[index] = offsets[:, 0].min()
    anchors.half_width[index] = np.abs(offsets[:, 1]).max()
    if not anchors.files[index]:
        anchors.width[index] = np.ptp(offsets[:, 1])
        anchors.full_reach[index] = reach
    space = store.space
    anchors.cramped[index] = space.contains and 2 * (reach + anchors.radius[index]) > min(space.size[:2])
