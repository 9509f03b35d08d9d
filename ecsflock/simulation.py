"""The Simulation: the one object that a game holds."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import esper

from ecsflock.components import Flock
from ecsflock.engine import checks
from ecsflock.engine.files import write_whole
from ecsflock.engine.store import esper_tables
from ecsflock.systems import Store, push

from . import queries, rewinding, surveying
from .core import Core
from .rewinding import Checkpoint
from .surveying import Hit, Route

if TYPE_CHECKING:
    from .scenarios import Scenario


class Simulation(Core):
    """Flocks in an esper world. Making one adds its systems to that world.

    `size` of two or three numbers is a 2D or 3D box from the origin, in world units; by default the plane is unbounded.
    `edges` is "contain", the default with a size, "wrap" or "open". `seed` is 0, and `model` "formation", by default.
    `world` is esper's current one by default. With `auto=False`, `esper.process` passes the systems by, and the game
    calls `step` or `advance`.
    """

    @classmethod
    def from_scenario(
        cls, scenario: str | PathLike[str] | Scenario, world: str | None = None, auto: bool = True
    ) -> Simulation:
        """Make a simulation from a scenario file, or from the name of one that ships with ecsflock.

        `world` and `auto` are as for `Simulation`. If the scenario is refused, nothing is left in the esper world.
        """
        from .scenarios import Scenario, fill, read

        scenario = scenario if isinstance(scenario, Scenario) else read(scenario)
        stated = scenario.world
        with _made_whole(stated.size, stated.edges, stated.seed, stated.model, world, auto) as sim:
            fill(sim, scenario)
        return sim

    def push(self, entities: Iterable[int] | int, velocity: Any) -> None:
        """Strike boids: add a velocity in world units a second, or one each, which may take them past `max_speed`.

        It fades at `max_accel`. Walls stop it, and solid boids pass it on. Frozen and Kinematic boids take no notice.
        """
        push(self._open, entities, velocity)

    # Queries for game logic

    def in_circle(self, center: checks.VectorLike, radius: float, flock: Flock | str | None = None) -> list[int]:
        """The boids whose centers are within `radius` world units of a point, nearest first."""
        return queries.in_circle(self._unsynced, center, radius, self._maybe(flock))

    def in_rect(
        self, corner: checks.VectorLike, opposite: checks.VectorLike, flock: Flock | str | None = None
    ) -> list[int]:
        """The boids whose centers are in a rectangle or a box, given any two opposite corners."""
        return queries.in_rect(self._unsynced, corner, opposite, self._maybe(flock))

    def nearest(
        self, point: checks.VectorLike, within: float | None = None, flock: Flock | str | None = None
    ) -> int | None:
        """The boid nearest to a point, or None. `within` is in world units, and unlimited by default."""
        return queries.nearest(self._unsynced, point, within, self._maybe(flock))

    def nearest_enemies(self, within: float | None = None, flock: Flock | str | None = None) -> dict[int, int]:
        """Each boid's nearest of another team, for those with one `within` so many world units, if given."""
        return queries.nearest_enemies(self._open, within, self._maybe(flock))

    # Questions about the map. `flock` gives a layer and a terrain; by default, those of a new flock.

    def find_route(self, start: checks.VectorLike, goal: checks.VectorLike, flock: Flock | str) -> Route:
        """The quickest way between two points for a body of that flock, found at once. Only in the plane."""
        flock = self._own(flock)
        return surveying.find_route(self._store, start, goal, flock)

    def raycast(
        self, start: checks.VectorLike, end: checks.VectorLike, radius: float = 0.0, flock: Flock | str | None = None
    ) -> Hit | None:
        """The first solid obstacle between two points, for a ball of `radius` world units, 0 by default; or None."""
        return surveying.raycast(self._open, start, end, radius, self._maybe(flock))

    def line_of_sight(self, a: Any, b: Any, flock: Flock | str | None = None) -> Any:
        """Whether nothing solid lies between two points. Either may be many points; the answer is then an array."""
        return surveying.line_of_sight(self._open, a, b, self._maybe(flock))

    def is_free(self, points: Any, radius: float = 0.0, flock: Flock | str | None = None) -> Any:
        """Whether a body of `radius` world units, 0 by default, has room at a point. For many, an array."""
        return surveying.is_free(self._open, points, radius, self._maybe(flock))

    def _maybe(self, flock: Flock | str | None) -> Flock | None:
        if flock is None:
            return None
        self._unsynced.sync_but_for_deaths()
        return self._found_in(self._store, flock)

    # Saving

    def _whole(self, call: str) -> Store:
        self._store.check_between_steps(call)
        self._store.check_speed_scales()
        return self._open

    def checksum(self) -> int:
        """A number that stands for the whole state. It is the same on every machine that has made the same calls."""
        return rewinding.checksum(self._whole("checksum"))

    def checkpoint(self) -> Checkpoint:
        """The whole state, in memory, for `rewind`."""
        return rewinding.checkpoint(self._whole("checkpoint"))

    def rewind(self, checkpoint: Checkpoint) -> dict[int, int]:
        """Go back to a checkpoint, as often as need be. Boids that still exist keep their entities and components.

        Returns `{entity at the checkpoint: entity now}` for those that have had to be made again.
        """
        return rewinding.rewind(self._whole("rewind"), checkpoint)

    def entity_of(self, id: int) -> int | None:
        """The entity of the boid with this `FlockMember.id`, or None if there is no such boid now."""
        return queries.entity_of(self._open, id)

    def snapshot(self) -> bytes:
        """The whole state, for a game's own save file."""
        from .saving.archive import pack

        return pack(self._model, self.dims, rewinding.checkpoint(self._whole("snapshot")).records)

    def restore(self, data: bytes) -> dict[int, int]:
        """Go back to a snapshot, keeping the added systems. Returns `{old entity: new entity}`."""
        from .saving.loading import Save

        self._store.check_between_steps("restore")
        return Save(data, "the snapshot").put_into(self._open, self._model, in_place=True)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a snapshot to a file. If that fails, an earlier file of that name is left whole."""
        write_whole(Path(path), self.snapshot())


def load(path: str | PathLike[str], world: str | None = None, auto: bool = True) -> Simulation:
    """Make a simulation from a save file. `world` and `auto` are as for `Simulation`."""
    from .saving.loading import Save

    if isinstance(path, bytes):
        raise TypeError("load takes the path of a file; give the bytes of a snapshot to sim.restore")
    save = Save(Path(path).read_bytes(), str(path))
    with _made_whole(save.size, save.edges, 0, save.model, world, auto) as sim:
        save.put_into(sim._open, sim.model, in_place=False)
    return sim


@contextmanager
def _made_whole(*arguments: Any) -> Iterator[Simulation]:
    """A new simulation to fill. If that fails, nothing is left behind."""
    worlds = esper.list_worlds()
    sim = Simulation(*arguments)
    try:
        with esper_tables.in_world(sim.world):
            yield sim
    except BaseException:
        sim.close()
        if sim.world not in worlds:
            esper.delete_world(sim.world)
        raise
