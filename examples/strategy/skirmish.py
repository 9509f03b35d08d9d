"""Skirmish, a small strategy game. The raiders outnumber you, so fall on their squads one at a time."""

import zipfile
from pathlib import Path

import battle
import esper
import numpy as np
import pyglet
from pyglet.window import key, mouse
from view import HEIGHT, PANEL, WIDTH, View

import ecsflock as ef

pyglet.options.dpi_scaling = "stretch"  # or on a Retina screen the field would fill a quarter of the window

SAVE = Path("skirmish.save")
FORMATIONS = {key._1: ef.Square(), key._2: ef.Wedge(), key._3: ef.Square(12), key._4: ef.Ring(outward=True)}
ELBOW_ROOM = 110  # between squads that march together


class Skirmish(pyglet.window.Window):
    def __init__(self):
        self.sim = battle.muster()  # before the window opens, as a first start may have to compile
        super().__init__(WIDTH, HEIGHT + PANEL, "Skirmish")
        self.field, self.opening = View(self.sim), battle.pack(self.sim)
        self.selected, self.box, self.message = [], None, ""
        pyglet.clock.schedule_interval(self.update, 1 / 60)

    @property
    def outcome(self):
        if not battle.strength(self.sim, "raiders"):
            return "Victory"
        return "" if battle.strength(self.sim, "crown") else "Defeat"

    def update(self, elapsed):
        self.sim.advance(elapsed)
        self.selected = [squad for squad in self.selected if squad.count]

    def on_draw(self):
        self.clear()
        paused = "" if self.sim.time_scale else "Paused"
        self.field.draw(self.selected, self.box, self.message or self.outcome or paused)

    def on_mouse_press(self, x, y, button, modifiers):
        if button == mouse.LEFT:
            self.box = [(x, y), (x, y)]
        elif button == mouse.RIGHT and self.selected:
            self.march((x, y), queue=bool(modifiers & key.MOD_SHIFT))

    def on_mouse_drag(self, x, y, dx, dy, buttons, modifiers):
        if self.box:
            self.box[1] = (x, y)

    def on_mouse_release(self, x, y, button, modifiers):
        if button == mouse.LEFT and self.box:
            self.select(self.sim.in_rect(self.box[0], (x, y)) or self.sim.in_circle((x, y), 20)[:1])
            self.box = None

    def on_key_press(self, symbol, modifiers):
        if symbol in FORMATIONS:
            for squad in self.selected:
                squad.formation = FORMATIONS[symbol]
        elif symbol == key.A:
            self.select(self.sim.in_rect((0, 0), battle.SIZE))
        elif symbol == key.SPACE:
            self.sim.time_scale = 0 if self.sim.time_scale else 1
        elif symbol == key.F:
            self.sim.time_scale = 1 if self.sim.time_scale == 4 else 4
        elif symbol == key.R:
            battle.unpack(self.sim, self.opening)
        elif symbol in (key.F5, key.F9):
            self.use_save_file(self.save if symbol == key.F5 else self.load)
        else:
            super().on_key_press(symbol, modifiers)

    def select(self, soldiers):
        squads = dict.fromkeys(esper.component_for_entity(each, ef.FlockMember).flock for each in soldiers)
        self.selected = [squad for squad in squads if squad.team == "crown"]

    def march(self, goal, queue):
        """Side by side, in the order in which they stand, so that their paths do not cross."""
        dx, dy = goal - np.mean([squad.center for squad in self.selected], axis=0)
        facing = np.arctan2(dy, dx)
        left = np.array([-np.sin(facing), np.cos(facing)])
        for number, squad in enumerate(sorted(self.selected, key=lambda squad: left @ squad.center)):
            aside = ELBOW_ROOM * (number - (len(self.selected) - 1) / 2)
            squad.move_to(goal + aside * left, facing=facing, queue=queue)

    def save(self):
        draft = SAVE.with_suffix(".part")  # so that a crash leaves the earlier save whole
        draft.write_bytes(battle.pack(self.sim))
        draft.replace(SAVE)
        return "Saved"

    def load(self):
        battle.unpack(self.sim, SAVE.read_bytes())
        return "Loaded"

    def use_save_file(self, action):
        try:
            self.message = action()
        except (OSError, ValueError, KeyError, zipfile.BadZipFile) as error:
            self.message = f"Cannot {action.__name__} {SAVE}: {getattr(error, 'strerror', error)}"
        pyglet.clock.unschedule(self.forget_message)
        pyglet.clock.schedule_once(self.forget_message, 2)

    def forget_message(self, elapsed):
        self.message = ""


if __name__ == "__main__":
    game = Skirmish()
    pyglet.app.run()
