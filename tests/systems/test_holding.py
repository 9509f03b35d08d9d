"""Bodies that will not make way: enemies at rest, the frozen and the player; and those heavy enough to shove."""

import math

import esper
import numpy as np
import pytest
from crowd_scenes import block, on_tiles, send, until_arrived, until_still, wall_with_doors
from helpers import Heard, formed, play, position, settle, slot_error
from scipy.spatial.distance import cdist, pdist

import ecsflock as ef

DOOR = (328, 120)


def guard_at(sim, point, sort="enemy"):
    guards = sim.add_flock(f"guard at {point}", frozen=sort == "frozen", team="guards")
    [guard] = send(sim, guards, [point], point)
    if sort == "kinematic":
        esper.add_component(guard, ef.Kinematic())
    return guard


@pytest.mark.parametrize("sort", ["enemy", "frozen", "kinematic"])
def test_a_boid_takes_another_door_if_a_guard_fills_the_nearest(sort, dt):
    sim = on_tiles(*wall_with_doors(7, 12))
    guard = guard_at(sim, DOOR, sort)
    until_arrived(sim, send(sim, sim.add_flock("a"), [(100, 120)], (540, 120)), 10, dt)
    assert position(guard) == pytest.approx(DOOR, abs=0.01)


def test_a_formation_takes_another_door_too():
    sim = on_tiles(*wall_with_doors(7, 12))
    guard_at(sim, DOOR)
    red = formed(sim, ef.Square(), 9, (100, 120))
    red.move_to((540, 120))
    settle(red, limit=30)
    assert red.state == "arrived" and slot_error(red) < 0.1


def test_those_that_guards_shut_out_are_blocked_until_one_goes(dt):
    sim, blocked = on_tiles(*wall_with_doors(7, 12)), Heard("boid_blocked")
    guards = guard_at(sim, DOOR), guard_at(sim, (328, 200))
    entities = send(sim, sim.add_flock("a"), block(3, 3, (100, 100)), block(3, 3, (520, 100), 20))
    play(20, dt)
    assert sorted(blocked) == entities and not sim.boids.velocity.any()
    esper.delete_entity(guards[1])
    until_arrived(sim, entities, 15, dt)


def test_guards_make_way_for_their_own_side_while_they_shut_out_another():
    sim, blocked = on_tiles(*wall_with_doors(7)), Heard("boid_blocked")
    guard_at(sim, DOOR)
    [enemy] = send(sim, sim.add_flock("a"), [(100, 120)], (540, 40))
    play(10)
    esper.add_component(enemy, ef.Target((40, 40)))
    until_arrived(sim, send(sim, sim.add_flock("b", team="guards"), [(540, 120)], (100, 200)), 10)
    assert blocked == [enemy]


def shield_wall(sim):
    for low, high in ((-400, -82.5), (82.5, 400)):
        sim.add_obstacle(ef.Polygon([(-900, low), (900, low), (900, high), (-900, high)]))
    return formed(sim, ef.Square(columns=15, spacing=11), 60, (0, 0), math.pi, name="wall", max_speed=60)


@pytest.mark.parametrize("as_flock", [False, True])
def test_a_shield_wall_holds_however_many_press(as_flock, dt):
    sim = ef.Simulation((1800, 800), "open")
    wall = shield_wall(sim)
    sim.add_obstacle(ef.Wall((-900, -100), (-900, 100)))
    places, moved = wall.positions, []
    if as_flock:
        host = formed(sim, ef.Square(columns=10, spacing=14), 100, (-200, 0), max_speed=60)
        host.move_to((300, 0))
    else:
        send(sim, host := sim.add_flock("host"), block(15, 10, (-300, -63)), (300, 0))
    play(20, dt, lambda: moved.append(np.abs(wall.positions - places).max()))
    assert max(moved) < 2 and host.positions[:, 0].max() < 0


@pytest.mark.parametrize("heavy", [{"mass": 10}, {"radius": 15}])
def test_a_much_heavier_body_shoves_through_and_the_wall_closes_again(heavy, dt):
    sim = ef.Simulation()
    wall = shield_wall(sim)
    until_arrived(sim, send(sim, sim.add_flock("ram", **heavy), [(-150, 0)], (200, 0)), 15, dt)
    until_still(sim, 30, dt)
    assert np.median(np.linalg.norm(wall.positions - wall.slot_positions, axis=1)) < 0.1


def test_mass_goes_with_area_unless_it_is_given():
    sim = ef.Simulation()
    flock = sim.add_flock("a", radius=10)
    _, large, given = sim.spawn(flock, 3)
    esper.add_component(large, ef.Body(radius=20))
    esper.add_component(given, ef.Body(radius=20, mass=2))
    assert flock.mass == 4 and sim.boids.mass.tolist() == [4, 16, 2]
    flock.mass = 7
    assert sim.boids.mass.tolist() == [7, 7, 2]


def test_giants_among_the_small_never_overlap_them_and_all_come_to_rest():
    sim = ef.Simulation()
    small, giants = sim.add_flock("small"), sim.add_flock("giants", radius=50, team="small")
    send(sim, small, block(17, 17, (-120, -120), 15), (0, 0))
    send(sim, giants, [(-400, 0), (400, 0), (0, -300)], (0, 0))
    for _ in range(150):
        play(0.1)
        assert pdist(small.positions).min() > 9.9 and cdist(small.positions, giants.positions).min() > 54.5
    until_still(sim, 15)


@pytest.mark.parametrize("speed", [120, 400])
def test_a_player_shoves_a_horde_aside(speed, dt):
    sim = ef.Simulation()
    place = ef.Position(0, 0)
    player = esper.create_entity(place, ef.Velocity(), ef.FlockMember(sim.add_flock("hero", radius=10)), ef.Kinematic())
    horde = sim.add_flock("horde", radius=7, max_speed=70)
    send(sim, horde, block(12, 12, (60, -100), 18), player)
    play(10, dt)
    for _ in range(round(0.5 / dt)):
        place.x += min(speed * dt, 8)
        esper.process(dt)
        assert np.linalg.norm(horde.positions - tuple(place), axis=1).min() > 0.95 * 17
        assert pdist(horde.positions).min() > 0.99 * 14
