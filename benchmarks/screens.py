"""Features that draw: recording, and the demo's panel. They use EGL, so they need no display."""

import os
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import esper
import numpy as np
import pyglet

from ecsflock.recording import record
from ecsflock.scenarios import read

pyglet.options.headless = True
os.environ["PYOPENGL_PLATFORM"] = "egl"


@contextmanager
def scenario_like(sim):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.toml")
        world = f"[world]\nsize = {list(sim.size)}\nedges = 'wrap'\n"
        path.write_text(f"{world}[[flocks]]\nname = 'a'\ncount = {len(sim.boids)}\n")
        yield path


def recording(suffix):
    """Each frame at 1280 x 720 and 30 a second: two steps, drawing, and its share of the encoding."""

    def run(sim, flock):
        marks = []
        with scenario_like(sim) as path:
            out = path.with_suffix(suffix)
            record(read(path), out, 1, 30, (1280, 720), progress=lambda *_: marks.append(time.perf_counter()))
            frames, closing_up = np.diff(marks), time.perf_counter() - marks[-1]
        return 1e3 * (frames + closing_up / len(frames))

    return run


def panel(*shown):
    """A frame of the running demo, less the time to step and to draw the scene."""

    def run(sim, flock):
        from ecsflock.demo.workbench import Workbench

        taken, world = [], esper.current_world
        with closing(pyglet.window.Window(1280, 720, visible=False)) as window, scenario_like(sim) as path:
            bench = Workbench(window, path, None)
            while bench.loading:
                bench.on_draw()
            bench.controls.shown.update(shown)
            bench.scene.advance = uncounted(bench.scene.advance, taken)
            bench.scene.view.draw = uncounted(bench.scene.view.draw, taken)
            for _ in range(63):
                taken.append(-time.perf_counter())
                bench.on_draw()
                pyglet.gl.glFinish()
                taken[-1] += time.perf_counter()
            esper.switch_world(world)
            bench.scene.close()
        return 1e3 * np.array(taken[3:])

    return run


def uncounted(call, taken):
    def timed(*arguments):
        start = time.perf_counter()
        call(*arguments)
        pyglet.gl.glFinish()
        taken[-1] -= time.perf_counter() - start

    return timed
