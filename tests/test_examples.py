"""Every example runs unchanged, and does what it says. Games are played through their input handlers."""

import re
from pathlib import Path
from textwrap import dedent

import pytest
from programs import need_gl, run_python

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def output(tmp_path):
    return lambda name: run_python(tmp_path, EXAMPLES / name)


@pytest.fixture
def play(tmp_path):
    """Runs `player`, which may call `start()` to run the example as a script and get its globals."""

    def run(name, player):
        script = EXAMPLES / name
        opening = f"""
            import runpy, sys
            sys.path.insert(0, {str(script.parent)!r})
            start = lambda: runpy.run_path({str(script)!r}, run_name="__main__")
        """
        return run_python(tmp_path, "-c", dedent(opening) + dedent(player))

    return run


def numbers(text):
    return [float(number) for number in re.findall(r"\d+\.?\d*", text)]


def test_every_example_is_run_here():
    tests = Path(__file__).read_text()
    assert [script.name for script in EXAMPLES.glob("*.py") if f'"{script.name}"' not in tests] == []


def test_the_headless_wedge_gets_past_the_rock(output):
    assert output("headless.py").startswith("arrived at (1050, 400)")


def test_the_custom_behavior_brings_two_flocks_to_agree(output):
    without, mingled = numbers(output("custom_behavior.py"))
    assert mingled > 0.9 > without


def test_the_plain_processor_slows_boids_in_the_mud(output):
    in_mud, on_grass = numbers(output("plain_processor.py"))
    assert in_mud < 0.6 * on_grass


def test_two_processes_in_lockstep_agree_at_every_step_in_spite_of_late_orders(output):
    blue_rollbacks, blue_left, red_rollbacks, red_left, agreed, steps = numbers(output("lockstep.py"))
    assert min(blue_rollbacks, red_rollbacks) > 3 and max(blue_left, red_left) < 55
    assert agreed == steps == 900


def test_predators_catch_some_prey_but_no_more_than_hunger_allows(output):
    left, at_first = numbers(output("predators_and_prey.py"))
    assert 10 < at_first - left <= 3 * 21


def test_the_custom_shape_is_a_crescent_with_its_horns_forward(output):
    rows = [row for row in output("custom_shape.py").splitlines() if "o" in row]
    widths = [len(row.strip()) for row in rows]
    assert sum(row.count("o") for row in rows) == 15
    assert widths == sorted(widths, reverse=True)
    assert widths[0] > 3 * widths[-1]


def test_the_dask_sweep_finds_that_alignment_makes_order(output):
    pytest.importorskip("distributed")
    found = dict(map(numbers, output("dask_sweep.py").splitlines()))
    assert list(found) == [0, 0.1, 0.3, 1]
    assert found[1] > found[0] + 0.3


def test_the_pygame_game_adopts_the_library_in_under_ten_lines():
    lines = (EXAMPLES / "pygame_adoption.py").read_text().splitlines()
    assert sum(line.endswith("# new") for line in lines) < 10
    assert all(line.endswith("# new") for line in lines if re.search(r"\bef\b|\b(sim|squad)\.\w", line))


def test_the_pygame_squad_marches_to_a_click_and_collects_a_coin(play):
    pytest.importorskip("pygame")
    player = """
        import esper, pygame

        class Player(esper.Processor):
            frame = 0

            def process(self):
                self.frame += 1
                if self.frame == 10:
                    pygame.event.post(pygame.event.Event(pygame.MOUSEBUTTONDOWN, pos=(300, 280)))
                if self.frame == 330:
                    pygame.event.post(pygame.event.Event(pygame.QUIT))

        esper.add_processor(Player())
        game = start()
        places = [esper.component_for_entity(each, game["Position"]) for each in game["soldiers"]]
        print(sum(p.x for p in places) / 15, sum(p.y for p in places) / 15)
        print(len(esper.get_component(game["Coin"])))
    """
    assert numbers(play("pygame_adoption.py", player))[-3:] == pytest.approx([300, 280, 2], abs=0.5)


def test_the_arcade_waves_chase_the_player_and_grow(play):
    pytest.importorskip("arcade")
    need_gl()
    player = """
        import math, arcade

        def run():
            game = arcade.get_window()
            game.on_mouse_motion(300, 250, 0, 0)
            for _ in range(100):
                game.on_update(0.1)
            game.on_draw()
            print(game.wave, len(game.sprites), max(math.dist(s.position, (300, 250)) for s in game.sprites))
            game.on_mouse_press(300, 250, 1, 0)
            game.on_update(0.1)
            print(game.wave, len(game.sprites), game.drones.count)

        arcade.run = run
        start()
    """
    wave, drones, farthest, *after_the_blast = numbers(play("arcade_waves.py", player))
    assert (wave, drones) == (1, 8)
    assert farthest < 100
    assert after_the_blast == [2, 16, 16]


def test_the_strategy_game_is_played_to_a_save_a_load_and_a_win(play):
    need_gl()
    player = """
        import pyglet

        def play(_):
            import playing_skirmish
            playing_skirmish.play(*pyglet.app.windows)
            pyglet.app.exit()

        sys.path.append(%r)
        pyglet.clock.schedule_once(play, 0)
        print(start()["game"].field.notice.text)
    """
    assert play("strategy/skirmish.py", player % str(Path(__file__).parent)) == "Victory\n"
