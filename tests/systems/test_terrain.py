"""Slow and fast ground, terrains and layers."""

import math

import esper
import numpy as np
import pytest
from helpers import Closest, Heard, chaser, formed, nearest_distances, play, position, settle, slot_error

import ecsflock as ef
from ecsflock import scenarios


def strip(left, right, bottom=-1000, top=2000, **material):
    return ef.Polygon([(left, bottom), (right, bottom), (right, top), (left, top)], **material)


def seconds_to_arrive(sim, each=None, limit=40):
    arrived, began = Heard("boid_arrived"), sim.time
    while not arrived:
        play(1 / 60, each=each)
        assert sim.time - began < limit
    return sim.time - began


@pytest.mark.parametrize("speed", [0.5, 1.3])
def test_ground_multiplies_the_speed_of_guided_and_free_boids(speed):
    sim = ef.Simulation()
    sim.add_obstacle(ground := ef.Circle((0, 0), 5000, speed=speed))
    guided, free = sim.add_flock("guided"), sim.add_flock("free")
    chaser(guided, (0, 0), (4000, 0))
    sim.spawn(free, positions=[(0, 900)], velocities=(10, 0))
    for factor in (speed, 1):
        play(3)
        assert np.linalg.norm([*guided.velocities, *free.velocities], axis=1) == pytest.approx(
            [100 * factor, 80 * factor], 0.01
        )
        ground.speed = 1


def test_solid_wins_where_they_overlap_and_otherwise_the_later_one():
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    sim.add_obstacle(ef.Circle((0, 900), 50))
    sim.add_obstacle(strip(-500, 500, speed=0.5))
    sim.add_obstacle(strip(-500, 500, top=500, speed=0.25))
    assert not sim.is_free((0, 900))
    assert [sim.find_route((0, y), (10, y), flock).seconds for y in (0, 700)] == pytest.approx([0.4, 0.2])


@pytest.mark.parametrize(("speed", "crosses"), [(0.2, False), (0.9, True)])
def test_a_boid_goes_round_a_bog_only_if_that_is_quicker(speed, crosses):
    sim = ef.Simulation()
    sim.add_obstacle(strip(200, 400, -150, 150, speed=speed))
    flock = sim.add_flock("a")
    boid = chaser(flock, (0, 0), (600, 0))
    depths = []
    taken = seconds_to_arrive(sim, lambda: depths.append(min((100, 150) - np.abs(position(boid) - (300, 0)))))
    assert (max(depths) > 90) if crosses else (max(depths) < 3)
    assert taken < 1.1 * sim.find_route((0, 0), (600, 0), flock).seconds + 0.5


def test_a_boid_goes_out_of_its_way_for_a_road():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Wall((0, 100), (1500, 100), 30, speed=2))
    chaser(sim.add_flock("a"), (0, 0), (1500, 0))
    assert seconds_to_arrive(sim) < 10.5


@pytest.mark.parametrize(("width", "seconds"), [(200, 12.5), (30, 14.2)])
def test_a_formation_takes_a_road_only_if_it_fits_on_it(width, seconds):
    sim = ef.Simulation((1200, 800))
    sim.add_obstacle(ef.Wall((0, 400), (1200, 400), width, speed=2))
    red = formed(sim, ef.Square(), 25, (100, 220))
    red.move_to((1100, 220))
    assert settle(red) < seconds


def test_a_formation_keeps_its_shape_across_slow_ground(dt):
    sim = ef.Simulation((1200, 600))
    sim.add_obstacle(strip(400, 700, speed=0.4))
    red, errors, widths = formed(sim, ef.Square(), 36, (150, 300)), [], []
    red.move_to((1000, 300))
    taken = settle(
        red, dt=dt, each=lambda: (errors.append(slot_error(red)), widths.append(np.ptp(red.positions[:, 1])))
    )
    assert red.state == "arrived" and max(errors) < 8 and np.ptp(widths) < 2
    assert taken > 400 / (0.4 * 75) + 450 / 75


def test_a_formation_keeps_its_flank_out_of_a_bog_that_it_goes_round():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Circle((500, 0), 150, speed=0.1))
    red, nearest = formed(sim, ef.Square(), 25, (0, 0)), []
    red.move_to((1000, 0))
    settle(red, limit=25, each=lambda: nearest.append(np.linalg.norm(red.positions - (500, 0), axis=1).min()))
    assert red.state == "arrived" and min(nearest) > 147


def test_a_gate_admits_its_owner_and_others_once_they_have_the_key():
    sim = ef.Simulation((800, 400))
    sim.add_obstacle(ef.Wall((400, 0), (400, 150), 10))
    sim.add_obstacle(ef.Wall((400, 150), (400, 250), 10, kind="gate"))
    sim.add_obstacle(ef.Wall((400, 250), (400, 400), 10))
    owners = formed(sim, ef.Square(), 9, (100, 100), terrain={"gate": 1})
    strangers, blocked = sim.add_flock("strangers"), Heard("boid_blocked")
    thief = chaser(strangers, (100, 350), (700, 350), ef.Body(terrain={"gate": 0.5}))
    beggar = chaser(strangers, (50, 350), (700, 380))
    owners.move_to((700, 100))
    play(15)
    assert (owners.state, blocked) == ("arrived", [beggar]) and position(thief) == pytest.approx((700, 350), abs=0.1)
    strangers.terrain |= {"gate": 1}
    play(10)
    assert position(beggar) == pytest.approx((700, 380), abs=0.1)


def test_a_flock_on_the_march_finds_another_way_when_its_terrain_changes():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Circle((500, 0), 100, kind="water"))
    red = formed(sim, ef.Square(), 9, (0, 0), terrain={"water": 1})
    red.move_to((900, 0))
    play(1)
    red.terrain = None
    settle(red, limit=20)
    assert red.state == "arrived" and slot_error(red) < 0.1


def test_flyers_pass_over_walls_and_walkers_but_not_each_other_or_their_own_obstacles():
    sim = ef.Simulation((1200, 600))
    sim.add_obstacle(ef.Wall((300, 0), (300, 600)))
    sim.add_obstacle(ef.Circle((850, 300), 40, layer="air"))
    walkers = formed(sim, ef.Square(spacing=12), 49, (550, 300), name="walkers")
    birds, before, gaps = formed(sim, ef.Wedge(), 10, (100, 300), layer="air", team="walkers"), walkers.positions, []
    birds.move_to((1100, 300))

    def measure():
        gaps.append(
            (nearest_distances(birds.positions).min(), np.linalg.norm(birds.positions - (850, 300), axis=1).min())
        )
        closest()

    closest = Closest(sim)
    settle(birds, each=measure)
    assert birds.state == "arrived" and closest.distance < 5 and (np.min(gaps, axis=0) > (9.99, 44.8)).all()
    np.testing.assert_array_equal(walkers.positions, before)
    assert sim.is_free((850, 300)) and sim.nearest((1200, 300)) in birds.entities


def test_a_flyer_that_lands_on_a_rock_is_put_beside_it():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Circle((0, 0), 50))
    boid = chaser(sim.add_flock("a"), (20, 0), (20, 0), body := ef.Body(layer="air"))
    play(0.2)
    assert position(boid) == pytest.approx((20, 0))
    body.layer = None
    play(1 / 60)
    assert math.hypot(*position(boid)) > 54.8


@pytest.mark.parametrize("way", ["save", "scenario", "group"])
def test_kinds_terrains_and_layers_are_kept(way, tmp_path):
    sim = ef.Simulation((400, 400))
    sim.add_obstacle(ef.TileMap(["#."], 30, kind="Deep Water", speed=0.5, layer="Sea"))
    terrain = {"Deep Water": 2.0, "$array": 0.0, "color": 1.0}
    sim.spawn(sim.add_flock("ships", terrain=terrain, layer="Sea"), 2)
    [odd] = sim.spawn(sim.add_flock("rafts", terrain={"$dict": 1}), 1)
    esper.add_component(odd, ef.Body(terrain={}, layer="Air"))
    if way == "save":
        sim.restore(sim.snapshot())
    elif way == "scenario":
        (file := tmp_path / "kept.toml").write_text(scenarios.export(sim))
        sim.close()
        sim = ef.Simulation.from_scenario(file)
    [odd] = sim.flocks["rafts"].entities
    ships = sim.group([*sim.flocks["ships"].entities, odd]) if way == "group" else sim.flocks["ships"]
    [tiles], body = sim.obstacles.values(), esper.component_for_entity(odd, ef.Body)
    assert (tiles.kind, tiles.speed, tiles.layer) == ("Deep Water", 0.5, "Sea")
    assert (ships.terrain, ships.layer, body.terrain, body.layer) == (terrain, "Sea", {}, "Air")
