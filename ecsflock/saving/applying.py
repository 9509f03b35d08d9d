"""Putting a checked save into a store."""

import gc
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper
import numpy as np

from ecsflock.components import (
    Body,
    BodyTable,
    Flock,
    FormationSlot,
    Kinematic,
    Leg,
    Plan,
    Slots,
    SlotTable,
    Store,
    Target,
    TargetTable,
    checked,
    data,
)
from ecsflock.engine.compiled import Array
from ecsflock.engine.navigation.lattice import Lattice
from ecsflock.engine.store import esper_tables
from ecsflock.systems import Deal, Pipeline, SurveySystem, ground_of, lattices_of

from ..spawning import delete_everything
from .archive import FlockRecord
from .capture import GONE
from .checking import Save


def restore(save: Save, store: Store, model: str, in_place: bool) -> dict[int, int]:
    """Replace all that the store holds. Returns `{old entity: new entity}`."""
    if (save.space.dims, save.header.model) != (store.dims, model):
        raise ValueError(
            f"the snapshot is of a {save.space.dims}D {save.header.model!r} simulation, "
            f"but this one is {store.dims}D {model!r}; restore it into one of its own kind"
        )
    flocks = {**store.roster.retired, **store.roster}
    with esper_tables.in_world(store.world), _collector_paused():
        delete_everything(store)
        return _fill(save, store, flocks, set(esper.get_entities()) if in_place else set())


@contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk every boid's components over and over, which takes longer than the restore."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _fill(save: Save, store: Store, flocks_before: dict[str, Flock], outsiders: set[int]) -> dict[int, int]:
    """`flocks_before` are used again by name. `outsiders` are the game's entities that may still be chased."""
    header, roster = save.header, store.roster
    store.space, store.seed, store.rng.bit_generator.state = save.space, header.seed, header.rng
    roster.start_over(header.teams, header.flock_rows)
    flocks = [_enroll(save, store, record, flocks_before.get(record.name)) for record in header.flocks]
    renamed = {record.entity: flock.entity for record, flock in zip(header.flocks, flocks, strict=True)}
    renamed |= {entity: esper.create_entity(shape) for entity, shape in sorted(save.obstacles.items())}
    renamed |= _create_boids(save, store)
    vars(store.clock).update(header.clock)
    known = {entity: entity for entity in {*outsiders, GONE}} | renamed
    _retarget(store, known)

    for name, column in save.anchors.columns().items():
        getattr(store.anchors, name)[:] = column
    for name, indices in header.pending.items():
        setattr(roster, name, type(getattr(roster, name))(indices))
    for record, flock in zip(header.flocks, flocks, strict=True):
        _resume(save, store, record, flock, known)
    entities = save.arrays.get("waypoints/entity", np.empty(0))
    points = save.arrays.get("waypoints/point", np.empty(0))
    walkers, starts = np.unique(entities, return_index=True)
    store.waypoints = dict(zip(_looked_up(walkers, known).tolist(), np.split(points, starts[1:]), strict=False))
    _resume_behaviors(save, store, known)
    _resume_ground(save, store)
    return renamed


def _looked_up(entities: Array, known: dict[int, int]) -> Array:
    return np.array([known.get(entity, 0) for entity in entities.tolist()], np.int64)


def _enroll(save: Save, store: Store, record: FlockRecord, flock: Flock | None) -> Flock:
    flock = flock or Flock(store, record.name, {})
    flock._given, flock._formation, flock.plan = checked(record.settings), save.shapes[record.name], Plan()
    flock.plan.legs = deque(Leg(*leg) for leg in record.legs)
    store.roster.enroll(flock, record.index)
    for name, (weight, enabled) in record.rules.items():
        store.rules.reserve(name)
        store.rules.weight[name][record.index], store.rules.enabled[name][record.index] = weight, enabled
    store.rules.changed()
    return flock


def _create_boids(save: Save, store: Store) -> dict[int, int]:
    boids, (rows, keys) = store.boids, store.append(save.header.boids)
    for kind, table in save.tables.items():
        for name, column in table.columns().items():
            getattr(store.table(kind), name)[:] = column
    boids.key[:] = keys
    oldest_first = np.argsort(boids.entity)  # so that every flock lists its members in the same order
    old = boids.entity[oldest_first].tolist()
    new = store.binder.create(oldest_first, boids.key[oldest_first].tolist())
    store.flocks.count[:] = np.bincount(boids.flock, minlength=len(store.flocks))
    store.dress(rows)

    wearers: dict[Any, Array] = {Kinematic: boids.kinematic}
    if BodyTable in save.tables:
        wearers[Body] = np.any(list(store.table(BodyTable).columns().values()), axis=0)
    if TargetTable in save.tables:
        wearers[Target] = store.table(TargetTable).active
    if SlotTable in save.tables:
        shaped = [flock.index for flock in store.roster.values() if flock.formation is not None]
        wearers[FormationSlot] = store.table(SlotTable).placed & np.isin(boids.flock, shaped)
    wearers |= {kind: store.table(kind._table).present for kind in data.kinds.values() if kind._table in save.tables}
    for kind, has_it in wearers.items():
        store.binder.give(kind, rows[has_it])
    return dict(zip(old, new, strict=True))


def _retarget(store: Store, known: dict[int, int]) -> None:
    """A Target on an entity that is not here becomes one on the point where that was last seen."""
    if TargetTable in store.tables:
        targets = store.table(TargetTable)
        rows = np.flatnonzero(targets.entity)
        targets.entity[rows] = _looked_up(targets.entity[rows], known)
        targets.key[rows] = _looked_up(targets.entity[rows], store.key_of)


def _resume(save: Save, store: Store, record: FlockRecord, flock: Flock, known: dict[int, int]) -> None:
    plan, index = flock.plan, flock.index
    vars(plan).update(record.plan)
    last_seen = tuple(store.anchors.goal[index].tolist())
    plan.legs = deque(
        leg._replace(goal=known.get(leg.goal, last_seen)) if isinstance(leg.goal, int) else leg for leg in plan.legs
    )
    plan.track, store.roster.tracks_changed = save.arrays.get(f"track/{index}"), True
    if record.deal:
        entities, wishes, ranks, offsets, facings = save.deal(index)
        dead = -1 - np.arange(len(entities))  # those that have died since must still differ
        entities = np.where(found := _looked_up(entities, known), found, dead)
        plan.deal = Deal(
            entities, wishes, ranks, Slots(offsets, facings, record.deal.spacing), record.deal.mend, record.deal.steps
        )


def _resume_behaviors(save: Save, store: Store, known: dict[int, int]) -> None:
    pipeline = store.shared[Pipeline]
    present = {getattr(system, "name", None): system for system in pipeline.systems()}
    for record, behavior in zip(save.header.behaviors, save.behaviors, strict=True):
        values = {name: getattr(behavior, name) for name in behavior.parameters}
        if isinstance(target := values.get("target"), int):
            values["target"] = known.get(target)
        elif isinstance(target, str) and target not in store.roster:
            values["target"] = None
        if record.name not in present and not record.having:
            pipeline.add(behavior, record.priority, **values, name=record.name, flocks=record.flocks)
        elif isinstance(present.get(record.name), type(behavior)):
            vars(present[record.name]).update(values)


def _resume_ground(save: Save, store: Store) -> None:
    """Have ready the lattices that were ready, or later routes would come a step late."""
    store.sync()
    for system in store.shared[Pipeline].systems():
        if isinstance(system, SurveySystem):
            system.resume(store, save.header.ground.largest_body if save.header.ground else 0.0)
    lattices_of(store).last_turn = store.clock.searched
    if (record := save.header.ground) and (ground := ground_of(store)):
        ground.born = record.born
        for radius, stages, step in record.lattices[:8]:
            if 0 < radius <= 1.01 * ground.largest_body and store.dims == 2:
                lattices_of(store).kept.append(lattice := Lattice(ground, radius, store.clock.steps))
                lattice.build(stages)
                lattice.used = step
