"""A game's subclass of one of our components works as its parent does."""

import esper
import pytest
from helpers import play, position

import ecsflock as ef


class Place(ef.Position):
    pass


class Soldier(ef.FlockMember):
    pass


class Quarry(ef.Target):
    pass


class Rock(ef.Circle):
    pass


def test_a_boid_may_be_made_of_subclasses():
    sim = ef.Simulation()
    flock = sim.add_flock("red")
    entity = esper.create_entity(place := Place(0, 0), ef.Velocity(), Soldier(flock), Quarry((80, 0)))
    play(4)
    assert flock.entities == [entity] and place.x == pytest.approx(80, abs=1)
    esper.remove_component(entity, Soldier)
    assert flock.count == 0


def test_a_subclass_defined_after_play_has_begun_is_noticed():
    sim = ef.Simulation()
    [entity] = sim.spawn(sim.add_flock("red"), 1)
    play(0.1)

    class Giant(ef.Body):
        pass

    esper.add_component(entity, Giant(radius=30))
    assert sim.boids.radius.tolist() == [30]


def test_each_of_two_obstacles_on_one_entity_is_solid_and_saved():
    sim = ef.Simulation()
    esper.create_entity(Rock((0, 0), 50), ef.Circle((300, 0), 50))
    sim.restore(sim.snapshot())
    inside = sim.spawn(sim.add_flock("red"), positions=[(10, 0), (310, 0)])
    esper.process()
    assert position(inside[0])[0] > 50 and position(inside[1])[0] > 350
