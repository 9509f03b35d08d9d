"""What "arrived" means: at a point, in a heap, round a body, and after a quarry that runs."""

import esper
import numpy as np
import pytest
from crowd_scenes import block, on_tiles, send, until_arrived, until_still, wall_with_doors
from helpers import Heard, chaser, play, position

import ecsflock as ef


@pytest.mark.parametrize("start", [585, 500])
def test_near_enough_does_not_count_through_a_wall(start, dt):
    sim = ef.Simulation((1200, 800))
    sim.add_obstacle(ef.Wall((600, 250), (600, 550), thickness=10))
    [quarry] = sim.spawn(sim.add_flock("quarry", frozen=True), positions=[(611, 400)])
    [hunter] = send(sim, sim.add_flock("hunter"), [(start, 400)], quarry, stop_within=30)
    until_arrived(sim, [hunter], 8, dt)
    assert position(hunter)[0] > 605 and np.linalg.norm(position(hunter) - (611, 400)) <= 30


def test_nor_does_it_for_a_second_order():
    sim = on_tiles(*wall_with_doors(1))
    [boid] = send(sim, sim.add_flock("a"), [(310, 200)], (310, 200))
    play(1.02)
    esper.add_component(boid, ef.Target((345, 200), stop_within=50))
    until_arrived(sim, [boid], 8)
    assert position(boid)[0] > 336


def test_near_enough_to_a_goal_that_is_walled_in_is_blocked():
    sim, blocked = on_tiles("." * 12, "........###.", "........#.#.", "........###.", "." * 12), Heard("boid_blocked")
    entities = send(sim, sim.add_flock("a"), [(20, 40)], (152, 40), stop_within=60)
    play(5)
    assert blocked == entities


@pytest.mark.parametrize("quarry_speed", [60, 90])
@pytest.mark.parametrize("is_boid", [False, True])
def test_a_faster_chaser_catches_up(quarry_speed, is_boid, dt):
    sim = ef.Simulation()
    place = ef.Position(100, 0)
    mouse = esper.create_entity(place)
    if is_boid:
        mouse = chaser(sim.add_flock("mouse", max_speed=quarry_speed), (100, 0), (9000, 0))

    def run():
        place.x += quarry_speed * dt

    [cat] = send(sim, sim.add_flock("cat"), [(0, 0)], mouse, stop_within=12)
    until_arrived(sim, [cat], 15, dt, run)
    play(1, dt, run)
    assert np.linalg.norm(position(cat) - position(mouse)) < 12.1 + quarry_speed * dt


def test_chasers_that_queue_at_a_door_go_on_when_their_quarry_has_stopped():
    sim = on_tiles(*wall_with_doors(slice(6, 8), columns=60))
    place, heard_at = ef.Position(440, 112), []
    hounds = sim.add_flock("hounds")
    send(sim, hounds, block(10, 10, (280, 50)), esper.create_entity(place))

    def note(entity):
        heard_at.append(place.x - position(entity)[0])

    esper.set_handler("boid_arrived", note)
    while sim.time < 30:
        place.x = min(440 + 100 * max(sim.time - 3, 0), 850)
        esper.process()
    assert hounds.positions[:, 0].min() > 750 and not hounds.velocities.any()
    assert max(heard_at) < 100


@pytest.mark.parametrize("ranks", [(10, 10), (50, 2)])
def test_boids_that_come_from_one_side_make_a_round_heap(ranks, dt):
    sim = ef.Simulation()
    until_arrived(sim, send(sim, crowd := sim.add_flock("a"), block(*ranks, (-900, -30)), (0, 0)), 20, dt)
    until_still(sim, 3, dt)
    assert np.linalg.norm(crowd.positions, axis=1).max() < 80  # 53 if it were packed solid
    assert np.linalg.norm(crowd.center) < 15


def test_a_heap_comes_to_rest_in_3d():
    sim = ef.Simulation((900, 600, 600))
    starts = np.mgrid[50:120:14, 260:330:14, 280:320:14].reshape(3, -1).T
    until_arrived(sim, send(sim, crowd := sim.add_flock("a"), starts, (600, 300, 300)), 20)
    until_still(sim, 3)
    assert np.linalg.norm(crowd.positions - (600, 300, 300), axis=1).max() < 45


def test_those_within_reach_step_in_to_let_the_rest_come_too():
    sim = ef.Simulation()
    until_arrived(sim, send(sim, crowd := sim.add_flock("a"), block(8, 8, (-500, -50)), (0, 0), stop_within=100), 15)
    until_still(sim, 6)
    assert np.linalg.norm(crowd.positions, axis=1).max() <= 100


@pytest.mark.parametrize("speed", [60, 120])
def test_attackers_spread_round_a_giant(speed, dt):
    sim = ef.Simulation()
    [giant] = sim.spawn(sim.add_flock("giant", radius=40, frozen=True), positions=[(0, 0)])
    men = sim.add_flock("men", max_speed=speed)
    until_arrived(sim, send(sim, men, block(5, 8, (-300, -70), 20), giant, stop_within=48), 25, dt)
    distances = np.linalg.norm(men.positions, axis=1)
    assert (distances <= 48.1).sum() >= 20 and distances.max() < 70


def test_attackers_spread_round_a_building():
    sim = ef.Simulation()
    keep = sim.add_obstacle(ef.Polygon([(-50, -40), (50, -40), (50, 40), (-50, 40)]))
    until_arrived(sim, send(sim, men := sim.add_flock("men"), block(4, 8, (-300, -50)), keep), 20)
    assert ((np.abs(men.positions) - (50, 40)).max(axis=1) < 6).sum() >= 22
    assert (men.positions[:, 0] > 0).sum() >= 8


def test_a_heap_moves_in_when_those_inside_it_die():
    sim = ef.Simulation()
    until_arrived(sim, send(sim, crowd := sim.add_flock("a"), block(6, 6, (-200, -30)), (0, 0)), 15)
    for entity in sim.in_circle((0, 0), 22):
        esper.delete_entity(entity)
    until_still(sim, 8)
    assert np.linalg.norm(crowd.positions, axis=1).min() < 10


def test_a_host_of_enemies_does_not_keep_a_boid_from_its_goal():
    sim = ef.Simulation()
    sim.spawn(sim.add_flock("host", frozen=True, solid=False), positions=block(10, 10, (-60, -60)))
    hero = sim.add_flock("hero")
    hero.rules["avoidance"].weight = 20
    until_arrived(sim, send(sim, hero, [(-200, 3)], (1, 2)), 10)


@pytest.mark.parametrize("hunt", [ef.Seek, ef.Pursue])
def test_a_hunter_does_not_avoid_its_quarry_but_still_avoids_others(hunt):
    def nearest_pass(third_team):
        with ef.Simulation() as sim:
            sim.spawn(sheep := sim.add_flock("sheep", frozen=True), positions=block(3, 3, (-14, -14)))
            sim.spawn(sim.add_flock("dogs", frozen=True, team=third_team), positions=block(3, 3, (-14, -10)))
            sim.spawn(wolves := sim.add_flock("wolves"), positions=[(-200, 0)], velocities=(0, 0))
            sim.add(hunt(sheep), flocks=wolves)
            distances = []
            play(5, each=lambda: distances.append(np.linalg.norm(wolves.center)))
            return min(distances)

    assert nearest_pass("sheep") < 3
    assert nearest_pass("dogs") > 20
