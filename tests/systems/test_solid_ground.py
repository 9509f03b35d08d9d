import math

import esper
import numpy as np
import pytest
import shapely
from helpers import Closest, Heard, chaser, formed, only_rules, play, position, settle, slot_error

import ecsflock as ef


def test_two_boids_head_on_swap_places_without_touching(dt):
    sim = ef.Simulation()
    flock, arrived = sim.add_flock("a"), Heard("boid_arrived")
    pair = [chaser(flock, (-200, 0), (200, 0)), chaser(flock, (200, 0), (-200, 0))]
    play(6, dt, closest := Closest(sim))
    assert closest.distance > 10.1
    assert sorted(arrived) == pair
    np.testing.assert_allclose(flock.positions, [(200, 0), (-200, 0)], atol=0.01)


@pytest.mark.parametrize("team", ["red", "blue"])
@pytest.mark.parametrize("corridor", [False, True])
def test_two_blocks_head_on_swap_places(team, corridor, dt):
    sim = ef.Simulation((1400, 200) if corridor else (1400, 800))
    y = sim.size[1] / 2
    red = formed(sim, ef.Square(), 50, (300, y))
    blue = formed(sim, ef.Square(), 50, (1100, y), math.pi, name="blue", team=team)
    red.move_to((1100, y))
    blue.move_to((300, y))
    settle(red, blue, dt=dt, limit=40, each=(closest := Closest(sim)))
    assert closest.distance > (9.99 if corridor else 15)
    assert (red.state, blue.state) == ("arrived", "arrived")
    assert max(slot_error(red), slot_error(blue)) < 0.1


def test_a_formation_goes_round_a_dense_frozen_block(dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 25, (-400, 0))
    block = formed(sim, ef.Square(spacing=12), 100, (0, 0), name="block", frozen=True)
    before = block.positions
    red.move_to((400, 0))
    settle(red, dt=dt, limit=30, each=(closest := Closest(sim)))
    assert closest.distance > 9.99
    assert red.state == "arrived" and slot_error(red) < 0.1
    np.testing.assert_array_equal(block.positions, before)


def test_friends_at_rest_make_way_and_go_back(dt):
    sim = ef.Simulation()
    wall = formed(sim, ef.Square(columns=15, spacing=12), 45, (0, 0))
    places, moved = wall.positions, []
    runner = chaser(sim.add_flock("runner", team="red"), (-150, 1), (150, 1))
    closest = Closest(sim)
    play(8, dt, lambda: (closest(), moved.append(np.abs(wall.positions - places).max())))
    assert position(runner) == pytest.approx((150, 1), abs=0.01)
    assert max(moved) > 2 and moved[-1] < 0.02
    assert closest.distance > 9.99


@pytest.mark.parametrize("own_targets", [False, True])
def test_a_crowd_packs_round_its_goal_and_stops(own_targets, dt):
    sim = ef.Simulation((900, 900), seed=5)
    crowd = sim.add_flock("crowd")
    entities = sim.spawn(crowd, 100)
    play(1, dt)
    if own_targets:
        for entity in entities:
            esper.add_component(entity, ef.Target((600, 500)))
    else:
        crowd.move_to((600, 500))
    play(1, dt)
    play(19, dt, closest := Closest(sim))
    assert closest.distance > 9.5
    assert not crowd.velocities.any()
    assert np.linalg.norm(crowd.positions - (600, 500), axis=1).max() < 90
    assert crowd.state == ("free" if own_targets else "arrived")


@pytest.mark.parametrize(
    ("count", "radius", "speed", "across", "step", "limit"),
    [(250, 1.5, 1, 200, 0.1, 720), (150, 5, 100, 320, 0.05, 14), (100, 5, 100, 320, 1 / 240, 14)],
)
def test_a_circle_of_boids_swaps_sides(count, radius, speed, across, step, limit):
    sim = ef.Simulation()
    flock, arrived = sim.add_flock("a", radius=radius, max_speed=speed), Heard("boid_arrived")
    ring = across * np.array([(math.cos(a), math.sin(a)) for a in np.arange(count) * math.tau / count])
    for point in ring:
        chaser(flock, point, -point)
    closest = Closest(sim)
    while len(arrived) < count:
        play(step, step, closest)
        assert sim.time < limit
    assert closest.distance > 0.999 * 2 * radius
    assert np.linalg.norm(flock.positions + ring, axis=1).max() < radius


@pytest.mark.parametrize("seed", [1, 4])
def test_mixed_radii_never_overlap_and_all_get_through(seed, dt):
    sim = ef.Simulation()
    flock, rng = sim.add_flock("a"), np.random.default_rng(seed)
    starts = np.mgrid[0:400:50, 0:400:50].reshape(2, -1).T
    for start, goal in zip(starts, rng.permutation(starts), strict=True):
        chaser(flock, start, goal, ef.Body(radius=rng.choice([2, 5, 16]), max_speed=rng.uniform(60, 140)))
    arrived = Heard("boid_arrived")
    for _ in range(round(20 / dt)):
        esper.process(dt)
        points, radii = np.array(sim.boids.position), sim.boids.radius
        gaps = np.linalg.norm(points[:, None] - points, axis=2) - radii - radii[:, None] + 99 * np.eye(64)
        assert gaps.min() > -0.01
    assert len(arrived) == 64


class Ram(ef.Behavior):
    wakes = True

    def steer(self, boids):
        return (1e7, 0)


@pytest.mark.parametrize("solid", [False, True])
@pytest.mark.parametrize(("speed", "step"), [(100, 1 / 60), (5000, 1 / 20), (40000, 0.1)])
def test_nobody_passes_through_a_thin_wall(speed, step, solid):
    sim = ef.Simulation((600, 300), seed=1)
    flock = sim.add_flock("a", max_speed=speed, solid=solid)
    sim.spawn(flock, positions=np.random.default_rng(0).uniform(10, 280, (300, 2)))
    sim.add_obstacle(ef.Wall((300, -10), (330, 150)))
    sim.add_obstacle(ef.Wall((330, 150), (300, 310)))
    only_rules(flock)
    sim.add(Ram())
    walls = shapely.LineString([(300, -10), (330, 150), (300, 310)])
    for _ in range(240):
        esper.process(step)
        x, y = flock.positions.T
        assert (x < 330 - np.abs(y - 150) * 30 / 160).all()
        assert shapely.distance(walls, shapely.points(flock.positions)).min() > 4.9
    assert x.max() > 290, "none reached the wall"


@pytest.mark.parametrize(
    ("obstacle", "area"),
    [
        (lambda: ef.Circle((0, 0), 100), shapely.Point(0, 0).buffer(100)),
        (
            lambda: ef.Polygon([(-90, -90), (90, -90), (90, 90), (0, 20), (-90, 90)]),
            shapely.Polygon([(-90, -90), (90, -90), (90, 90), (0, 20), (-90, 90)]),
        ),
        (lambda: ef.TileMap(np.ones((4, 4)), 50, (-100, -100)), shapely.box(-100, -100, 100, 100)),
    ],
)
def test_a_boid_made_or_put_inside_an_obstacle_is_put_outside(obstacle, area):
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    sim.add_obstacle(obstacle())
    first, *_ = sim.spawn(flock, positions=[(0, 0), *np.random.default_rng(0).uniform(-99, 99, (40, 2))])
    for _ in range(2):
        esper.process()
        assert shapely.distance(area, shapely.points(flock.positions)).min() > 4.8
        esper.add_component(first, ef.Position(3, -4))


def test_obstacles_can_be_moved_and_deleted_during_play():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 9, (0, 0))
    entity = sim.add_obstacle(rock := ef.Circle((-200, 0), 30))
    for _ in range(200):
        rock.move((1, 0))
        esper.process()
        assert np.linalg.norm(red.positions - rock.center, axis=1).min() > 34.8
    esper.delete_entity(entity)
    play(6)
    assert np.linalg.norm(red.positions, axis=1).max() < 29
    assert not sim.obstacles


def test_a_free_flock_streams_round_an_obstacle(dt):
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    sim.spawn(flock, 40, at=(-300, 0), facing=0)
    sim.add_obstacle(ef.Circle((0, 0), 60))
    for _ in range(round(8 / dt)):
        esper.process(dt)
        assert np.linalg.norm(flock.positions, axis=1).min() > 65.01, "it touched"
    assert (flock.positions[:, 0] > 60).mean() > 0.9


def test_a_contained_boid_is_always_on_some_tile():
    sim = ef.Simulation((800, 800))
    sim.spawn(sim.add_flock("a"), positions=[(900, 900), (-1e-200, 400), (800, 0)], velocities=(0, 0))
    esper.process(1e-4)
    assert set((sim.boids.position // 100).ravel()) <= set(range(8))


def test_a_boid_spawned_in_an_obstacle_is_never_drawn_there():
    sim = ef.Simulation(auto=False)
    sim.add_obstacle(ef.Circle((0, 0), 100))
    sim.advance(1 / 60)
    entities = sim.spawn(sim.add_flock("a"), positions=[(10, 0)])
    sim.advance(1.1 / 60)
    assert np.linalg.norm(sim.drawn_positions(entities)) > 100
