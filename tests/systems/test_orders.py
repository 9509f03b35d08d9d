"""Orders: going, queueing, following, halting."""

import math

import esper
import numpy as np
import pytest
from helpers import NORTH, Heard, formed, nearest_distances, play, settle, slot_error
from scipy.spatial.distance import cdist

import ecsflock as ef


def test_waypoints_are_passed_without_stopping_at_the_given_pace(dt):
    red = formed(ef.Simulation(), ef.Square(), 16, (0, 0))
    passed, arrived, centers = Heard("flock_waypoint"), Heard("flock_arrived"), []
    points = [(300, 0), (300, 300), (600, 400)]
    for point in points:
        red.move_to(point, speed=50, queue=True, facing=2.0)
    settle(red, dt=dt, each=lambda: centers.append(red.center))
    speeds = np.linalg.norm(np.diff(centers, axis=0), axis=1) / dt
    under_way = speeds[round(1 / dt) : np.argmax(cdist(centers, points[-1:]) < 20)]
    assert under_way.min() > 8 and under_way.max() < 50.01
    assert cdist(points, centers).min(axis=1).max() < 10
    assert (passed, arrived) == ([red, red], [red])
    assert red.heading == pytest.approx(2.0)


def test_a_patrol_goes_round_until_halted_and_release_frees_the_flock():
    red = formed(ef.Simulation(), ef.Vee(), 7, (0, 0))
    passed, formed_up = Heard("flock_waypoint"), Heard("flock_formed")
    red.patrol([(200, 0), (200, 200), (0, 0)])
    play(30)
    assert len(passed) >= 5 and red.busy
    red.halt()
    assert settle(red) < 3
    assert (red.state, formed_up, red.waypoints) == ("holding", [red], [])
    red.release()
    assert red.state == "free"
    play(1)
    assert not esper.get_component(ef.FormationSlot)
    assert np.linalg.norm(red.velocities, axis=1).min() > 30


def test_a_flock_follows_an_entity_until_it_is_gone():
    red = formed(ef.Simulation(), ef.Square(), 9, (0, 0))
    lost, cart = Heard("target_lost"), esper.create_entity(at := ef.Position(200, 0))
    red.follow(cart, distance=80)
    for _ in range(600):
        at.y += 0.5
        esper.process()
    assert math.dist(red.center, at) < 100
    settle(red)
    at.x += 300
    play(8)
    assert math.dist(red.center, at) == pytest.approx(80, abs=1)
    esper.delete_entity(cart)
    play(1)
    assert (lost, red.state) == ([red.entity], "holding")


def test_orders_take_the_short_way_across_a_wrapped_edge():
    red = formed(ef.Simulation((1000, 600), "wrap"), ef.Square(), 16, (900, 300))
    red.move_to((100, 300))
    assert settle(red) < 4
    assert red.center == pytest.approx((100, 300), abs=0.01)


@pytest.mark.parametrize("goal", [(2, 2), (800, 300), (-500, 900)])
@pytest.mark.parametrize("shape", [ef.Square(), ef.Line(), None], ids=repr)
def test_a_goal_too_near_a_containing_edge_still_ends_in_arrival(shape, goal):
    sim = ef.Simulation((800, 600))
    red = sim.add_flock("red", formation=shape)
    sim.spawn(red, 36, at=(400, 300))
    red.move_to(goal)
    settle(red)
    assert red.state == "arrived"
    assert slot_error(red) < 0.1
    assert nearest_distances(red.positions).min() > 10


def test_a_moving_goal_is_followed_smoothly(dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Wedge(), 28, (200, 0), NORTH)
    speeds = []
    for step in range(round(25 / dt)):
        goal = 200 * np.array([math.cos(step * dt / 5 + 0.4), math.sin(step * dt / 5 + 0.4)])
        red.move_to(goal)
        esper.process(dt)
        assert slot_error(red) < 5
        speeds.append(np.linalg.norm(red.velocities.mean(axis=0)))
    assert math.dist(red.center, goal) < 60
    assert min(speeds[len(speeds) // 3 :]) > 25 and max(speeds[len(speeds) // 3 :]) < 60


def test_a_trembling_goal_on_the_center_does_not_spin_the_formation(dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 25, (0, 0), 1.0)
    for tremble in np.random.default_rng(0).uniform(-1, 1, (round(3 / dt), 2)):
        red.move_to(tremble)
        esper.process(dt)
        assert red.heading == pytest.approx(1.0)


def test_more_flocks_than_one_step_deals_to_all_get_their_slots_and_arrive():
    sim = ef.Simulation()
    flocks = [sim.add_flock(str(number), formation=ef.Square() if number % 2 else None) for number in range(250)]
    for number, flock in enumerate(flocks):
        sim.spawn(flock, 4, at=(0, 200 * number))
        flock.move_to((200, 200 * number))
    esper.process()
    assert 0 < len(esper.get_component(ef.FormationSlot)) < 500
    settle(*flocks, dt=1 / 20)
    assert len(esper.get_component(ef.FormationSlot)) == 500
    assert np.allclose([flock.center for flock in flocks], [(200, 200 * number) for number in range(250)], atol=0.1)


@pytest.mark.parametrize("queued", [False, True])
def test_losing_what_it_follows_on_the_march(queued):
    red = formed(ef.Simulation(), ef.Square(), 4, (0, 0))
    red.follow(cart := esper.create_entity(ef.Position(900, 0)))
    if queued:
        red.move_to((0, 200), queue=True)
    play(1)
    esper.delete_entity(cart)
    settle(red)
    assert math.dist(red.center, (0, 200) if queued else (85, 0)) < 10


def test_a_frozen_flock_keeps_its_order_until_it_thaws():
    red = formed(ef.Simulation(), ef.Square(), 4, (0, 0))
    red.frozen = True
    red.move_to((200, 0))
    play(1)
    assert red.busy
    red.frozen = False
    settle(red)
    assert red.center == pytest.approx((200, 0), abs=0.01)


def test_halting_does_not_go_back_to_a_drawn_line():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Wall((-150, 400), (250, 400)))
    red = formed(sim, ef.Along([(0, 0), (100, 0)]), 5, (50, 0))
    red.move_to((50, 700))
    play(4)
    red.halt()
    settle(red)
    assert red.center[1] > 150
