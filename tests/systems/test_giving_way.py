"""Friends in each other's way, at doors and in passages."""

import itertools
import math

import esper
import numpy as np
import pytest
from crowd_scenes import block, middle_of, on_tiles, send, until_arrived, until_still, wall_with_doors
from helpers import Closest, Heard, formed, position, settle, slot_error

import ecsflock as ef


@pytest.mark.parametrize("scale", [1, 0.05])
def test_two_that_meet_in_an_aisle_both_get_through(scale, dt):
    sim = on_tiles(*wall_with_doors(7, thickness=20), scale=scale)
    flock = sim.add_flock("pair", radius=5 * scale, max_speed=100 * scale)
    ends = np.array([(100, 120), (540, 120)]) * scale
    until_arrived(sim, send(sim, flock, ends, ends[::-1]), 14, dt, closest := Closest(sim))
    assert closest.distance > 9.99 * scale


def test_a_member_and_a_boid_with_a_target_get_past_each_other_in_an_aisle():
    sim = on_tiles(*wall_with_doors(7, thickness=20))
    squad = formed(sim, ef.Column(), 4, (70, 120))
    runners = send(sim, sim.add_flock("runners", team="red"), [(540, 120), (560, 120)], [(30, 40), (30, 200)])
    squad.move_to((570, 60))
    until_arrived(sim, runners, 30)
    settle(squad, limit=30)
    assert squad.state == "arrived" and slot_error(squad) < 0.1


def test_one_at_rest_in_an_aisle_backs_out_and_goes_home_again(dt):
    sim = on_tiles(*wall_with_doors(7, thickness=20))
    flock = sim.add_flock("a")
    [resting] = send(sim, flock, [(300, 120)], (300, 120))
    until_arrived(sim, send(sim, flock, [(100, 120)], (600, 200)), 12, dt)
    until_still(sim, 8, dt)
    assert position(resting) == pytest.approx((300, 120), abs=0.1)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_friends_sort_themselves_in_a_dead_end(order):
    sim = on_tiles("#" * 16, *["." * 6 + "#" * 10] * 2, "." * 15 + "#", *["." * 6 + "#" * 10] * 2, "#" * 16)
    goals = np.array([middle_of(column, 3) for column in (9, 11, 14)])
    flock = sim.add_flock("a")
    send(sim, flock, goals[list(order)], goals)
    until_still(sim, 45)
    assert flock.positions == pytest.approx(goals, abs=0.1)


def test_friends_change_places_in_a_dead_end_that_bends():
    rows = ["." * 5 + "#" * 7] * 2 + ["." * 10 + "##"] + ["." * 5 + "####.##"] * 5 + ["#" * 12]
    sim = on_tiles(*rows)
    goals = np.array([middle_of(9, 7), middle_of(9, 5)])
    flock = sim.add_flock("a")
    send(sim, flock, goals[::-1], goals)
    until_still(sim, 30)
    assert flock.positions == pytest.approx(goals, abs=0.1)


@pytest.mark.parametrize("one_goal", [False, True])
def test_a_crowd_does_not_wedge_in_a_door_one_body_wide(one_goal, dt):
    sim = on_tiles(*wall_with_doors(10, rows=21))
    starts = block(4, 15, (220, 60))
    crowd = send(sim, sim.add_flock("a"), starts, (540, 168) if one_goal else starts * 1.3 + (200, -40))
    until_arrived(sim, crowd, 35, dt, closest := Closest(sim))
    assert closest.distance > 9.99


@pytest.mark.parametrize(("width", "length", "limit"), [(1, 1, 35), (1, 14, 40), (2, 14, 30)])
def test_two_crowds_change_sides(width, length, limit):
    sim = on_tiles(*wall_with_doors(slice(7, 7 + width), thickness=length))
    ends = block(3, 8, (40, 50), 20), block(3, 8, (560, 50), 20)
    until_arrived(sim, send(sim, sim.add_flock("a"), np.vstack(ends), np.vstack(ends[::-1])), limit)


def test_a_crowd_turns_right_as_well_as_it_turns_left():
    def seconds(upside_down):
        blocked = wall_with_doors(slice(12), rows=30, thickness=3)
        flip = (lambda points: points * (1, -1) + (0, 480)) if upside_down else np.array
        with on_tiles(*(blocked[::-1] if upside_down else blocked)) as sim:
            starts, goals = flip(block(10, 8, (420, 280), 16)), flip(block(10, 8, (40, 280), 24))
            send(sim, crowd := sim.add_flock("a"), starts, goals)
            while crowd.positions[:, 0].max() > 300:
                esper.process()
            return sim.time

    assert seconds(False) == pytest.approx(seconds(True), rel=0.2)


def test_a_line_opens_for_friends_and_is_not_carried_along(dt):
    sim = ef.Simulation()
    shape = ef.Square(columns=10, spacing=14)
    line = [formed(sim, shape, 40, (0, y), name=str(y), team="us", max_speed=60) for y in (-150, 0, 150)]
    archers = formed(sim, shape, 30, (150, 0), name="archers", team="us", max_speed=60)
    places, moved = line[1].positions, []
    archers.move_to((-120, 0), facing=0)
    settle(archers, dt=dt, limit=30, each=lambda: moved.append(np.linalg.norm(line[1].positions - places, axis=1)))
    until_still(sim, 5, dt)
    assert archers.state == "arrived" and max(map(slot_error, [archers, *line])) < 0.1
    assert np.median(np.max(moved, axis=0)) < 20


def test_some_of_a_crowd_take_a_farther_door_that_is_empty():
    sim = on_tiles(*wall_with_doors(15, 24, rows=30))
    send(sim, crowd := sim.add_flock("a"), block(8, 15, (160, 150)), block(8, 15, (450, 100), 20))
    crossed_at = {}
    while len(crossed_at) < crowd.count:
        esper.process()
        for index in np.flatnonzero(crowd.positions[:, 0] > 328):
            crossed_at.setdefault(index, crowd.positions[index, 1])
    assert 25 < sum(y > 320 for y in crossed_at.values()) < 95


def test_a_few_do_not_go_far_round_to_save_a_short_wait():
    sim = on_tiles(*wall_with_doors(5, 55, rows=60))
    crowd, highest = sim.add_flock("a"), []
    entities = send(sim, crowd, block(3, 6, (240, 50)), block(3, 6, (450, 50), 20))
    until_arrived(sim, entities, 15, each=lambda: highest.append(crowd.positions[:, 1].max()))
    assert max(highest) < 200


def test_friends_pass_in_3d():
    sim = ef.Simulation((600, 600, 600))
    ring = np.array([(math.cos(a), math.sin(a), math.sin(3 * a) / 4) for a in np.arange(40) * math.tau / 40]) * 200
    blocked = Heard("boid_blocked")
    until_arrived(sim, send(sim, sim.add_flock("a"), 300 + ring, 300 - ring), 12, each=(closest := Closest(sim)))
    assert closest.distance > 9.99 and not blocked
