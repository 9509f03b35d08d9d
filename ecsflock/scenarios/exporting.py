"""Writing a simulation's settings as a scenario file."""

from itertools import groupby
from typing import Any

import esper
import numpy as np
import tomli_w

from ecsflock.components import SETTINGS, Body, Flock, FlockMember, Kinematic, Obstacle, Target
from ecsflock.engine.store import esper_tables
from ecsflock.systems import Behavior, BuiltIn, kind_of, plan_of, store_of

from ..core import Core
from ..models import MODELS
from .plain import Toml, plain, stated_in
from .schema import BEHAVIOR, BODY_KEYS, OBSTACLE, SHAPE, Changes, FlockTable, Scenario, Spawn
from .values import Catalog


def export(sim: Core, scenario: Scenario | None = None) -> str:
    """TOML that loads to the same settings.

    Give the `scenario` that it was built from to keep its title, view, starting places and timed orders.
    """
    scenario = scenario or Scenario()
    stated = {table.name: table for table in scenario.flocks}
    with esper_tables.in_world(sim.world):
        behaviors = [table for system in sim.systems if (table := _behavior(sim, system))]
        of_model = {type(system).__name__ for system in MODELS[sim.model].systems()}
        rules = {behavior["name"] for behavior in behaviors} | {
            system.name
            for system in sim.systems
            if isinstance(system, Behavior) and type(system).__name__ in of_model and _is_ours(system)
        }
        document = {
            "title": scenario.title or None,
            "description": scenario.description or None,
            "world": {
                "size": sim.size,
                "edges": sim.edges,
                "model": sim.model,
                "seed": sim.seed,
                "dt": None if sim.dt == 1 / 60 else sim.dt,
                "time_scale": scenario.world.time_scale,
            },
            "view": scenario.view,
            "flocks": [_flock(sim, flock, rules, stated.get(flock.name)) for flock in sim.flocks.values()],
            "behaviors": behaviors,
            "obstacles": [_obstacle(placed.obstacle) for placed in sim._obstacles().all()],
        }
    return tomli_w.dumps(plain({key: part for key, part in document.items() if part != []}))


def _is_ours(system: Behavior) -> bool:
    return type(system).steer.__module__.startswith("ecsflock.systems")


def _counts_as(thing: object, ours: type) -> bool:
    """A game's subclass of an obstacle acts as its parent does; of a shape or a behavior, perhaps not."""
    return isinstance(thing, ours) if isinstance(thing, Obstacle) else type(thing) is ours


def _described(thing: object, catalog: Catalog, values: Toml) -> Toml:
    kind = next((name for name, ours in catalog.classes.items() if _counts_as(thing, ours)), None)
    if kind is None:
        raise ValueError(f"cannot export {type(thing).__name__}: a scenario holds only the built-in shapes")
    parameters = catalog.parameters(kind)
    return {catalog.tag: kind} | {k: v for k, v in values.items() if v is not parameters[k].default}


def _obstacle(obstacle: Obstacle) -> Toml:
    table = _described(obstacle, OBSTACLE, obstacle.settings)
    if "blocked" in table:
        table["blocked"] = ["".join(row) for row in np.where(table["blocked"], "#", ".")]
    return table


def _behavior(sim: Core, system: esper.Processor) -> Toml | None:
    """None for one that a file cannot state: a user's own, one limited by `having`, or one with no target."""
    if not isinstance(system, BuiltIn) or not kind_of(system, dict(BEHAVIOR.classes)) or system.having:
        return None
    values = system._arguments
    if "target" in values:
        values["target"] = _place(sim, values["target"])
        if values["target"] is None:
            return None
    flocks = None if system.flocks is None else [f.name for f in system.chosen_flocks if f.index >= 0]
    priority = None if system.priority == system.phase else int(system.priority)
    return _described(system, BEHAVIOR, values) | {"name": system.name, "flocks": flocks, "priority": priority}


def _place(sim: Core, target: Any) -> str | list[float] | None:
    """A file knows no entities, so a boid becomes its flock, and any other entity the point where it is."""
    if isinstance(target, int) and esper.entity_exists(target):
        member = esper_tables.component_of(target, FlockMember)
        target = member.flock if member else target
    target = target.name if isinstance(target, Flock) else target
    if isinstance(target, str):
        return target if target in sim.flocks else None
    found = sim.boids.locate(target)
    return None if found is None else found[0].tolist()


def _flock(sim: Core, flock: Flock, known_rules: set[str], stated: FlockTable | None) -> Toml:
    shape = flock.formation
    rules: dict[bool, Toml] = {True: {}, False: {}}
    for name, (weight, enabled) in store_of(flock).rules.unusual(flock.index).items():
        rules[name in known_rules][name] = weight if enabled else {"weight": weight, "enabled": False}
    if stated and stated.total == flock.count:
        start = {k: v for k, v in stated_in(stated).items() if k in [*Spawn.model_fields, "spawns"]}
    else:
        start = _members(sim, flock)
    return {
        "name": flock.name,
        **start,
        **flock.settings,
        "formation": None if shape is None else _described(shape, SHAPE, vars(shape)),
        "rules": rules[True],
        "custom_rules": rules[False],
        "orders": _orders(sim, flock, stated) or None,
        "repeat": stated.repeat if stated else None,
    }


def _members(sim: Core, flock: Flock) -> Toml:
    """Ordinary members are only counted. If any is set apart, all are placed where they now are."""
    traits = [_traits(sim, entity) for entity in flock.entities]
    if not any(traits) and not flock.frozen:
        is_placed = flock.count and (flock.formation or flock.waypoints)
        return {"count": flock.count} | ({"at": flock.center, "facing": flock.heading} if is_placed else {})
    members = zip(traits, flock.positions.tolist(), strict=True)
    runs = groupby(members, key=lambda member: member[0])
    return {"spawns": [{"positions": [position for _, position in run], **shared} for shared, run in runs]}


def _traits(sim: Core, entity: int) -> Toml:
    traits: Toml = {}
    if rank := esper_tables.component_of(entity, FlockMember).rank:
        traits["rank"] = rank
    if body := esper_tables.component_of(entity, Body):
        traits["body"] = {key: getattr(body, key) for key in BODY_KEYS}
    if (target := esper_tables.component_of(entity, Target)) and (place := _place(sim, target.target)):
        traits |= {"targets": place, "stop_within": target.stop_within or None}
    if esper_tables.component_of(entity, Kinematic) is not None:
        traits["kinematic"] = True
    return traits


def _orders(sim: Core, flock: Flock, stated: FlockTable | None) -> list[Toml]:
    """The scenario's orders. One that the flock has been given since replaces those at the start."""
    timetable = stated.timetable if stated else []
    moves = list[Toml]()
    later = [stated_in(order) | {"time": time} for time, order in timetable if time]
    # What the first orders changed is now among the flock's own keys, perhaps tuned since. So only
    # later rounds make those changes.
    for first in (stated_in(order) for time, order in timetable if not time):
        changes = {key: first.pop(key) for key in list(first) if key in [*Changes.model_fields, *SETTINGS]}
        if changes and stated and stated.repeat:
            later.append(changes | {"time": stated.repeat})
        if first.keys() - {"time"}:
            moves.append(first)
    given = [order for time, order in timetable if time <= sim.time]
    if flock.waypoints:
        points = {point for order in given for point in [order.to, *(order.patrol or [])]}
        is_scripted = points.issuperset(flock.waypoints)
    else:
        is_scripted = any(order.halt or order.release for order in given)
    return (moves if is_scripted else _standing_order(sim, flock)) + later


def _standing_order(sim: Core, flock: Flock) -> list[Toml]:
    legs = plan_of(flock).legs
    orders = list[Toml]()
    if plan_of(flock).loops and len(legs) > 1:
        return [{"patrol": [leg.goal for leg in legs], "speed": legs[0].speed}]
    for leg in legs:
        place = _place(sim, leg.goal)
        if isinstance(place, str):
            orders.append({"follow": place, "distance": leg.stop_within, "speed": leg.speed})
        elif place:
            orders.append({"to": place, "facing": leg.facing, "speed": leg.speed})
    return orders
