"""Running whole programs, each in a process of its own, since pyglet's headless option is global."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
NO_DISPLAY = {"PYGLET_HEADLESS": "True", "ARCADE_HEADLESS": "True", "SDL_VIDEODRIVER": "dummy"}


def _python(arguments, folder=None, launcher=(), **variables):
    environment = os.environ | NO_DISPLAY | {"SDL_AUDIODRIVER": "dummy"} | variables
    command = [*launcher, sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)


def run_python(folder, *arguments, **variables):
    """Returns what the program printed, or fails with its traceback."""
    result = _python(arguments, folder, **variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def python(code, folder, **variables):
    """Run a script that may import the tests' own modules. Returns what it printed."""
    (script := folder / "script.py").write_text(code)
    paths = os.pathsep.join([str(TESTS), os.environ.get("PYTHONPATH", "")])
    return run_python(folder, script, **{"PYTHONPATH": paths} | variables)


def run_without_privilege(folder, *arguments):
    """Without root's right to write anywhere. It returns the finished process, and fails if that hangs."""
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    launcher = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if is_root else []
    return _python(arguments, folder, launcher)


@cache
def _has_gl():
    return _python(["-c", "import pyglet; pyglet.window.Window()"]).returncode == 0


def need_gl():
    if not _has_gl():
        pytest.skip("no headless OpenGL (EGL) here")
