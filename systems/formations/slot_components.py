"""Giving members their FormationSlots, and taking them away."""

from ecsflock.components import FormationSlot
from ecsflock.engine.compiled import Array
from ecsflock.engine.store.esper_tables import in_world
from ecsflock.engine.store.handle import Values

from ..state.bindings import StoreBinding
from ..state.store import Store
from .tables import SlotTable


class SlotBinding(StoreBinding):
    kind = FormationSlot
    marked_in = (SlotTable, "shown")
    ours_to_give = True

    def read(self, rows: Array) -> list[Values]:
        slots = self.store.table(SlotTable)
        offsets = map(tuple, slots.offset[rows].tolist())
        return list(zip(slots.index[rows].tolist(), offsets, slots.facing[rows].tolist(), strict=True))

    def write(self, rows: Array, values: list[Values]) -> None:
        """One that the game has put on a boid shows that boid's own slot."""
        self.store.table(SlotTable).shown[rows] = True

    def erase(self, rows: Array) -> None:
        self.store.table(SlotTable).shown[rows] = False


def show_slots(store: Store, rows: Array) -> None:
    """Give these members their FormationSlots."""
    shown = store.table(SlotTable).shown
    store.binder.bindings[FormationSlot].give(rows[~shown[rows]])
    shown[rows] = True


def hide_slots(store: Store, rows: Array) -> None:
    if SlotTable in store.tables:
        with in_world(store.world):
            store.binder.bindings[FormationSlot].take(rows)
        store.table(SlotTable).shown[rows] = False
