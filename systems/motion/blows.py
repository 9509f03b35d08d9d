"""Blows: sudden changes of velocity, past max_speed too. Blending lets them fade, and contacts pass them on."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ecsflock.engine import checks
from ecsflock.engine.vectors import norms

from ..state.store import Store
from ..state.tables import Role


def push(store: Store, entities: Iterable[int] | int, velocity: Any) -> None:
    listed = list(entities) if isinstance(entities, Iterable) else [entities]
    for entity in listed:
        if not checks.is_entity(entity) or entity not in store.rows.key_of:
            raise ValueError(f"push takes boids, and {entity!r} is not one")
    if np.ndim(velocity) > 1 or not (listed or np.size(velocity)):
        blows = checks.points(velocity, "velocity", store.dims)
        if len(blows) != len(listed):
            raise ValueError(f"push takes one velocity, or one for each of the {len(listed)} boids, not {len(blows)}")
    else:
        blows = np.tile(checks.point(velocity, "velocity", store.dims), (len(listed), 1))
    boids = store.boids
    rows = store.rows.of(listed)
    is_moved = (boids.role[rows] != Role.FIXED) & blows.any(axis=1)
    rows = rows[is_moved]
    store.loans.call_in()
    with store.changing:
        np.add.at(boids.velocity, rows, blows[is_moved])
        np.add.at(boids.reeling, rows, norms(blows[is_moved]))
        # A tap does not lend the force of a blow to all its walking.
        speeds = norms(boids.velocity[rows])
        top_speeds = boids.max_speed[rows] * boids.ground_speed[rows] * boids.speed_scale[rows]
        boids.reeling[rows] = np.where(speeds > top_speeds, speeds, np.minimum(speeds, boids.reeling[rows]))
