"""Checkpoints, for rollback."""

from dataclasses import dataclass

import esper
import pytest
from helpers import Heard, formed, play
from scenes import Morale, battle

import ecsflock as ef


@dataclass
class Banner:
    text: str


def trail(sim, steps):
    return [(esper.process(), sim.checksum())[1] for _ in range(steps)]


@pytest.mark.parametrize("steps_before", [0, 1, 3, 12, 130])
def test_a_checkpoint_serves_many_times(steps_before):
    sim = battle()
    play(steps_before / 60)
    checkpoint = sim.checkpoint()
    expected = trail(sim, 40)
    for _ in range(3):
        sim.flocks["red"].halt()
        sim.remove_flock("host")
        sim.add_obstacle(ef.Circle((300, 500), 40))
        sim.spawn(sim.add_flock("late"), 9)
        play(0.1)
        sim.rewind(checkpoint)
        assert sim.time == checkpoint.time
        assert trail(sim, 40) == expected


def test_survivors_keep_their_entities_and_the_dead_are_made_again():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 3, (0, 0))
    survivor, victim, hunter = red.entities
    esper.add_component(survivor, banner := Banner("ours"))
    esper.add_component(victim, Morale(0.5))
    esper.add_component(hunter, ef.Target(victim))
    place = esper.component_for_entity(survivor, ef.Position)
    checkpoint, x = sim.checkpoint(), place.x
    place.x += 50
    esper.delete_entity(victim)
    [recruit] = sim.spawn(red, 1)
    play(0.1)
    renamed = sim.rewind(checkpoint)
    assert list(renamed) == [victim] and red.entities == [survivor, renamed[victim], hunter]
    assert esper.component_for_entity(survivor, Banner) is banner and place.x == x
    assert esper.component_for_entity(renamed[victim], Morale).level == 0.5
    assert esper.component_for_entity(hunter, ef.Target).target == renamed[victim]
    assert not esper.entity_exists(recruit)


def test_a_deletion_that_was_put_off_is_undone_too():
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    sim.spawn(flock, 2)
    checkpoint = sim.checkpoint()
    esper.delete_entity(flock.entities[0])
    sim.rewind(checkpoint)
    esper.process()
    assert flock.count == 2


def test_events_come_again_when_their_steps_are_played_again():
    sim, arrived = ef.Simulation(), Heard("flock_arrived")
    red = formed(sim, ef.Square(), 4, (0, 0))
    red.move_to((60, 0))
    checkpoint = sim.checkpoint()
    play(3)
    sim.rewind(checkpoint)
    assert red.busy and arrived == [red]
    play(3)
    assert arrived == [red, red]


def test_behaviors_added_or_removed_since_are_undone():
    sim = ef.Simulation()
    wander = sim.add(ef.Wander())
    checkpoint = sim.checkpoint()
    sim.remove(wander)
    seek = sim.add(ef.Seek((0, 0)))
    sim.rewind(checkpoint)
    assert wander in sim.systems and seek not in sim.systems


def test_a_checkpoint_of_another_simulation_or_a_snapshot_is_refused():
    sim, other = ef.Simulation(), ef.Simulation(world="other")
    with pytest.raises(ValueError, match="another simulation"):
        sim.rewind(other.checkpoint())
    with pytest.raises(TypeError, match="a snapshot goes to restore"):
        sim.rewind(sim.snapshot())


def test_an_entity_that_has_joined_or_left_since_is_kept_with_the_games_components():
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    veteran, returner = sim.spawn(flock, 2)
    esper.add_component(veteran, Banner("veteran"))
    peasant = esper.create_entity(ef.Position(5, 5), ef.Velocity(), Banner("peasant"))
    checkpoint, before = sim.checkpoint(), sim.checksum()
    esper.add_component(peasant, ef.FlockMember(flock))
    for entity in (veteran, returner):
        esper.remove_component(entity, ef.FlockMember)
    esper.add_component(veteran, Morale())
    esper.process()
    esper.add_component(returner, ef.FlockMember(flock))
    esper.process()
    assert sim.rewind(checkpoint) == {} and sim.checksum() == before
    assert flock.entities == [veteran, returner] and not esper.has_component(veteran, Morale)
    assert sorted(entity for entity, _ in esper.get_component(Banner)) == [veteran, peasant]


def test_after_clear_database_no_entity_of_the_games_is_taken_for_a_boid():
    sim = ef.Simulation()
    [boid] = sim.spawn(sim.add_flock("a"), 1)
    checkpoint = sim.checkpoint()
    esper.clear_database()
    others = [esper.create_entity(Banner("new")) for _ in range(5)]
    assert boid in others and sim.rewind(checkpoint)[boid] not in others


@pytest.mark.parametrize("by_name", [False, True])
@pytest.mark.parametrize("how", ["rewind", "restore"])
def test_a_behaviors_target_stays_a_flock_or_stays_a_name(how, by_name):
    sim = ef.Simulation()
    red = sim.add_flock("red")
    seek = sim.add(ef.Seek(target := "red" if by_name else red))
    moment = sim.checkpoint() if how == "rewind" else sim.snapshot()
    sim.remove_flock(red)
    getattr(sim, how)(moment)
    assert seek.target == target


@pytest.mark.parametrize("way_back", ["rewind", "restore"])
def test_chasers_go_on_alike_and_leave_no_trace_after_going_back(way_back):
    sim = ef.Simulation(auto=False)
    keep = sim.add_obstacle(ef.Circle((0, 300), 40))
    [prey] = sim.spawn(sim.add_flock("prey", radius=20, frozen=True), positions=[(150, 0)])
    members = sim.spawn(red := sim.add_flock("red", ef.Square(spacing=12)), 16, at=(0, 0))

    def sum_after(steps):
        for _ in range(steps):
            sim.step()
        return sim.checksum()

    red.formation = ef.Ring()
    sum_after(2)
    before_targets = sim.checkpoint()
    undisturbed = sum_after(60)
    for place, member in enumerate(members):
        esper.add_component(member, ef.Target(prey if place % 2 else keep))
    sum_after(100)
    if way_back == "rewind":
        sim.rewind(before_targets)
        assert sum_after(60) == undisturbed
    else:
        snapshot = sim.snapshot()
        expected = sum_after(30)
        sim.restore(snapshot)
        assert sum_after(30) == expected
