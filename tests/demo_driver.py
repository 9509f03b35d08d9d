"""Runs the real demo, and between its frames answers questions from a test: a line of Python in, JSON out.

It only watches. All input comes through the X server.
"""

import gc
import json
import math
import os
import queue
import sys
import threading
import traceback
from pathlib import Path

import esper
import numpy as np
import pyglet
from imgui_bundle import imgui

import ecsflock as ef
from ecsflock.demo.app import run_window

WIDGETS = "button checkbox radio_button slider_int slider_float begin_combo selectable collapsing_header plot_lines"
questions = queue.SimpleQueue()
widgets = {}
texts = []
names = {"ef": ef, "np": np, "math": math, "esper": esper, "imgui": imgui, "pyglet": pyglet, "frame": 0}


def note_place(name):
    original = getattr(imgui, name)

    def widget(label, *args, **kwargs):
        corner, width = imgui.get_cursor_screen_pos(), imgui.calc_item_width()
        result = original(label, *args, **kwargs)
        if name == "begin_combo":  # once open, the last item is its list
            widgets[label] = [*corner, corner.x + width, corner.y + imgui.get_frame_height()]
        else:
            widgets[f"item {label}" if name == "selectable" else label] = [
                *imgui.get_item_rect_min(),
                *imgui.get_item_rect_max(),
            ]
        return result

    setattr(imgui, name, widget)


def note_text(name):
    original = getattr(imgui, name)
    setattr(imgui, name, lambda *args: (texts.append(args[-1]), original(*args))[1])


def after_frame(flip):
    def flip_and_answer(window):
        if "bench" not in names:
            names["bench"] = next(each for each in gc.get_objects() if type(each).__name__ == "Workbench")
        if scene := getattr(names["bench"], "scene", None):
            names.update(scene=scene, sim=scene.sim, flock=scene.flock, view=scene.view)
            names["text_widths"] = {name: imgui.calc_text_size(name).x for name in scene.sim.flocks}
        names.update(
            window=window, widgets=dict(widgets), text="\n".join(texts), frame=names["frame"] + 1, io=imgui.get_io()
        )
        widgets.clear()
        texts.clear()
        flip(window)
        if not questions.empty():  # one a frame, so that asking is also waiting for a frame
            try:
                answer = {"value": eval(questions.get(), names)}
            except Exception:
                answer = {"error": traceback.format_exc()}
            print(json.dumps(answer, default=lambda value: value.tolist()), flush=True)

    return flip_and_answer


def without_multisampling(config):
    """Like a graphics card that has none. In software it takes most of a frame."""

    def ask_for(**wishes):
        if "samples" in wishes:
            raise pyglet.window.NoSuchConfigException
        return config(**wishes)

    return ask_for


def listen():
    for line in sys.stdin:
        questions.put(line)
    os._exit(0)  # the test has gone


if __name__ == "__main__":
    scenario, behavior_file, dpi, smooth = sys.argv[1:]
    for each in WIDGETS.split():
        note_place(each)
    for each in ("text_unformatted", "text_colored", "separator_text"):
        note_text(each)
    type(pyglet.display.get_display().get_default_screen()).get_dpi = lambda screen: int(
        dpi
    )  # Xvfb has no desktop to set it
    pyglet.window.Window.flip = after_frame(pyglet.window.Window.flip)
    if not smooth:
        pyglet.gl.Config = without_multisampling(pyglet.gl.Config)
    threading.Thread(target=listen, daemon=True).start()
    run_window(scenario, Path(behavior_file) if behavior_file else None)
