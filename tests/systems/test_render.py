"""RenderSystem's pixels. pyglet's headless option is global, so the pictures are drawn in another process."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from demo_support import count_of, need_offscreen_gl

import ecsflock as ef

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)


@pytest.fixture(scope="module")
def drawn(tmp_path_factory):
    out = tmp_path_factory.mktemp("render") / "out.npz"
    script = Path(__file__).with_name("render_scenes.py")
    subprocess.run([sys.executable, script, out], env=need_offscreen_gl(), check=True)
    return dict(np.load(out))


def where(picture, color):
    """The x and y of each pixel of this color."""
    return np.argwhere((picture[..., :3] == color).all(axis=2))[:, ::-1] + 0.5


def test_boids_are_drawn_in_their_places_and_colors_pointing_their_way(drawn):
    east, north = where(drawn["plain"], RED) - (50, 60), where(drawn["plain"], GREEN) - (150, 120)
    for body in (east, north[:, ::-1]):
        assert np.abs(body.mean(axis=0)).max() < 2.5
        assert np.ptp(body[body[:, 0] > 5, 1]) < np.ptp(body[body[:, 0] < -5, 1]) / 2


def test_the_games_own_shapes_and_obstacles_are_in_the_same_batch(drawn):
    assert len(where(drawn["plain"], BLUE)) == 100
    assert len(where(drawn["plain"], (74, 85, 110))) == pytest.approx(np.pi * 20**2, rel=0.03)


@pytest.mark.parametrize("kind", ["flat", "textured", "solid"])
def test_all_boids_take_one_draw_call(drawn, kind):
    assert drawn[f"{kind} calls"] == 1


def test_a_deleted_boid_or_obstacle_and_a_closed_simulation_leave_no_ghost(drawn):
    after = drawn["deleted"]
    assert (len(where(after, RED)), len(where(after, (74, 85, 110)))) == (0, 0)
    assert np.array_equal(where(after, GREEN), where(drawn["plain"], GREEN))
    assert drawn["closed"][..., :3].any(axis=2).sum() == 100


def test_advance_draws_between_the_last_two_steps(drawn):
    quarter, three_quarters = (where(drawn[name], RED)[:, 0].mean() for name in ("quarter", "three quarters"))
    assert three_quarters - quarter == pytest.approx(5, abs=0.3)  # half of a step of 10


def test_an_image_turns_with_its_boid_and_is_tinted_only_if_asked(drawn):
    nose, tail = where(drawn["image"], (255, 255, 255)), where(drawn["image"], BLUE)
    assert np.allclose([nose.mean(axis=0), tail.mean(axis=0)], [(100, 110), (100, 90)], atol=1)
    assert np.array_equal(where(drawn["tinted"], RED), nose)


def test_in_3d_the_nearer_boid_hides_the_farther_whichever_is_drawn_first(drawn):
    for name, near in (("red near", 0), ("green near", 1)):
        middle = drawn[name][97:103, 97:103, :3]
        assert middle[..., near].all() and not middle[..., 1 - near].any()


def test_in_3d_faces_are_shaded_over_a_ground_grid_and_a_turn_is_banked(drawn):
    picture = drawn["red near"]
    assert len(np.unique(picture[(picture[..., 0] > 0) & (picture[..., 1] == 0), 0])) >= 2
    assert count_of(drawn["grid"], (35, 40, 48), 6) > 500
    for name, slope in (("level", (-0.05, 0.05)), ("turning left", (0.2, 5))):
        y, x = np.nonzero((drawn[name][..., 0] > 0) & (drawn[name][..., 1] == 0))
        tips = (y[x.argmax()] - y[x.argmin()]) / np.ptp(x)  # seen from behind: the left wing dips
        assert slope[0] < tips < slope[1]


def test_the_games_depth_test_is_left_as_it_was(drawn):
    assert drawn["depth test"].tolist() == [1, 0]


def test_boids_show_in_their_window_though_another_was_current_during_the_step(drawn):
    assert np.array_equal(where(drawn["two windows"], RED), where(drawn["plain"], RED))


def test_an_image_that_is_not_one_is_refused():
    with pytest.raises(TypeError, match="still pyglet image"):
        ef.RenderSystem(image="bird.png")


def test_drawing_with_no_window_says_to_open_one():
    code = "import pyglet, ecsflock as ef; pyglet.options.shadow_window = False; ef.Simulation().add(ef.RenderSystem())"
    done = subprocess.run([sys.executable, "-c", code], env=need_offscreen_gl(), capture_output=True, text=True)
    assert "open the pyglet window before" in done.stderr


def test_the_library_imports_without_pyglet():
    code = "import sys, ecsflock; ecsflock.RenderSystem(); sys.exit('pyglet' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
