"""Filling a simulation from a Scenario."""

from collections.abc import Iterator

import esper

from ecsflock.components import Body, Flock, Kinematic, Target

from ..core import Core
from .orders import Cue, TimetableSystem, give, rule_named, set_rules, written
from .schema import BEHAVIOR_OPTIONS, FlockTable, Scenario, Spawn
from .values import BadValue, Key, ScenarioError, under


def fill(sim: Core, scenario: Scenario) -> None:
    """`sim` is new, has the scenario's size, edges, seed and model, and is in the current esper world."""
    try:
        _fill(sim, scenario)
    except BadValue as error:
        raise ScenarioError.at(scenario.source, error.key, error) from None


def _fill(sim: Core, scenario: Scenario) -> None:
    for name in ("dt", "time_scale"):
        if (value := getattr(scenario.world, name)) is not None:
            with under("world", name):
                setattr(sim, name, value)
    for obstacle in scenario.obstacles:
        sim.add_obstacle(obstacle.make())
    spawned: list[tuple[Key, Spawn, list[int]]] = []
    for number, table in enumerate(scenario.flocks):
        with under("flocks", number, "name"):
            flock = sim.add_flock(table.name, **table.settings)
        with under("flocks", number, "formation"):
            flock.formation = table.formation.make() if table.formation else None
        spawned += _spawn(sim, flock, table, ("flocks", number))
    # From here on, one flock may name another.
    for key, spawn, entities in spawned:
        with under(*key, "targets"):
            _aim(sim, spawn, entities)
    for number, behavior in enumerate(scenario.behaviors):
        with under("behaviors", number):
            sim.add(behavior.make(), **{k: v for k, v in behavior.values.items() if k in BEHAVIOR_OPTIONS})
    later = []
    for number, table in enumerate(scenario.flocks):
        with under("flocks", number):
            later += _instruct(sim, table)
    if later:
        sim.add(TimetableSystem(written(later), sim.dims))


def _spawn(sim: Core, flock: Flock, table: FlockTable, key: Key) -> Iterator[tuple[Key, Spawn, list[int]]]:
    more = [((*key, "spawns", number), spawn) for number, spawn in enumerate(table.spawns)]
    for place, spawn in [(key, table), *more]:
        with under(*place):
            entities = sim.spawn(
                flock,
                spawn.boids if spawn.count is None else spawn.count,
                spawn.at,
                spawn.facing,
                positions=spawn.positions,
                velocities=spawn.velocities,
                rank=spawn.rank,
            )
        for entity in entities if spawn.body else []:
            esper.add_component(entity, Body(**spawn.body or {}))
        for entity in entities if spawn.kinematic else []:
            esper.add_component(entity, Kinematic())
        if spawn.targets is not None:
            yield place, spawn, entities


def _aim(sim: Core, spawn: Spawn, entities: list[int]) -> None:
    given = _leader(sim, spawn.targets) if isinstance(spawn.targets, str) else spawn.targets
    targets = given if isinstance(given, list) else [given] * len(entities)
    for entity, target in zip(entities, targets, strict=True):
        if target != entity:
            esper.add_component(entity, Target(target, spawn.stop_within))


def _leader(sim: Core, name: str) -> int:
    if not sim.flocks[name].count:
        raise ValueError(f"the flock {name!r} has no member to go after")
    return sim.flocks[name].entities[0]


def _instruct(sim: Core, table: FlockTable) -> list[Cue]:
    """Set a flock's rules and give its first orders. Returns those for later, checked now."""
    flock = sim.flocks[table.name]
    later = []
    set_rules(flock, table.custom_rules | {rule_named(flock, name): r for name, r in table.rules.items()})
    for number, (time, order) in enumerate(table.timetable):
        with under("orders", number):
            rules = {n if n in table.custom_rules else rule_named(flock, n): r for n, r in order.rules.items()}
            order = order.model_copy(update={"rules": rules})
            if order.follow:
                with under("follow"):
                    _leader(sim, order.follow)
            if not time:
                give(flock, order)
        if time or table.repeat:
            later.append(Cue(time, table.repeat, table.name, order))
    return later
