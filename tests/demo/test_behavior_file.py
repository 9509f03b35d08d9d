"""`--behavior FILE`: loading, reloading, and mistakes."""

import numpy as np
import pytest
from demo_support import open_demo

import ecsflock as ef
from ecsflock.demo.behavior_file import BehaviorFile

WIND = """import ecsflock as ef

class Wind(ef.Behavior):
    def steer(self, boids):
        return {}
"""


def test_the_window_reloads_a_saved_file_and_shows_its_mistakes_while_it_plays_on(tmp_path):
    path = tmp_path / "rules.py"
    path.write_text(WIND.format("(0, 50)"))
    with open_demo(tmp_path, behavior_file=path) as demo:
        demo.choose("##formation", "None")
        demo.key("space")
        demo.click(demo.pixel("flock.positions[0]"))
        demo.key("space")
        demo.type_into("##weight wind", 2)
        demo.until("sim.forces.get('wind') and math.dist(sim.forces['wind'], (0, 100)) < 0.1", 20)

        path.write_text(WIND.format("(0, 50"))
        demo.until("'rules.py, line 5: SyntaxError' in text", 20)
        demo.play(0.1)
        assert demo.ask("sim.forces['wind']") == pytest.approx([0, 100], abs=0.1)

        path.write_text(WIND.format(f"(0, 0) if boids.time < {demo.ask('sim.time') + 0.5} else 1 / 0"))
        demo.until("'rules.py, line 5: ZeroDivisionError' in text")
        demo.play(0.1)

        path.write_text(WIND.format("(30, 0)"))
        demo.until("sim.forces.get('wind') and math.dist(sim.forces['wind'], (60, 0)) < 0.1", 20)
        assert "rules.py" not in demo.ask("text")
        demo.press("Wind##rule")
        demo.until("'wind' not in sim.forces", 20)


@pytest.fixture
def loaded(tmp_path):
    sim = ef.Simulation(size=(400, 400), auto=False)
    sim.spawn(sim.add_flock("red"), 10)
    file = BehaviorFile(tmp_path / "rules.py", sim)

    def save(source):
        file.path.write_text(source)
        file.reload_if_saved()

    save(WIND.format("(1, 0)"))
    return sim, file, save


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import nothing_of_the_kind", "rules.py, line 1: ModuleNotFoundError"),
        ("raise SystemExit(3)", "line 1: SystemExit"),
        ("x = 1", "it has no behavior"),
        (WIND.format("None") + "    def __init__(self, strength): pass\n", "strength"),
        (WIND.format("None") + "    flocks = ['rde']\n", "rde"),
    ],
)
def test_a_file_that_does_not_load_leaves_the_last_good_behaviors(loaded, source, words):
    sim, file, save = loaded
    before = list(file.behaviors)
    save(source)
    assert words in file.mistake
    assert file.behaviors == before and before[0] in sim.systems and "wind" in sim.flocks["red"].rules


@pytest.mark.parametrize(
    ("result", "words"),
    [("(float('nan'), 0)", "must be finite"), ("(1, 2, 3)", "shape (3,)"), ("boids.speed", "line 5")],
)
def test_a_behavior_that_fails_in_a_step_is_taken_out_and_harms_no_boid(loaded, result, words):
    sim, file, save = loaded
    save(WIND.format(result))
    with pytest.raises((ValueError, AttributeError)) as caught:
        sim.step()
    assert file.take_blame(caught.value) and words in file.mistake
    sim.step()
    assert sim.time > 0 and np.isfinite(sim.boids.position).all()
    assert not file.take_blame(ValueError("not the file's"))


def test_instances_are_added_as_made_and_classes_without_one_are_made(loaded):
    sim, file, save = loaded
    save(WIND.format("None") + "class Gust(Wind): pass\ngust = Gust()\ndrift = ef.Wander(3)\n")
    assert sorted(behavior.name for behavior in file.behaviors) == ["gust", "wander", "wind"]
    file.path.unlink()
    file.reload_if_saved()
    assert "cannot read rules.py" in file.mistake and "gust" in sim.flocks["red"].rules
