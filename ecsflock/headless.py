"""Playing a simulation without a window, and reporting what happened."""

import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import esper

from ecsflock.components import Flock, FlockMember
from ecsflock.engine.store import esper_tables

from .measures import Measures
from .scenarios.schema import Scenario
from .simulation import Simulation

Progress = Callable[[int, int], None]
_WORDS = {
    "flock_formed": "formed up",
    "flock_waypoint": "passed a waypoint",
    "flock_arrived": "arrived",
    "flock_blocked": "is blocked",
    "flock_emptied": "has no members left",
    "boid_arrived": "{count} reached a target",
    "boid_blocked": "{count} found no way to a target",
    "target_lost": "{count} lost a target",
}
_SHORTEST_SHOW, _LONGEST_SHOW = 10.0, 60.0  # seconds


@dataclass
class Report:
    time: float
    steps: int
    events: Counter[tuple[float, str, str]]  # how many were sent, by time, event and flock
    flocks: dict[str, dict[str, Any]]

    def as_data(self) -> dict[str, Any]:
        events = [
            {"time": time, "event": event, "flock": flock, "count": count}
            for (time, event, flock), count in self.events.items()
        ]
        return {"time": self.time, "steps": self.steps, "flocks": self.flocks, "events": events}

    def as_text(self) -> str:
        lines = [
            f"{time:7.2f} s  {flock}: {_WORDS[event].format(count=count)}"
            for (time, event, flock), count in self.events.items()
        ]
        lines.append(f"After {self.time:.2f} s ({self.steps:,} steps):")
        for name, flock in self.flocks.items():
            center = ", ".join(str(round(part)) for part in flock["center"])
            lines.append(
                f"  {name}: {flock['count']:,} boid{'s' * (flock['count'] != 1)}, {flock['state']}, "
                f"center ({center}), polarization {flock['polarization']:.2f}"
            )
        return "\n".join(lines)


def play(
    sim: Simulation,
    steps: int,
    progress: Progress,
    after_step: Callable[[int], None] | None = None,
    until: Callable[[], bool] | None = None,
) -> Report:
    """Take this many steps, or fewer if `until` comes true. `after_step` is given the number taken."""
    events = Counter[tuple[float, str, str]]()
    taken = 0

    def hear(event: str, subject: Flock | int) -> None:
        if not isinstance(subject, Flock):  # a boid's entity, or a flock's
            member = esper_tables.component_of(subject, FlockMember)
            subject = member.flock if member else esper.component_for_entity(subject, Flock)
        events[round(sim.time, 6), event, subject.name] += 1

    handlers = [partial(hear, event) for event in _WORDS]  # esper forgets them once nothing else holds them
    with esper_tables.in_world(sim.world):
        for event, handler in zip(_WORDS, handlers, strict=True):
            esper.set_handler(event, handler)
        while taken < steps and not (until and until()):
            sim.step()
            taken += 1
            if after_step:
                after_step(taken)
            progress(taken, steps)
    return Report(round(sim.time, 6), taken, events, {n: _describe(f) for n, f in sim.flocks.items()})


def play_to_the_end(sim: Simulation, scenario: Scenario, progress: Progress) -> Report:
    """Until every order has been given and carried out, within limits."""
    last_order = max((time for flock in scenario.flocks for time, _ in flock.timetable), default=0.0)

    def is_over() -> bool:
        waiting = sim.time + sim.dt / 2 < max(_SHORTEST_SHOW, last_order + sim.dt)
        return not waiting and not any(flock.busy for flock in sim.flocks.values())

    return play(sim, math.ceil(_LONGEST_SHOW / sim.dt), progress, until=is_over)


def _describe(flock: Flock) -> dict[str, Any]:
    return {
        "count": flock.count,
        "center": list(flock.center),
        "state": str(flock.state),
        "heading": flock.heading,
        "polarization": Measures(flock).polarization,
    }
