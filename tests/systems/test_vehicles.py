"""Bodies with a turn_rate or a turn_radius."""

import math

import esper
import numpy as np
import pytest
from crowd_scenes import block, on_tiles, send, until_arrived, until_still, wall_with_doors
from helpers import Closest, formed, play, position, settle, slot_error

import ecsflock as ef

SORTS = {"car": {"turn_radius": 40}, "tank": {"turn_rate": 1.5}, "both": {"turn_radius": 40, "turn_rate": 1.0}}


@pytest.fixture(params=SORTS)
def limits(request):
    return SORTS[request.param]


class Driven:
    """Call it after each step: it holds all to their limits, and `.turned` is the most that any has turned."""

    def __init__(self, sim, dt, turn_radius=0, turn_rate=math.inf):
        self.sim, self.dt, self.radius, self.rate = sim, dt, turn_radius, turn_rate
        self.headings, self.turns = np.array(sim.boids.heading, float), 0

    def __call__(self):
        headings, velocities = np.array(self.sim.boids.heading, float), self.sim.boids.velocity
        speeds = (velocities * headings).sum(axis=1)
        turns = 2 * np.arcsin(np.linalg.norm(headings - self.headings, axis=1) / 2)
        assert np.abs(velocities - headings * speeds[:, None]).max() < 1e-3
        assert (turns <= self.rate * self.dt + 1e-5).all()
        assert ((turns - 1e-5) * self.radius <= np.abs(speeds) * self.dt).all()
        self.headings, self.turns = headings, self.turns + turns

    @property
    def turned(self):
        return np.max(self.turns)


def facing_east(entities):
    for entity in entities:
        esper.add_component(entity, ef.Heading(0))
    return entities


@pytest.mark.parametrize("goal", [(-100, 0), (-20, 0), (0, 25), (15, -10), (0, 80), (1, -40), (150, 100)])
def test_a_vehicle_reaches_a_goal_behind_it_or_inside_its_circle_without_orbiting(goal, limits, dt):
    sim = ef.Simulation()
    [vehicle] = facing_east(send(sim, sim.add_flock("a", **limits), [(0, 0)], goal))
    until_arrived(sim, [vehicle], 12, dt, driven := Driven(sim, dt, **limits))
    until_still(sim, 1, dt)
    assert position(vehicle) == pytest.approx(goal, abs=1) and driven.turned < 1.05 * math.tau


def test_a_vehicle_climbs_and_turns_in_3d(limits):
    sim = ef.Simulation((900, 900, 900))
    entities = facing_east(send(sim, sim.add_flock("a", **limits), [(450, 450, 450)], (400, 460, 600)))
    until_arrived(sim, entities, 12, each=Driven(sim, 1 / 60, **limits))


def test_free_vehicles_flock_within_their_limits(limits):
    sim = ef.Simulation((700, 700), "wrap")
    sim.spawn(flock := sim.add_flock("a", **limits), 60)
    play(20, each=Driven(sim, 1 / 60, **limits))
    assert ef.Measures(flock).polarization > 0.3 and np.linalg.norm(flock.velocities, axis=1).mean() > 50


def test_a_vehicle_takes_corners_without_touching_a_wall(limits, dt):
    blocked = np.ones((30, 40), bool)
    blocked[2:7, 2:20] = blocked[2:28, 15:20] = blocked[23:28, 15:38] = False
    sim = on_tiles(*blocked)
    [vehicle] = facing_east(send(sim, sim.add_flock("a", radius=8, **limits), [(70, 72)], (560, 408)))
    driven = Driven(sim, dt, **limits)

    def check():
        driven()
        assert sim.is_free(position(vehicle), 9)

    until_arrived(sim, [vehicle], 14, dt, check)


def test_a_car_turns_in_three_points_in_a_narrow_street():
    sim = on_tiles("#" * 30, *["." * 30] * 3, "#" * 30)
    until_arrived(sim, facing_east(send(sim, sim.add_flock("a", turn_radius=40), [(300, 40)], (60, 40))), 15)


@pytest.mark.parametrize("facing", [None, math.pi / 2])
def test_a_formation_of_cars_wheels_no_tighter_than_they_can(facing, dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(columns=3, spacing=30), 9, (0, 0), turn_radius=40, dt=dt)
    driven, errors = Driven(sim, dt, 40), []
    red.move_to((-400, 60), facing=facing)
    settle(red, dt=dt, limit=25, each=lambda: (driven(), errors.append(slot_error(red))))
    assert red.state == "arrived" and red.center == pytest.approx((-400, 60), abs=8)
    assert max(errors) < 15 and driven.turned < 1.5 * math.tau
    assert facing is None or np.cos(red.headings - facing).min() > 0.85


def test_a_formation_of_tanks_turns_and_ends_facing_one_way():
    sim = ef.Simulation()
    red = formed(sim, ef.Wedge(spacing=30), 6, (0, 0), turn_rate=1.5)
    red.move_to((100, 400), facing=0)
    settle(red, limit=25, each=Driven(sim, 1 / 60, turn_rate=1.5))
    assert red.state == "arrived" and slot_error(red) < 1 and np.cos(red.headings).min() > 0.999


def test_a_formation_of_vehicles_follows_a_route(limits):
    sim = on_tiles(*wall_with_doors(slice(20, 30), rows=40, columns=70, thickness=4))
    red = formed(sim, ef.Square(spacing=30), 6, (150, 150), **limits)
    red.move_to((950, 150))
    settle(red, limit=60)
    assert red.state == "arrived" and slot_error(red) < 8


def test_vehicles_sent_to_one_point_all_come_to_rest(limits):
    sim = ef.Simulation()
    entities = facing_east(send(sim, sim.add_flock("a", **limits), block(4, 4, (-400, -40), 25), (0, 0)))
    until_arrived(sim, entities, 40, each=(closest := Closest(sim)))
    until_still(sim, 15)
    assert closest.distance > 9.9


def test_a_group_keeps_each_members_own_mass_and_turning():
    sim = ef.Simulation()
    cars = sim.spawn(sim.add_flock("cars", turn_radius=40, turn_rate=2, mass=9), 2)
    [walker] = sim.spawn(sim.add_flock("walkers"), 1)
    sim.group([*cars, walker])
    body = esper.component_for_entity(walker, ef.Body)
    assert (body.mass, body.turn_rate, body.turn_radius) == (1, math.inf, 0)
    sim.restore(sim.snapshot())
    assert sim.boids.mass.tolist() == [9, 9, 1]
