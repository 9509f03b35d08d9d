"""Writing down a simulation's state."""

import numpy as np

from ecsflock.components import OBSTACLES, DataTable, Flock, Store
from ecsflock.engine.compiled import Array, Table
from ecsflock.systems import BEHAVIORS, BuiltIn, Pipeline, SurveySystem, ground_of, lattices_of, obstacles_in_world

from .archive import VERSION, BehaviorRecord, DealRecord, FlockRecord, GroundRecord, Header, Thing, pack
from .things import describe_shape, kind_of, plain

CLOCK = ("default_dt", "scale", "steps", "time", "owed", "between", "searched", "sorted_at", "strays")
PENDING = ("to_deal", "to_start", "to_route", "following", "to_halt", "emptied")
NOT_PLAIN = ("legs", "track", "deal")  # the parts of a Plan that are saved apart
GONE = 10**12  # stands for a chased entity that has been deleted, but not yet missed
DEAL = ("entities", "wishes", "ranks")


def table_name(table: type[Table]) -> str:
    return f"data/{table.__name__}" if issubclass(table, DataTable) else table.__name__.removesuffix("Table").lower()


def capture(store: Store, model: str) -> bytes:
    systems, arrays = store.shared[Pipeline].systems(), {}
    for system in systems:
        if isinstance(system, SurveySystem):
            system.refresh(store)
    tables = [table for table in store.tables.values() if table.lasting]
    for table in (*tables, store.anchors):
        for name, column in table.columns().items():
            if column.view(np.uint8).any() or isinstance(table, DataTable):  # a missing column is zeros
                arrays[f"{table_name(type(table))}/{name}"] = column
    for derived in ("boid/key", "target/key"):
        arrays.pop(derived, None)
    if "target/entity" in arrays:
        chased, which = np.unique(arrays["target/entity"], return_inverse=True)
        arrays["target/entity"] = np.array([entity and _or_gone(store, entity) for entity in chased.tolist()])[which]
    if waypoints := {entity: ahead for entity, ahead in sorted(store.waypoints.items()) if entity in store.key_of}:
        arrays["waypoints/entity"] = np.repeat(list(waypoints), [len(ahead) for ahead in waypoints.values()])
        arrays["waypoints/point"] = np.concatenate(list(waypoints.values()))
    ground, pending = ground_of(store), {name: getattr(store.roster, name) for name in PENDING}
    store.clock.searched = lattices_of(store).last_turn
    header = Header(
        version=VERSION,  # type: ignore[arg-type]
        size=store.space.size if any(store.space.size) else None,
        edges=store.space.edges,
        model=model,
        boids=len(store.boids),
        flock_rows=len(store.flocks),
        clock={name: getattr(store.clock, name) for name in CLOCK},
        seed=store.seed,
        rng=dict(store.rng.bit_generator.state),
        teams=store.roster.teams,
        flocks=[_flock(store, flock, arrays) for flock in store.roster.values()],
        pending={name: sorted(queue) if isinstance(queue, set) else queue for name, queue in pending.items()},
        obstacles={
            entity: Thing(kind=kind_of(shape, OBSTACLES) or "", values=plain(shape.settings, "an obstacle", arrays))
            for entity, shape in obstacles_in_world().items()
        },
        ground=None
        if ground is None
        else GroundRecord(
            born=ground.born,
            largest_body=ground.largest_body,
            lattices=[(each.radius, each.stage, each.used) for each in lattices_of(store).kept],
        ),
        behaviors=[_behavior(s, arrays) for s in systems if kind_of(s, BEHAVIORS)],
        tables=[table_name(type(table)) for table in tables],
        arrays=list(arrays),
    )
    return pack(header, arrays)


def _or_gone(store: Store, entity: int) -> int:
    return entity if entity in store.key_of or store.locate(entity) else GONE


def _flock(store: Store, flock: Flock, arrays: dict[str, Array]) -> FlockRecord:
    index, plan, book = flock.index, flock.plan, store.rules
    if plan.track is not None:
        arrays[f"track/{index}"] = plan.track
    if deal := plan.deal:
        parts = {name: getattr(deal, name) for name in DEAL} | {
            "offsets": deal.slots.offsets,
            "facings": deal.slots.facings,
        }
        arrays |= {f"deal/{index}/{name}": part for name, part in parts.items()}
    return FlockRecord(
        name=flock.name,
        index=index,
        entity=flock.entity,
        settings=flock.settings,
        rules={name: (float(book.weight[name][index]), bool(book.enabled[name][index])) for name in book.weight},
        formation=None if flock.formation is None else describe_shape(flock.formation, arrays),
        legs=[leg._replace(goal=_or_gone(store, leg.goal)) if isinstance(leg.goal, int) else leg for leg in plan.legs],
        plan={name: value for name, value in vars(plan).items() if name not in NOT_PLAIN},
        deal=DealRecord(spacing=deal.slots.spacing, mend=deal.mend, steps=deal.steps) if deal else None,
    )


def _behavior(behavior: BuiltIn, arrays: dict[str, Array]) -> BehaviorRecord:
    return BehaviorRecord(
        kind=kind_of(behavior, BEHAVIORS) or "",
        values=plain({name: getattr(behavior, name) for name in behavior.parameters}, behavior.name, arrays),
        name=behavior.name,
        flocks=None
        if behavior.flocks is None
        else [flock.name for flock in behavior.chosen_flocks if flock.index >= 0],
        priority=behavior.priority,
        having=behavior.having is not None,
    )
