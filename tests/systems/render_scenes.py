"""Draws the pictures that test_render.py looks at, into the .npz file that it names."""

import gc
import math
import sys

import esper
import numpy as np
import pyglet
from pyglet.graphics import vertexdomain
from pyglet.math import Mat4

import ecsflock as ef
from ecsflock.systems.drawing import gl

window, drawn = pyglet.window.Window(200, 200, visible=False), {}


def picture(batch):
    gl.clear((0, 0, 0))
    batch.draw()
    return gl.read_pixels(200, 200)


def boid(sim, color, position, velocity, radius=10):
    flock = sim.add_flock(color, color=color, radius=radius)
    for rule in flock.rules.values():
        rule.enabled = False
    return sim.spawn(flock, positions=[position], velocities=[velocity])[0]


def plain():
    batch = pyglet.graphics.Batch()
    square = pyglet.shapes.Rectangle(5, 5, 10, 10, color=(0, 0, 255), batch=batch)
    with ef.Simulation() as sim:
        sim.add(ef.RenderSystem(batch))
        red, rock = boid(sim, "red", (50, 60), (1, 0)), sim.add_obstacle(ef.Circle((60, 160), 20))
        boid(sim, "lime", (150, 120), (0, 1))
        esper.process(0)
        drawn["plain"] = picture(batch)
        esper.delete_entity(red)
        esper.delete_entity(rock)
        esper.process(0)
        drawn["deleted"] = picture(batch)
    drawn["closed"] = picture(batch)
    square.delete()


def between_steps():
    with ef.Simulation(auto=False) as sim:
        sim.dt, batch = 0.1, sim.add(ef.RenderSystem()).batch
        boid(sim, "red", (50, 60), (100, 0))
        sim.advance(0.1)
        for name, elapsed in (("quarter", 0.025), ("three quarters", 0.05)):
            assert sim.advance(elapsed) == 0
            drawn[name] = picture(batch)


def blue_tail_white_nose():
    row = bytes((0, 0, 255, 255)) * 32 + bytes((255, 255, 255, 255)) * 32
    return pyglet.image.ImageData(64, 32, "RGBA", row * 32)


def textured():
    for name, tint in (("image", False), ("tinted", True)):
        with ef.Simulation() as sim:
            batch = sim.add(ef.RenderSystem(image=blue_tail_white_nose(), tint=tint)).batch
            boid(sim, "red", (100, 100), (0, 1), radius=20)
            sim.step(0)
            drawn[name] = picture(batch)


def draw_calls():
    calls = []
    for name in ("glDrawArrays", "glMultiDrawArrays"):
        original = getattr(vertexdomain, name)
        setattr(vertexdomain, name, lambda mode, *rest, f=original: (calls.append(mode), f(mode, *rest)))
    for kind, dims, image in (("flat", 2, None), ("textured", 2, blue_tail_white_nose()), ("solid", 3, None)):
        with ef.Simulation(size=(200,) * dims) as sim:
            batch = sim.add(ef.RenderSystem(image=image)).batch
            for name in ("one", "two"):
                sim.spawn(sim.add_flock(name), 500)
                sim.step(0)
            calls.clear()
            picture(batch)
            drawn[f"{kind} calls"] = calls.count(pyglet.gl.GL_TRIANGLES)


def solid():
    for name, heights in (("red near", (120, 80)), ("green near", (80, 120))):
        with ef.Simulation(size=(200, 200, 200)) as sim:
            batch = sim.add(ef.RenderSystem()).batch
            for color, z in zip(("red", "lime"), heights, strict=True):
                boid(sim, color, (100, 100, z), (1, 0, 0), radius=20)
            sim.step(0)
            ef.OrbitCamera((100, 100, 100), 150, pitch=1.55).apply(window)
            drawn[name] = picture(batch)
            ef.OrbitCamera.framing(sim.size).apply(window)
            drawn["grid"] = picture(batch)


def depth_state():
    with ef.Simulation(size=(200, 200, 200)) as sim:
        batch = sim.add(ef.RenderSystem()).batch
        boid(sim, "red", (100, 100, 100), (1, 0, 0))
        sim.step(0)
        drawn["depth test"] = []
        for switch in (pyglet.gl.glEnable, pyglet.gl.glDisable):
            switch(pyglet.gl.GL_DEPTH_TEST)
            batch.draw()
            drawn["depth test"].append(pyglet.gl.glIsEnabled(pyglet.gl.GL_DEPTH_TEST))


def beside_another_window():
    gc.collect()  # Mesa 22 crashes if an earlier scene's shader is freed while the other window is current
    with ef.Simulation() as sim:
        batch = sim.add(ef.RenderSystem()).batch
        other = pyglet.window.Window(50, 50, visible=False)
        boid(sim, "red", (50, 60), (1, 0))
        sim.step(0)
        assert pyglet.gl.current_context is other.context
        other.close()
        window.switch_to()
        drawn["two windows"] = picture(batch)


class TurnLeft(ef.Behavior):
    def steer(self, boids):
        return np.cross((0, 0, 150), boids.heading)


def banked():
    with ef.Simulation(size=(2000, 2000, 2000)) as sim:
        batch = sim.add(ef.RenderSystem()).batch
        boid(sim, "red", (1000, 1000, 1000), (100, 0, 0))
        for name in ("level", "turning left"):
            for _ in range(40):
                sim.step()
            red = sim.flocks["red"]
            ef.OrbitCamera(red.center, 60, yaw=red.heading + math.pi, pitch=0).apply(window)
            drawn[name] = picture(batch)
            sim.add(TurnLeft())


if __name__ == "__main__":
    window.projection = Mat4.orthogonal_projection(0, 200, 0, 200, -1, 1)
    for scene in (plain, between_steps, beside_another_window, textured, draw_calls, solid, depth_state, banked):
        with gl.offscreen(200, 200):
            scene()
    np.savez(sys.argv[1], **drawn)
