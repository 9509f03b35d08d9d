"""Making a flock of any selection of boids."""

import itertools
from collections.abc import Iterable

import numpy as np

from ecsflock.components import Body, Flock
from ecsflock.engine.compiled import Array
from ecsflock.systems import Behavior, BodyTable, Lineup, Store


def rows_of(store: Store, entities: Iterable[int]) -> Array:
    try:
        return store.rows.of(list(entities))
    except KeyError as error:
        raise ValueError(
            f"entity {error} is not a boid of this simulation; it needs a Position, a Velocity and a FlockMember"
        ) from None


def group(store: Store, entities: Iterable[int], name: str | None) -> Flock:
    rows = np.unique(rows_of(store, entities))
    if not len(rows):
        raise ValueError("group needs at least one boid")
    sources, source_of, sizes = np.unique(store.boids.flock[rows], return_inverse=True, return_counts=True)
    flocks = [store.roster.by_index[index] for index in sources.tolist()]
    main = flocks[sizes.argmax()]
    names = (f"group {number}" for number in itertools.count(1))
    name = next(n for n in names if n not in store.roster) if name is None else str(name)
    flock = store.roster.new_flock(name, main.settings | {"color": main.color, "team": main.team})
    flock._temporary = True
    store.roster.check_name(flock)
    with store.changing:
        store.roster.enroll(flock)
        store.rules.enroll(flock.index, store.rules.tuned[main.index])
        for system in store.state(Lineup).pipeline.systems():
            if isinstance(system, Behavior) and main in system.chosen_flocks:
                system.flocks = [*(each for each in system.chosen_flocks if each.index >= 0), flock]
        for number, source in enumerate(flocks):
            _keep_bodies(store, rows[source_of == number], source, flock)
        store.roster.enlist(rows, np.full(len(rows), flock.index), store.boids.rank[rows])
    return flock


def _keep_bodies(store: Store, rows: Array, source: Flock, flock: Flock) -> None:
    """Write down in each boid's Body whatever it had from its old flock that the new one would change."""
    traits = [trait for trait in Body._attributes if getattr(source, trait) != getattr(flock, trait)]
    if "mass" in traits and "mass" not in source.settings | flock.settings:  # it follows from the radius in both
        traits.remove("mass")
    if not traits:
        return
    bodies = store.table(BodyTable)
    for trait in traits:
        column = getattr(bodies, trait)
        is_given = getattr(bodies, f"has_{trait}", None)
        unset = rows[column[rows] == 0 if is_given is None else ~is_given[rows]]
        if trait in ("radius", "max_speed", "turn_rate", "turn_radius"):
            column[unset] = np.nan_to_num(getattr(source, trait), posinf=0.0)
        else:
            column[unset] = getattr(store.boids, trait)[unset] + (1 if trait in ("terrain", "layer") else 0)
        if is_given is not None:
            is_given[unset] = True
    bodies.present[rows] = True
    store.binder.bindings[Body].give(rows)
