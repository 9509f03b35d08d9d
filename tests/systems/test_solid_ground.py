import math

import esper
import numpy as np
import pytest
import shapely
from helpers import Closest, Heard, formed, nearest_distances, only_rules, play, position, settle, slot_error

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


def chaser(flock, start, target, *more):
    return esper.create_entity(ef.Position(start), ef.Velocity(), ef.FlockMember(flock), ef.Target(target), *more)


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
