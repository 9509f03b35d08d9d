"""`sim.push` and `boids.speed_scale`."""

import math

import esper
import numpy as np
import pytest
from crowd_scenes import send, until_arrived
from helpers import Closest, Heard, formed, only_rules, play, position, settle, slot_error

import ecsflock as ef


@pytest.mark.parametrize("sort", ["target", "slot", "stunned", "vehicle"])
def test_a_blow_goes_past_max_speed_and_fades_at_max_accel(sort, dt):
    sim = ef.Simulation()
    flock = sim.add_flock("a", ef.Line() if sort == "slot" else None, turn_rate=1 if sort == "vehicle" else None)
    [boid] = (
        sim.spawn(flock, 1, at=(0, 0), facing=0)
        if sort == "slot"
        else sim.spawn(flock, positions=[(0, 0)], velocities=(0, 0))
    )
    if sort == "stunned":
        sim.boids.speed_scale[0] = 0
    elif sort != "slot":
        esper.add_component(boid, ef.Target((0, 0)))
    play(0.5, dt)
    sim.push(boid, (0, 400))
    farthest = []
    play(1, dt, lambda: farthest.append(position(boid)[1]))
    assert max(farthest) == pytest.approx(400**2 / (2 * 400), rel=0.08)


def test_a_free_boid_is_back_within_max_speed_when_a_blow_has_faded():
    sim = ef.Simulation((9000, 9000, 9000), "open")
    only_rules(flock := sim.add_flock("a"))
    sim.push(sim.spawn(flock, positions=[(0, 0, 0)], velocities=(0, 0, 100)), (0, 0, 200))
    play(0.25)
    assert flock.velocities[0, 2] == pytest.approx(200, abs=1)
    play(1)
    assert flock.velocities[0, 2] == pytest.approx(100, abs=0.01)


def test_a_wall_stops_a_blow(dt):
    sim = ef.Simulation()
    sim.add_obstacle(ef.Wall((100, -500), (100, 500)))
    [boid] = send(sim, sim.add_flock("a"), [(0, 0)], (0, 0))
    sim.push([boid], (20_000, 0))
    play(0.5, dt, lambda: np.testing.assert_array_less(position(boid)[0], 95.1))
    play(3, dt)
    assert position(boid) == pytest.approx((0, 0), abs=0.1)


def test_a_blow_is_passed_on_by_mass_and_to_enemies_too(dt):
    def carried(mass):
        with ef.Simulation() as sim:
            [struck] = send(sim, sim.add_flock("a"), [(0, 0)], (0, 0))
            [other] = send(sim, sim.add_flock("b", mass=mass), [(30, 0)], (30, 0))
            play(0.2, dt)
            sim.push(struck, (600, 0))
            places, closest = [], Closest(sim)
            play(1.5, dt, lambda: (places.append(position(other)[0]), closest()))
            assert closest.distance > 9.9
            return max(places) - 30

    assert carried(0.1) > 1.5 * carried(1) > 90 and carried(20) < 5


def test_blows_add_up_and_pass_the_fixed_by():
    sim = ef.Simulation()
    first, second, pilot = sim.spawn(flock := sim.add_flock("a"), 3, velocities=(0, 0))
    esper.add_component(pilot, ef.Kinematic())
    sim.push([first, second, first, pilot], [(1, 0), (0, 2), (4, 0), (9, 9)])
    sim.push([], (1, 1))
    assert flock.velocities.tolist() == [[5, 0], [0, 2], [0, 0]]


@pytest.mark.parametrize(
    ("strangers", "velocity", "complaint"),
    [
        ([999], (1, 0), "999"),
        ([], (math.nan, 0), "nan"),
        ([], (1, 2, 3), "velocity"),
        ([], [(1, 0)] * 3, "one for each"),
    ],
)
def test_a_bad_push_changes_nothing(strangers, velocity, complaint):
    sim = ef.Simulation()
    entities = sim.spawn(sim.add_flock("a"), 2)
    before = sim.checksum()
    with pytest.raises(ValueError, match=complaint):
        sim.push(entities + strangers, velocity)
    assert sim.checksum() == before


def test_speed_scale_stays_with_its_boid_until_it_is_written_again():
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    entities = send(sim, flock, [(0, y) for y in range(0, 400, 100)], np.array([(5000, y) for y in range(0, 400, 100)]))
    sim.boids.speed_scale[:] = [1, 0, 0.5, 2]
    esper.delete_entity(entities[0])
    play(1)
    sim.restore(sim.snapshot())
    play(1)
    assert flock.velocities[:, 0] == pytest.approx([0, 50, 200], abs=0.1)
    sim.boids.speed_scale = 1
    play(1)
    assert flock.velocities[:, 0] == pytest.approx([100] * 3, abs=0.1)


def test_a_behavior_can_make_a_slow_field_that_acts_in_the_same_step():
    class Tar(ef.Behavior):
        def steer(self, boids):
            boids.speed_scale[:] = np.where(boids.position[:, 0] > 100, 0.25, 1)

    sim = ef.Simulation()
    sim.spawn(flock := sim.add_flock("a"), positions=[(101, 0)], velocities=(100, 0))
    sim.add(Tar())
    esper.process()
    assert flock.velocities[0, 0] == pytest.approx(25)


def test_a_stunned_boid_is_not_blocked_and_its_flock_goes_on_without_it():
    sim, blocked = ef.Simulation(), Heard("boid_blocked")
    red = formed(sim, ef.Line(), 5, (0, 0))
    [runner] = send(sim, sim.add_flock("runner"), [(0, 300)], (300, 300))
    sim.boids.speed_scale[[0, 5]] = 0
    before = np.array(sim.boids.position)
    red.move_to((400, 0))
    play(20)
    assert (sim.boids.position[[0, 5]] == before[[0, 5]]).all() and not blocked
    assert np.median(red.positions[:, 0]) == pytest.approx(400, abs=0.1)
    sim.boids.speed_scale = 1
    until_arrived(sim, [runner], 5)
    settle(red)
    assert slot_error(red) < 0.1


@pytest.mark.parametrize("scale", [-1, math.nan, 1e6])
@pytest.mark.parametrize("call", ["step", "snapshot"])
def test_a_bad_speed_scale_is_named_and_put_back(scale, call):
    sim = ef.Simulation(auto=False)
    entities = sim.spawn(sim.add_flock("a"), 3)
    sim.boids.speed_scale[:] = [0.5, scale, 1]
    with pytest.raises(ValueError, match=f"speed_scale .* entity {entities[1]}"):
        getattr(sim, call)()
    sim.step()
    assert sim.boids.speed_scale.tolist() == [0.5, 1, 1] and np.isfinite(sim.boids.position).all()
