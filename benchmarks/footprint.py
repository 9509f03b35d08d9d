"""Rows for drawing, memory and start-up."""

import gc
import os
import sys
import tempfile
import tracemalloc
from functools import partial

import esper
import numpy as np
from timing import Row, compared, empty_world, flocking, median, output, step, times

import ecsflock as ef


def drawing():
    import pyglet

    pyglet.options.headless = True
    window = pyglet.window.Window(1280, 720, visible=False)

    def frame(batch, update):
        window.clear()
        update()
        batch.draw()
        pyglet.gl.glFinish()

    with empty_world():
        sim = ef.Simulation((1280, 720), auto=False)
        sim.spawn(flock := sim.add_flock("a"), 10_000)
        render = sim.add(ef.RenderSystem())
        batch = pyglet.graphics.Batch()
        places = np.column_stack([flock.positions, -np.degrees(flock.headings)]).tolist()
        triangles = [pyglet.shapes.Triangle(6.5, 0, -4.5, 4, -4.5, -4, batch=batch) for _ in places]

        def move_triangles():
            for triangle, (x, y, degrees) in zip(triangles, places, strict=True):
                triangle.position, triangle.rotation = (x, y), degrees

        ours = partial(median, lambda: frame(render.batch, lambda: sim.step(0)), 30)
        theirs = partial(median, lambda: frame(batch, move_triangles), 30)
        yield compared("drawing 10,000", ours, "shapes.Triangle", theirs, 1 / 4)
    window.close()


def allocated():
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def memory():
    with flocking(10):
        step()
    tracemalloc.start()
    with flocking(100_000):
        times(step, 3)
        each = allocated() / 100_000
    yield Row("memory a boid", each, "1 KB", 1024, 1, "bytes")
    with flocking(1000) as sim:
        flock = sim.flocks["0"]

        def turn_over(steps):
            for _ in range(steps):
                for entity in flock.entities[:3]:
                    esper.delete_entity(entity)
                sim.spawn(flock, 3)
                step()
            return allocated() / 1024

        early, late = turn_over(5000), turn_over(95_000)
    tracemalloc.stop()
    yield Row("memory after 100,000 steps of churn", late, "after 5,000", early, 1.05, "KB")


FIRST_STEP = "import esper, ecsflock as ef; s = ef.Simulation(); s.spawn(s.add_flock('a'), 100); esper.process()"


def running(code, **variables):
    """The milliseconds that code takes in a new process."""
    timed = f"import time; start = time.perf_counter(); {code}; print(1e3 * (time.perf_counter() - start))"
    return float(output(sys.executable, "-c", timed, env=os.environ | variables))


def start_up():
    warm, bare = partial(running, FIRST_STEP), partial(running, "import numba")
    yield compared("first step, warm cache", warm, "import numba", bare, 4)


def cold_start():
    def on_cores(count):
        cores = sorted(os.sched_getaffinity(0))[:count]
        with tempfile.TemporaryDirectory() as empty:
            code = f"import os; os.sched_setaffinity(0, {cores}); {FIRST_STEP}"
            return running(code, NUMBA_CACHE_DIR=empty, XDG_CACHE_HOME=empty)

    yield compared("first step, no cache, two cores", partial(on_cores, 2), "one core", partial(on_cores, 1), 0.6)
