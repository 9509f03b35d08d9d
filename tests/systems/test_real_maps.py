"""What games ask of a map: buildings to go to, walls that move, hordes, long marches, and spheres in the sky."""

import math

import esper
import numpy as np
import pytest
import shapely
from helpers import Closest, Heard, Walked, chaser, formed, play, position, settle, slot_error

import ecsflock as ef

BUILDINGS = {
    "circle": (lambda: ef.Circle((500, 300), 40), shapely.Point(500, 300).buffer(40, 128)),
    "wall": (lambda: ef.Wall((500, 250), (500, 350)), shapely.LineString([(500, 250), (500, 350)])),
    "polygon": (lambda: ef.Polygon([(460, 260), (540, 260), (540, 340), (460, 340)]), shapely.box(460, 260, 540, 340)),
    "tiles": (lambda: ef.TileMap(["....", ".##.", ".##."], 40, (420, 220)), shapely.box(460, 260, 540, 340)),
}


@pytest.mark.parametrize("stop_within", [0, 50])
@pytest.mark.parametrize("building", BUILDINGS)
def test_a_target_on_an_obstacle_is_its_nearest_edge(building, stop_within):
    sim = ef.Simulation((1000, 600))
    make, area = BUILDINGS[building]
    entity = sim.add_obstacle(make())
    sim.add_obstacle(ef.Wall((300, 200), (300, 400)))
    flock, arrived, lost = sim.add_flock("a"), Heard("boid_arrived"), Heard("target_lost")
    boids = sim.spawn(flock, positions=[(100, 300), (900, 310)], velocities=(0, 0))
    for boid in boids:
        esper.add_component(boid, ef.Target(entity, stop_within))
    play(7)
    assert (sorted(arrived), lost) == (boids, []) and flock.positions[0, 0] < 500 < flock.positions[1, 0]
    assert shapely.distance(area, shapely.points(flock.positions)) == pytest.approx(max(stop_within, 5.25), abs=0.1)
    esper.delete_entity(entity)
    play(0.1)
    assert sorted(lost) == boids


def test_a_building_whose_nearest_edge_is_walled_in_is_reached_by_another():
    sim = ef.Simulation((1000, 600))
    entity = sim.add_obstacle(BUILDINGS["polygon"][0]())
    for a, b in (((470, 260), (400, 260)), ((400, 260), (400, 340)), ((400, 340), (470, 340))):
        sim.add_obstacle(ef.Wall(a, b))
    boid, arrived = chaser(sim.add_flock("a"), (100, 300), entity), Heard("boid_arrived")
    play(8)
    assert arrived == [boid] and BUILDINGS["polygon"][1].distance(shapely.Point(position(boid))) < 8


def test_many_sent_to_one_building_all_come_to_rest():
    sim = ef.Simulation((1000, 600))
    entity = sim.add_obstacle(ef.Circle((700, 300), 30))
    flock, arrived = sim.add_flock("a"), Heard("boid_arrived")
    for boid in sim.spawn(flock, 40, at=(200, 300)):
        esper.add_component(boid, ef.Target(entity))
    play(20)
    assert set(arrived) == set(flock.entities) and not flock.velocities.any()


@pytest.mark.parametrize("stride", [6, 60])
def test_a_wall_that_slides_sweeps_boids_before_it_and_one_that_is_put_somewhere_does_not(stride):
    sim = ef.Simulation((800, 600))
    red = formed(sim, ef.Square(), 25, (400, 300))
    sim.add_obstacle(wall := ef.Wall((200, 0), (200, 600)))
    play(1 / 60)
    for _ in range(420 // stride):
        wall.move((stride, 0))
        play(1 / 60)
        assert red.positions[:, 0].min() > wall.a[0] + 4.9
    wall.a, wall.b = (790, 0), (790, 600)
    play(1 / 60)
    assert red.positions[:, 0].max() < 780


@pytest.mark.parametrize("kind", ["polygon", "tiles"])
def test_an_obstacle_holds_across_a_wrapped_edge(kind):
    sim = ef.Simulation((800, 600), "wrap")
    corners = [(700, 200), (900, 200), (900, 400), (700, 400)]
    sim.add_obstacle(ef.Polygon(corners) if kind == "polygon" else ef.TileMap(np.ones((4, 4)), 50, (700, 200)))
    sim.spawn(flock := sim.add_flock("a"), 500)

    def none_inside():
        x, y = flock.positions.T
        assert not (((x < 100) | (x > 700)) & (abs(y - 300) < 100)).any()

    play(3, each=none_inside)


@pytest.mark.parametrize("shape", [ef.Square(), None], ids=repr)
@pytest.mark.parametrize("count", [60, 2000])
def test_spawning_at_a_point_uses_only_ground_that_can_be_reached_from_it(shape, count):
    sim = ef.Simulation((960, 480))
    sim.add_obstacle(ef.Wall((170, 0), (170, 480)))
    sim.add_obstacle(ef.Circle((260, 240), 30))
    sim.spawn(flock := sim.add_flock("a", shape), count, at=(200, 240))
    assert flock.positions[:, 0].min() > 174.9 and sim.is_free(flock.positions, 5).all()


def test_sharing_lengthens_no_way_by_more_than_a_tenth():
    blocked = np.zeros((70, 70), bool)
    blocked[20:22, 12:42] = True
    rng = np.random.default_rng(1)
    starts = np.column_stack([np.linspace(100, 800, 24), rng.uniform(700, 1100, 24)])
    goals = (430, 290) + rng.uniform(-1, 1, (24, 2)) * np.repeat([0, 20, 200], 8)[rng.permutation(24), None] * (1, 0.1)
    sim = ef.Simulation((1120, 1120))
    sim.add_obstacle(ef.TileMap(blocked, 16))
    flock = sim.add_flock("a", solid=False)
    flock.rules["separation"].enabled = False
    alone = [sim.find_route(*trip, flock).length for trip in zip(starts, goals, strict=True)]
    for trip in zip(starts, goals, strict=True):
        chaser(flock, *trip)
    play(12, each=(walked := Walked(flock)))
    np.testing.assert_allclose(flock.positions, goals, atol=0.1)
    assert (walked.distances < np.multiply(alone, 1.1)).all()


def test_a_horde_catches_up_with_a_moving_player_among_walls():
    blocked = np.zeros((60, 60), bool)
    blocked[15, :50] = blocked[30, 10:] = blocked[45, :50] = True
    sim = ef.Simulation((960, 960))
    sim.add_obstacle(ef.TileMap(blocked, 16))
    player = esper.create_entity(place := ef.Position(100, 100))
    horde = sim.add_flock("horde", solid=False, max_speed=300)
    for boid in sim.spawn(horde, 1500):
        esper.add_component(boid, ef.Target(player))
    play(15, each=lambda: setattr(place, "x", 100 + 40 * sim.time))
    assert horde.positions[:, 1].max() < 240


def test_a_search_of_many_steps_ends_though_an_obstacle_keeps_moving_in_its_way():
    blocked = np.zeros((1024, 1024), bool)
    blocked[8:, 4] = blocked[8::16, 8::16] = True
    blocked[:, 512] = np.arange(1024) > 0
    sim = ef.Simulation((1024 * 16, 1024 * 16))
    sim.add_obstacle(ef.TileMap(blocked, 16))
    sim.add_obstacle(rock := ef.Circle((9000, 16000), 10))
    boid = chaser(sim.add_flock("a"), (8100, 16200), (8300, 16200))
    play(3, each=lambda: rock.move((0.1, 0)))
    assert position(boid)[1] < 16150


def test_a_long_march_keeps_its_ranks_all_the_way():
    blocked = np.zeros((30, 400), bool)
    blocked[:18, 20::40] = blocked[12:, 40::40] = True
    sim = ef.Simulation((6400, 480))
    sim.add_obstacle(ef.TileMap(blocked, 16))
    red, errors = formed(sim, ef.Square(), 16, (100, 100), max_speed=200), []
    red.move_to((6300, 100))
    play(0.5)
    assert red.route[-1] == pytest.approx((6300, 100), abs=8)
    settle(red, limit=65, each=lambda: errors.append(slot_error(red) * (500 < red.center[0] < 6000)))
    assert red.state == "arrived" and max(errors) < 15 and red.center == pytest.approx((6300, 100), abs=0.1)


def test_a_march_longer_than_one_route_goes_on_to_its_end():
    blocked = np.zeros((10, 1500), bool)
    blocked[:5, 1400] = True
    sim = ef.Simulation((24000, 160))
    sim.add_obstacle(ef.TileMap(blocked, 16))
    red, arrived = formed(sim, ef.Square(), 9, (100, 50), max_speed=1500), Heard("flock_arrived")
    red.move_to((23900, 50))
    settle(red, limit=30)
    assert arrived == [red] and red.center == pytest.approx((23900, 50), abs=0.1)


def test_in_3d_a_formation_flies_round_a_sphere_and_stops_short_of_one_that_it_is_sent_into():
    sim = ef.Simulation((800, 600, 400))
    sim.add_obstacle(ef.Circle((400, 300, 200), 120))
    red, errors = formed(sim, ef.Wedge(), 15, (100, 300, 200)), []
    red.move_to((700, 300, 200))
    settle(red, limit=12, each=lambda: errors.append(slot_error(red)))
    assert red.state == "arrived" and max(errors) < 10
    red.move_to((400, 300, 200))
    settle(red, limit=5, each=(closest := Closest(sim)))
    assert red.state == "blocked" and closest.distance > 9.99
    assert 124.9 < np.linalg.norm(red.positions - (400, 300, 200), axis=1).min() < 145


@pytest.mark.parametrize(("goal", "event"), [((700, 300, 200), "boid_arrived"), ((400, 300, 200), "boid_blocked")])
def test_in_3d_a_target_past_or_in_a_sphere_ends_promptly(goal, event):
    sim = ef.Simulation((800, 600, 400))
    sim.add_obstacle(ef.Circle((400, 300, 200), 120))
    boid, heard = chaser(sim.add_flock("a"), (100, 300, 200), goal), Heard(event)
    play(8)
    assert heard == [boid] and math.dist(position(boid), goal) < (0.1 if event == "boid_arrived" else 130)


@pytest.mark.parametrize("seed", range(6))
def test_in_3d_every_order_among_many_spheres_ends(seed):
    rng = np.random.default_rng(seed)
    sim = ef.Simulation((900, 500, 500))
    for center in rng.uniform((250, 100, 100), (650, 400, 400), (14, 3)):
        sim.add_obstacle(ef.Circle(center, rng.uniform(30, 80)))
    red = formed(sim, ef.Square(), 9, (80, 250, 250))
    ended = Heard("boid_arrived")
    scout = chaser(sim.add_flock("scout"), (850, 200, 200), (50, 300, 300))
    red.move_to((820, 250, 250))
    settle(red, limit=25)
    assert red.state == "arrived" and ended == [scout]


@pytest.mark.parametrize("building", BUILDINGS)
def test_a_point_that_a_ray_has_hit_can_be_reached(building):
    sim = ef.Simulation((1000, 600))
    sim.add_obstacle(BUILDINGS[building][0]())
    boid = chaser(sim.add_flock("a"), (300, 300), sim.raycast((300, 300), (900, 300)).point)
    arrived = Heard("boid_arrived")
    play(5)
    assert arrived == [boid]


def test_a_building_is_reached_by_a_side_that_no_other_covers():
    sim = ef.Simulation((1000, 600))
    house = sim.add_obstacle(BUILDINGS["tiles"][0]())
    sim.add_obstacle(ef.Wall((450, 260), (450, 340), 20))
    boid, arrived = chaser(sim.add_flock("a"), (100, 300), house), Heard("boid_arrived")
    play(8)
    assert arrived == [boid] and BUILDINGS["tiles"][1].distance(shapely.Point(position(boid))) < 6


def test_a_pebble_under_a_waypoint_stops_no_formation():
    sim = ef.Simulation((1000, 600))
    sim.add_obstacle(ef.Circle((500, 300), 3))
    red = formed(sim, ef.Square(), 25, (100, 300))
    red.move_to((500, 300))
    red.move_to((900, 300), queue=True)
    settle(red)
    assert red.state == "arrived" and red.center == pytest.approx((900, 300), abs=0.1)


@pytest.mark.parametrize("count", range(37, 61, 3))
def test_a_formation_too_large_for_its_room_comes_to_rest(count):
    sim = ef.Simulation((1000, 800))
    sim.add_obstacle(ef.TileMap(["#####", "#...#", "#...#", "#...#", "#####"], 40, (300, 300)))
    sim.spawn(red := sim.add_flock("red", ef.Square()), count, at=(400, 400))
    settle(red, limit=20)
    red.move_to((410, 400))
    settle(red, limit=20)
    assert np.abs(red.positions - 400).max() < 55.1


def test_a_route_that_the_shrunken_world_has_lost_is_given_up():
    sim = ef.Simulation((800, 1000))
    sim.add_obstacle(ef.Wall((400, 0), (400, 850)))
    red = formed(sim, ef.Square(), 9, (200, 200))
    red.move_to((600, 200))
    play(1)
    sim.size = (800, 800)
    settle(red, limit=8)
    assert red.state == "blocked"
