import math

import esper
import numpy as np
import pytest
from helpers import Closest, formed, nearest_distances, only_rules, play, settle, slot_error
from scipy.spatial import cKDTree

import ecsflock as ef


def brute_force_sums(sim):
    boids = sim.boids
    offset = np.array(boids.position)[None] - np.array(boids.position)[:, None]
    if sim.edges == "wrap":
        offset -= np.rint(offset / sim.size) * sim.size
    distance = np.linalg.norm(offset, axis=2) + np.diag(np.full(len(boids), np.inf))
    half_view = np.array([flock.view_angle / 2 for flock in sim.flocks.values()])[boids.flock]
    ahead = np.einsum("ijk,ik->ij", offset, boids.heading) / distance
    sight, elbow = boids.perception_radius[:, None], boids.separation_radius[:, None]
    seen = (distance < sight) & (ahead >= np.cos(half_view)[:, None] - 1e-6)
    mate, friend = seen & (boids.flock == boids.flock[:, None]), seen & (boids.team == boids.team[:, None])

    def push(mask, radius):
        return np.einsum("ij,ijk->ik", mask * np.maximum(radius / distance**2 - 1 / radius, 0), offset)

    return {
        "count": mate.sum(axis=1),
        "offset": np.einsum("ij,ijk->ik", mate, offset),
        "velocity": mate @ np.array(boids.velocity),
        "crowding": push(friend, elbow),
        "threat": push(seen & ~friend, sight),
    }


class CompareSums(ef.Behavior):
    def __init__(self, sim):
        self.sim, self.pairs = sim, 0

    def steer(self, boids):
        expected = brute_force_sums(self.sim)
        for name, sums in expected.items():
            scale = np.abs(sums).max() if name != "count" else 0
            np.testing.assert_allclose(
                getattr(boids.sensed, name), sums, rtol=1e-3, atol=2e-5 * scale + 1e-4, err_msg=name
            )
        self.pairs += expected["count"].sum()


@pytest.mark.parametrize("mixed", [False, True])
@pytest.mark.parametrize("edges", ["wrap", "contain", "open"])
@pytest.mark.parametrize("size", [(700, 500), (120, 700), (60, 45), (260, 200, 240), (90, 300, 120)])
def test_sensed_sums_equal_brute_force(size, edges, mixed):
    sim = ef.Simulation(size, edges, seed=3)
    sim.spawn(sim.add_flock("a"), 250)
    if mixed:
        sim.spawn(sim.add_flock("b", radius=2, team="a", view_angle=4.0), 100)
        sim.spawn(sim.add_flock("c", perception_radius=170), 30)
    check = sim.add(CompareSums(sim))
    play(0.05)
    assert check.pairs > 1000


def test_sensed_sums_hold_for_clusters_far_apart():
    sim = ef.Simulation(seed=1)
    flock = sim.add_flock("a")
    for at in [(0, 0), (1e6, 0), (-3e7, 5e6), (1e6, 1e6)]:
        sim.spawn(flock, 150, at=at)
    check = sim.add(CompareSums(sim))
    play(0.05)
    assert check.pairs > 1000


def test_sensed_sums_hold_with_a_few_strays_far_from_the_rest():
    sim = ef.Simulation(seed=1)
    sim.spawn(flock := sim.add_flock("a"), 900)
    sim.spawn(flock, positions=[(1e6, 0), (1e6 + 9, 3), (-5e5, 1e7), (0, -3e4)])
    check = sim.add(CompareSums(sim))
    esper.process()
    assert check.pairs > 1000


def test_a_pile_up_is_sampled_fairly():
    sim = ef.Simulation(seed=1)
    flock = sim.add_flock("a", frozen=True)
    sim.spawn(flock, positions=np.random.default_rng(0).uniform(-10, 10, (5000, 2)))
    esper.process()
    boids = sim.boids
    middle = boids.position + boids.sensed.offset / boids.sensed.count[:, None]
    assert np.abs(boids.sensed.count - 4999).max() < 20
    assert np.abs(middle.mean(axis=0) - boids.position.mean(axis=0)).max() < 0.1


def flock_freely(size, dt, scale=1.0, without=None, seed=1, seconds=30):
    with ef.Simulation(np.multiply(size, scale), "wrap", seed=seed) as sim:
        flock = sim.add_flock("a", radius=5 * scale, max_speed=100 * scale)
        sim.spawn(flock, 200)
        if without:
            flock.rules[without].enabled = False
        play(seconds, dt)
        before = np.array(sim.boids.heading)
        esper.process(dt)
        positions, headings = np.array(sim.boids.position) / scale, np.array(sim.boids.heading)
        i, j = cKDTree(positions, boxsize=size).query_pairs(50, output_type="ndarray").T
        return {
            "order": (headings[i] * headings[j]).sum(axis=1).mean(),
            "speed": np.linalg.norm(flock.velocities, axis=1).mean() / scale,
            "apart": np.median(nearest_distances(positions, size)),
            "neighbors": 2 * len(i) / 200,
            "turning": np.linalg.norm(headings - before, axis=1).mean() / dt,
        }


@pytest.mark.parametrize(
    ("size", "scale", "seed"), [((800, 800), 1, 1), ((800, 800), 0.06, 2), ((400, 400, 400), 1, 3)]
)
def test_random_boids_become_flocks(size, scale, seed, dt):
    measures = flock_freely(size, dt, scale, seed=seed)
    assert measures["order"] > 0.9
    assert measures["speed"] > 50
    assert measures["apart"] > 10
    assert measures["turning"] < 1.0, "they shiver"


def test_each_rule_changes_the_measure_that_it_exists_for():
    usual = flock_freely((800, 800), 1 / 60)
    assert flock_freely((800, 800), 1 / 60, without="separation")["apart"] < 0.5 * usual["apart"]
    assert flock_freely((800, 800), 1 / 60, without="alignment")["order"] < usual["order"] - 0.2
    assert flock_freely((800, 800), 1 / 60, without="cohesion")["neighbors"] < 0.75 * usual["neighbors"]


@pytest.mark.parametrize("velocity", [(0, 0), (60, 0)])
def test_boids_at_one_point_come_apart(velocity, dt):
    sim = ef.Simulation((800, 800), "wrap")
    flock = sim.add_flock("a")
    sim.spawn(flock, positions=[(400, 400)] * 10, velocities=velocity)
    play(2, dt)
    assert nearest_distances(flock.positions, sim.size).min() >= 10


def test_a_boid_at_rest_starts_to_move(dt):
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    esper.create_entity(ef.Position(0, 0), ef.Velocity(0, 0), ef.FlockMember(flock))
    play(1, dt)
    assert np.linalg.norm(flock.velocities[0]) > 50


def test_free_boids_keep_within_their_limits_and_turn_before_an_edge(dt):
    sim = ef.Simulation((500, 400), seed=2)
    flock = sim.add_flock("a")
    sim.spawn(flock, 80, at=(250, 200))
    for _ in range(round(15 / dt)):
        before = flock.velocities
        esper.process(dt)
        assert np.linalg.norm(flock.velocities, axis=1).max() <= 100 + 1e-9
        assert np.linalg.norm(flock.velocities - before, axis=1).max() <= 400 * dt + 1e-9
        assert ((flock.positions > 0) & (flock.positions < sim.size)).all()


def test_avoidance_keeps_a_free_flock_off_other_teams_only():
    def closest(**settings):
        with ef.Simulation((600, 600), "wrap") as sim:
            flock, post = sim.add_flock("a"), sim.add_flock("b", frozen=True, **settings)
            only_rules(flock, "avoidance", "cruise")
            sim.spawn(flock, positions=[(100, 302)], velocities=(80, 0))
            sim.spawn(post, positions=[(300, 300)])
            play(4, each=(watch := Closest(sim)))
            return watch.distance

    assert closest() > 15
    assert closest(team="a") < 3


@pytest.mark.parametrize("angle", [0, 0.3, math.pi / 4])
def test_a_formation_swerves_through_frozen_enemies(angle, dt):
    sim = ef.Simulation()
    way = np.array([math.cos(angle), math.sin(angle)])
    red = formed(sim, ef.Square(), 25, -300 * way, angle)
    enemy = sim.add_flock("enemy", frozen=True)
    posts = np.mgrid[-80:81:40, -80:81:40].reshape(2, -1).T
    sim.spawn(enemy, positions=posts)
    red.move_to(300 * way)
    settle(red, dt=dt, limit=25, each=(closest := Closest(sim)))
    assert closest.distance > 10
    assert red.state == "arrived"
    assert slot_error(red) < 1
    np.testing.assert_array_equal(enemy.positions, posts)


def test_a_world_large_enough_to_share_out_every_system_steps_as_its_parts_do_alone():
    rng = np.random.default_rng(1)
    positions, velocities = rng.uniform(0, 300, (500, 3)), rng.normal(0, 50, (500, 3))

    def clusters(copies):
        with ef.Simulation((1e5, 1e5, 1e5), "open") as sim:
            flock, corners = sim.add_flock("a"), 500 * np.column_stack(np.unravel_index(range(copies), (7, 7, 7)))
            sim.spawn(
                flock, positions=np.vstack(positions + corners[:, None]), velocities=np.tile(velocities, (copies, 1))
            )
            play(0.05)
            return (flock.positions.reshape(copies, -1, 3) - corners[:, None]), flock.velocities.reshape(copies, -1, 3)

    for many, alone in zip(clusters(330), clusters(1), strict=True):
        assert np.quantile(np.abs(many - alone), 0.999) < 1e-3  # rounding can put a rare neighbor out of range
        assert np.abs(many - alone).max() < 2


def test_boids_left_outside_a_wrapped_world_are_seen_where_they_wrap_to():
    sim = ef.Simulation((1000, 1000), "wrap")
    sim.spawn(sim.add_flock("posts", frozen=True), positions=[(1500, -500)])
    sim.spawn(sim.add_flock("birds"), positions=[(480, 500)])
    assert sim.boids.neighbors(30).offset.tolist() == [[-20, 0], [20, 0]]
    esper.process()
    assert sim.boids.sensed.threat[1, 0] > 0
