"""Saves that 0.1.0 wrote. version_1.json holds what that version said of each, and where its orders ended."""

import json
from pathlib import Path

import esper
import numpy as np
import pytest
from helpers import settle
from scenes import Morale, Zigzag

import ecsflock as ef

FIXTURES = Path(__file__).parents[1] / "fixtures"
RECORDED = json.loads((FIXTURES / "version_1.json").read_text(encoding="utf-8"))


def morale_in(flock):
    found = filter(None, (esper.try_component(entity, Morale) for entity in flock.entities))
    return [[morale.level, morale.routed] for morale in found]


@pytest.mark.parametrize("name", RECORDED)
def test_every_boid_setting_and_value_is_there(name):
    sim = ef.load(FIXTURES / f"version_1_{name}.save")
    assert sim.time == RECORDED[name]["time"] and list(sim.flocks) == list(RECORDED[name]["flocks"])
    for flock, recorded in zip(sim.flocks.values(), RECORDED[name]["flocks"].values(), strict=True):
        assert (flock.count, flock.state, morale_in(flock)) == (
            recorded["count"],
            recorded["state"],
            recorded["morale"],
        )
        assert json.loads(json.dumps(dict(flock.settings))) == recorded["settings"]
        assert flock.center == pytest.approx(recorded["center"], abs=1e-9)
        assert np.linalg.norm(flock.velocities, axis=1).sum() == pytest.approx(recorded["speed"])


@pytest.mark.parametrize("name", RECORDED)
def test_orders_carry_on_to_the_same_end(name):
    sim = ef.load(FIXTURES / f"version_1_{name}.save")
    sim.restore(sim.snapshot())  # by way of the present format
    ends = {sim.flocks[name]: each["end"] for name, each in RECORDED[name]["flocks"].items() if "end" in each}
    ordered = {flock: center for flock, (state, center) in ends.items() if state == "arrived"}
    assert any(flock.busy for flock in ordered)
    settle(*ordered, limit=120)
    for flock, center in ordered.items():
        assert flock.state == "arrived" and flock.center == pytest.approx(center, abs=1)


def test_a_version_1_save_opens_whole():
    sim = ef.load(FIXTURES / "version_1.save")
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
