"""A store with every feature's state and components in it."""

from ecsflock.components import Data
from ecsflock.engine.navigation.router import Router
from ecsflock.engine.spatial.space import Space

from .formations.agenda import Agenda
from .formations.commands import Commands
from .formations.slot_components import SlotBinding
from .guidance.target_binding import TargetBinding
from .guidance.waypoints import Waypoints
from .lineup import Lineup
from .state.bindings import (
    BodyBinding,
    DataBinding,
    HeadingBinding,
    KinematicBinding,
    MemberBinding,
    PositionBinding,
    VelocityBinding,
)
from .state.store import Store
from .survey import Survey


def new_store(space: Space, world: str, seed: int) -> Store:
    """Call it in that world."""
    store = Store(space, world, seed)
    store.keep(Survey(store, store.keep(Router())))
    store.roster.commander = Commands(store, store.keep(Agenda(store)))
    store.keep(Waypoints(store))
    store.keep(Lineup(store))
    # Each may read what those before it have written.
    kinds = PositionBinding, VelocityBinding, HeadingBinding, MemberBinding, BodyBinding, KinematicBinding
    for binding in (*kinds, TargetBinding, SlotBinding):
        store.binder.register(binding(store))
    store.binder.register_family(Data, lambda kind: DataBinding(store, kind))
    store.binder.renew()
    return store
