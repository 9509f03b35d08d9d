"""Plays examples/strategy for test_examples.py, in the game's process and through its input handlers."""

from pathlib import Path

import esper
from pyglet.window import key, mouse

from components import Health, Weapon


def wait(game, seconds):
    for _ in range(round(seconds * 10)):
        game.update(0.1)
    game.on_draw()


def click(game, point, button):
    game.on_mouse_press(*point, button, 0)
    game.on_mouse_release(*point, button, 0)


def state(game):
    """Each soldier's place, health and weapon."""
    return [
        (place, *(repr(esper.component_for_entity(soldier, kind)) for kind in (Health, Weapon)))
        for squad in game.sim.flocks.values()
        for soldier, place in zip(squad.entities, squad.positions.tolist(), strict=True)
    ]


def attack_until(game, done):
    for _ in range(100):
        if done():
            return
        if not any(squad.busy for squad in game.selected):
            enemy = next(each for each in game.sim.flocks.values() if each.team == "raiders" and each.count)
            click(game, enemy.center, mouse.RIGHT)
        wait(game, 2)
    raise AssertionError(f"a stalemate: {[(each, each.count) for each in game.sim.flocks.values()]}")


def select_squads(game):
    squads = game.sim.flocks
    click(game, squads["Wolves"].center, mouse.LEFT)
    assert game.selected == []
    click(game, squads["Guard"].center, mouse.LEFT)
    assert game.selected == [squads["Guard"]]
    game.on_key_press(key._2, 0)
    assert type(squads["Guard"].formation).__name__ == "Wedge"
    game.on_mouse_press(10, 10, mouse.LEFT, 0)
    game.on_mouse_drag(400, 650, 390, 640, mouse.LEFT, 0)
    game.on_draw()
    game.on_mouse_release(400, 650, mouse.LEFT, 0)
    assert {squad.name for squad in game.selected} == {"Lancers", "Archers", "Guard"}


def save_and_load(game):
    game.on_key_press(key.F5, 0)
    saved = state(game)
    wait(game, 2)
    later = state(game)
    game.on_key_press(key.F9, 0)
    assert state(game) == saved != later
    wait(game, 2)
    assert state(game) == later

    file = Path("skirmish.save")
    file.write_bytes(file.read_bytes()[:500])
    game.on_key_press(key.F9, 0)
    assert game.message.startswith("Cannot load skirmish.save")
    assert state(game) == later
    game.on_key_press(key.F5, 0)
    assert game.message == "Saved"


def play(game):
    opening = state(game)
    select_squads(game)
    ours = sum(squad.count for squad in game.selected)
    attack_until(game, lambda: sum(squad.count for squad in game.selected) < ours)
    save_and_load(game)

    game.on_key_press(key.R, 0)
    assert state(game) == opening
    game.on_key_press(key.F9, 0)
    game.forget_message(2)
    attack_until(game, lambda: game.outcome)
