"""Features that meet at awkward moments."""

import math
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from helpers import Heard, formed, play, position, settle, slot_error

import ecsflock as ef
from ecsflock.recording import record


def test_restore_forgets_obstacles_added_since():
    sim = ef.Simulation()
    sim.spawn(flock := sim.add_flock("a"), positions=[(0, 0)], velocities=(80, 0))
    snapshot = sim.snapshot()
    sim.add_obstacle(ef.Wall((50, -500), (50, 500)))
    esper.process()
    sim.restore(snapshot)
    play(2)
    assert flock.center == pytest.approx((160, 0), abs=0.1)


def test_restore_prefers_saved_entities_to_the_games_and_revives_removed_flocks():
    sim = ef.Simulation()
    wolves, deer = sim.add_flock("wolves"), sim.add_flock("deer")
    (wolf,), (prey,) = sim.spawn(wolves, 1), sim.spawn(deer, 1, at=(300, 0))
    esper.add_component(wolf, ef.Target(prey))
    snapshot = sim.snapshot()
    sim.remove_flock(wolves)
    esper.clear_database()
    assert prey in [esper.create_entity() for _ in range(9)]
    renamed = sim.restore(snapshot)
    assert esper.component_for_entity(renamed[wolf], ef.Target).target == renamed[prey]
    assert sim.flocks["wolves"] is wolves


@pytest.mark.parametrize("queued", [False, True])
def test_losing_what_it_follows_on_the_march(queued):
    red = formed(ef.Simulation(), ef.Square(), 4, (0, 0))
    red.follow(cart := esper.create_entity(ef.Position(900, 0)))
    if queued:
        red.move_to((0, 200), queue=True)
    play(1)
    esper.delete_entity(cart)
    settle(red)
    assert math.dist(red.center, (0, 200) if queued else (85, 0)) < 10


def test_a_frozen_flock_keeps_its_order_until_it_thaws():
    red = formed(ef.Simulation(), ef.Square(), 4, (0, 0))
    red.frozen = True
    red.move_to((200, 0))
    play(1)
    assert red.busy
    red.frozen = False
    settle(red)
    assert red.center == pytest.approx((200, 0), abs=0.01)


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


def test_an_optional_component_can_move_between_boids():
    sim = ef.Simulation()
    a, b = sim.spawn(sim.add_flock("a"), positions=[(0, 0), (0, 500)], velocities=(80, 0))
    esper.add_component(a, ef.Kinematic())
    esper.process()
    esper.add_component(b, esper.remove_component(a, ef.Kinematic))
    play(1)
    assert position(a)[0] > 70 and position(b)[0] < 2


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


def test_halting_does_not_go_back_to_a_drawn_line():
    sim = ef.Simulation()
    sim.add_obstacle(ef.Wall((-150, 400), (250, 400)))
    red = formed(sim, ef.Along([(0, 0), (100, 0)]), 5, (50, 0))
    red.move_to((50, 700))
    play(4)
    red.halt()
    settle(red)
    assert red.center[1] > 150


def test_an_edited_shape_can_be_set_again():
    class Row(ef.Shape):
        def offsets(self, count):
            return [(0, -i * self.spacing) for i in range(count)]

    red = formed(ef.Simulation(), row := Row(), 3, (0, 0))
    row.spacing = 50
    red.formation = row
    settle(red)
    assert np.ptp(red.positions[:, 1]) == pytest.approx(100, abs=0.1)


def test_a_handler_may_close_the_simulation_in_fast_forward():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 4, (0, 0))

    def close(flock):
        sim.close()

    esper.set_handler("flock_arrived", close)
    sim.time_scale = 8
    red.move_to((40, 0))
    play(1)
    other = ef.Simulation()
    other.spawn(other.add_flock("red"), 2)
    assert (red.count, other.flocks["red"].count) == (0, 2)


def test_a_rule_kept_from_a_removed_flock_touches_no_other():
    sim = ef.Simulation()
    rule = sim.add_flock("red").rules["cohesion"]
    sim.remove_flock("red")
    blue = sim.add_flock("blue")
    with pytest.raises(ValueError, match="removed"):
        rule.weight = 9
    assert blue.rules["cohesion"].weight == 1


def test_two_kinds_of_data_may_share_a_name():
    first, second = (type("Health", (ef.Data,), {"__annotations__": {"points": float}}) for _ in range(2))
    sim = ef.Simulation()
    esper.create_entity(ef.Position(), ef.Velocity(), ef.FlockMember(sim.add_flock("a")), first(1), second(2))
    assert (sim.boids[first].points.tolist(), sim.boids[second].points.tolist()) == ([1], [2])


def test_orders_onto_ground_that_an_enemy_holds_come_to_an_end():
    sim = ef.Simulation()
    enemy = formed(sim, ef.Square(), 25, (0, 0), name="enemy")
    squads = [formed(sim, ef.Square(), 12, (-300, y), name=str(y), team="ours") for y in (-120, 0, 120)]
    arrived = Heard("flock_arrived"), Heard("flock_blocked")
    for squad in squads:
        squad.move_to((0, 0))
    settle(*squads, limit=40)
    assert sum(map(len, arrived)) == 3 and math.hypot(*enemy.center) < 10


@pytest.mark.parametrize("by_flock", [False, True])
def test_a_quarry_deleted_just_before_a_snapshot_is_missed_after_the_restore(by_flock):
    sim, lost = ef.Simulation(), Heard("target_lost")
    red = formed(sim, ef.Square(), 4, (0, 0))
    [quarry] = sim.spawn(sim.add_flock("blue"), positions=[(900, 0)])
    red.follow(quarry) if by_flock else esper.add_component(red.entities[0], ef.Target(quarry))
    play(0.2)
    esper.delete_entity(quarry)
    sim.restore(sim.snapshot())
    play(4)
    assert lost == [red.entity if by_flock else red.entities[0]]
    assert red.positions[:, 0].max() < 60


def test_equal_data_on_several_boids_stays_separate():
    class Resolve(ef.Data):
        level: float = 1

        def __eq__(self, other):
            return self.level == other.level

    sim = ef.Simulation()
    for entity in (entities := sim.spawn(sim.add_flock("a"), 3)):
        esper.add_component(entity, Resolve())
    esper.process()
    esper.component_for_entity(entities[0], Resolve).level = 5
    assert sorted(sim.boids[Resolve].level) == [1, 1, 5]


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


def with_dataclass():
    @dataclass
    class Decorated(ef.Data):
        level: float = 0

    Decorated()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (with_dataclass, "leave out @dataclass"),
        (lambda: type("Health", (ef.Data,), {"hp": 10}), "Health.hp needs a type"),
        (lambda: ef.RenderSystem(object()), "pyglet.graphics.Batch"),
        (lambda: ef.Simulation(800, 600), "size must be 2 or 3 numbers"),
        (lambda: ef.load(ef.Simulation().snapshot()), "sim.restore"),
        (lambda: record("maze", "maze.gif", 1, 10, (320, 180)), "scenarios.read"),
        (lambda: ef.Simulation().add_flock("a").patrol((1, 2)), "bare number 1"),
    ],
)
def test_a_newcomers_mistake_is_named(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake()
