"""The panel, in the real window, worked by a real mouse and keyboard."""

import math

import numpy as np
import pytest
import tomli_w
from demo_support import RIGHT, count_of, open_demo
from helpers import angle_between

import ecsflock as ef
from ecsflock.components import SHAPES
from ecsflock.scenarios import shipped

ENEMY, FOLLOW = "Enemy flock that stands still", "Formation follows the mouse"
RULES = ("separation", "alignment", "cohesion", "avoidance")
BAR = (35, 98, 128)  # the color of a progress bar
ALL_IN_SIGHT = "(abs(view.to_screen(sim.boids.position) - (805, 360)) < (475, 316)).all()"


@pytest.fixture(scope="module")
def window(tmp_path_factory):
    with open_demo(tmp_path_factory.mktemp("demo")) as demo:
        yield demo


@pytest.fixture
def demo(window):
    window.wheel((6, 100), 10)
    window.load(lambda: window.choose("##scene", "Opening"))
    return window


def test_the_main_controls_and_the_whole_world_are_in_sight(demo):
    widgets = demo.ask("widgets")
    for label in ["Step", "##size red", ENEMY, "##formation", FOLLOW, *(f"##weight {r}" for r in RULES)]:
        assert 0 < widgets[label][1] < widgets[label][3] < 720
    (left, bottom), (right, top) = demo.ask("view.to_screen([(0, 0), sim.size])")
    assert 330 < left < 360 and 1250 < right < 1280 and 44 < top < bottom < 676
    assert count_of(demo.screenshot().crop((330, 44, 1280, 676)), demo.ask("flock.color")) > 300


def test_pause_step_run_and_restart(demo):
    demo.press("Pause###run")
    paused_at, positions = demo.ask("sim.time, flock.positions")
    demo.frames(5)
    assert demo.ask("sim.time, flock.positions") == [paused_at, positions]
    demo.press("Step")
    assert demo.ask("sim.time") == pytest.approx(paused_at + 1 / 60)
    demo.key("n")
    assert demo.ask("sim.time") == pytest.approx(paused_at + 2 / 60)
    demo.press("Run###run")
    demo.play(0.2)
    demo.key("space")
    assert demo.ask("scene.paused")
    for restart in (lambda: demo.press("Restart"), lambda: demo.key("r")):
        demo.press("+##red")
        demo.load(restart)
        assert demo.ask("flock.count == scene.scenario.flocks[0].count and not scene.paused")


def test_the_enemy_has_another_color_stands_still_and_goes_again(demo):
    demo.press(ENEMY)
    color, positions, team = demo.ask("scene.enemy.color, scene.enemy.positions, scene.enemy.team")
    assert math.dist(color, demo.ask("flock.color")) > 100 and team != demo.ask("flock.team")
    demo.play(0.3)
    assert demo.ask("scene.enemy.positions") == positions
    assert count_of(demo.screenshot().crop((330, 44, 1280, 676)), color) > 100
    demo.type_into("##size enemy", 30)
    assert demo.ask("scene.enemy.count") == 30
    demo.press("enemy###choose enemy")
    assert "Rules of enemy" in demo.ask("text")
    demo.key("e")
    assert demo.ask("list(sim.flocks), flock.name") == [["red"], "red"]
    assert count_of(demo.screenshot(), color) == 0


def test_every_shape_is_offered_and_none_sets_the_flock_free(demo):
    for name, kind in SHAPES.items():
        demo.choose("##formation", name.replace("_", " ").capitalize())
        if kind is ef.Along:
            demo.drag((600, 300), (750, 260), (900, 300))
        assert demo.ask("type(flock.formation).__name__") == kind.__name__
    ends = demo.ask("view.to_screen(flock.formation.points)[[0, -1]]")
    assert np.allclose(ends, [(600, 300), (900, 300)], atol=1.5)
    demo.choose("##formation", "None")
    assert demo.ask("flock.formation, flock.state") == [None, "free"]


def test_the_formation_turns_to_the_pointer_then_goes_there_and_stops(demo):
    demo.key("space")
    start = np.array(demo.ask("flock.center"))
    goal = start + np.array((-20, 260))
    demo.move(demo.pixel(goal.tolist()))
    demo.key("space")
    demo.until(f"flock.center[1] > {start[1] + 80}")
    assert angle_between(demo.ask("flock.heading"), math.pi / 2) < 0.5
    demo.until("flock.state == 'arrived'")
    assert math.dist(demo.ask("flock.center"), goal) < 3 and not demo.ask("flock.velocities.any()")
    demo.press(FOLLOW)
    demo.move((1100, 300))
    assert demo.ask("flock.state") == "arrived"
    demo.key("f")
    assert demo.ask("flock.busy")


def test_a_flock_is_resized_from_2_to_100000_and_the_world_and_view_fit_it(demo):
    count, slider = demo.ask("flock.count"), "##size red"
    demo.press("+##red")
    assert demo.ask("flock.count") == count + 1
    demo.press("-##red")
    assert demo.ask("flock.count") == count
    demo.type_into(slider, 100)
    assert demo.ask("flock.count, sim.size") == [100, [1280, 720]]
    demo.drag(demo.place(slider), demo.place(slider, 1.1))
    assert demo.ask("flock.count") == 100_000 and demo.ask("sim.size[1]") > 316 * 24
    demo.play(0.05)
    assert demo.ask(ALL_IN_SIGHT)
    assert count_of(demo.screenshot().crop((330, 44, 1280, 676)), demo.ask("flock.color"), 90) > 20_000
    demo.drag(demo.place(slider), demo.place(slider, -0.1))
    assert demo.ask("flock.count, sim.size") == [2, [1280, 720]] and demo.ask(ALL_IN_SIGHT)


def test_each_rule_has_a_switch_and_a_strength_that_change_its_force(demo):
    demo.press(ENEMY)
    demo.choose("##formation", "None")
    demo.key("space")
    demo.click(demo.pixel("flock.positions[0]"))
    for rule in RULES:
        demo.press(f"##weight {rule}", along=0.8)
        assert 3.5 < demo.ask(f"flock.rules[{rule!r}].weight") < 4.5
        demo.press(f"{rule.capitalize()}##rule")
        assert not demo.ask(f"flock.rules[{rule!r}].enabled")
    demo.key("n")
    assert not any(demo.ask(f"any(sim.forces.get({rule!r}, ()))") for rule in RULES)
    demo.press("Cohesion##rule")
    demo.key("n")
    assert demo.ask("any(sim.forces['cohesion'])")
    spread = demo.ask("ef.Measures(flock).nearest_distance")
    demo.key("space")
    demo.until(f"ef.Measures(flock).nearest_distance < {spread / 2}")


def test_settings_are_tuned_and_exported_to_a_new_file_that_loads_the_same(demo):
    demo.choose("##formation", "Wedge")
    demo.press("##weight cohesion", along=0.6)
    demo.press("Alignment##rule")
    demo.press("More settings")
    names = ("max_speed", "max_accel", "radius", "perception_radius", "separation_radius", "view_angle")
    for name in reversed(names):  # the later ones follow the earlier until they are set
        before = demo.ask(f"flock.{name}")
        demo.press(f"##{name}", along=0.3)
        assert demo.ask(f"flock.{name}") < before
    demo.type_into("##spacing", 31)
    demo.choose("##turn", "Reform")
    demo.type_into("##time_scale", 2)
    assert demo.ask("flock.turn, sim.time_scale") == ["reform", 2]
    mine = demo.folder / "opening-tuned.toml"
    mine.write_text("a file of the user's")
    demo.press("Export scenario")
    assert mine.read_text() == "a file of the user's"
    demo.until("'opening-tuned-2.toml' in text", 10)
    red = ef.Simulation.from_scenario(demo.folder / "opening-tuned-2.toml").flocks["red"]
    assert [getattr(red, name) for name in names] == demo.ask(f"[getattr(flock, name) for name in {names}]")
    assert red.formation == ef.Wedge(spacing=31) and red.turn == "reform"
    assert red.rules["cohesion"].weight == demo.ask("flock.rules['cohesion'].weight") != 1
    assert not red.rules["alignment"].enabled
    demo.press("Dismiss")
    assert demo.ask("scene.notice") == ""
    demo.press("More settings")


def test_the_picker_lists_every_scene_and_a_3d_one_orbits_zooms_and_takes_orders(demo):
    demo.press("##scene")
    demo.place("item Opening")
    assert len([label for label in demo.ask("widgets") if label.startswith("item ")]) == len(shipped())
    demo.load(lambda: demo.press("item Squadron"))
    demo.key("space")
    assert demo.ask("sim.dims") == 3 and "Wall" not in demo.ask("widgets")
    camera = "view.orbit_camera.yaw, view.orbit_camera.pitch, view.orbit_camera.distance"
    (yaw, pitch, distance), before = demo.ask(camera), demo.screenshot().crop((330, 44, 1280, 676))
    demo.drag((700, 300), (800, 360))
    demo.wheel((800, 360), 2)
    new_yaw, new_pitch, new_distance = demo.ask(camera)
    assert new_yaw < yaw and new_pitch > pitch and new_distance < distance
    assert demo.screenshot().crop((330, 44, 1280, 676)) != before
    demo.key("Home")
    demo.wheel((800, 360), -4)
    with demo.holding("shift", "left_shift"):
        demo.drag((340, 50), (1270, 670))
    assert demo.ask("len(scene.selection)") == demo.ask("len(sim.boids)")
    demo.click((800, 400), RIGHT)
    assert math.dist(demo.pixel("flock.waypoints[0]"), (800, 400)) < 1.5


@pytest.mark.parametrize("scale", [1, 2])
def test_the_controls_work_in_a_small_window_at_each_scale(tmp_path, scale):
    with open_demo(tmp_path, scale=scale, smooth=scale == 1) as demo:
        demo.resize(800, 500)
        demo.press("Pause###run")
        demo.press("Avoidance##rule")
        assert demo.ask("scene.paused and not flock.rules['avoidance'].enabled")
        assert demo.ask("window.get_framebuffer_size()") == [800 * scale, 500 * scale]
        assert demo.ask("widgets['Keys'][2] < 800 and view.to_screen(sim.size)[0, 0] < 800")
        x, y = demo.pixel("flock.positions[0]")
        boid = demo.screenshot().crop(tuple(np.array([x - 3, y - 3, x + 3, y + 3]) * scale))
        assert count_of(boid, demo.ask("flock.color"), 60) > 0
        demo.click((x, y))
        assert demo.ask("scene.watched == flock.entities[0]")
        demo.press("Export scenario")  # below the fold
        assert (tmp_path / "opening-tuned.toml").exists()


def test_keys_work_after_alt_tab_though_alt_came_up_in_another_window(demo):
    demo.xdotool("keydown", "alt")
    demo.until("io.key_alt", 200)
    with demo.out_of_focus():
        demo.xdotool("keyup", "alt")
    demo.key("space")
    assert demo.ask("scene.paused")


def test_a_flocks_name_shows_whole(tmp_path):
    names = ["C", "C#", "Squad", "Squad ##2", "a###1", "b###1", "The King's Own Royal Border Regiment of Foot, second"]
    for page in (names[:4], names[4:]):
        (tmp_path / "names.toml").write_text(tomli_w.dumps({"flocks": [{"name": n, "count": 3} for n in page]}))
        with open_demo(tmp_path, "names.toml") as demo:
            widgets = demo.ask("widgets")
            labels = [label for label in widgets if "###choose" in label]
            for name, label in zip(page, labels, strict=True):
                demo.press(label)
                assert demo.ask("flock.name") == name
                left, _, right, _ = widgets[label]
                shown = right - left - demo.ask("imgui.get_frame_height() + imgui.get_style().item_inner_spacing.x")
                if name == names[-1]:  # too long for a label
                    assert name in demo.ask("text").splitlines()
                else:
                    assert shown == pytest.approx(demo.ask(f"text_widths[{name!r}]"), abs=1)


def test_a_cold_start_shows_its_progress_in_the_window_and_can_be_closed(tmp_path):
    nothing_cached = {"NUMBA_CACHE_DIR": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    with open_demo(tmp_path, wait=False, **nothing_cached) as demo:
        demo.until("'Compiling for 2D' in text")
        empty = count_of(demo.screenshot(), BAR, 4)
        demo.until("bench.loading.share_done > 0.05")
        assert count_of(demo.screenshot(), BAR, 4) > empty + 100
        demo.ask("pyglet.app.exit()")
        assert demo.process.wait(60) == 0
