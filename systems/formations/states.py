"""Noticing that a flock has come to rest, and saying how it ended."""

import numpy as np

from ecsflock.components import Flock
from ecsflock.engine.compiled import Ints, kernel

from ..state.store import Store
from ..state.tables import FlockTable
from ..system import Phase, System
from .agenda import agenda_of, plan_of
from .orders import next_leg
from .tables import AnchorTable, Stage, anchors_of

_RETRIES = 2


class StateSystem(System):
    phase = Phase.REPORT
    keeps_plans = True

    def run(self, store: Store) -> None:
        if store.census.slots:
            roster = store.roster
            found = np.empty(len(anchors_of(store)), np.int64)
            for index in found[: _at_rest(anchors_of(store), store.flocks, found)].tolist():
                if index not in agenda_of(store).to_deal and index not in agenda_of(store).to_start:
                    _finish(store, roster.by_index[index])


@kernel
def _at_rest(anchors: AnchorTable, flocks: FlockTable, found: Ints) -> int:
    count = 0
    for k in range(len(anchors)):
        stage = anchors.stage[k]
        busy = stage == Stage.FORMING or stage == Stage.WHEELING or stage == Stage.MARCHING
        there = anchors.at_rest_here[k] or not anchors.ordered[k] if flocks.frozen[k] else anchors.still[k]
        if busy and there and not anchors.unsettled[k]:
            found[count] = k
            count += 1
    return count


def _finish(store: Store, flock: Flock) -> None:
    index = flock.index
    plan = plan_of(flock)
    anchors = anchors_of(store)
    if len(plan.legs) > 1 and not plan.no_way and not plan.reported:  # more was queued as it formed up
        next_leg(store, flock)
        return
    if anchors.stuck[index] and plan.retries < _RETRIES and not plan.no_room:
        # Someone cannot reach its slot. Dealing again, from where they stand, lets others shift along.
        plan.retries, plan.reshaped, anchors.at_rest_here[index] = plan.retries + 1, True, bool(plan.legs)
        agenda_of(store).to_deal.add(index)
        return
    if plan.no_way or plan.no_room or 4 * anchors.cut_off[index] > store.flocks.count[index]:
        anchors.stage[index] = Stage.BLOCKED
        event = "flock_blocked"
    elif plan.legs:
        anchors.stage[index] = Stage.ARRIVED
        event = "flock_arrived"
    else:
        anchors.stage[index] = Stage.HOLDING
        event = "flock_formed"
    if not plan.reported or plan.outcome != event:
        store.events.post(event, flock)
    elif event != "flock_blocked" and flock.formation is not None:
        store.events.post("flock_formed", flock)  # it has closed ranks; an order's end is told only once
    plan.reported = True
    plan.outcome = event
    plan.retries = 0
    anchors.at_rest_here[index] = bool(plan.legs)
