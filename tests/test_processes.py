"""What needs a process of its own: threads, forks, imports and installs."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDERS = ["components", "systems", "ecsflock"]


def python(code, folder, **environment):
    (script := folder / "script.py").write_text(code)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests")])} | environment
    done = subprocess.run(
        [sys.executable, script], cwd=folder, env=environment, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_number_of_threads_changes_no_bit(tmp_path):
    code = """
import hashlib, threading, esper, scenes
sim = scenes.battle(birds=12_000)
sim.flocks["birds"].solid = True
for _ in range(20):
    esper.process()
print(hashlib.sha256(sim.snapshot()).hexdigest(), threading.active_count())
"""
    one, three = (python(code, tmp_path, NUMBA_NUM_THREADS=threads).split() for threads in "13")
    assert one[0] == three[0]
    assert int(one[1]) == 1 < int(three[1])


@pytest.mark.parametrize("method", ["spawn", "fork"][: 1 + hasattr(os, "fork")])
def test_children_can_step_after_their_parent_has(method, tmp_path):
    code = f"""
import multiprocessing, ecsflock as ef

def run(seed):
    with ef.Simulation((2000, 2000), seed=seed, auto=False) as sim:
        sim.spawn(sim.add_flock("a"), 10_000)
        sim.advance(0.1)
        return sim.flocks["a"].center

if __name__ == "__main__":
    ours = run(1)
    with multiprocessing.get_context({method!r}).Pool(1) as pool:
        assert pool.map(run, [1]) == [ours]
"""
    python(code, tmp_path)


def test_the_library_imports_no_toolkit_and_leaves_a_games_modules_alone(tmp_path):
    for name in ("components", "systems"):
        (tmp_path / f"{name}.py").write_text("OWNER = 'game'")
    code = """
import sys, components, systems, ecsflock as ef
from ecsflock.systems import RenderSystem
ef.Simulation().step()
assert components.OWNER == systems.OWNER == "game"
assert not {"pyglet", "imgui_bundle", "OpenGL"} & sys.modules.keys()
"""
    python(code, tmp_path)


ONE_KERNEL = """
import numpy as np
from ecsflock.systems import behavior
total = np.zeros((3, 2), np.float32)
behavior._add_evenly(total, np.ones((3, 2), np.float32), 2.0, range(3))
print(total.sum())
"""


def test_kernels_run_with_a_cache_that_was_cut_short(tmp_path):
    python(ONE_KERNEL, tmp_path, NUMBA_CACHE_DIR=str(tmp_path))
    [index] = tmp_path.rglob("*.nbi")
    index.write_bytes(index.read_bytes()[:40])
    assert python(ONE_KERNEL, tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) == "12.0\n"


def test_running_with_the_compiler_off_is_refused_by_name(tmp_path):
    code = """
import pytest, ecsflock as ef
with pytest.raises(RuntimeError) as caught:
    ef.Simulation()
print(caught.value)
"""
    assert "unset NUMBA_DISABLE_JIT" in python(code, tmp_path, NUMBA_DISABLE_JIT="1")


def test_kernels_run_with_nowhere_to_cache(tmp_path):
    """Root can write anywhere, so each place for a cache is taken by a file."""
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / "site" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for package in (tmp_path / "site").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (blocked := tmp_path / "blocked").touch()
    code = ONE_KERNEL + 'assert "site" in behavior.__file__'
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "NUMBA_CACHE_DIR"], str(blocked))
    assert python(code, tmp_path, PYTHONPATH=str(tmp_path / "site"), **places) == "12.0\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize(("folder", "allowed"), [("components", set()), ("systems", {"ecsflock.components"})])
def test_imports_run_downward_only(folder, allowed):
    imported = set()
    for file in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert node.level < len(file.relative_to(ROOT).parts), f"{file} reaches out of its folder"
                imported |= set() if node.level else {node.module}
    assert {name for name in imported if name.split(".")[0] in FOLDERS} == allowed
