"""Marking on the map, for routes to go round, the bodies that hold their ground where someone has got stuck."""

import numpy as np

from ecsflock.engine.compiled import Array, Flags, Floats, Table, Vectors
from ecsflock.engine.ground.footprint import Footprint, is_same
from ecsflock.engine.ground.pieces import Block

from ..state.store import Store
from ..state.tables import Role
from ..survey import Survey
from ..system import Phase, System
from .progress import CompanyTable, ProgressTable
from .ways import DetourTable

_BETWEEN_LOOKS = 0.25  # seconds
_STUCK = 0.6  # stalls
_MARGIN = 0.04  # of the sum of the radii, as bodies keep a little apart
_IN_VIEW = 30.0  # radii of the one that is stuck


class PlugTable(Table):
    saved_as = "plug"

    is_plug: Flags
    marked_at: Vectors
    radius: Floats


class PlugSystem(System):
    phase = Phase.SYNC - 10
    keeps_plans = True

    def run(self, store: Store) -> None:
        survey = store.state(Survey)
        is_due = store.clock.steps % store.clock.steps_in(_BETWEEN_LOOKS) == 0
        if store.dims == 2 and is_due and (store.census.guided or survey.marks):
            known = [each for each in survey.marks if each.block == Block.PLUG]
            plugs = [next((old for old in known if is_same(old, new)), new) for new in _footprints(store, bool(known))]
            survey.mark([each for each in survey.marks if each.block != Block.PLUG] + plugs)


def _footprints(store: Store, had_any: bool) -> list[Footprint]:
    """One for each layer and team."""
    boids = store.boids
    progress = store.table(ProgressTable)
    is_guided = boids.role >= Role.SLOT
    stuck = np.flatnonzero(store.table(CompanyTable).is_held & (progress.waited > _STUCK) & is_guided)
    if not (had_any or len(stuck)):
        return []
    plugs = store.table(PlugTable)
    is_fixed = boids.role == Role.FIXED
    holds = boids.solid & (is_fixed | (is_guided & progress.is_standing))
    is_needed = len(stuck) > 0 or (store.table(DetourTable).minds[is_guided] >= Block.PLUG).any()
    has_stayed = np.abs(boids.position - plugs.marked_at).max(axis=1) < 0.5 * boids.radius
    plugs.is_plug &= holds & has_stayed & is_needed
    teams = np.where(is_fixed, 0, boids.team)
    for team in np.unique(boids.team[stuck]).tolist():
        found = _in_view(
            store, stuck[boids.team[stuck] == team], np.flatnonzero(holds & ~plugs.is_plug & (teams != team))
        )
        plugs.is_plug[found] = True
        plugs.radius[found] = boids.radius[found] + _MARGIN * (boids.radius[found] + boids.radius[stuck].max())
        plugs.marked_at[found] = store.space.wrapped(boids.position[found])
    rows = np.flatnonzero(plugs.is_plug)
    rows = rows[np.argsort(boids.id[rows])]
    circles = np.column_stack([plugs.marked_at[rows], plugs.marked_at[rows], plugs.radius[rows]])
    sorts = np.column_stack([boids.layer[rows], teams[rows]])
    layers = store.roster.layers
    return [
        Footprint(circles[(sorts == (layer, team)).all(axis=1)], "", 0.0, layers[layer], block=Block.PLUG, team=team)
        for layer, team in np.unique(sorts, axis=0).tolist()
    ]


def _in_view(store: Store, stuck: Array, holders: Array) -> Array:
    boids = store.boids
    distances, nearest = store.space.tree(boids.position[stuck]).nearest(
        store.space.wrapped(boids.position[holders]), 1
    )
    return np.asarray(holders[distances[:, 0] - boids.radius[holders] < _IN_VIEW * boids.radius[stuck[nearest[:, 0]]]])
