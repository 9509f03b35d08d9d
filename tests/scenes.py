"""A scene with a little of everything, for tests of saving and of repeatability."""

import esper
import numpy as np

import ecsflock as ef


class Morale(ef.Data):
    level: float = 1.0
    routed: bool = False


class Zigzag(ef.Shape):
    def __init__(self, depth):
        self.depth = depth

    def offsets(self, count):
        return [(-self.depth * (i % 2), -self.spacing * i) for i in range(count)]


def battle(birds=40):
    sim = ef.Simulation((2000, 1400), seed=7)
    sim.add_obstacle(ef.Wall((1100, 0), (1100, 800), 8))
    sim.add_obstacle(ef.Circle((1500, 1200), 60))
    sim.add_obstacle(ef.Polygon([(1800, 100), (1950, 100), (1900, 250)]))
    sim.add_obstacle(ef.TileMap(np.eye(3), 30, (1850, 1250)))
    red = sim.add_flock("red", color="crimson", formation=ef.Wedge(spacing=22), turn="wheel")
    hero, *_ = sim.spawn(red, 30, at=(300, 300))
    esper.add_component(hero, Morale(0.25))
    esper.add_component(hero, ef.Body(radius=6))
    red.move_to((300, 900))
    host = sim.add_flock("host", formation=ef.Square(), team="red")
    sim.spawn(host, 260, at=(750, 300))
    host.move_to((1500, 400))
    flock = sim.add_flock("birds", radius=3)
    sim.spawn(flock, birds)
    sim.add(ef.Wander(), flocks=flock)
    sim.add(ef.Evade(hero), flocks=flock)
    flock.rules["wander"].weight = 2
    hunters = sim.add_flock("hunters", formation=Zigzag(15.0))
    for hunter in sim.spawn(hunters, 4, at=(1300, 100))[:2]:
        esper.add_component(hunter, ef.Target(hero, stop_within=150))
    return sim
