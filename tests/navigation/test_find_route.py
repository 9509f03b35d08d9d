"""Routes are quick ones, and are found wherever there is one."""

import math

import numpy as np
import pytest
import shapely
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

import ecsflock as ef

TILE = 16
SPEEDS = {"forest": 0.5, "road": 1.3, "water": 0, "bog": 0.2, "rock": 0}


def random_tiles(rng, shape, share):
    noise = ndimage.gaussian_filter(rng.normal(size=shape), rng.choice([0.7, 1.5, 2.5]))
    return noise > np.quantile(noise, 1 - share)


def speeds_by_tile(maps, flock):
    """Solid wins, and otherwise the later one."""
    speeds = np.ones(maps[0].blocked.shape)
    for each in maps:
        if each.layer == flock.layer:
            speeds[each.blocked & (speeds > 0)] = flock.terrain.get(each.kind, each.speed)
    return speeds


def solid_area(speeds):
    y, x = np.nonzero(speeds == 0) * np.array(TILE)
    area = shapely.union_all(shapely.box(x, y, x + TILE, y + TILE))
    shapely.prepare(area)
    return area


def speed_under(speeds, points):
    column, row = (points // TILE).astype(int).T
    return speeds[row.clip(0, len(speeds) - 1), column.clip(0, speeds.shape[1] - 1)]


def plain_search(speeds, radius, sources, apart, first):
    """The least time at speed 1 from each source to the points of a grid, by (x, y). Infinite if there is no way."""
    xs, ys = (np.arange(first, side * TILE + 1, apart) for side in speeds.shape[::-1])
    points = np.stack(np.meshgrid(xs, ys), axis=2).reshape(-1, 2)
    area = solid_area(speeds)
    numbers = np.arange(len(points)).reshape(len(ys), len(xs))
    pairs = [(numbers[:, :-1], numbers[:, 1:]), (numbers[:-1], numbers[1:])]
    pairs += [(numbers[:-1, :-1], numbers[1:, 1:]), (numbers[:-1, 1:], numbers[1:, :-1])]
    i, j = np.concatenate([np.stack([a.ravel(), b.ravel()]) for a, b in pairs], axis=1)
    is_open = ~shapely.dwithin(area, shapely.linestrings(np.stack([points[i], points[j]], axis=1)), radius)
    i, j = i[is_open], j[is_open]
    slowness = sum(0.5 / speed_under(speeds, points[i] + (points[j] - points[i]) * share) for share in (0.25, 0.75))
    graph = sparse.csr_array((np.linalg.norm(points[i] - points[j], axis=1) * slowness, (i, j)), (len(points),) * 2)
    places = list(map(tuple, points.tolist()))
    return [dict(zip(places, dijkstra(graph, False, places.index(source)), strict=True)) for source in sources]


def time_along(speeds, corners):
    line = shapely.get_coordinates(shapely.segmentize(shapely.LineString(corners), 0.05))
    return (np.linalg.norm(np.diff(line, axis=0), axis=1) / speed_under(speeds, (line[1:] + line[:-1]) / 2)).sum()


@pytest.mark.parametrize("seed", range(32))
def test_routes_agree_with_a_plain_search_on_random_maps(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(20, 56, 2))
    sim = ef.Simulation(np.multiply(shape[::-1], TILE))
    maps = [
        ef.TileMap(random_tiles(rng, shape, rng.uniform(0.05, 0.2)), TILE, kind=kind, speed=SPEEDS[kind], layer=layer)
        for layer, count in (("ground", 5), ("air", 2))
        for kind in map(str, rng.permutation(list(SPEEDS))[:count])
    ]
    for each in maps:
        sim.add_obstacle(each)
    radius = [0.3, 0.6, 0.9, 1.25][seed % 4] * TILE
    terrain = [{}, {"water": 0.8}, {"forest": 0, "bog": 1}][seed % 3]
    flock = sim.add_flock("a", radius=radius, max_speed=50, terrain=terrain, layer="ground" if seed % 5 else "air")
    speeds = speeds_by_tile(maps, flock)
    area = solid_area(speeds)
    middles = (np.argwhere(speeds)[:, ::-1] + 0.5) * TILE
    middles = list(
        map(tuple, rng.permutation(middles[~shapely.dwithin(area, shapely.points(middles), radius)]).tolist())
    )
    starts = middles[:4]
    by_tiles = plain_search(speeds, radius, starts, TILE, TILE / 2)
    by_quarters = plain_search(speeds, radius, starts, TILE / 4, 0)  # a wide body may fit only between tiles' middles
    for number, start in enumerate(starts):
        for goal in middles[4 + number : 44 : 4]:
            route = sim.find_route(start, goal, flock)
            assert route.reached == np.isfinite(by_quarters[number][goal])
            if route.length:
                assert not shapely.dwithin(area, shapely.LineString(route.points), 0.97 * radius)
            if route.reached:
                np.testing.assert_allclose(route.points[[0, -1]], [start, goal], atol=1e-6)
                assert 50 * route.seconds == pytest.approx(time_along(speeds, route.points), rel=0.02, abs=1)
                assert 50 * route.seconds < 1.1 * by_tiles[number][goal]


@pytest.mark.parametrize("seed", range(24))
def test_a_gap_a_tenth_wider_than_the_body_is_found_at_any_angle_and_a_narrower_one_is_not(seed):
    rng = np.random.default_rng(seed)
    radius, angle, middle = rng.uniform(1, 20), rng.uniform(0, math.tau), rng.uniform(-500, 500, 2)
    turn = radius * np.array([(math.cos(angle), math.sin(angle)), (-math.sin(angle), math.cos(angle))])
    depth = [0.01, 1, 9][seed % 3]
    for half in (1.1, 0.95):
        with ef.Simulation() as sim:
            room = [(0, half), (depth, half), (depth, 22), (-31, 22), (-31, -22), (depth, -22), (depth, -half)]
            room += [(0, -half), (0, -20), (-30, -20), (-30, 20), (0, 20)]
            sim.add_obstacle(ef.Polygon(middle + room @ turn))
            start, goal = middle + [(-20, 13), (25, -9)] @ turn
            assert sim.find_route(start, goal, sim.add_flock("a", radius=radius)).reached == (half > 1)


@pytest.mark.parametrize("far", [1e4, 1e7, 1e10])
def test_far_flung_obstacles_lose_no_gap(far):
    sim = ef.Simulation()
    for x, y in ((0, 0), (far, far), (-far, far / 3)):
        for a, b in (((-50, 6), (-50, 50)), ((-50, 50), (50, 50)), ((50, 50), (50, -50)), ((50, -50), (-50, -50))):
            sim.add_obstacle(ef.Wall(np.add(a, (x, y)), np.add(b, (x, y))))
        sim.add_obstacle(ef.Wall((x - 50, y - 50), (x - 50, y - 6)))
    route = sim.find_route((0, 30), (far, far + 30), sim.add_flock("a"))
    assert route.reached and route.length < 1.02 * math.hypot(far, far) + 400


def test_the_largest_map_loses_no_gap():
    blocked = np.zeros((2048, 2048), bool)
    blocked[:21, :21] = blocked[-1, -1] = True
    for row in range(1, 20, 2):
        blocked[row, 1:20] = blocked[row + 1, 19 if row % 4 == 1 else 1] = False
    sim = ef.Simulation((2048 * 32, 2048 * 32))
    sim.add_obstacle(ef.TileMap(blocked, 32))
    assert sim.find_route((48, 48), (48, 800), sim.add_flock("a")).reached


@pytest.mark.parametrize("seed", range(8))
def test_in_the_open_it_takes_the_shorter_way_round_a_wall(seed):
    rng = np.random.default_rng(seed)
    sim = ef.Simulation()
    ends = np.array([(0, -1), (0, 1)]) * rng.uniform(100, 3000)
    sim.add_obstacle(ef.Wall(*ends))
    flock = sim.add_flock("a")
    for start, goal in rng.uniform((0.1, -1), (3, 1), (20, 2, 2)) * [(-1, 1), (1, 1)] * ends[1, 1]:
        shortest = min(math.dist(start, end) + math.dist(end, goal) for end in ends)
        assert shortest - 1 < sim.find_route(start, goal, flock).length < 1.1 * shortest + 10


@pytest.mark.parametrize("size", [(800, 400), (3001, 2003)])
@pytest.mark.parametrize("kind", ["tiles", "wall"])
def test_a_route_runs_on_across_a_wrapped_edge(size, kind):
    sim = ef.Simulation(size, "wrap")
    sim.add_obstacle(ef.Wall((400, 0), (400, size[1])) if kind == "wall" else ef.TileMap([[1]] * 126, 16, (392, 0)))
    sim.add_obstacle(ef.Circle((0, 200), 60))
    route = sim.find_route((300, 200), (500, 200), sim.add_flock("a"))
    assert route.reached and size[0] - 200 < route.length < 1.1 * (size[0] - 200)
    assert route.points[-1] == pytest.approx((500 - size[0], 200))


def test_with_no_way_it_ends_as_near_as_can_be():
    sim = ef.Simulation((1000, 600))
    flock = sim.add_flock("a")
    sim.add_obstacle(ef.Wall((600, 0), (600, 600)))
    sim.add_obstacle(ef.Circle((300, 300), 50))
    for goal, end in (((800, 310), (595, 310)), ((340, 300), (355, 300))):
        route = sim.find_route((100, 300), goal, flock)
        assert not route.reached and math.dist(route.points[-1], end) < 6
    assert sim.find_route((100, 300), (598, 100), flock).reached
    assert not sim.find_route((300, 300), (100, 100), flock).reached
    assert not sim.find_route((100, 100), (-900, 100), flock).reached


def test_it_sees_a_change_at_once():
    sim = ef.Simulation((320, 160))
    sim.add_obstacle(tiles := ef.TileMap(["....#....."] * 5, 32))
    flock = sim.add_flock("a", max_speed=10)
    assert not sim.find_route((16, 80), (300, 80), "a").reached
    tiles.set(4, 2, False)
    assert sim.find_route((16, 80), (300, 80), flock)[1:] == (284, 28.4, True)
