"""What a game needs: its own components and clock, a player, single units' goals, and queries."""

from dataclasses import dataclass

import esper
import numpy as np
import pytest
from helpers import Heard, formed, only_rules, play, position, settle, slot_error

import ecsflock as ef


@dataclass
class Place:
    x: float
    y: float


class Frames(esper.Processor):
    count = 0

    def process(self):
        self.count += 1


def mirrored(sim, count=1, **settings):
    sim.mirror(Place)
    flock, places = sim.add_flock("red", **settings), [Place(100 + 30 * n, 100) for n in range(count)]
    return flock, places, [esper.create_entity(place, ef.FlockMember(flock)) for place in places]


def test_a_games_own_positions_march_in_formation():
    flock, places, _ = mirrored(ef.Simulation(), 9, formation=ef.Square())
    flock.move_to((500, 400))
    settle(flock)
    assert [[place.x, place.y] for place in places] == flock.positions.tolist()
    assert flock.center == pytest.approx((500, 400), abs=0.1)


def test_a_mirror_copies_whichever_side_changed_and_the_game_wins():
    flock, (place,), (boid,) = mirrored(ef.Simulation())
    only_rules(flock)
    esper.process()
    ours = esper.component_for_entity(boid, ef.Position)
    for write_ours, write_theirs, outcome in (7, None, 7), (None, 8, 8), (9, 10, 10):
        ours.x, place.x = write_ours or ours.x, write_theirs or place.x
        esper.process()
        assert (ours.x, ours.y) == (place.x, place.y) == (outcome, 100)


def test_a_mirror_follows_a_replaced_component_even_when_paused():
    sim = ef.Simulation()
    _, _, (boid,) = mirrored(sim)
    esper.process()
    sim.time_scale = 0
    esper.add_component(boid, Place(-5, 6))
    esper.process()
    assert position(boid).tolist() == [-5, 6]


@pytest.mark.parametrize("auto", [True, False])
@pytest.mark.parametrize("scale", [0, 0.5, 1, 8])
def test_a_games_processors_run_once_a_frame_at_any_speed(auto, scale):
    sim, frames = ef.Simulation(auto=auto), Frames()
    flock, (place,), (boid,) = mirrored(sim)
    only_rules(flock)
    esper.add_component(boid, ef.Velocity(60, 0))
    esper.add_processor(frames)
    sim.time_scale = scale
    for _ in range(30):
        if not auto:
            sim.advance(1 / 60)
        esper.process()
    assert frames.count == 30
    assert (sim.time, place.x) == pytest.approx((scale / 2, 100 + 30 * scale))


@pytest.mark.parametrize("auto", [True, False])
@pytest.mark.parametrize("priority", [ef.Phase.STEER, ef.Phase.REPORT, 0])
def test_a_processor_given_to_the_simulation_runs_once_a_step(auto, priority):
    sim, counts = ef.Simulation(auto=auto), []
    steps = sim.add(Frames(), priority)
    for sim.time_scale in 1, 0, 8:
        if not auto:
            sim.advance(1 / 60)
        esper.process()
        counts.append(steps.count)
    assert counts == [1, 1, 9]


def test_advance_gives_the_same_run_at_every_frame_rate():
    def run(frames):
        with ef.Simulation(size=(600, 400), seed=3, auto=False) as sim:
            sim.spawn(sim.add_flock("free"), 40)
            sim.spawn(wedge := sim.add_flock("wedge", formation=ef.Wedge()), 10)
            wedge.move_to((400, 200))
            sim.add(ef.Wander())
            assert sum(map(sim.advance, frames)) == 180
            return sim.boids.position.tobytes()

    uneven = np.random.default_rng(1).dirichlet(np.full(150, 3)) * 3
    assert len({run(uneven), *(run([1 / rate] * 3 * rate) for rate in (12, 30, 60, 144, 240))}) == 1


def test_drawn_positions_move_evenly_between_steps():
    sim = ef.Simulation(auto=False)
    only_rules(sim.add_flock("red"))
    boids, drawn = sim.spawn("red", positions=[(0, 0)], velocities=(72, 0)), []
    sim.advance(1 / 60)
    for _ in range(30):
        sim.advance(1 / 144)
        drawn.append(sim.drawn_positions(boids)[0, 0])
    assert np.diff(drawn) == pytest.approx(0.5)


def test_a_kinematic_boid_moves_only_by_the_game_and_others_go_round_it():
    sim, gaps = ef.Simulation(), []
    flock = formed(sim, ef.Square(), 16, at=(0, 0))
    place, ship = ef.Position(200, 3), sim.add_flock("ship", radius=12, team="red")
    player = esper.create_entity(place, ef.Velocity(30, 0), ef.FlockMember(ship), ef.Kinematic())
    flock.move_to((400, 0))
    settle(flock, each=lambda: gaps.append(np.linalg.norm(flock.positions - (200, 3), axis=1).min()))
    assert tuple(place) == (200, 3)
    assert min(gaps) > 0.95 * (12 + 5)
    assert flock.state == "arrived"

    place.y = 500.0
    play(0.5)
    assert tuple(place) == (200, 500)
    esper.remove_component(player, ef.Kinematic)
    play(0.5)
    assert tuple(place) != (200, 500)


@pytest.mark.parametrize("dims", [2, 3])
def test_a_target_takes_a_boid_from_its_slot_until_it_is_removed(dims, dt):
    sim, arrived = ef.Simulation(size=(900,) * dims), Heard("boid_arrived")
    flock = formed(sim, ef.Square(), 9, at=(200,) * dims, dt=dt)
    scout, goal, before = flock.entities[0], (400, 300, 250)[:dims], flock.positions
    esper.add_component(scout, ef.Target(goal))
    play(5, dt)
    assert position(scout) == pytest.approx(goal, abs=0.01)
    assert flock.positions[1:] == pytest.approx(before[1:], abs=0.01)
    esper.remove_component(scout, ef.Target)
    play(6, dt)
    assert flock.positions == pytest.approx(before, abs=0.01)
    assert arrived == [scout]


@pytest.mark.parametrize("is_boid", [True, False])
def test_a_chaser_stops_short_follows_and_goes_home_when_its_target_is_lost(is_boid):
    sim, arrived, lost = ef.Simulation(), Heard("boid_arrived"), Heard("target_lost")
    flock, place = formed(sim, ef.Square(), 4, at=(0, 0)), ef.Position(200, 0)
    parts = [ef.Velocity(), ef.FlockMember(sim.add_flock("blue")), ef.Kinematic()] if is_boid else []
    prey, chaser = esper.create_entity(place, *parts), flock.entities[0]
    esper.add_component(chaser, ef.Target(prey, stop_within=25))
    for place.y in 0.0, 200.0:
        play(4)
        assert 20 < np.linalg.norm(position(chaser) - position(prey)) <= 25
    assert (arrived, lost) == ([chaser, chaser], [])
    esper.delete_entity(prey)
    play(6)
    assert (arrived, lost) == ([chaser, chaser], [chaser])
    assert not esper.has_component(chaser, ef.Target)
    assert slot_error(flock) < 0.01


@pytest.fixture(params=[(2, "contain"), (2, "wrap"), (3, "open"), (3, "wrap")], ids=str)
def crowd(request):
    dims, edges = request.param
    sim = ef.Simulation(size=(300,) * dims, edges=edges, seed=2)
    for name, team in ("red", "warm"), ("pink", "warm"), ("blue", "cold"), ("green", "wild"):
        sim.spawn(sim.add_flock(name, team=team), 40)
    play(0.2)
    for entity in sim.flocks["red"].entities[::4]:
        esper.delete_entity(entity)  # put off, but the queries must not see them
    return sim


def members(sim, name):
    return [e for flock in sim.flocks.values() if name in (None, flock.name) for e in flock.entities]


def offset(sim, point, entity):
    straight = position(entity) - point
    return (straight + 150) % 300 - 150 if sim.edges == "wrap" else straight


def by_distance(sim, point, entities):
    return sorted((np.linalg.norm(offset(sim, point, entity)), entity) for entity in entities)


@pytest.mark.parametrize("flock", [None, "red"])
def test_queries_about_a_place_equal_brute_force(crowd, flock):
    rng, everyone = np.random.default_rng(1), members(crowd, flock)
    for point in rng.uniform(0, 300, (20, crowd.dims)):
        ranked, reach = by_distance(crowd, point, everyone), rng.uniform(5, 120)
        near = [entity for distance, entity in ranked if distance <= reach]
        assert crowd.in_circle(point, reach, flock) == near
        assert crowd.nearest(point, flock=flock) == ranked[0][1]
        assert crowd.nearest(point, reach, flock) == (near[0] if near else None)
        half = rng.uniform(-120, 120, crowd.dims)
        boxed = [entity for entity in everyone if (abs(offset(crowd, point, entity)) <= abs(half)).all()]
        assert crowd.in_rect(point - half, point + half, flock) == sorted(boxed)


@pytest.mark.parametrize(("within", "flock"), [(None, None), (25, None), (40, "pink")])
def test_nearest_enemies_equal_brute_force(crowd, within, flock):
    teams = {entity: each.team for each in crowd.flocks.values() for entity in each.entities}
    wanted = {}
    for entity in members(crowd, flock):
        enemies = [other for other, team in teams.items() if team != teams[entity]]
        distance, enemy = by_distance(crowd, position(entity), enemies)[0]
        if within is None or distance <= within:
            wanted[entity] = enemy
    assert wanted
    assert crowd.nearest_enemies(within, flock) == wanted


@pytest.mark.parametrize("immediate", [False, True])
@pytest.mark.parametrize("by_flock", [False, True])
def test_questions_between_deletions_never_name_the_dead(immediate, by_flock):
    sim = ef.Simulation(auto=False)
    flock = sim.add_flock("a")
    living = sim.spawn(flock, positions=[(x, 0) for x in range(150)])
    only = flock if by_flock else None
    while living:
        assert sim.nearest((0, 0), flock=only) == living[0]
        assert sim.in_circle((0, 0), 999, only) == sim.in_rect((-1, -1), (999, 1), only) == living
        esper.delete_entity(living.pop(0), immediate)
        if len(living) == 20:
            living.append(esper.create_entity(ef.Position(500, 0), ef.Velocity(), ef.FlockMember(flock)))
            esper.delete_entity(living.pop(0), immediate)
            esper.delete_entity(living.pop(0), immediate)
    assert sim.nearest((0, 0), flock=only) is None
