"""Sending the step's events."""

import esper

from .formations.agenda import agenda_of
from .state.store import Store
from .system import Phase, System


class EventSystem(System):
    """Sends events after the step, so that a handler may spawn, delete and give orders."""

    phase = Phase.REPORT
    when_paused = True

    def run(self, store: Store) -> None:
        roster = store.roster
        to_halt = agenda_of(store).to_halt
        while to_halt:
            to_halt.remove(index := min(to_halt))
            roster.by_index[index].halt()
        while roster.emptied:
            flock = roster.by_index[min(roster.emptied)]
            roster.emptied.remove(flock.index)
            if not roster.count(flock.index):
                store.events.post("flock_emptied", flock)
                flock.halt()
                if flock._temporary:
                    roster.remove(flock)
        while store.events.waiting:
            esper.dispatch_event(*store.events.waiting.popleft())
