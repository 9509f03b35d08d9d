"""Keeping a game's own sprites on their boids."""

from typing import Any

import esper
import numpy as np

from ecsflock.engine import checks

from ..state.store import Store
from ..system import Phase, System
from .interpolation import drawn_positions


class SpriteSystem(System):
    """Moves and turns the pyglet or arcade sprite of every boid that has a component of class `kind`.

    That component is the sprite, or holds it in `attribute`. `points` is the angle at which the picture
    itself faces, in radians: 0, the default, for right, pi / 2 for up, or None to leave its rotation alone.
    """

    phase = Phase.DRAW
    when_paused = True

    def __init__(self, kind: type, attribute: str | None = None, points: float | None = 0.0) -> None:
        if not isinstance(kind, type):
            raise TypeError(f"SpriteSystem takes the class of a component, such as pyglet.sprite.Sprite, not {kind!r}")
        self._kind = kind
        self._attribute = attribute
        self._points = checks.optional(checks.finite)(points, "points")

    def run(self, store: Store) -> None:
        store.sync()
        everyone: list[tuple[int, Any]] = esper.get_component(self._kind)
        worn = {store.rows.key_of[entity]: component for entity, component in everyone if entity in store.rows.key_of}
        rows = store.rows.by_key[list(worn)]
        places = drawn_positions(store)[rows, :2]
        headings = store.boids.heading[rows]
        clockwise = np.degrees((self._points or 0.0) - np.arctan2(headings[:, 1], headings[:, 0]))
        for holder, (x, y), degrees in zip(worn.values(), places.tolist(), clockwise.tolist(), strict=True):
            sprite = getattr(holder, self._attribute) if self._attribute else holder
            try:
                sprite.position = (x, y, *sprite.position[2:])  # pyglet's has a depth, and arcade's has not
            except AttributeError as error:
                raise TypeError(
                    f"SpriteSystem cannot move {sprite!r:.60}; it needs a pyglet or arcade sprite, "
                    f"or the attribute of {self._kind.__name__} that holds one"
                ) from error
            if self._points is not None:
                setattr(sprite, "angle" if hasattr(sprite, "center_x") else "rotation", degrees)
