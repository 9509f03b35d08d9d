"""The part of a Simulation that sets up a world and runs it."""

from collections.abc import Iterable, Mapping
from typing import Any, Self, Unpack

import esper
import numpy as np

from ecsflock.components import Flock, FlockSettings, Obstacle, Position, Shape, check_obstacle, checked, only_given
from ecsflock.engine import checks
from ecsflock.engine.compiled import Array, compile_kernels
from ecsflock.engine.spatial.space import Edges, Space
from ecsflock.engine.store import esper_tables
from ecsflock.engine.store.clock import LONGEST_STEP, MOST_TIME_SCALE
from ecsflock.systems import Behavior, Boids, Lineup, Mirror, Obstacles, Store, SyncSystem, drawn_positions, new_store

from . import grouping, spawning
from .driving import Driver
from .models import MODELS, ModelName


class Core:
    """Scenarios fill one of these, and so need not know the Simulation that loads them."""

    def __init__(
        self,
        size: checks.VectorLike | None = None,
        edges: Edges | None = None,
        seed: int = 0,
        model: ModelName | None = None,
        world: str | None = None,
        auto: bool = True,
    ) -> None:
        space = Space.of(size, edges)
        auto = checks.flag(auto, "auto")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise ValueError(f"seed must be a whole number, zero or more, not {seed!r}")
        if not isinstance(world, str | None):
            raise TypeError(f"world must be the name of an esper world, not {world!r}")
        self._model = checks.one_of("formation" if model is None else model, MODELS, "model")
        self._world = world or esper.current_world
        with esper_tables.in_world(self._world):
            if esper.get_processor(SyncSystem):
                raise RuntimeError(
                    f"the esper world {self._world!r} has a simulation already; close() it, or pass another world="
                )
            compile_kernels(space.dims)
            self._store = store = new_store(space, self._world, int(seed))
            store.clock.auto = auto
            self._pipeline = store.state(Lineup).pipeline
            self._driver = Driver(store, self._pipeline)
            for system in MODELS[self._model].systems():
                self._pipeline.add(system)

    def __repr__(self) -> str:
        return f"Simulation(size={self.size}, edges={self.edges!r}, model={self.model!r}, world={self.world!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        """Take the systems, boids, flocks and obstacles out of the world."""
        if self._store.closed or self._world not in esper.list_worlds():
            return
        with esper_tables.in_world(self._world):
            spawning.delete_everything(self._store)
            self._pipeline.clear()
            self._store.watcher.close()
        self._store.closed = True

    @property
    def _open(self) -> Store:
        """The store, up to date with esper."""
        self._check_open()
        self._store.sync()
        return self._store

    @property
    def _unsynced(self) -> Store:
        """The store, for a call that catches up with esper in its own way."""
        self._check_open()
        return self._store

    def _check_open(self) -> None:
        if self._store.closed or self._world not in esper.list_worlds():
            raise RuntimeError("this simulation has been closed, or its esper world deleted; make a new one")

    # What it is

    @property
    def size(self) -> checks.Point | None:
        """The world's sides in world units, or None if it is unbounded. It can be set."""
        return self._store.space.size if any(self._store.space.size) else None

    @size.setter
    def size(self, size: checks.VectorLike) -> None:
        store = self._open
        store.space = Space.of(checks.point(size, "size", self.dims), self.edges)
        for flock in store.roster.values():
            store.roster.commander.unsettle(flock.index)

    @property
    def edges(self) -> Edges:
        """One of "contain", "wrap" or "open"."""
        return self._store.space.edges

    @property
    def dims(self) -> int:
        """2 or 3."""
        return self._store.dims

    @property
    def model(self) -> ModelName:
        """The name of its set of flocking rules."""
        return self._model

    @property
    def world(self) -> str:
        """The name of the esper world that it lives in."""
        return self._world

    @property
    def seed(self) -> int:
        """What `rng` began from; 0 by default."""
        return self._store.seed

    @property
    def rng(self) -> np.random.Generator:
        """Seeded and saved with the simulation, so that game logic which draws from it repeats too."""
        return self._store.rng

    # Flocks and boids

    @property
    def flocks(self) -> Mapping[str, Flock]:
        """By name, oldest first."""
        self._store.sync()
        return self._store.roster

    @property
    def boids(self) -> Boids:
        """Every boid as arrays, as a behavior sees them."""
        return Boids(self._open)

    def add_flock(self, name: str, formation: Shape | None = None, **settings: Unpack[FlockSettings]) -> Flock:
        """Make an empty flock, with no formation by default. `Flock` gives each setting's unit and default."""
        if not isinstance(name, str) or not name:
            raise TypeError(f"a flock's name must be a string that is not empty, not {name!r}")
        given = checked(MODELS[self._model].settings) | only_given(checked(settings))
        flock = self._open.roster.new_flock(name, given)
        flock.formation = formation  # checks the shape, and then enrolls the flock
        return flock

    def remove_flock(self, flock: Flock | str) -> None:
        """Delete a flock and its members."""
        flock = self._own(flock)
        self._store.check_between_steps("remove_flock")
        self._store.roster.remove(flock)

    def _own(self, flock: Flock | str) -> Flock:
        return self._found_in(self._open, flock)

    @staticmethod
    def _found_in(store: Store, flock: Flock | str) -> Flock:
        if isinstance(flock, str):
            return store.roster[flock]
        if not isinstance(flock, Flock) or flock.store is not store:
            raise ValueError(f"{flock!r} is not a flock of this simulation; make one with add_flock")
        if flock._index < 0:
            flock._enroll()
        return flock

    def spawn(
        self,
        flock: Flock | str,
        count: int | None = None,
        at: checks.VectorLike | None = None,
        facing: float | None = None,
        *,
        positions: Any = None,
        velocities: Any = None,
        rank: int = 0,
    ) -> list[int]:
        """Make boids, and return their entities.

        They are scattered, round `at` if given; or start in their slots, if the flock has a formation
        and `at` is given; or are placed at `positions`. Points are in world units, and `velocities` in those a second.
        `facing` is in radians; by default a formation faces +x, and free boids every way. `rank` is 0 by default.
        """
        with esper_tables.in_world(self._world):
            return spawning.spawn(self._own(flock), count, at, facing, positions, velocities, rank)

    def group(self, entities: Iterable[int], name: str | None = None) -> Flock:
        """Make a flock of any boids. Each keeps its body, color and team, and the flock goes when it is empty."""
        with esper_tables.in_world(self._world):
            return grouping.group(self._open, entities, name)

    def add_obstacle(self, shape: Obstacle) -> int:
        """Make an entity of a Circle, Wall, Polygon or TileMap, and return it."""
        check_obstacle(shape, self._open.dims)
        with esper_tables.in_world(self._world):
            return esper.create_entity(shape)

    @property
    def obstacles(self) -> dict[int, Obstacle]:
        """By entity. Of an entity that has several, this shows the first."""
        return {entity: placed[0].obstacle for entity, placed in self._obstacles().by_entity.items()}

    def _obstacles(self) -> Obstacles:
        self._store.sync(admit=False)
        with esper_tables.in_world(self._world):
            self._store.obstacles.refresh()
        return self._store.obstacles

    def mirror(self, component: type) -> None:
        """Keep a game's own x/y component in step with Position, both ways. The game's write wins."""
        if not isinstance(component, type) or component is Position:
            raise TypeError(f"mirror takes the class of the game's own position component, not {component!r}")
        store = self._open
        if component not in store.mirrors:
            with esper_tables.in_world(self._world):
                store.mirrors[component] = Mirror(store, store.boids, component)

    # Systems

    def add[P: esper.Processor](
        self,
        system: P,
        priority: int | None = None,
        *,
        name: str | None = None,
        flocks: Iterable[Flock | str] | Flock | str | None = None,
        having: type | None = None,
    ) -> P:
        """Add a behavior or any other processor, and return it.

        A behavior can be given the `name` of its rule, and be limited to some `flocks` or to entities
        `having` a component.
        """
        self._check_open()
        if not isinstance(system, esper.Processor):
            mend = f"{system.__name__}()" if isinstance(system, type) else "a Behavior"
            raise TypeError(f"add takes an instance of a processor, such as {mend}, not {system!r}")
        options = {key: v for key, v in {"name": name, "flocks": flocks, "having": having}.items() if v is not None}
        if options.keys() - {"name"} and not isinstance(system, Behavior):
            raise TypeError(f"only a Behavior can be limited by flocks or having; {type(system).__name__} is not one")
        priority = None if priority is None else checks.whole(priority, "priority", -(2**31))
        with esper_tables.in_world(self._world):
            self._store.state(Lineup).add(system, priority, **options)
        return system

    def remove(self, system: esper.Processor) -> None:
        """Take out a system. A behavior's weights are kept, in case it comes back."""
        with esper_tables.in_world(self._world):
            self._pipeline.remove(system)

    @property
    def systems(self) -> list[esper.Processor]:
        """In the order in which they run."""
        with esper_tables.in_world(self._world):
            return list(self._pipeline.systems())

    @property
    def timings(self) -> dict[str, float]:
        """The seconds that each system took when it last ran, by name."""
        with esper_tables.in_world(self._world):
            return {name: self._store.timings.get(name, 0.0) for name in self._pipeline.names()}

    def watch(self, entity: int | None) -> None:
        """Record each rule's acceleration on one boid, from the next step on, in `forces`."""
        self._store.watched_entity = entity
        self._store.forces.clear()

    @property
    def forces(self) -> dict[str, checks.Point]:
        """Each rule's acceleration on the watched boid in the last step, in world units a second squared."""
        return dict(self._store.forces)

    # Time

    @property
    def time(self) -> float:
        """Seconds simulated so far."""
        return self._store.clock.time

    @property
    def dt(self) -> float:
        """Seconds in a step of `advance`, and of `step` or `esper.process` when given none. 1/60 by default."""
        return self._store.clock.default_dt

    @dt.setter
    def dt(self, seconds: float) -> None:
        if not 1e-4 <= checks.finite(seconds, "dt") <= LONGEST_STEP:
            raise ValueError(f"dt must be from 0.0001 to {LONGEST_STEP} seconds (not milliseconds), not {seconds!r}")
        self._store.clock.default_dt = float(seconds)

    @property
    def time_scale(self) -> float:
        """1 by default. 0 pauses, and 8 takes eight times as many steps."""
        return self._store.clock.scale

    @time_scale.setter
    def time_scale(self, scale: float) -> None:
        if checks.not_negative(scale, "time_scale") > MOST_TIME_SCALE:
            raise ValueError(f"time_scale must be at most {MOST_TIME_SCALE}, not {scale!r}")
        self._store.clock.scale = float(scale)

    def step(self, dt: float | None = None) -> None:
        """Take one step of `dt` seconds, by default `sim.dt`. None of the game's own processors run."""
        self._check_open()
        self._driver.step(dt)

    def advance(self, elapsed: float) -> int:
        """Take the steps of `dt` that are due after so many seconds, and render once. Returns how many."""
        self._check_open()
        return self._driver.advance(elapsed)

    def drawn_positions(self, entities: Iterable[int]) -> Array:
        """Where to draw these boids: after `advance`, between their last two steps."""
        store = self._open
        return drawn_positions(store).take(grouping.rows_of(store, entities), axis=0)
