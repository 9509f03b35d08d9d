import itertools
import math

import esper
import numpy as np
import pytest
from helpers import (
    NORTH,
    SHAPES,
    Closest,
    Heard,
    Walked,
    angle_between,
    formed,
    nearest_distances,
    play,
    position,
    settle,
    slot_error,
)
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

import ecsflock as ef


def slots_of(flock):
    return [esper.component_for_entity(entity, ef.FormationSlot) for entity in flock.entities]


def test_a_square_facing_north_is_numbered_from_the_front_left():
    sim = ef.Simulation((800, 800), seed=1)
    red = sim.add_flock("red", formation=ef.Square(columns=5))
    sim.spawn(red, 15)
    red.move_to((400, 400), facing=NORTH)
    settle(red)
    by_index = red.positions[np.argsort([slot.index for slot in slots_of(red)])]
    expected = [(360 + 20 * file, 420 - 20 * rank) for rank in range(3) for file in range(5)]
    np.testing.assert_allclose(by_index, expected, atol=0.1)


def assert_forms_and_stays(shape, count, dt, size=(2600, 2600), scale=1.0, seed=0):
    with ef.Simulation(np.multiply(size, scale), seed=seed) as sim:
        red = sim.add_flock("red", radius=5 * scale, max_speed=100 * scale)
        sim.spawn(red, count, at=np.multiply(size, scale / 2))
        red.formation = shape
        assert red.busy
        settle(red, dt=dt, limit=40)
        assert red.state == "holding"
        assert slot_error(red) < 0.05 * 20 * scale
        assert angle_between(red.headings, red.heading).max() < 1e-4
        positions, headings = red.positions, red.headings
        play(600 * dt, dt)
        assert not red.velocities.any()
        np.testing.assert_array_equal(red.positions, positions)
        np.testing.assert_array_equal(red.headings, headings)


@pytest.mark.parametrize(
    "shape", [*(kind() for kind in SHAPES), ef.Along([(1000, 1000), (1300, 1100), (1500, 1400)])], ids=repr
)
@pytest.mark.parametrize(("count", "rate"), [(1, 60), (2, 20), (7, 240), (38, 60), (100, 20)])
def test_scattered_boids_reach_any_shape_and_then_nothing_moves(shape, count, rate):
    assert_forms_and_stays(shape, count, 1 / rate, seed=count)


def test_forming_works_in_metres_and_in_three_dimensions(dt):
    assert_forms_and_stays(ef.Wedge(), 40, dt, scale=0.06)
    assert_forms_and_stays(ef.Square(), 60, dt, size=(900, 900, 900))


@pytest.mark.parametrize(("start", "scale"), [((0, 0), 1), ((1e6, -1e6), 1), ((3, 4), 0.05), ((900, 900, 300), 1)])
def test_a_square_wheels_first_and_then_marches_in_its_slots(start, scale, dt):
    sim = ef.Simulation((2000, 2000, 600) if len(start) == 3 else None)
    red = formed(sim, ef.Square(), 100, start, radius=5 * scale, max_speed=100 * scale)
    offsets, arrivals, states = [slot.offset for slot in slots_of(red)], Heard("flock_arrived"), []
    goal = np.add(start, (0, 600 * scale, 0)[: len(start)])
    red.move_to(goal)
    before = red.velocities

    def check():
        nonlocal before
        states.append(red.state)
        if angle_between(red.heading, NORTH) > math.radians(15):
            assert math.dist(red.center, start) < 10 * scale
        assert slot_error(red) < 5 * scale
        assert np.linalg.norm(red.velocities, axis=1).max() <= 100 * scale * (1 + 1e-12)
        assert np.linalg.norm(red.velocities.mean(axis=0)) < 80 * scale
        assert np.linalg.norm(red.velocities - before, axis=1).max() <= 400 * scale * dt * (1 + 1e-9)
        assert red.center[1] < goal[1] + 0.01 * scale
        before = red.velocities

    assert settle(red, dt=dt, each=check) < 14
    play(1, dt)
    assert [state for state, _ in itertools.groupby(states)] == ["wheeling", "marching", "arrived"]
    assert arrivals == [red]
    assert math.dist(red.center, goal) < 0.01 * scale
    assert [slot.offset for slot in slots_of(red)] == offsets


@pytest.mark.parametrize(("marching", "count", "rate"), [(False, 50, 60), (True, 33, 20), (True, 12, 240)])
@pytest.mark.parametrize("first", SHAPES)
def test_changing_shape_never_brings_two_members_within_a_diameter(first, marching, count, rate):
    sim = ef.Simulation()
    red = formed(sim, first(), count, (0, 0))
    closest = Closest(sim)
    if marching:
        red.move_to((1e6, 0))
    for second in SHAPES[SHAPES.index(first) :]:
        for shape in (second(), first()):
            red.formation = shape
            for _ in range(40 * rate):
                play(1 / rate, 1 / rate, closest)
                if slot_error(red) < 0.1:
                    break
            assert slot_error(red) < 0.1
    assert closest.distance >= 11


@pytest.mark.parametrize(("count", "excess"), [(200, 1e-9), (900, 0.005)])
def test_slots_are_dealt_by_least_squared_distance(count, excess):
    sim = ef.Simulation(seed=4)
    red = sim.add_flock("red", formation=ef.Square())
    start = np.random.default_rng(1).uniform(0, 20 * count**0.5, (count, 2))
    sim.spawn(red, positions=start)
    red.frozen = True
    play(1)
    costs = cdist(start, red.slot_positions, "sqeuclidean")
    assert np.trace(costs) <= costs[linear_sum_assignment(costs)].sum() * (1 + excess)
    assert sorted(slot.index for slot in slots_of(red)) == list(range(count))


def test_a_large_flock_changes_shape_without_collisions():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 1000, (0, 0))
    red.formation = ef.Wedge()
    settle(red, each=(closest := Closest(sim)))
    assert closest.distance > 11
    assert slot_error(red) < 0.1


@pytest.mark.parametrize("count", [25, 23, 400])
def test_a_reversed_order_turns_a_square_about_on_the_spot(count, dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), count, (0, 0))
    walked = Walked(red)
    red.move_to((-600, 0))
    while red.state != "marching":
        play(dt, dt, walked)
        assert sim.time < 5
    assert walked.distances.max() < 30
    assert angle_between(red.heading, math.pi) < 0.01


def walks_after_a_loss(columns, count, victim, dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(columns), count, (0, 0))
    esper.delete_entity(red.entities[victim])
    walked = Walked(red)
    settle(red, dt=dt, each=walked)
    assert walked.distances.max() <= 40
    assert sorted(slot.index for slot in slots_of(red)) == list(range(count - 1))
    assert slot_error(red) < 0.1
    return red, walked.distances


@pytest.mark.parametrize(("columns", "count", "victim"), [(20, 60, 0), (20, 60, 29), (20, 60, 59), (None, 900, 5)])
def test_a_loss_is_repaired_locally(columns, count, victim, dt):
    assert np.median(walks_after_a_loss(columns, count, victim, dt)[1]) < 0.1


def test_a_loss_that_leaves_a_perfect_square_makes_all_close_up(dt):
    """82 stand ten abreast and 81 stand nine abreast, so this time most have to move."""
    red, _ = walks_after_a_loss(None, 82, 40, dt)
    assert np.ptp(red.positions, axis=0) == pytest.approx((8 * 20, 8 * 20), abs=0.2)


def test_a_far_newcomer_neither_halts_nor_drags_the_rest(dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(columns=20), 60, (0, 0))
    red.move_to((1500, 0))
    play(2, dt)
    sim.spawn(red, positions=[(-400, 600)])
    for _ in range(round(4 / dt)):
        esper.process(dt)
        assert red.velocities[:60].mean(axis=0) == pytest.approx((75, 0), abs=12)
    settle(red, dt=dt)
    assert slot_error(red) < 0.1


def mixed_speeds(sim, **settings):
    red = formed(sim, ef.Square(), 16, (0, 0), **settings)
    for entity in red.entities[::3]:
        esper.add_component(entity, ef.Body(max_speed=50))
    red.move_to((0, 900))
    return red


def test_mixed_speeds_keep_the_shape_at_the_slower_pace(dt):
    red = mixed_speeds(ef.Simulation())

    def check():
        assert slot_error(red) < 5
        assert np.linalg.norm(red.velocities, axis=1).max() <= 50

    settle(red, dt=dt, each=check)


def test_keeping_shape_can_be_switched_off():
    red = mixed_speeds(ef.Simulation(), keep_shape=False)
    play(8)
    assert red.velocities[1][1] == pytest.approx(75, abs=2)
    assert slot_error(red) > 100
    settle(red)
    assert slot_error(red) < 0.1


def test_a_stuck_member_is_waited_for_briefly_and_then_left(dt):
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 16, (0, 0))
    held = esper.component_for_entity(red.entities[-1], ef.Position)
    place, speeds = tuple(held), []
    red.move_to((1200, 0))
    for _ in range(round(6 / dt)):
        esper.process(dt)
        held.x, held.y = place
        speeds.append(red.velocities[0][0])
    assert min(speeds[round(0.8 / dt) :]) < 40
    assert speeds[-1] == pytest.approx(75, abs=1)
    settle(red, dt=dt)
    assert slot_error(red) < 0.1


def test_lower_ranks_stand_in_front_through_turns_and_losses(dt):
    sim = ef.Simulation(seed=2)
    red = sim.add_flock("red", formation=ef.Square(columns=6))
    archers, melee = sim.spawn(red, 12, rank=1), sim.spawn(red, 12)
    closest = Closest(sim)

    def check_ranks():
        ahead = dict(zip(red.entities, red.positions @ (math.cos(red.heading), math.sin(red.heading)), strict=True))
        assert min(ahead[e] for e in melee) >= max(ahead[e] for e in archers) - 0.1
        assert slot_error(red) < 0.1

    settle(red, dt=dt)
    check_ranks()
    indices, headings = [slot.index for slot in slots_of(red)], [red.heading]
    red.move_to(red.center - 300 * np.array([math.cos(red.heading), math.sin(red.heading)]))
    settle(red, dt=dt, each=lambda: headings.append(red.heading))
    assert angle_between(headings[1:], headings[:-1]).max() < 0.2, "it turned about"
    assert [slot.index for slot in slots_of(red)] == indices
    for _ in range(4):
        esper.delete_entity(melee.pop(0))
        settle(red, dt=dt, each=closest)
        check_ranks()
    for entity in archers:
        esper.component_for_entity(entity, ef.FlockMember).rank = -1
    archers, melee = melee, archers
    settle(red, dt=dt, each=closest)
    check_ranks()
    assert closest.distance > 9.99


@pytest.mark.parametrize(
    ("turn", "heading", "same_slots"), [("wheel", math.pi, True), ("reform", math.pi, False), ("fixed", 0, True)]
)
def test_ways_of_turning(turn, heading, same_slots):
    red = formed(ef.Simulation(), ef.Wedge(), 15, (0, 0), turn=turn)
    indices = [slot.index for slot in slots_of(red)]
    red.move_to((-400, 0))
    settle(red)
    assert red.center == pytest.approx((-400, 0), abs=0.01)
    assert angle_between(red.heading, heading) < 0.01
    assert ([slot.index for slot in slots_of(red)] == indices) == same_slots


def test_a_small_change_of_direction_does_not_stop_the_march(dt):
    red = formed(ef.Simulation(), ef.Square(), 36, (0, 0))
    red.move_to((2000, 0))
    play(2, dt)
    red.move_to((2000, 900))
    for _ in range(round(4 / dt)):
        esper.process(dt)
        assert red.state == "marching"
        assert np.linalg.norm(red.velocities.mean(axis=0)) > 45


def test_a_line_adds_ranks_and_a_shape_with_no_room_is_blocked():
    sim = ef.Simulation((300, 300))
    line = formed(sim, ef.Line(), 40, (150, 150))
    assert line.state == "holding"
    assert len(np.unique(line.positions[:, 0].round())) == 3
    blocked = Heard("flock_blocked")
    line.formation = ef.Ring(spacing=40)
    settle(line)
    assert (line.state, blocked) == ("blocked", [line])
    assert nearest_distances(line.slot_positions).min() > 1


def test_a_ring_can_face_outward():
    red = formed(ef.Simulation(), ef.Square(), 12, (0, 0), 0.7)
    red.formation = ef.Ring(outward=True)
    settle(red)
    assert angle_between(red.headings, np.arctan2(*red.positions.T[::-1])).max() < 1e-3


def test_along_puts_members_on_the_drawn_line():
    red = formed(ef.Simulation(), ef.Square(), 11, (0, 0))
    red.formation = ef.Along([(100, 200), (500, 200)])
    settle(red)
    np.testing.assert_allclose(
        red.positions[np.argsort(red.positions[:, 0])], [(x, 200) for x in range(100, 501, 40)], atol=0.1
    )
    assert red.heading == pytest.approx(NORTH)


def test_a_shape_of_ones_own_works_like_ours():
    class Steps(ef.Shape):
        def offsets(self, count):
            return [(-(i // 2) * self.spacing, -i * self.spacing) for i in range(count)]

    red = formed(ef.Simulation(), Steps(), 9, (0, 0))
    red.move_to((0, 300))
    esper.delete_entity(red.entities[3])
    settle(red)
    assert nearest_distances(red.positions).min() == pytest.approx(20, abs=0.1)
    assert red.state == "arrived"


def test_group_splits_and_merges_flocks_keeping_body_color_and_team():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 9, (0, 0), color="red")
    blue = formed(sim, ef.Square(), 4, (200, 0), name="blue", color="blue", radius=3, max_speed=60)
    chosen = red.entities[:5] + blue.entities[:2]

    def traits():
        boids = sim.boids
        columns = (boids.entity, boids.team, boids.radius, boids.max_speed, boids.max_accel, boids.columns.color)
        return sorted(zip(*(column.tolist() for column in columns), strict=True))

    before, squad = traits(), sim.group(chosen)
    assert (squad.entities, red.count, blue.count) == (chosen, 4, 2)
    assert traits() == before
    squad.formation = ef.Line()
    squad.move_to((0, 400))
    settle(squad, red, blue)
    merged = sim.group(chosen + red.entities)
    esper.process()
    assert traits() == before
    assert set(sim.flocks.values()) == {red, blue, merged}


def test_empty_flocks_and_dying_flocks_keep_running():
    sim = ef.Simulation()
    empty, emptied = sim.add_flock("empty", formation=ef.Wedge()), Heard("flock_emptied")
    empty.move_to((100, 0))
    red = formed(sim, ef.Wedge(), 10, (0, 300))
    red.move_to((5000, 300))
    for entity in red.entities:
        play(0.3)
        esper.delete_entity(entity)
    play(0.1)
    assert emptied == [red]
    assert not red.busy and not empty.busy
    (late,) = sim.spawn(empty, 1, at=(0, 0))
    settle(empty)
    assert position(late) == pytest.approx((100, 0), abs=0.01)


def test_an_edited_shape_can_be_set_again():
    class Row(ef.Shape):
        def offsets(self, count):
            return [(0, -i * self.spacing) for i in range(count)]

    red = formed(ef.Simulation(), row := Row(), 3, (0, 0))
    row.spacing = 50
    red.formation = row
    settle(red)
    assert np.ptp(red.positions[:, 1]) == pytest.approx(100, abs=0.1)
