"""One running scene, and everything that the controls can do to it."""

import itertools
import math
import traceback
from pathlib import Path

import esper
import numpy as np

from ecsflock.components import SHAPES, Along, Flock, Shape, Square
from ecsflock.engine.compiled import Array

from ..scenarios.exporting import export
from ..scenarios.reading import read
from ..simulation import Simulation
from ..view import View
from .behavior_file import BehaviorFile
from .history import History
from .sizing import Sizing

_ENEMY = "enemy"
_ENEMY_COUNT = 16
_ENEMY_COLORS = ((255, 107, 107), (255, 209, 102), (128, 237, 153), (199, 125, 255))
_worlds = itertools.count(1)


class Scene:
    """It lives in an esper world of its own, which it makes the current one."""

    def __init__(self, source: str | Path, behavior_file: Path | None) -> None:
        self.source = source
        self.scenario = read(source)
        self.sim = Simulation.from_scenario(self.scenario, f"demo {next(_worlds)}", auto=False)
        esper.switch_world(self.sim.world)
        self.view, self.sizing, self.history = View(self.sim, self.scenario), Sizing(self.sim), History()
        self.behavior_file = BehaviorFile(behavior_file, self.sim) if behavior_file else None
        self.paused = False
        self.follow = source == "opening"
        self.selection: list[int] = []
        self.watched: int | None = None
        self.enemy: Flock | None = None
        self.notice = self.failure = ""
        self._chosen: Flock | None = None

    def close(self) -> None:
        """Call it once another scene is current."""
        self.sim.close()
        esper.delete_world(self.sim.world)

    # Time

    def advance(self, elapsed: float) -> None:
        if self.behavior_file:
            self.behavior_file.reload_if_saved()
        self._run(0.0 if self.paused else elapsed)

    def step(self) -> None:
        self.paused = True
        self._run(None)

    def _run(self, elapsed: float | None) -> None:
        try:
            self.sim.step() if elapsed is None else self.sim.advance(elapsed)
        except (Exception, SystemExit) as error:
            if not (self.behavior_file and self.behavior_file.take_blame(error)):
                traceback.print_exc()  # pause and not quit, so that what was tuned can still be exported
                self.paused = True
                self.failure = f"The simulation stopped: {error}"

    def toggle_pause(self) -> None:
        self.paused = not self.paused
        self.failure = ""

    # Flocks

    @property
    def flock(self) -> Flock | None:
        """The one that the controls act on."""
        flocks = list(self.sim.flocks.values())
        return self._chosen if self._chosen in flocks else next(iter(flocks), None)

    def choose(self, flock: Flock) -> None:
        self._chosen = flock
        self.selection = []

    def toggle_enemy(self) -> None:
        sim = self.sim
        if self.enemy is not None and self.enemy in sim.flocks.values():
            sim.remove_flock(self.enemy)
            self.enemy = None
            return
        others = list(sim.flocks.values())
        names = (_ENEMY if number == 1 else f"{_ENEMY} {number}" for number in itertools.count(1))
        color = max(_ENEMY_COLORS, key=lambda c: min([150.0, *(math.dist(c, f.color[:3]) for f in others)]))
        radius = others[0].radius if others else None
        name = next(name for name in names if name not in sim.flocks)
        self.enemy = sim.add_flock(name, color=color, radius=radius, frozen=True, formation=Square())
        sim.spawn(self.enemy, _ENEMY_COUNT, at=self._vacant_place(), facing=math.pi)

    def _vacant_place(self) -> Array:
        """Left or right of the middle, whichever is farther from the chosen flock."""
        flock = self.flock
        size = self.sim.size
        assert flock is not None
        if size is None:
            return np.asarray(np.add(flock.center, (60 * flock.radius, 0)))
        return np.asarray(np.multiply(size, (0.7 if flock.center[0] <= 0.55 * size[0] else 0.3, 0.5, 0.5)[: len(size)]))

    def set_formation(self, flock: Flock, name: str | None) -> None:
        if name is None:
            flock.release()
        else:
            self.reshape(flock, SHAPES[name](spacing=_spacing_of(flock)))

    def reshape(self, flock: Flock, shape: Shape) -> None:
        flock.formation = shape
        self.sizing.make_room()
        if flock.frozen:  # it cannot walk to its new slots
            self.sizing.resize(flock, flock.count)

    # Orders

    def select(self, entities: list[int]) -> None:
        self.selection = entities
        if entities:
            self._chosen = self._main_flock_of(entities)

    def _main_flock_of(self, entities: list[int]) -> Flock:
        boids = self.sim.boids
        index = np.bincount(boids.flock[np.isin(boids.entity, entities)]).argmax()
        return next(flock for flock in self.sim.flocks.values() if flock.index == index)

    def watch(self, entity: int | None) -> None:
        self.watched = entity
        self.sim.watch(entity)

    def _commanded(self) -> Flock | None:
        """Whom an order is for: the selection, made a flock if it is not one, or else the chosen flock."""
        self.follow = False
        self.selection = np.intersect1d(self.selection, self.sim.boids.entity).astype(int).tolist()
        if self.selection:
            self._chosen = main = self._main_flock_of(self.selection)
            if sorted(main.entities) != self.selection:
                shape = None if isinstance(main.formation, Along) else main.formation
                self._chosen = self.sim.group(self.selection)
                self._chosen.formation = shape
        return self.flock

    def move_to(self, point: Array, queue: bool) -> None:
        if flock := self._commanded():
            flock.move_to(point, queue=queue)

    def form_front(self, a: Array, b: Array) -> None:
        """A block whose front rank runs from a to b, and faces to the left of that line."""
        if (flock := self._commanded()) is None or not flock.count:
            return
        spacing = _spacing_of(flock)
        step = spacing or 4 * flock.radius
        (dx, dy) = (b - a)[:2]
        columns = min(round(math.hypot(dx, dy) / step) + 1, flock.count)
        facing = math.atan2(dx, -dy)
        depth = (math.ceil(flock.count / columns) - 1) * step
        back = np.array([math.cos(facing), math.sin(facing), 0.0])[: len(a)] * depth / 2
        flock.formation = Square(columns, spacing=spacing)
        flock.move_to((a + b) / 2 - back, facing=facing)

    def line_up(self, points: list[Array]) -> None:
        if flock := self._commanded():
            flock.formation = Along(points, spacing=_spacing_of(flock))

    def export(self) -> None:
        """Write the scene to a new file in the current folder; never over an old one."""
        stem = Path(self.source).stem.removesuffix("-tuned")
        try:
            text = export(self.sim, self.scenario)
            for number in itertools.count(1):
                path = Path(f"{stem}-tuned{'' if number == 1 else f'-{number}'}.toml").absolute()
                try:
                    with path.open("x", encoding="utf-8") as file:
                        file.write(text)
                except FileExistsError:
                    continue
                self.notice = f"Saved {path}"
                return
        except (OSError, ValueError) as error:
            self.notice = f"Not saved: {error}"


def _spacing_of(flock: Flock) -> float | None:
    return None if flock.formation is None else flock.formation.spacing
