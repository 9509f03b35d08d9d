"""Exporting a simulation as a scenario file."""

# ruff: noqa: F811  (fixtures are imported)

import math
import tomllib

import numpy as np
import pytest
from helpers import play, settle
from scenario_files import SQUAD, file, load, positions_after_a_while  # noqa: F401

import ecsflock as ef
from ecsflock.scenarios import export, read, shipped
from ecsflock.systems import plan_of


class Mingle(ef.Behavior):
    def steer(self, boids):
        return None


def test_tuned_settings_export_to_a_file_that_loads_to_the_same(load):
    sim = ef.Simulation((900, 600), "wrap", seed=5)
    sim.dt = 1 / 30
    red = sim.add_flock('red "é"', color="#11223344", max_speed=61.5, turn="fixed", solid=False, team=3)
    red.formation = ef.Ring(spacing=31, outward=True)
    sim.spawn(red, 12, at=(200, 200))
    red.move_to((500, 200), speed=40)
    red.move_to((500, 400), facing=1.0, queue=True)
    blue = sim.add_flock("blue", color="white", view_angle=math.pi)
    sim.spawn(blue, 7)
    blue.patrol([(10, 10), (90, 90)])
    sim.add(ef.Evade(red, radius=80), flocks=blue, name="fear")
    sim.add(ef.FollowField(np.ones((2, 3, 2)), 50))
    sim.add(Mingle())
    red.rules["separation"].weight, red.rules["alignment"].enabled = 1.7, False
    blue.rules["fear"].weight, blue.rules["mingle"].weight = 3, 0.25
    for obstacle in ef.Circle((9, 9), 4), ef.Wall((0, 5), (5, 0), 2), ef.TileMap(np.eye(2), 9, (700, 9)):
        sim.add_obstacle(obstacle)

    again = load(export(sim), world="again")
    again.add(Mingle())
    assert (again.size, again.edges, again.dt) == (sim.size, "wrap", 1 / 30)
    for name, flock in sim.flocks.items():
        twin = again.flocks[name]
        assert (twin.settings, twin.formation, twin.count) == (flock.settings, flock.formation, flock.count)
        assert (plan_of(twin).legs, plan_of(twin).loops) == (plan_of(flock).legs, plan_of(flock).loops)
        assert repr(twin.rules) == repr(flock.rules)
    assert list(map(repr, again.obstacles.values())) == list(map(repr, sim.obstacles.values()))
    fear = next(system for system in again.systems if system.name == "fear")
    assert (fear.target, fear.radius, fear.chosen_flocks) == (red.name, 80, [again.flocks["blue"]])
    assert tomllib.loads(export(again))["world"]["seed"] == 5


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_scene_exports_to_the_same_run(name, load):
    scenario = read(name)
    sim = ef.Simulation.from_scenario(scenario)
    text = export(sim, scenario)
    expected = positions_after_a_while(sim)
    np.testing.assert_array_equal(positions_after_a_while(load(text)), expected)


def test_an_export_keeps_timed_orders_and_takes_up_an_order_given_by_hand(file, load):
    scenario = read(file(SQUAD + "orders = [{ to = [50, 0], radius = 4 }, { time = 30, release = true }]"))
    red = (sim := ef.Simulation.from_scenario(scenario)).flocks["red"]
    settle(red)
    red.radius = 6
    with load(export(sim, scenario), world="again") as again:
        assert (again.flocks["red"].radius, again.flocks["red"].center) == (6, (0, 0))
    red.move_to((0, 70))
    orders = tomllib.loads(export(sim, scenario))["flocks"][0]["orders"]
    assert orders == [{"to": [0, 70]}, {"time": 30, "release": True}]


def test_an_export_starts_with_the_tuned_value_and_keeps_each_rounds_changes(file, load):
    scenario = read(file(SQUAD + "repeat = 1\norders = [{ radius = 4 }, { time = 0.5, radius = 3 }]"))
    with ef.Simulation.from_scenario(scenario) as sim:
        sim.flocks["red"].radius = 6
        text = export(sim, scenario)
    red, radii = load(text).flocks["red"], []
    for _ in range(4):
        radii.append(red.radius)
        play(0.5)
    assert radii == [6, 3, 4, 3]


def test_an_export_without_its_scenario_keeps_each_members_target(load):
    sim = ef.Simulation.from_scenario("circle-swap", world="first")
    expected = positions_after_a_while(load(export(sim)))
    np.testing.assert_array_equal(positions_after_a_while(sim), expected)


def test_a_shape_of_ones_own_is_not_silently_left_out_of_an_export():
    class Dot(ef.Shape):
        def offsets(self, count):
            return np.zeros((count, 2))

    sim = ef.Simulation()
    sim.add_flock("red", formation=Dot())
    with pytest.raises(ValueError, match="cannot export Dot"):
        export(sim)
