"""Noticing that a flock has come to rest, and saying how it ended."""

import numpy as np

from ecsflock.components import AnchorTable, Flock, FlockTable, Stage, Store
from ecsflock.engine.compiled import Ints, kernel

from ..system import Phase, System
from .orders import next_leg

_RETRIES = 2


class StateSystem(System):
    phase = Phase.REPORT

    def run(self, store: Store) -> None:
        if store.census.slots:
            roster, found = store.roster, np.empty(len(store.anchors), np.int64)
            for index in found[: _at_rest(store.anchors, store.flocks, found)].tolist():
                if index not in roster.to_deal and index not in roster.to_start:
                    _finish(store, roster.by_index[index])


@kernel
def _at_rest(anchors: AnchorTable, flocks: FlockTable, found: Ints) -> int:
    count = 0
    for k in range(len(anchors)):
        stage = anchors.stage[k]
        busy = stage == Stage.FORMING or stage == Stage.WHEELING or stage == Stage.MARCHING
        there = anchors.at_rest_here[k] or not anchors.ordered[k] if flocks.frozen[k] else anchors.still[k]
        if busy and there and not anchors.unsettled[k]:
            found[count], count = k, count + 1
    return count


def _finish(store: Store, flock: Flock) -> None:
    index, plan, anchors = flock.index, flock.plan, store.anchors
    if len(plan.legs) > 1 and not plan.no_way and not plan.reported:  # more was queued as it formed up
        next_leg(store, flock)
        return
    if anchors.stuck[index] and plan.retries < _RETRIES and not plan.no_room:
        # Someone cannot reach its slot. Dealing again, from where they stand, lets others shift along.
        plan.retries, plan.reshaped, anchors.at_rest_here[index] = plan.retries + 1, True, bool(plan.legs)
        store.roster.to_deal.add(index)
        return
    if plan.no_way or plan.no_room or 4 * anchors.cut_off[index] > store.flocks.count[index]:
        anchors.stage[index], event = Stage.BLOCKED, "flock_blocked"
    elif plan.legs:
        anchors.stage[index], event = Stage.ARRIVED, "flock_arrived"
    else:
        anchors.stage[index], event = Stage.HOLDING, "flock_formed"
    if not plan.reported or plan.outcome != event:
        store.events.append((event, flock))
    elif event != "flock_blocked" and flock.formation is not None:
        store.events.append(("flock_formed", flock))  # it has closed ranks; an order's end is told only once
    plan.reported, plan.outcome, plan.retries = True, event, 0
    anchors.at_rest_here[index] = bool(plan.legs)
