"""Behaviors that users write: whom they move, how they blend, and their data."""

import pickle

import esper
import numpy as np
import pytest
from helpers import formed, only_rules, play, slot_error

import ecsflock as ef

DT = 1 / 60


class Wind(ef.Behavior):
    def __init__(self, *push, **switches):
        self.push = push
        vars(self).update(switches)

    def steer(self, boids):
        return self.push


class Sail:
    pass


class Fuel(ef.Data):
    litres: float = 5
    serial: int = 0


@pytest.fixture
def sim():
    sim = ef.Simulation()
    for row, name in enumerate(["red", "blue"]):
        only_rules(sim.add_flock(name))
        sim.spawn(name, positions=[(200 * n, 200 * row) for n in range(3)])
    return sim


def accelerations(sim):
    """Over one step: the red boids', then the blue ones'."""
    before = np.vstack([flock.velocities for flock in sim.flocks.values()])
    esper.process(DT)
    return ((np.vstack([flock.velocities for flock in sim.flocks.values()]) - before) / DT).round(2)


def test_each_flock_has_a_weight_and_a_switch(sim):
    sim.add(Wind(10, 0))
    assert accelerations(sim)[:, 0].tolist() == [10] * 6
    sim.flocks["red"].rules["wind"].weight = 2.5
    assert accelerations(sim)[:, 0].tolist() == [25] * 3 + [10] * 3
    sim.flocks["blue"].rules["wind"].enabled = False
    assert accelerations(sim)[:, 0].tolist() == [25] * 3 + [0] * 3
    assert sim.add_flock("later").rules["wind"].weight == 1


def test_a_behavior_limited_to_a_flock_follows_its_membership(sim):
    sim.add(Wind(10, 0), flocks="blue")
    assert accelerations(sim)[:, 0].tolist() == [0] * 3 + [10] * 3
    esper.component_for_entity(sim.flocks["red"].entities[0], ef.FlockMember).flock = sim.flocks["blue"]
    assert accelerations(sim)[:, 0].tolist() == [0] * 2 + [10] * 4


@pytest.mark.parametrize("kind", [Sail, Fuel])
def test_a_behavior_limited_to_a_component_follows_it(sim, kind):
    sim.add(Wind(10, 0), having=kind, flocks=["red"])
    red, blue = sim.flocks["red"].entities, sim.flocks["blue"].entities
    for entity in red[0], blue[0]:
        esper.add_component(entity, kind())
    assert accelerations(sim)[:, 0].tolist() == [10, 0, 0, 0, 0, 0]
    esper.remove_component(red[0], kind)
    esper.add_component(red[2], kind())
    assert accelerations(sim)[:, 0].tolist() == [0, 0, 10, 0, 0, 0]


def test_instances_of_one_class_are_separate_rules(sim):
    first = sim.add(Wind(10, 0))
    sim.add(Wind(0, 20))
    sim.add(Wind(1, 1), name="draft")
    assert accelerations(sim)[0].tolist() == [11, 21]
    sim.flocks["red"].rules["wind_2"].weight = 2
    sim.flocks["red"].rules["draft"].enabled = False
    assert accelerations(sim)[0].tolist() == [10, 40]
    sim.remove(first)
    assert accelerations(sim)[0].tolist() == [0, 40]


def test_a_sum_is_scaled_down_but_a_priority_is_served_in_order(sim):
    sim.add(Wind(0, 400))
    sim.add(Wind(300, 0), ef.Phase.STEER + 1)
    sim.flocks["blue"].blend = "priority"
    assert accelerations(sim)[[0, 3]].tolist() == [[240, 320], [300, 100]]


def test_an_immediate_behavior_is_not_held_to_max_accel(sim):
    sim.add(Wind(3000, 0), flocks="red")
    sim.add(Wind(3000, 0, immediate=True), flocks="blue")
    assert accelerations(sim)[[0, 3], 0].tolist() == [400, 3000]


@pytest.mark.parametrize("wakes", [False, True])
def test_only_a_behavior_that_wakes_moves_resting_boids(wakes):
    sim = ef.Simulation()
    flock = formed(sim, ef.Square(), 9, at=(0, 0))
    sim.add(Wind(200, 0, wakes=wakes))
    play(1)
    assert flock.center[0] > 5 if wakes else slot_error(flock) < 1e-6


def test_a_free_only_behavior_leaves_a_formation_alone(sim):
    flock = formed(sim, ef.Square(), 4, at=(0, 900), name="square")
    sim.add(Wind(200, 0, wakes=True, free_only=True))
    assert accelerations(sim)[:, 0].tolist() == [200] * 6 + [0] * flock.count


def test_data_follows_its_entity_through_spawns_and_deletions(sim):
    class Burn(ef.Behavior):
        def steer(self, boids):
            boids[Fuel].litres -= 1

    sim.add(Burn())
    rng, litres = np.random.default_rng(1), {}
    for _ in range(40):
        for entity in sim.spawn("red", 8, at=(0, 0))[::2]:
            litres[entity] = float(rng.integers(100, 200))
            esper.add_component(entity, Fuel(litres[entity], serial=entity))
        for entity in rng.choice(sim.flocks["red"].entities, 5, replace=False).tolist():
            esper.delete_entity(entity, immediate=bool(entity % 2))
            litres.pop(entity, None)
        esper.process(DT)
        litres = {entity: left - 1 for entity, left in litres.items()}
        assert {entity: fuel.litres for entity, fuel in esper.get_component(Fuel)} == litres
    fuel = sim.boids[Fuel]
    assert fuel.present.sum() == len(litres) > 20
    assert (fuel.serial == sim.boids.entity)[fuel.present].all()


def test_a_second_behavior_of_a_class_is_still_of_that_class_and_can_be_pickled():
    sim = ef.Simulation()
    sim.add(ef.Seek((0, 0)))
    second = sim.add(ef.Seek((5, 5)), name="second")
    assert type(second) is ef.Seek and pickle.loads(pickle.dumps(second)).target == (5, 5)


def test_a_plain_processor_is_not_altered():
    class Count(esper.Processor):
        def process(self, dt):
            steps.append(dt)

    steps = []
    sim = ef.Simulation()
    counters = [sim.add(Count(), name=name) for name in ("first", "second")]
    sim.step(0.01)
    assert steps == [0.01, 0.01]
    assert all(type(counter) is Count and "process" not in vars(counter) for counter in counters)
