"""The same calls give the same bits: on any machine, and whatever the entities' numbers are."""

import json
import platform

import esper
import numpy as np
import pytest
from pinned import SCENES, checksums_of, pinned_checksums
from programs import python
from scenes import Morale, battle

import ecsflock as ef

RENEW = "if motion has changed on purpose, run python tests/pinned.py"


@pytest.mark.parametrize("name", SCENES)
def test_a_scene_reaches_its_pinned_checksums(name):
    assert checksums_of(name).split() == pinned_checksums()[name].split(), RENEW


def test_a_cpu_with_no_avx_or_fused_multiply_add_reaches_them_on_three_threads(tmp_path):
    extensions = np.show_config("dicts")["SIMD Extensions"].get("found", [])
    plain = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": "", "NPY_DISABLE_CPU_FEATURES": " ".join(extensions)}
    if platform.libc_ver()[0] == "glibc":
        plain["GLIBC_TUNABLES"] = "glibc.cpu.hwcaps=-AVX2,-FMA,-AVX512F"
    code = "import json, pinned; print(json.dumps(pinned.all_checksums()))"
    assert json.loads(python(code, tmp_path, NUMBA_NUM_THREADS="3", **plain)) == pinned_checksums(), RENEW


@pytest.mark.parametrize("name", ["campaign", "behaviors in 2D", "scenario maze"])
def test_entities_numbers_make_no_difference(name, monkeypatch):
    shuffled = np.random.default_rng(0).permutation(100_000) + 1
    monkeypatch.setattr(esper, "_entity_count", iter(shuffled.tolist()))
    sparks = []

    def local_effects():
        sparks.append(esper.create_entity(ef.Position(1, 2)))
        if len(sparks) > 5:
            esper.delete_entity(sparks.pop(0))

    assert checksums_of(name, local_effects) == pinned_checksums()[name]


def test_questions_asked_on_one_machine_alone_make_no_difference():
    sums = []
    for world in ("quiet", "curious"):
        esper.switch_world(world)
        sim = battle()
        for step in range(60):
            for entity in sim.flocks["host"].entities[step : step + 2]:
                esper.delete_entity(entity, immediate=True)
                if world == "curious":
                    sim.nearest_enemies(), sim.snapshot(), sim.boids[Morale], sim.flocks["host"].route
            sim.spawn("birds", 1)
            esper.process()
        sums.append(sim.checksum())
    assert sums[0] == sums[1]


def first(sim, kind):
    return esper.component_for_entity(sim.flocks["red"].entities[0], kind)


CHANGES = {
    "a position": lambda sim: setattr(first(sim, ef.Position), "x", np.nextafter(first(sim, ef.Position).x, 0)),
    "a Data value": lambda sim: setattr(first(sim, Morale), "routed", True),
    "a Body": lambda sim: setattr(first(sim, ef.Body), "radius", 7),
    "a setting": lambda sim: setattr(sim.flocks["red"], "turn", "fixed"),
    "a weight": lambda sim: setattr(sim.flocks["red"].rules["cohesion"], "weight", 2),
    "a shape": lambda sim: setattr(sim.flocks["red"], "formation", ef.Wedge(spacing=23)),
    "a queued order": lambda sim: sim.flocks["red"].move_to((5, 5), queue=True),
    "an obstacle": lambda sim: list(sim.obstacles.values())[-1].set(0, 1, True),
    "a behavior's parameter": lambda sim: setattr(esper.get_processor(ef.Wander), "persistence", 2),
    "a behavior's flocks": lambda sim: setattr(esper.get_processor(ef.Wander), "flocks", ["red"]),
    "a random number": lambda sim: sim.rng.random(),
    "the size": lambda sim: setattr(sim, "size", (2000, 1401)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_any_change_shows_in_the_checksum_and_a_rewind_undoes_it(change):
    sim = battle()
    sim.advance(0.1)
    before, checkpoint = sim.checksum(), sim.checkpoint()
    CHANGES[change](sim)
    assert sim.checksum() != before
    sim.rewind(checkpoint)
    assert sim.checksum() == before


def test_ids_count_births_and_outlast_saves():
    sim = ef.Simulation()
    flock = sim.add_flock("a")
    esper.create_entity()
    esper.delete_entity(sim.spawn(flock, 3)[1])
    esper.process()
    made = esper.create_entity(ef.Position(), ef.Velocity(), ef.FlockMember(flock))
    assert sim.entity_of(3) == made and esper.component_for_entity(made, ef.FlockMember).id == 3
    renamed = sim.restore(sim.snapshot())
    assert (sim.entity_of(3), sim.entity_of(1)) == (renamed[made], None)
    sim.spawn(flock, 1)
    assert sorted(sim.boids.id) == [0, 2, 3, 4]


@pytest.mark.parametrize("joins_at", range(5, 16))
def test_a_player_who_joins_while_the_map_is_changing_keeps_in_step(joins_at):
    host = ef.Simulation((1200, 800), world="host", auto=False)
    host.add_obstacle(ef.TileMap(np.eye(3), 32, (900, 30)))
    host.spawn(host.add_flock("red", ef.Square()), 16, at=(100, 400))
    host.flocks["red"].move_to((1100, 400))
    players = [host]
    for step in range(40):
        for sim in players if step in (5, 7, 9) else ():
            sim.add_obstacle(ef.Wall((90 * step, 30 * step), (90 * step, 500 + 9 * step)))
        if step == joins_at:
            players.append(ef.Simulation(world="guest", auto=False))
            players[-1].restore(host.snapshot())
        for sim in players:
            sim.step()
        assert players[-1].checksum() == host.checksum()
