"""Events that have happened, and wait to be sent."""

from collections import deque
from dataclasses import dataclass
from typing import Any

from ecsflock.components import Flock
from ecsflock.engine.store.state import GONE, Naming, Record, State

from .roster import Roster


@dataclass
class EventsRecord(Record):
    waiting: list[tuple[str, str | int]]  # each with the name of a flock, or an entity


class Events(State[EventsRecord]):
    """There are none between steps, except while a handler runs."""

    name = "events"
    record = EventsRecord

    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self.waiting: deque[tuple[str, Any]] = deque()

    def post(self, event: str, subject: Flock | int) -> None:
        self.waiting.append((event, subject))

    def capture(self, name_of: Naming) -> EventsRecord:
        return EventsRecord([(event, s.name if isinstance(s, Flock) else name_of(s)) for event, s in self.waiting])

    def restore(self, record: EventsRecord, entity_for: Naming) -> None:
        self.waiting.clear()
        for event, recorded in record.waiting:
            if isinstance(recorded, int):
                subject: Any = entity_for(recorded)
            else:
                subject = self._roster.get(recorded) or self._roster.retired.get(recorded)
            if subject and subject != GONE:
                self.post(event, subject)
