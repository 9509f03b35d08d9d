import io
import json
import os
import zipfile
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from helpers import Heard, formed, play
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import Morale, Zigzag, battle

import ecsflock as ef
from ecsflock.scenarios import shipped


def state(sim):
    return [
        (name, str(f.state), f.positions.tobytes(), f.velocities.tobytes(), f.headings.tobytes())
        for name, f in sim.flocks.items()
    ]


@pytest.mark.parametrize("steps_before", [0, 1, 2, 5, 40, 200])
def test_a_loaded_save_carries_on_bit_for_bit(steps_before, tmp_path):
    sim = battle()
    play(steps_before / 60)
    sim.save(tmp_path / "game.save")
    play(4)
    esper.switch_world("loaded")
    esper.create_entity()  # so that every id differs
    loaded = ef.load(tmp_path / "game.save")
    play(4)
    assert state(loaded) == state(sim)
    assert loaded.time == sim.time


def test_a_three_dimensional_save_carries_on_bit_for_bit():
    sim = ef.Simulation((500, 500, 300), model="reynolds")
    sim.spawn(sim.add_flock("birds"), 80)
    sim.add_obstacle(ef.Circle((250, 250, 150), 50))
    formed(sim, ef.Vee(), 7, (100, 100, 50)).move_to((100, 400, 250))
    play(0.5)
    snapshot = sim.snapshot()
    play(2)
    expected = state(sim)
    sim.restore(snapshot)
    play(2)
    assert state(sim) == expected


def test_restore_keeps_flocks_systems_and_the_games_entities():
    class Wind(ef.Behavior):
        def steer(self, boids):
            return (1, 0)

    sim = battle()
    wind, red, flag = sim.add(Wind()), sim.flocks["red"], esper.create_entity(ef.Position(5, 5))
    red.rules["wind"].weight = 3
    hero, runner = red.entities[:2]
    esper.add_component(runner, ef.Target(flag))
    play(0.2)
    snapshot, before = sim.snapshot(), red.entities
    sim.spawn(sim.add_flock("late"), 5)
    red.rules["wind"].weight = 0
    renamed = sim.restore(snapshot)
    assert red.entities == [renamed[entity] for entity in before]
    assert "late" not in sim.flocks and sim.flocks["red"] is red
    assert wind in sim.systems and red.rules["wind"].weight == 3
    assert esper.component_for_entity(renamed[hero], Morale).level == 0.25
    assert esper.component_for_entity(renamed[hero], ef.Body).radius == 6
    assert esper.component_for_entity(renamed[runner], ef.Target).target == flag
    assert esper.has_component(renamed[hero], ef.FormationSlot)
    assert not any(map(esper.entity_exists, before))


def tables_in(header):
    return header["state"]["boids"]["tables"]["copies"]


def rewritten(snapshot, change):
    out = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(snapshot)) as old, zipfile.ZipFile(out, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            if name.endswith(".json"):
                change(header := json.loads(content))
                content = json.dumps(header)
            new.writestr(name, content)
    return out.getvalue()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[: len(data) // 2], "cut off"),
        (lambda data: b"", "cut off"),
        (lambda data: b"[world]\nsize = [1, 2]", "not an ecsflock save"),
        (lambda data: rewritten(data, lambda header: header.update(version=3)), "newer"),
        (lambda data: rewritten(data, lambda header: header["state"]["flocks"]["flocks"].pop(0)), "damaged"),
        (lambda data: rewritten(data, lambda header: tables_in(header)[-1].update(name="data/Unheard")), "Unheard"),
    ],
)
def test_a_bad_save_gets_a_clear_error_and_changes_nothing(damage, message, tmp_path):
    sim = battle()
    before = sim.snapshot()
    (path := tmp_path / "bad.save").write_bytes(damage(before))
    with pytest.raises(ValueError, match=rf"bad\.save.*{message}"):
        ef.load(path, world="other")
    with pytest.raises(ValueError, match=message):
        sim.restore(damage(before))
    assert sim.snapshot() == before
    assert "other" not in esper.list_worlds()


def test_a_save_with_damaged_bytes_is_refused_or_loads_right():
    sim = battle()
    play(0.2)
    snapshot, expected = sim.snapshot(), state(sim)

    @settings(max_examples=150, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(
        st.lists(
            st.tuples(st.integers(0, len(snapshot) - 1) | st.integers(-6000, -1), st.integers(0, 255)),
            min_size=1,
            max_size=3,
        )
    )
    def damage(edits):
        data = bytearray(snapshot)
        for place, byte in edits:
            data[place] = byte
        try:
            sim.restore(data)
        except ValueError as error:
            assert str(error).startswith("the snapshot")
        assert state(sim) == expected

    damage()


def test_a_crash_while_saving_leaves_the_earlier_save_whole(tmp_path, monkeypatch):
    sim, path = battle(), tmp_path / "game.save"
    sim.save(path)
    earlier = path.read_bytes()
    play(0.1)

    def disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        sim.save(path)
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_holds_no_pickle():
    with np.load(io.BytesIO(battle().snapshot()), allow_pickle=False) as archive:
        assert all(archive[name].dtype.kind in "biuf" for name in archive.files if not name.endswith(".json"))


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


class Push(ef.Behavior):
    def steer(self, boids):
        return (0.1, 300)


class Drag(ef.Behavior):
    def steer(self, boids):
        return boids.velocity * -0.7


def test_a_games_behaviors_take_up_their_flocks_and_order_in_whatever_order_they_are_added_again(tmp_path):
    sim = battle()
    sim.flocks["birds"].blend = "priority"
    sim.add(Push(), flocks="birds")
    sim.add(Drag())
    sim.add(ef.Seek((0, 0)), having=Morale)
    play(0.1)
    sim.save(tmp_path / "game.save")
    play(1)
    esper.switch_world("loaded")
    loaded = ef.load(tmp_path / "game.save")
    loaded.add(ef.Seek((0, 0)), having=Morale)
    loaded.add(Drag())
    assert loaded.add(Push()).chosen_flocks == [loaded.flocks["birds"]]
    play(1)
    assert loaded.checksum() == sim.checksum()


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_scenario_carries_on_with_its_timed_orders(name, tmp_path):
    sim = ef.Simulation.from_scenario(name, auto=False)
    sim.step()
    sim.save(tmp_path / "game.save")
    loaded = ef.load(tmp_path / "game.save", world="loaded", auto=False)
    assert loaded.checksum() == sim.checksum()
    for _ in range(80):
        sim.step(0.1)
        loaded.step(0.1)
    assert loaded.checksum() == sim.checksum()


def test_a_behaviors_target_on_a_games_entity_stays_or_else_becomes_the_place_where_it_was(tmp_path):
    sim = ef.Simulation()
    seek = sim.add(ef.Seek(flag := esper.create_entity(ef.Position(5, 7))))
    sim.save(tmp_path / "game.save")
    sim.restore(sim.snapshot())
    assert seek.target == flag
    loaded = ef.load(tmp_path / "game.save", world="loaded")
    assert [each.target for each in loaded.systems if isinstance(each, ef.Seek)] == [(5, 7)]


def test_two_kinds_of_data_with_one_name_are_both_saved():
    kinds = [type("Ammo", (ef.Data,), {"__annotations__": {"left": int}, "__module__": each}) for each in "ab"]
    sim = ef.Simulation()
    esper.create_entity(ef.Position(), ef.Velocity(), ef.FlockMember(sim.add_flock("a")), kinds[0](1), kinds[1](2))
    sim.restore(sim.snapshot())
    assert [sim.boids[kind].left.tolist() for kind in kinds] == [[1], [2]]


def test_what_cannot_be_saved_is_refused_by_save_and_leaves_no_file(tmp_path):
    sim = ef.Simulation()
    sim.spawn(sim.add_flock("red", shape := Zigzag(15.0)), 3)
    shape.on_change = print
    with pytest.raises((TypeError, ValueError), match=r"cannot save the class Zigzag.*print"):
        sim.save(tmp_path / "game.save")
    assert not list(tmp_path.iterdir())


def test_a_mirrored_position_is_saved_as_the_game_last_wrote_it():
    @dataclass
    class Place:
        x: float
        y: float

    sim = ef.Simulation()
    sim.mirror(Place)
    esper.create_entity(place := Place(0, 0), ef.FlockMember(sim.add_flock("a")))
    esper.process()
    place.x = 50
    sim.restore(sim.snapshot())
    assert sim.boids.position[0, 0] == 50
