"""The mouse and keys over the world, and the read-outs, in the real window."""

import math

import numpy as np
import pytest
from demo_support import MIDDLE, RIGHT, count_of, open_demo
from helpers import angle_between

SCENARIO = """
[world]
size = [1280, 720]

[[flocks]]
name = "blue"
count = 36
at = [400, 360]
max_speed = 400
formation = { shape = "square", spacing = 24 }
"""
WORLD = (330, 44, 1280, 676)
OBSTACLE = (74, 85, 110)


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    (folder / "drill.toml").write_text(SCENARIO)
    with open_demo(folder, "drill.toml") as demo:
        yield demo


@pytest.fixture
def demo(window):
    window.key("Escape")
    window.load(lambda: window.press("Restart"))
    window.until("flock.state == 'holding'")
    return window


def test_the_wheel_zooms_on_the_pointer_and_a_middle_drag_or_the_arrows_pan(demo):
    home, corner = demo.pixel((400, 360)), demo.pixel((0, 0))
    demo.wheel(home, 3)
    assert math.dist(demo.pixel((400, 360)), home) < 1
    assert math.dist(demo.pixel((0, 0)), home) == pytest.approx(1.15**3 * math.dist(corner, home), rel=0.01)
    demo.drag((900, 300), (950, 380), button=MIDDLE)
    assert np.allclose(demo.pixel((400, 360)) - home, (50, 80), atol=1)
    demo.press("Fit view")
    assert np.allclose(demo.pixel((0, 0)), corner)
    with demo.holding("Left", "left_arrow"):
        demo.frames(1)
    assert demo.pixel((0, 0))[0] > corner[0]
    demo.key("Home")
    demo.wheel((100, 100), 3)  # over the panel
    assert np.allclose(demo.pixel((0, 0)), corner)


def test_right_click_moves_and_with_shift_queues(demo):
    demo.key("space")
    demo.click(demo.pixel((700, 360)), RIGHT)
    with demo.holding("shift", "left_shift"):
        demo.click(demo.pixel((800, 450)), RIGHT)
    assert np.allclose(demo.ask("flock.waypoints"), [(700, 360), (800, 450)], atol=3)
    demo.key("space")
    demo.until("flock.state == 'arrived'")
    assert math.dist(demo.ask("flock.center"), (800, 450)) < 3


def test_right_drag_sets_facing_and_width(demo):
    demo.drag(demo.pixel((500, 500)), demo.pixel((500 + 11 * 24, 500)), button=RIGHT)
    demo.until("flock.state == 'arrived'")
    x, y = np.transpose(demo.ask("flock.positions"))
    assert np.allclose([x.min(), x.max(), y.max(), y.min()], [500, 764, 500, 452], atol=3)
    assert angle_between(demo.ask("flock.heading"), math.pi / 2) < 0.01


def test_a_box_selects_boids_and_only_they_obey(demo):
    upper = demo.ask("sorted(sim.in_rect((300, 360), (500, 460)))")
    demo.drag(demo.pixel((300, 360)), demo.pixel((500, 460)))
    assert sorted(demo.ask("scene.selection")) == upper and len(upper) == 18
    demo.click(demo.pixel((800, 500)), RIGHT)
    demo.until("flock.state == 'arrived'")
    assert sorted(demo.ask("sim.in_circle((800, 500), 100)")) == upper
    assert demo.ask("sim.flocks['blue'].count") == 18
    demo.key("Escape")
    assert demo.ask("scene.selection") == []


def test_obstacles_are_placed_drawn_and_erased(demo):
    demo.press("Circle")
    demo.drag(demo.pixel((800, 400)), demo.pixel((860, 400)))
    demo.click(demo.pixel((1100, 200)))
    demo.press("Wall")
    demo.drag(demo.pixel((600, 100)), demo.pixel((600, 300)))
    dragged, clicked, wall = demo.ask("[shape.settings for _, shape in sorted(sim.obstacles.items())]")
    assert np.allclose([*dragged["center"], dragged["radius"]], (800, 400, 60), atol=3)
    assert np.allclose([clicked["center"], wall["a"], wall["b"]], [(1100, 200), (600, 100), (600, 300)], atol=3)
    assert count_of(demo.screenshot().crop(WORLD), OBSTACLE, 2) > 8000
    demo.press("Erase")
    for point, left in [((1000, 600), 3), ((820, 410), 2), ((600, 200), 1), ((1100, 200), 0)]:
        demo.click(demo.pixel(point))
        assert demo.ask("len(sim.obstacles)") == left
    assert count_of(demo.screenshot().crop(WORLD), OBSTACLE, 2) < 100
    demo.press("Select")
    assert demo.ask("bench.controls.tool") == "Select"
    demo.key("5")
    demo.drag(demo.pixel((200, 200)), demo.pixel((900, 200)))
    assert demo.ask("type(flock.formation).__name__") == "Along"


def test_a_click_on_a_boid_shows_its_neighbors_slot_and_forces(demo):
    demo.click(demo.pixel("flock.positions[14]"))
    entity = demo.ask("flock.entities[14]")
    neighbors = demo.ask("len(sim.in_circle(flock.positions[14], flock.perception_radius)) - 1")
    slot = demo.ask(f"esper.component_for_entity({entity}, ef.FormationSlot).index")
    demo.frames(2)
    text = demo.ask("text")
    assert f"Boid {entity} of blue" in text and f"Neighbors\n{neighbors}\nSlot\n{slot}, 0.0 away" in text
    demo.choose("##formation", "None")
    demo.play(0.2)
    demo.key("space")
    text, forces = demo.ask("text, sim.forces")
    assert any(any(force) for force in forces.values()) and "Slot\nnone" in text
    assert all(f"{name.capitalize()}\n{math.hypot(*force):.1f}" in text for name, force in forces.items())
    demo.click(demo.pixel((1000, 50)))
    assert "Neighbors" not in demo.ask("text")


@pytest.mark.parametrize(("button", "key"), [("Slots", "l"), ("Paths", "p")])
def test_slots_and_paths_are_drawn_when_asked_for(demo, button, key):
    demo.key("space")
    demo.click(demo.pixel((900, 200)), RIGHT)
    plain = np.asarray(demo.screenshot().crop(WORLD))
    demo.press(button)
    assert (np.asarray(demo.screenshot().crop(WORLD)) != plain).any(axis=2).sum() > 200
    demo.key(key)
    assert (np.asarray(demo.screenshot().crop(WORLD)) == plain).all()


def test_the_five_measures_are_plotted_live_and_only_while_shown(demo):
    assert demo.ask("len(scene.history.values['milling'])") == 0
    demo.press("Measures")
    demo.until("len(scene.history.values['milling']) > 1")
    text, widgets = demo.ask("text, widgets")
    assert "Polarization\n1.00\nMilling\n0.00\nNearest neighbor\n24.00\nGroups\n1\nSlot error\n0.00" in text
    assert {"##polarization", "##milling", "##nearest_distance", "##groups", "##slot_error"} <= set(widgets)
    demo.choose("##formation", "None")
    demo.until("abs(scene.history.values['nearest_distance'][-1] - 24) > 1")
    demo.key("m")
    assert "Polarization" not in demo.ask("text")


def test_timings_and_keys_are_listed(demo):
    demo.press("Timings")
    demo.press("Keys")
    text, timings = demo.ask("text, sim.timings")
    assert all(name.replace("_", " ").capitalize() in text for name in timings) and "Right-drag" in text
    assert float(text.split("All\n")[1].split()[0]) > 0
    demo.key("t")
    demo.key("k")
    assert not demo.ask("'Sensing' in text or 'Right-drag' in text")


def test_restarting_a_scenario_that_is_now_broken_says_so_and_carries_on(demo):
    path, world = demo.folder / "drill.toml", demo.ask("sim.world")
    path.write_text(SCENARIO.replace("count", "cuont"))
    try:
        demo.press("Restart")
        demo.until("'cuont' in text", 20)
    finally:
        path.write_text(SCENARIO)
    demo.play(0.1)
    assert demo.ask("sim.world") == world
