"""Finding a way among obstacles."""

import math

import esper
import numpy as np
import pytest
import shapely
from helpers import Closest, Heard, chaser, formed, nearest_distances, play, position, settle, slot_error

import ecsflock as ef

MAZE = [
    "###############",
    "#...#.........#",
    "#...#.###.###.#",
    "#...#.#...#...#",
    "#.###.#.###.###",
    "#.....#...#...#",
    "#########.#...#",
    "#.........#...#",
    "###############",
]


@pytest.mark.parametrize("shape", [ef.Square(), ef.Wedge(), None], ids=repr)
def test_a_flock_gets_out_of_a_trap(shape, dt):
    sim = ef.Simulation()
    red = sim.add_flock("red", formation=shape)
    sim.spawn(red, 25, at=(0, 0))
    sim.add_obstacle(
        ef.Polygon(
            [(-200, 150), (150, 150), (150, -150), (-200, -150), (-200, -170), (170, -170), (170, 170), (-200, 170)]
        )
    )
    red.move_to((400, 0))
    settle(red, dt=dt, limit=35)
    assert red.state == "arrived"
    assert red.center == pytest.approx((400, 0), abs=1)


@pytest.mark.parametrize("tile", [24, 60])
def test_a_formation_and_a_lone_boid_get_through_a_maze(tile, dt):
    sim = ef.Simulation((15 * tile, 9 * tile))
    sim.add_obstacle(ef.TileMap(MAZE, tile))
    red = formed(sim, ef.Square(), 9, (2.5 * tile, 2.5 * tile))
    scout = chaser(sim.add_flock("scout"), (1.5 * tile, 5.5 * tile), (1.5 * tile, 7.5 * tile))
    red.move_to((12.5 * tile, 6.5 * tile))
    settle(red, dt=dt, limit=1.2 * tile, each=(closest := Closest(sim)))
    assert red.state == "arrived"
    assert slot_error(red) < 0.1 and closest.distance > 9.99
    assert math.dist(red.center, (12.5 * tile, 6.5 * tile)) < 10
    assert position(scout) == pytest.approx((1.5 * tile, 7.5 * tile), abs=0.1)


def test_an_unreachable_goal_ends_blocked_as_near_as_can_be(dt):
    sim = ef.Simulation((1000, 600))
    sim.add_obstacle(ef.Wall((600, 0), (600, 600)))
    red = formed(sim, ef.Square(), 16, (150, 150))
    blocked = Heard("flock_blocked")
    lone = Heard("boid_blocked")
    scout = chaser(sim.add_flock("scout"), (100, 500), (800, 550))
    red.move_to((800, 300))
    settle(red, dt=dt)
    play(3, dt)
    assert (red.state, blocked, lone) == ("blocked", [red], [scout])
    assert math.dist(red.center, (600, 300)) < 70
    assert math.dist(position(scout), (600, 550)) < 10
    assert not red.velocities.any()


def test_a_door_that_closes_on_the_way_brings_another_route(dt):
    sim = ef.Simulation((1000, 800))
    for low, high in [(0, 250), (400, 650)]:
        sim.add_obstacle(ef.Wall((500, low), (500, high), 10))
    red = formed(sim, ef.Square(), 16, (100, 325))
    red.move_to((900, 325))
    play(2.5, dt)
    sim.add_obstacle(ef.Wall((500, 250), (500, 400), 10))
    ys = []
    settle(red, dt=dt, each=lambda: ys.append(red.center[1]))
    assert red.state == "arrived" and max(ys) > 650
    assert red.center == pytest.approx((900, 325), abs=0.1)


@pytest.mark.parametrize("gap_at", [400, 550])
def test_a_block_narrows_for_a_gap_and_forms_again(gap_at, dt):
    sim = ef.Simulation((1400, 800))
    sim.add_obstacle(ef.Wall((700, 0), (700, gap_at - 30)))
    sim.add_obstacle(ef.Wall((700, gap_at + 30), (700, 800)))
    red = formed(sim, ef.Square(columns=8), 40, (200, 400))
    offsets = sorted(slot.offset for _, slot in esper.get_component(ef.FormationSlot))
    red.move_to((1200, 400))
    settle(red, dt=dt, limit=30, each=(closest := Closest(sim)))
    assert closest.distance > 9.99
    assert red.state == "arrived" and slot_error(red) < 0.1
    np.testing.assert_allclose(sorted(slot.offset for _, slot in esper.get_component(ef.FormationSlot)), offsets)


def test_slots_inside_an_obstacle_move_to_free_ground(dt):
    sim = ef.Simulation()
    sim.add_obstacle(ef.Circle((440, 30), 35))
    red = formed(sim, ef.Square(), 36, (0, 0))
    red.move_to((400, 0))
    settle(red, dt=dt)
    assert red.state == "arrived" and slot_error(red) < 0.1
    assert np.linalg.norm(red.slot_positions - (440, 30), axis=1).min() >= 39.9
    assert nearest_distances(red.slot_positions).min() > 15


def test_routes_cross_a_wrapped_edge():
    sim = ef.Simulation((800, 400), "wrap")
    sim.add_obstacle(ef.Wall((400, 0), (400, 400)))
    red = formed(sim, ef.Square(), 9, (300, 200))
    red.move_to((500, 200))
    settle(red)
    assert red.state == "arrived"
    assert red.center == pytest.approx((500, 200), abs=0.1)


@pytest.mark.parametrize("seed", [*range(24), 54])
def test_on_random_maps_orders_end_and_are_blocked_only_with_no_way_through(seed):
    rng = np.random.default_rng(seed)
    obstacles, area = random_map(rng)
    points = rng.uniform(40, 560, (200, 2))
    start, goal = points[shapely.distance(area, shapely.points(points)) > 14][:2]
    sim = ef.Simulation((600, 600))
    for obstacle in obstacles:
        sim.add_obstacle(obstacle)
    red = sim.add_flock("red", formation=[ef.Square(), ef.Wedge(), ef.Line(), None][seed % 4])
    sim.spawn(red, positions=start + rng.uniform(-4, 4, (rng.integers(1, 13), 2)))
    red.move_to(goal)
    shapely.prepare(area)

    def stays_outside():
        assert not shapely.dwithin(area, shapely.points(red.positions), 4.8).any()

    settle(red, dt=1 / 30, limit=90, each=stays_outside)
    if joined(area, 5.5, start, goal):
        assert red.state == "arrived"
        assert np.linalg.norm(red.positions - goal, axis=1).min() < 130
    elif not joined(area, 4.8, start, goal):
        assert red.state == "blocked"


def random_map(rng):
    """Obstacles in a 600 x 600 world, and the same as one shapely geometry."""
    if rng.random() < 0.4:
        tiles = rng.random((20, 20)) < 0.33
        return [ef.TileMap(tiles, 30)], shapely.union_all(
            [shapely.box(30 * x, 30 * y, 30 * x + 30, 30 * y + 30) for y, x in np.argwhere(tiles)]
        )
    obstacles, areas = [], []
    for _ in range(rng.integers(6, 16)):
        center, kind = rng.uniform(0, 600, 2), rng.integers(4)
        if kind == 0:
            obstacles.append(ef.Circle(center, radius := rng.uniform(15, 70)))
            areas.append(shapely.Point(center).buffer(radius, 32))
        elif kind == 1:
            angles = np.linspace(0, math.tau, 7, endpoint=False)
            corners = center + rng.uniform(15, 100, (7, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
            obstacles.append(ef.Polygon(corners))
            areas.append(shapely.Polygon(corners))
        else:
            ends = center + np.array([[-1], [1]]) * rng.uniform(-250, 250, 2)
            obstacles.append(ef.Wall(*ends))
            areas.append(shapely.LineString(ends))
    return obstacles, shapely.union_all(areas)


def joined(area, radius, a, b):
    free = shapely.box(0, 0, 600, 600).difference(area.buffer(radius))
    return any(part.contains(shapely.Point(a)) and part.contains(shapely.Point(b)) for part in shapely.get_parts(free))


@pytest.mark.parametrize("walls_left", [0, 1])
def test_boids_shut_out_from_a_target_are_blocked_and_arrive_once_it_opens(walls_left):
    sim = ef.Simulation((900, 400))
    door = sim.add_obstacle(ef.Wall((500, 0), (500, 400)))
    for _ in range(walls_left):
        sim.add_obstacle(ef.Wall((50, 350), (90, 350)))
    flock, blocked, arrived = sim.add_flock("a"), Heard("boid_blocked"), Heard("boid_arrived")
    boids = [chaser(flock, (100, 100 + 20 * place), (750, 200)) for place in range(12)]
    play(12)
    assert (sorted(blocked), arrived) == (boids, [])
    esper.delete_entity(door)
    play(10)
    assert (sorted(blocked), sorted(arrived)) == (boids, boids)
    assert np.linalg.norm(flock.positions - (750, 200), axis=1).max() < 40


def test_a_point_queued_at_the_end_of_a_route_is_kept():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Wall((150, -100), (150, 100)))
    red = formed(sim, ef.Square(), 9, (0, 0))
    red.move_to((300, 0))
    play(1)
    while len(red.route):
        esper.process()
    red.move_to((500, 0), queue=True)
    settle(red)
    assert red.center == pytest.approx((500, 0), abs=0.01)


def test_a_large_flock_settles_while_an_obstacle_moves_and_its_settings_change():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 300, (0, 0))
    sim.add_obstacle(ef.Circle((5, 5), 30))
    sim.add_obstacle(far := ef.Circle((400, 0), 10))
    esper.process()
    red.max_speed = 60
    settle(red, limit=20, each=lambda: far.move((0, 0.1)))
    red.move_to((-100, 0))
    settle(red)
    assert red.state == "arrived" and slot_error(red) < 0.1
