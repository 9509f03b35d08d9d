"""Flocks that want the same ground."""

import math

import esper
import numpy as np
import pytest
from helpers import Heard, formed, play, settle, slot_error
from scipy.spatial.distance import cdist

import ecsflock as ef

GOAL = (700, 350)


@pytest.mark.parametrize("team", ["red", "blue"])
@pytest.mark.parametrize("shape", [ef.Square(), None])
@pytest.mark.parametrize("routed", [False, True])
def test_of_two_flocks_sent_to_one_point_the_later_stops_short_and_whole(team, shape, routed):
    sim, arrived = ef.Simulation((1200, 700)), Heard("flock_arrived")
    if routed:
        sim.add_obstacle(ef.Circle((320, 480), 50))
    red, blue = sim.add_flock("red", formation=shape), sim.add_flock("blue", formation=shape, team=team)
    for flock, start in ((red, (300, 150)), (blue, (120, 560))):
        sim.spawn(flock, 36, at=start)
        flock.move_to(GOAL)
    settle(red, blue, limit=20)
    play(1)
    assert arrived.count(red) == arrived.count(blue) == 1
    assert np.allclose(red.center, GOAL, atol=1)
    assert 12 < cdist(red.positions, blue.positions).min() < 45
    assert not sim.boids.velocity.any()
    assert max(slot_error(red), slot_error(blue)) < 0.1


def test_many_flocks_sent_to_one_point_behind_a_wall_all_come_to_rest():
    sim = ef.Simulation((1200, 700))
    sim.add_obstacle(ef.Wall((600, 0), (600, 560)))
    shapes = [ef.Square(), ef.Line(), None, ef.Wedge()]
    flocks = [sim.add_flock(str(number), formation=shape) for number, shape in enumerate(shapes)]
    for number, flock in enumerate(flocks):
        sim.spawn(flock, 20, at=(480 - 130 * number, 450))
        flock.move_to(GOAL)
    settle(*flocks, dt=1 / 30)
    assert [flock.state for flock in flocks] == ["arrived"] * 4
    play(5, 1 / 30)
    assert np.abs(sim.boids.velocity).max() < 1


def test_a_ring_can_be_sent_round_another_flock():
    sim = ef.Simulation((1200, 700))
    formed(sim, ef.Square(), 9, GOAL, name="king")
    guard = formed(sim, ef.Ring(), 30, (200, 350), name="guard", team="king")
    guard.move_to(GOAL)
    settle(guard)
    assert np.allclose(guard.center, GOAL, atol=0.1)


def test_ground_that_is_left_in_time_is_not_kept_clear():
    sim = ef.Simulation((1200, 700))
    red, blue = formed(sim, ef.Square(), 16, GOAL), formed(sim, ef.Square(), 16, (100, 350), name="blue")
    blue.move_to(GOAL)
    play(2)
    red.move_to((700, 600))
    settle(red, blue)
    assert np.allclose(blue.center, GOAL, atol=0.1)


@pytest.mark.parametrize("turns_ghost", [False, True])
def test_a_member_waits_still_for_its_slot_and_takes_it_once_it_can(turns_ghost, dt):
    sim = ef.Simulation((1200, 700))
    red = formed(sim, ef.Square(), 9, (400, 350), dt=dt)
    piece = ef.Position(GOAL), ef.Velocity(), ef.FlockMember(sim.add_flock("stranger")), ef.Kinematic()
    stranger = esper.create_entity(*piece)
    red.move_to(GOAL)
    settle(red, dt=dt)
    play(2, dt)
    before = red.positions
    play(2, dt)
    assert red.state == "arrived" and slot_error(red) > 9
    assert np.abs(red.positions - before).max() < 0.01
    if turns_ghost:
        red.solid = False
    else:
        esper.delete_entity(stranger)
    play(4, dt)
    assert slot_error(red) < (5 if turns_ghost else 0.1)


@pytest.mark.parametrize("spacing", [10.5, 11.5, 11.8])
def test_an_order_ends_though_slots_are_so_close_that_members_nudge_each_other(spacing):
    sim = ef.Simulation()
    sim.spawn(red := sim.add_flock("red", formation=ef.Square(spacing=spacing)), 25)
    red.move_to((300, 0))
    settle(red, limit=40)
    assert red.state == "arrived"


def test_orders_onto_ground_that_an_enemy_holds_arrive_short_of_it():
    sim = ef.Simulation()
    enemy = formed(sim, ef.Square(), 25, (0, 0), name="enemy")
    squads = [formed(sim, ef.Square(), 12, (-300, y), name=str(y), team="ours") for y in (-120, 0, 120)]
    arrived = Heard("flock_arrived")
    for squad in squads:
        squad.move_to((0, 0))
    settle(*squads, limit=40)
    assert len(arrived) == 3 and math.hypot(*enemy.center) < 10
