import copy
import pickle

import esper
import numpy as np
import pytest
from helpers import Heard, formed, only_rules, play, position, settle

import ecsflock as ef
from ecsflock.engine.store import esper_tables


@pytest.fixture(params=[0, 3000], ids=["alone", "among thousands"])
def sim(request):
    """A change must be noticed however much else there is."""
    sim = ef.Simulation()
    sim.spawn(sim.add_flock("others", frozen=True), request.param, at=(-5000, 0))
    return sim


@pytest.fixture
def red(sim):
    flock = sim.add_flock("red")
    only_rules(flock)
    return flock


def boid(flock, at=(0, 0), velocity=(60, 0)):
    return esper.create_entity(ef.Position(*at), ef.Velocity(*velocity), ef.FlockMember(flock))


def test_a_boid_made_or_completed_with_esper_joins_at_the_next_step(red):
    whole, half = boid(red), esper.create_entity(ef.Position(0, 100), ef.FlockMember(red))
    esper.process()
    assert red.entities == [whole]
    esper.add_component(half, ef.Velocity(0, 60))
    esper.process()
    np.testing.assert_allclose(red.positions, [(2, 0), (0, 101)])
    assert esper.component_for_entity(half, ef.Heading).angle == pytest.approx(np.pi / 2)


def test_a_member_that_stays_without_the_rest_draws_one_warning(red):
    esper.create_entity(ef.Position(0, 0), ef.FlockMember(red))
    with pytest.warns(UserWarning, match="no ecsflock Velocity") as caught:
        play(2, each=esper.create_entity)
    assert len(caught) == 1


class Once(esper.Processor):
    def __init__(self, action):
        self.actions = [action]

    def process(self, *args):
        while self.actions:
            self.actions.pop()()


def inside(phase):
    return lambda action: esper.add_processor(Once(action), phase)


@pytest.mark.filterwarnings("ignore:entity .* has a FlockMember")
@pytest.mark.parametrize("when", [lambda action: action(), inside(ef.Phase.SYNC), inside(ef.Phase.STEER), inside(0)])
@pytest.mark.parametrize(
    "remove",
    [
        esper.delete_entity,
        lambda entity: esper.delete_entity(entity, immediate=True),
        *(
            lambda entity, kind=kind: esper.remove_component(entity, kind)
            for kind in (ef.Position, ef.Velocity, ef.FlockMember)
        ),
    ],
)
def test_a_removed_boid_leaves_no_ghost_and_its_components_keep_their_values(sim, remove, when):
    red = formed(sim, ef.Square(), 9, (0, 0))
    victim = red.entities[2]
    kept, slot = (esper.component_for_entity(victim, kind) for kind in (ef.Position, ef.FormationSlot))
    values, index = tuple(kept), slot.index
    when(lambda: remove(victim))
    esper.process()
    assert victim not in red.entities and victim not in sim.boids.entity
    (newcomer,) = sim.spawn(red, positions=[(60, 0)])  # takes over the row and the key
    settle(red)
    assert sorted(slot.index for _, slot in esper.get_component(ef.FormationSlot)) == list(range(9))
    assert (tuple(kept), slot.index) == (values, index)
    before = red.positions
    kept.x = 999.0
    np.testing.assert_array_equal(red.positions, before)
    assert newcomer in red.entities


def test_an_event_handler_may_delete_and_spawn(sim):
    red = formed(sim, ef.Square(), 4, (0, 0))

    def on_arrival(flock):
        esper.delete_entity(flock.entities[0], immediate=True)
        esper.delete_entity(flock.entities[0])
        sim.spawn(flock, 1, at=(0, 0))

    esper.set_handler("flock_arrived", on_arrival)
    red.move_to((50, 0))
    settle(red)
    assert (red.count, red.state) == (3, "arrived")


def test_clear_database_leaves_nothing_though_ids_start_again(sim, red):
    kept = esper.component_for_entity(boid(red, (7, 8)), ef.Position)
    esper.process(0)
    esper.clear_database()
    trees = [esper.create_entity(ef.Position(1, 1)) for _ in range(5)]
    esper.process()
    assert (len(sim.boids), red.entities, dict(sim.flocks), tuple(kept)) == (0, [], {}, (7, 8))
    assert all(map(esper.entity_exists, trees))
    fresh = boid(red)
    esper.process()
    assert sim.flocks["red"].entities == [fresh]


def test_writes_and_replacements_take_effect_at_the_next_step(sim, red):
    entity, blue = boid(red), sim.add_flock("blue", max_speed=30)
    only_rules(blue)
    play(1)
    old = esper.component_for_entity(entity, ef.Position)
    old.x = 500
    esper.process()
    assert old.x == pytest.approx(501)
    esper.add_component(entity, ef.Position(0, 9))
    esper.process()
    assert (tuple(red.positions[0]), old.x) == (pytest.approx((1, 9)), pytest.approx(501))
    esper.add_component(entity, old)
    esper.component_for_entity(entity, ef.FlockMember).flock = blue
    esper.process()
    assert (red.entities, blue.entities, old.x) == ([], [entity], pytest.approx(501.5))
    esper.add_component(entity, ef.FlockMember(red))
    assert red.entities == [entity]


def test_components_may_be_shared_or_swapped(red):
    velocity, member, body = ef.Velocity(60, 0), ef.FlockMember(red), ef.Body(radius=2)
    a, b = (esper.create_entity(ef.Position(0, y), velocity, member, body) for y in (0, 100))
    esper.process()
    esper.component_for_entity(b, ef.Velocity).x = 0
    esper.process()
    np.testing.assert_allclose(red.positions, [(2, 0), (1, 100)])
    first, second = (esper.component_for_entity(entity, ef.Position) for entity in (a, b))
    esper.add_component(a, second)
    esper.add_component(b, first)
    esper.process()
    np.testing.assert_allclose(red.positions, [(2, 100), (2, 0)])


def test_a_swap_is_noticed_in_a_large_flock_though_entities_keep_changing(sim, red):
    a, b, *_ = sim.spawn(red, positions=np.outer(range(1000), (0, 100)))
    esper.process()
    first, second = (esper.component_for_entity(entity, ef.Position) for entity in (a, b))
    esper.add_component(a, second)
    esper.add_component(b, first)
    for _ in range(32):
        esper.create_entity(object())
        esper.process()
    np.testing.assert_allclose(red.positions[:2, 1], [100, 0], atol=20)


def test_entities_with_no_flock_are_left_alone(sim, red):
    boid(red)
    bullet = esper.create_entity(ef.Position(1, 2), ef.Velocity(50, 0))
    play(1)
    assert tuple(position(bullet)) == (1, 2)
    assert bullet not in sim.boids.entity and not esper.has_component(bullet, ef.Heading)


def test_a_body_overrides_its_flock_until_it_is_removed(sim, red):
    entity = boid(red, velocity=(100, 0))
    esper.add_component(entity, body := ef.Body(max_speed=30))
    esper.process()
    body.radius = 2
    boids = sim.boids
    row = np.flatnonzero(boids.entity == entity)[0]
    assert (red.velocities[0, 0], boids.max_accel[row], boids.perception_radius[row]) == (pytest.approx(30), 120, 20)
    esper.remove_component(entity, ef.Body)
    assert (sim.boids.max_speed[row], body.max_speed) == (100, 30)


def test_handles_stay_on_their_boids_when_rows_are_sorted():
    sim = ef.Simulation((4000, 4000), "wrap")
    flock = sim.add_flock("a", frozen=True)
    points = np.random.default_rng(0).uniform(0, 4000, (9000, 2))
    entities = sim.spawn(flock, positions=points)
    esper.process()
    assert sim.boids.entity.tolist() != entities
    np.testing.assert_array_equal([position(entity) for entity in entities], points)
    np.testing.assert_array_equal(flock.positions, points)


def test_values_come_back_as_floats_and_arrays_are_read_only(red):
    entity = boid(red, np.array([1, 2], np.float32))
    at = esper.component_for_entity(entity, ef.Position)
    assert red.center == (1, 2) and {type(value) for value in (at.x, at.z, *at, *red.center, red.heading)} == {float}
    for array in (red.positions, red.velocities, red.headings, red.slot_positions):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    for twin in (copy.copy(at), copy.deepcopy(at), pickle.loads(pickle.dumps(at))):
        twin.x += 1
        assert (twin.x, at.x) == (2, 1)


def test_deleting_a_flock_deletes_its_members(sim, red):
    emptied, blue = Heard("flock_emptied"), sim.add_flock("blue")
    members = [boid(red), boid(blue)]
    esper.process()
    esper.delete_entity(members[0])
    sim.remove_flock(red)
    esper.delete_entity(blue.entity)
    esper.process()
    assert list(sim.flocks) == ["others"] and not any(map(esper.entity_exists, members)) and not emptied
    with pytest.raises(ValueError, match="removed"):
        red.move_to((0, 0))


def test_esper_still_keeps_its_tables_as_we_read_them():
    class Marker:
        pass

    watcher = esper_tables.Watcher()
    watch = watcher.add(esper_tables.Watch(Marker, with_subclasses=False))
    watcher.renew()

    def heard():
        entities = list(watch.changed)
        watch.changed.clear()
        return entities

    entity = esper.create_entity(marker := Marker())
    assert heard() == [entity] and watch.find([entity]) == [marker] and esper_tables.holders(Marker) == {entity}
    for change in (
        lambda: esper.add_component(entity, Marker()),
        lambda: esper.remove_component(entity, Marker),
        lambda: esper.add_component(entity, Marker()),
        lambda: esper.try_remove_component(entity, Marker),
        lambda: esper.add_component(entity, Marker()),
    ):
        change()
        assert heard() == [entity]
    esper.delete_entity(entity)
    assert esper_tables.dying() == {entity} and list(watcher.doomed) == [entity]
    esper.add_processor(processor := Once(lambda: None))
    assert esper_tables.processors() == [processor]
    esper.process()
    assert heard() == [entity] and not esper_tables.dying() and not watcher.was_cleared
    esper.clear_database()
    assert watcher.was_cleared


def test_an_optional_component_can_move_between_boids():
    sim = ef.Simulation()
    a, b = sim.spawn(sim.add_flock("a"), positions=[(0, 0), (0, 500)], velocities=(80, 0))
    esper.add_component(a, ef.Kinematic())
    esper.process()
    esper.add_component(b, esper.remove_component(a, ef.Kinematic))
    play(1)
    assert position(a)[0] > 70 and position(b)[0] < 2


def test_two_kinds_of_data_may_share_a_name():
    first, second = (type("Health", (ef.Data,), {"__annotations__": {"points": float}}) for _ in range(2))
    sim = ef.Simulation()
    esper.create_entity(ef.Position(), ef.Velocity(), ef.FlockMember(sim.add_flock("a")), first(1), second(2))
    assert (sim.boids[first].points.tolist(), sim.boids[second].points.tolist()) == ([1], [2])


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


def test_weights_and_flocks_do_not_outlast_clear_database_but_behaviors_do():
    sim = ef.Simulation()
    wander = sim.add(ef.Wander())
    sim.add_flock("red").rules["wander"].weight = 5
    esper.clear_database()
    assert wander in sim.systems and sim.add_flock("red").rules["wander"].weight == 1
