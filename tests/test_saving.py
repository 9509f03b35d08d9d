import io
import json
import os
import zipfile
from pathlib import Path

import esper
import numpy as np
import pytest
from helpers import formed, play, settle
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scenes import Morale, Zigzag, battle

import ecsflock as ef

VERSION_1 = Path(__file__).parent / "fixtures" / "version_1.save"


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


def test_a_version_1_save_opens_whole():
    sim = ef.load(VERSION_1)
    assert {name: flock.count for name, flock in sim.flocks.items()} == {
        "red": 30,
        "host": 260,
        "birds": 40,
        "hunters": 4,
    }
    red = sim.flocks["red"]
    assert (red.formation, red.color, red.state) == (ef.Wedge(spacing=22), (220, 20, 60, 255), "wheeling")
    assert isinstance(sim.flocks["hunters"].formation, Zigzag)
    assert esper.component_for_entity(red.entities[0], Morale).level == 0.25
    assert sim.flocks["birds"].rules["wander"].weight == 2
    assert len(sim.obstacles) == 4
    settle(red, sim.flocks["host"], limit=90)
    assert red.center == pytest.approx((300, 900), abs=1)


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
