"""Every boid's position and velocity over time, as an .npz or a .csv."""

import csv
import io
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from ecsflock.engine.files import write_whole

from .simulation import Simulation

MOST_ROWS = 20_000_000
# A spreadsheet reads a cell as a formula, a number, a truth value or a date, unless it starts like a word.
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_STAYS_TEXT = re.compile(rf"(?!(true|false|nan|inf)\s*$|({_MONTH})[a-z]*\W*\d)[^\W\d]", re.IGNORECASE)


class Tracks:
    """Samples at the start, about `every` so many seconds, and after the last of `steps` steps."""

    def __init__(self, sim: Simulation, path: Path, steps: int, every: float) -> None:
        if path.suffix.lower() not in (".npz", ".csv"):
            raise ValueError(f"cannot write tracks to {path}: the name must end in .npz or .csv")
        self._sim = sim
        self._path = path
        self._steps = steps
        self._stride = max(1, round(every / sim.dt))
        samples = -(-steps // self._stride) + 1
        boids = len(sim.boids)
        if samples * max(boids, 1) > MOST_ROWS:
            raise ValueError(
                f"{samples:,} samples of {boids:,} boids are over the limit of {MOST_ROWS:,} rows; "
                "raise --every or lower --seconds"
            )
        names = {f.index: name for name, f in sim.flocks.items()}
        order = np.argsort(sim.boids.entity)
        self._entities = sim.boids.entity[order]
        self._flocks = [names[index] for index in sim.boids.flock[order].tolist()]
        self._times: list[float] = []
        self._motion = np.empty((2, samples, boids, sim.dims))
        self.sample(0)

    def sample(self, step: int) -> None:
        if step % self._stride == 0 or step == self._steps:
            boids = self._sim.boids
            order = np.argsort(boids.entity)  # rows change between steps
            self._motion[:, len(self._times)] = boids.position[order], boids.velocity[order]
            self._times.append(round(self._sim.time, 6))

    def write(self, progress: Callable[[int, int], None]) -> None:
        write_whole(self._path, self._csv(progress) if self._path.suffix.lower() == ".csv" else self._npz())

    def _npz(self) -> bytes:
        np.savez(
            buffer := io.BytesIO(),
            time=self._times,
            entity=self._entities,
            flock=np.array(self._flocks, str),
            position=self._motion[0],
            velocity=self._motion[1],
        )
        return buffer.getvalue()

    def _csv(self, progress: Callable[[int, int], None]) -> bytes:
        names = [name if _STAYS_TEXT.match(name) else f"'{name}" for name in self._flocks]
        # Excel needs the byte-order mark to read accents; other readers are better off without it.
        encoding = "utf-8" if all(map(str.isascii, names)) else "utf-8-sig"
        writer = csv.writer(text := io.TextIOWrapper(buffer := io.BytesIO(), encoding, newline=""))
        axes = "xyz"[: self._sim.dims]
        entities = self._entities.tolist()
        writer.writerow(["time", "flock", "entity", *axes, *(f"v{axis}" for axis in axes)])
        for number, time in enumerate(self._times):
            columns = np.hstack(list(self._motion[:, number])).T.tolist()
            writer.writerows(zip([time] * len(names), names, entities, *columns, strict=True))
            progress(number + 1, len(self._times))
        text.flush()
        return buffer.getvalue()
