"""Driving a simulation and measuring it, for any test."""

import math

import esper
import numpy as np
from scipy.spatial import cKDTree

import ecsflock as ef

NORTH = math.pi / 2
SHAPES = [ef.Square, ef.Wedge, ef.Vee, ef.Line, ef.Column, ef.Echelon, ef.Diamond, ef.Ring, ef.HollowSquare]


def play(seconds, dt=1 / 60, each=None):
    for _ in range(round(seconds / dt)):
        esper.process(dt)
        if each:
            each()


def settle(*flocks, dt=1 / 60, limit=60.0, each=None):
    """Step until no flock is busy, and return the seconds that it took."""
    for step in range(1, round(limit / dt) + 1):
        esper.process(dt)
        if each:
            each()
        if not any(flock.busy for flock in flocks):
            return step * dt
    raise AssertionError(f"still {[str(flock.state) for flock in flocks]} after {limit} s")


def formed(sim, shape, count, at, facing=0.0, name="red", dt=1 / 60, **settings):
    flock = sim.add_flock(name, formation=shape, **settings)
    sim.spawn(flock, count, at=at, facing=facing)
    settle(flock, dt=dt)
    return flock


def nearest_distances(points, box=None):
    return cKDTree(points, boxsize=box).query(points, 2)[0][:, 1]


def slot_error(flock):
    return np.linalg.norm(flock.store.space.shortest(flock.positions - flock.slot_positions), axis=1).max()


def angle_between(a, b):
    return np.abs((np.subtract(a, b) + math.pi) % math.tau - math.pi)


def position(entity):
    return np.array(tuple(esper.component_for_entity(entity, ef.Position)))


def only_rules(flock, *names):
    for name, rule in flock.rules.items():
        rule.enabled = name in names


class Closest:
    """Call it after each step: `.distance` is the least that any two boids have been apart."""

    def __init__(self, sim):
        self.sim, self.distance = sim, math.inf

    def __call__(self):
        box = self.sim.size if self.sim.edges == "wrap" else None
        self.distance = min(self.distance, nearest_distances(np.array(self.sim.boids.position), box).min())


class Walked:
    """Call it after each step: `.distances` is how far each of a flock's first members has walked."""

    def __init__(self, flock):
        self.entities = flock.entities
        self.last, self.distances = flock.positions, np.zeros(flock.count)

    def __call__(self):
        now = np.array([position(entity) for entity in self.entities])
        self.distances += np.linalg.norm(now - self.last, axis=1)
        self.last = now


class Heard(list):
    """Everything that one event has been sent with."""

    __hash__ = object.__hash__
    __eq__ = list.__eq__

    def __init__(self, event):
        def hear(subject):
            self.append(subject)

        self._handler = hear  # esper keeps only a weak reference
        esper.set_handler(event, hear)


def chaser(flock, start, target, *more):
    return esper.create_entity(ef.Position(start), ef.Velocity(), ef.FlockMember(flock), ef.Target(target), *more)
