"""The demo in a real window on an X server of its own, with a real mouse and keyboard."""

import json
import os
import select
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

ROOT = Path(__file__).parent.parent
LEFT, MIDDLE, RIGHT, WHEEL_UP, WHEEL_DOWN = 1, 2, 3, 4, 5
PATIENCE = 600  # seconds; it only ends a hang, and must outlast a first compile on a busy machine
_GL_CHECK = "import pyglet; assert pyglet.window.Window(visible=False).context.get_info().have_version(3, 3)"


def environment(**more):
    inherited = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    return inherited | {"PYTHONPATH": str(ROOT)} | more


def need_gl(env):
    check = subprocess.run([sys.executable, "-c", _GL_CHECK], env=env, capture_output=True, text=True)
    if check.returncode:
        pytest.skip(f"needs OpenGL 3.3: {check.stderr.strip().splitlines()[-1]}")


def need_offscreen_gl():
    env = environment(**({"PYGLET_HEADLESS": "1"} if sys.platform == "linux" else {}))
    need_gl(env)
    return env


@contextmanager
def running(command, **options):
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def open_demo(folder, scenario="opening", behavior_file="", scale=1, smooth=False, wait=True, **variables):
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool (Debian: apt install xvfb xdotool)")
    screen = f"{1400 * scale}x{1000 * scale}x24"
    with running(["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-screen", "0", screen]) as server:
        env = environment(DISPLAY=f":{int(server.stdout.readline())}", **variables)
        need_gl(env)
        driver = [
            sys.executable,
            ROOT / "tests/demo_driver.py",
            scenario,
            behavior_file,
            str(96 * scale),
            "yes" * smooth,
        ]
        # The pointer starts in the middle of the screen, which would be over the world.
        subprocess.run(["xdotool", "mousemove", "0", "0"], env=env, check=True)
        with running(driver, env=env, cwd=folder) as process:
            demo = Demo(process, env, scale, Path(folder))
            if wait:
                demo.until("not bench.loading")
                demo.frames(2)
            yield demo


class Demo:
    """Points are in the window's units from its top left. An action returns once the demo has seen it."""

    def __init__(self, process, env, scale, folder):
        self.process, self._env, self._scale, self.folder = process, env, scale, folder
        self._window = self.ask("window._window")
        self.xdotool("windowmap", "--sync", self._window)  # one that is not yet shown cannot take the focus
        self.xdotool("windowmove", self._window, 0, 0, "windowfocus", self._window)
        self.frames(2)

    def ask(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], "the demo has hung"
        line = self.process.stdout.readline()
        assert line, "the demo has quit"
        answer = json.loads(line)
        assert "error" not in answer, answer["error"]
        return answer["value"]

    def until(self, condition, frames=3000):
        assert any(self.ask(f"bool({condition})") for _ in range(frames)), f"never true: {condition}"

    def frames(self, count):
        for _ in range(count):
            self.ask("0")

    def play(self, seconds):
        self.until(f"sim.time >= {self.ask('sim.time') + seconds}")

    def xdotool(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self._env, check=True)

    def move(self, point):
        x, y = map(round, point)
        self.xdotool("mousemove", x * self._scale, y * self._scale)
        self.until(f"math.dist(io.mouse_pos, ({x}, {y})) < 1.5", 200)

    def _button(self, button, down):
        self.xdotool("mousedown" if down else "mouseup", button)
        self.until(f"io.mouse_down[{(LEFT, RIGHT, MIDDLE).index(button)}] == {down}", 200)

    def drag(self, *points, button=LEFT):
        self.move(points[0])
        self._button(button, True)
        for point in points[1:]:
            self.move(point)
        self._button(button, False)

    def click(self, point, button=LEFT):
        self.drag(point, button=button)

    def place(self, label, along=0.5):
        self.until(f"{label!r} in widgets", 200)
        self.frames(1)  # a list that has just opened takes a frame to find its size
        left, top, right, bottom = self.ask(f"widgets[{label!r}]")
        return left + (right - left) * along, (top + bottom) / 2

    def reveal(self, label, along=0.5):
        """Where a widget is, after scrolling the panel to it if need be."""
        for _ in range(20):
            x, y = self.place(label, along)
            if 10 < y < self.ask("io.display_size.y") - 10:
                break
            self.wheel((6, 100), 1 if y <= 10 else -1)
        return x, y

    def press(self, label, along=0.5):
        self.click(self.reveal(label, along))

    def choose(self, label, choice):
        self.press(label)
        self.press(f"item {choice}")

    def wheel(self, point, clicks):
        self.move(point)
        self.xdotool("click", "--repeat", abs(clicks), "--delay", 1, WHEEL_UP if clicks > 0 else WHEEL_DOWN)
        self.frames(4)

    @contextmanager
    def holding(self, key, imgui_key):
        self.xdotool("keydown", key)
        self.until(f"imgui.is_key_down(imgui.Key.{imgui_key})", 200)
        try:
            yield
        finally:
            self.xdotool("keyup", key)
        self.until(f"not imgui.is_key_down(imgui.Key.{imgui_key})", 200)

    @contextmanager
    def out_of_focus(self):
        other = "import pyglet, sys; print(pyglet.window.Window(50, 50)._window, flush=True); sys.stdin.read()"
        with running([sys.executable, "-c", other], env=self._env) as process:
            self.xdotool("windowfocus", "--sync", process.stdout.readline().strip())
            self.frames(4)
            yield
        self.xdotool("windowfocus", "--sync", self._window)
        self.frames(4)

    def key(self, key):
        self.xdotool("key", key)
        self.frames(4)

    def type_into(self, label, number):
        point = self.reveal(label)
        with self.holding("ctrl", "left_ctrl"):
            self.click(point)
        self.until("io.want_text_input", 200)
        self.xdotool("type", number)
        self.frames(2 * len(str(number)) + 2)
        self.key("Return")
        self.until("not io.want_text_input", 200)

    def load(self, act):
        """Do something that loads a scene, and wait for it."""
        before = self.ask("sim.world")
        act()
        self.until(f"sim.world != {before!r}", 200)

    def pixel(self, point):
        """Where a point of the world, or an expression for one, is on the screen."""
        return np.array(self.ask(f"view.to_screen({point})[0]"))

    def resize(self, width, height):
        self.xdotool("windowsize", self._window, width * self._scale, height * self._scale)
        self.until(f"tuple(io.display_size) == ({width}, {height})", 200)
        self.frames(2)

    def screenshot(self):
        self.frames(2)
        box = (0, 0, *(round(side * self._scale) for side in self.ask("tuple(io.display_size)")))
        return ImageGrab.grab(box, xdisplay=self._env["DISPLAY"])


def count_of(picture, color, within=24):
    """How many pixels are about this color."""
    return int((np.abs(np.asarray(picture, int)[..., :3] - color[:3]).max(axis=-1) <= within).sum())
