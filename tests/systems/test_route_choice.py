"""Which route is taken, and when, while orders and obstacles keep changing."""

import esper
import numpy as np
import pytest
from helpers import Heard, formed, play, position, settle, slot_error

import ecsflock as ef


def test_a_large_block_takes_a_wide_gate_and_not_a_nearer_chink():
    sim = ef.Simulation((1500, 1500))
    for low, high in ((0, 740), (760, 960), (1140, 1500)):
        sim.add_obstacle(ef.Wall((750, low), (750, high)))
    red = formed(sim, ef.Square(), 100, (350, 750))
    red.move_to((1150, 750))
    play(0.3)
    assert 960 < red.route[np.abs(red.route[:, 0] - 750).argmin(), 1] < 1140


def test_a_block_routed_into_a_corner_keeps_its_shape():
    sim = ef.Simulation((1280, 720))
    sim.add_obstacle(ef.Circle((630, 230), 70))
    red, lengths = formed(sim, ef.Square(), 42, (200, 500)), []
    red.move_to((1270, 10))
    settle(red, each=lambda: lengths.append(np.ptp(red.slot_positions, axis=0).max()))
    assert red.state == "arrived" and max(lengths) < 300
    assert red.positions[:, 0].max() > 1265 and red.positions[:, 1].min() < 15


@pytest.mark.parametrize("how", ["replaced", "assigned", "drifting"])
def test_a_target_given_again_in_every_frame_is_still_reached_round_a_wall(how):
    sim = ef.Simulation((1000, 600))
    sim.add_obstacle(ef.Wall((500, 100), (500, 600), 20))
    [boid] = sim.spawn(sim.add_flock("a"), 1, at=(300, 450))
    esper.add_component(boid, target := ef.Target((800, 450)))

    def again():
        if how == "assigned":
            target.target = (800, 450)
        else:
            esper.add_component(boid, ef.Target((800, 450 + np.sin(sim.time) * (how == "drifting"))))

    play(12, each=again)
    assert np.allclose(position(boid), (800, 450), atol=2)


def test_a_blocked_boid_given_an_open_target_is_not_blocked_again():
    sim, blocked, arrived = ef.Simulation((900, 400)), Heard("boid_blocked"), Heard("boid_arrived")
    sim.add_obstacle(ef.Wall((500, 0), (500, 400)))
    [boid] = sim.spawn(sim.add_flock("a"), 1, at=(300, 200))
    for goal in ((700, 200), (200, 200)):
        esper.add_component(boid, ef.Target(goal))
        play(6)
    assert blocked == arrived == [boid]


def test_with_an_obstacle_on_the_move_every_flock_and_boid_soon_has_a_route():
    sim = ef.Simulation((1500, 3200))
    sim.add_obstacle(ef.Wall((700, 100), (700, 3100)))
    sim.add_obstacle(rock := ef.Circle((50, 50), 10))
    flocks = [formed(sim, ef.Square(), 4, (300, 150 + 100 * number), name=str(number)) for number in range(30)]
    for flock in flocks:
        flock.move_to((1100, flock.center[1]))
    [boid] = sim.spawn(sim.add_flock("scout"), positions=[(600, 300)])
    esper.add_component(boid, ef.Target((800, 300)))
    play(1, each=lambda: rock.move((0.1, 0)))
    assert all(len(flock.route) for flock in flocks)
    assert position(boid)[1] < 260


@pytest.mark.parametrize("steps", [2, 4, 6])
def test_a_door_that_closes_while_the_route_is_being_found_is_not_walked_into(steps):
    sim = ef.Simulation((1000, 800))
    for low, high in ((0, 200), (300, 600), (700, 800)):
        sim.add_obstacle(ef.Wall((500, low), (500, high)))
    red = formed(sim, ef.Square(), 9, (200, 100))
    red.move_to((800, 100))
    play(steps / 60)
    sim.add_obstacle(ef.Wall((500, 200), (500, 300)))
    play(1.5)
    assert red.route[:, 1].max() > 600
    settle(red)
    assert red.state == "arrived" and slot_error(red) < 0.1
