"""Running whole programs, each in a process of its own, since pyglet's headless option is global."""

import os
import subprocess
import sys
from functools import cache

import pytest

NO_DISPLAY = {"PYGLET_HEADLESS": "True", "ARCADE_HEADLESS": "True", "SDL_VIDEODRIVER": "dummy"}


def _python(arguments, folder=None):
    environment = os.environ | NO_DISPLAY | {"SDL_AUDIODRIVER": "dummy"}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)


def run_python(folder, *arguments):
    """Returns what the program printed, or fails with its traceback."""
    result = _python(arguments, folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


@cache
def _has_gl():
    return _python(["-c", "import pyglet; pyglet.window.Window()"]).returncode == 0


def need_gl():
    if not _has_gl():
        pytest.skip("no headless OpenGL (EGL) here")
