"""Sending the step's events."""

import esper

from ecsflock.components import Store

from .system import Phase, System


class EventSystem(System):
    """Sends events after the step, so that a handler may spawn, delete and give orders."""

    phase = Phase.REPORT
    when_paused = True

    def run(self, store: Store) -> None:
        roster = store.roster
        while roster.to_halt:
            roster.by_index[roster.to_halt.pop()].halt()
        while roster.emptied:
            flock = roster.by_index[min(roster.emptied)]
            roster.emptied.remove(flock.index)
            if not store.flocks.count[flock.index]:
                store.events.append(("flock_emptied", flock))
                flock.halt()
                if flock.plan.temporary:
                    store.binder.remove_flock(flock)
        while store.events:
            esper.dispatch_event(*store.events.popleft())
