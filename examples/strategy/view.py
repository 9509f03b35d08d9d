"""Everything that is drawn. ecsflock draws the soldiers and the rocks; the rest is plain pyglet."""

from itertools import pairwise

import esper
import numpy as np
import pyglet
from battle import SIZE, strength
from PIL import Image
from pyglet import shapes

import ecsflock as ef
from components import Health, Trace

WIDTH, HEIGHT = SIZE
PANEL = 60
GOLD, INK, PAPER = (255, 224, 130), (14, 20, 20), (232, 236, 226)
HELP = (
    "Click or drag: select      A: all      Right click: march (Shift: queue)      1-4: formation      "
    "Space: pause      F: fast      F5: save      F9: load      R: restart"
)


def meadow():
    rng, shade = np.random.default_rng(3), np.zeros((HEIGHT, WIDTH))
    for cells, depth in (9, 0.11), (30, 0.05), (300, 0.03):
        noise = Image.fromarray(rng.normal(0, depth, (cells, 2 * cells)).astype(np.float32))
        shade += noise.resize(SIZE, Image.Resampling.BICUBIC)
    pixels = ((1 + shade[..., None]) * (40, 66, 46)).astype(np.uint8)
    return pyglet.image.ImageData(WIDTH, HEIGHT, "RGB", pixels.tobytes())


class View:
    def __init__(self, sim):
        self.sim, self.batch = sim, pyglet.graphics.Batch()
        ground, self.under, soldiers, self.over, self.top = map(pyglet.graphics.Group, range(5))
        sim.add(ef.RenderSystem(self.batch, soldiers, scale=1.3, obstacle_color=(112, 118, 112)))
        self.scenery = [
            pyglet.sprite.Sprite(meadow(), batch=self.batch, group=ground),
            self.shape(shapes.Rectangle, 0, HEIGHT, WIDTH, PANEL, color=INK),
            self.label(HELP, WIDTH / 2, HEIGHT + 15, 10),
        ]
        self.score = self.label("", WIDTH / 2, HEIGHT + 41, 14, GOLD)
        self.notice = self.label("", WIDTH / 2, HEIGHT - 50, 26, GOLD)
        self.banners = {name: self.label(name, 0, 0, 10) for name in sim.flocks}

    def label(self, text, x, y, size, color=PAPER):
        style = {"font_size": size, "color": color, "anchor_x": "center", "anchor_y": "center"}
        return pyglet.text.Label(text, x, y, **style, batch=self.batch, group=self.top)

    def shape(self, kind, *arguments, color, group=None):
        return kind(*arguments, color=color, batch=self.batch, group=group or self.over)

    def draw(self, selected, box, notice):
        score = f"Crown  {strength(self.sim, 'crown')}   :   {strength(self.sim, 'raiders')}  Raiders"
        for label, text in (self.score, score), (self.notice, notice):
            if label.text != text:
                label.text = text
        marks = [*self.traces(), *self.squads(), *self.selection(selected, box)]
        self.batch.draw()
        for mark in marks:
            mark.delete()

    def traces(self):
        for _, trace in esper.get_component(Trace):
            color = (*trace.color, int(200 * (1 - trace.age / trace.seconds)))
            yield self.shape(shapes.Line, *trace.start, *trace.end, 1.5, color=color, group=self.under)

    def squads(self):
        for name, squad in self.sim.flocks.items():
            self.banners[name].visible = squad.count > 0
            if squad.count:
                x, y = squad.center[0], min(squad.positions[:, 1].max() + 16, HEIGHT - 24)
                health = np.mean([esper.component_for_entity(e, Health).points for e in squad.entities]) / 100
                self.banners[name].position = (round(x), round(y + 14), 0)
                yield self.shape(shapes.Rectangle, x - 22, y, 44 * health, 4, color=squad.color)
                yield self.shape(shapes.Rectangle, x - 23, y - 1, 46, 6, color=INK, group=self.under)

    def selection(self, selected, box):
        for squad in selected:
            for x, y in self.sim.drawn_positions(squad.entities).tolist():
                yield self.shape(shapes.Circle, x, y, 9, 14, color=(*GOLD, 60), group=self.under)
            stops = [squad.center, *squad.waypoints] if squad.busy else []
            for start, end in pairwise(stops):
                yield self.shape(shapes.Line, *start, *end, 1.5, color=(*GOLD, 70), group=self.under)
                yield self.shape(shapes.Circle, *end, 4, color=GOLD, group=self.under)
        if box:
            yield self.shape(shapes.Rectangle, *box[0], *np.subtract(box[1], box[0]), color=(*GOLD, 40))
