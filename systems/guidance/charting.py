"""Charting the map in steps that have work to spare, so that later orders are answered at once."""

from ecsflock.engine.navigation.atlas import Build
from ecsflock.engine.navigation.router import Router

from ..state.store import Store
from ..survey import ground_of, landscape_of
from ..system import Phase, System


class ChartingSystem(System):
    """For the body of the largest flock. Other bodies' charts are built only where their routes go."""

    phase = Phase.PLAN
    keeps_plans = True

    def run(self, store: Store) -> None:
        if ground_of(store) and store.dims == 2 and len(store.boids):
            flocks = store.flocks
            index = (flocks.count * ~flocks.frozen).argmax()
            build = Build.of(int(flocks.layer[index]), int(flocks.terrain[index]), float(flocks.radius[index]))
            store.state(Router).prepare(landscape_of(store), build)
