"""Compiling kernels and keeping them, each case in a process of its own."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from programs import python

from ecsflock.engine.compiled import KERNELS

# Runs after its setup, as a script with no __main__ guard would. The lightest kernels stand for all.
COLD_START = """
import json, subprocess, sys
import ecsflock as ef
from ecsflock.engine.compiled import KERNELS, compile_kernels
open("starts", "a").write("start\\n")
ef.Simulation
KERNELS[:] = sorted(KERNELS, key=lambda kernel: (len(kernel.function.__code__.co_code), kernel.name))[:12]
workers, compiled = [], []
sys.addaudithook(lambda event, arguments: event == "subprocess.Popen" and workers.append(1))
compile_here = type(KERNELS[0]).compile
type(KERNELS[0]).compile = lambda kernel, dims: compiled.append(1) or compile_here(kernel, dims)
{setup}
compile_kernels(2)
assert all(2 in kernel.entry_points for kernel in KERNELS)
print(json.dumps(dict(workers=len(workers), compiled_here=len(compiled))))
"""
ONE_KERNEL = """
import numpy as np
from ecsflock.engine.compiled import Vectors, kernel

@kernel
def double(values: Vectors) -> None:
    for row in range(len(values)):
        values[row] *= FACTOR

FACTOR = 2.0
double(values := np.ones((3, 2)))
print(values.sum())
"""


@pytest.fixture
def empty_cache(tmp_path):
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(tmp_path / "cache"))
    return places | {"NUMBA_NUM_THREADS": "2"}


def test_a_cold_start_shares_the_work_and_runs_an_unguarded_script_once(tmp_path, empty_cache):
    script = COLD_START.format(setup="")
    assert json.loads(python(script, tmp_path, **empty_cache)) == {"workers": 2, "compiled_here": 0}
    assert (tmp_path / "starts").read_text() == "start\n"
    assert json.loads(python(script, tmp_path, **empty_cache)) == {"workers": 0, "compiled_here": 0}


def test_of_processes_that_start_at_once_only_one_compiles(tmp_path, empty_cache):
    (tmp_path / "game.py").write_text(COLD_START.format(setup=""))
    options = {"cwd": tmp_path, "env": os.environ | empty_cache, "stdout": subprocess.PIPE}
    games = [subprocess.Popen([sys.executable, "game.py"], **options) for _ in range(3)]
    reports = [json.loads(game.communicate(timeout=600)[0]) for game in games]
    assert sorted(report["workers"] for report in reports) == [0, 0, 2]
    assert not any(report["compiled_here"] for report in reports)


@pytest.mark.parametrize(
    ("setup", "workers"),
    [
        ("sys.frozen = True", 0),
        ("sys.executable = 'blender'", 0),
        ("sys.executable = 'no-such-folder/python'", 2),
        ("import os; os.environ['NUMBA_OPT'] = '0'", 2),
    ],
    ids=["frozen", "embedded", "workers do not start", "workers would compile otherwise"],
)
def test_without_workers_a_cold_start_compiles_by_itself(setup, workers, tmp_path, empty_cache):
    setup = f"KERNELS[8:] = []; KERNELS[0].key(2); {setup}"
    report = json.loads(python(COLD_START.format(setup=setup), tmp_path, **empty_cache))
    assert report == {"workers": workers, "compiled_here": 8}


def test_kernels_have_names_of_their_own_to_be_shipped_by():
    assert len({kernel.name for kernel in KERNELS}) == len(KERNELS)


@pytest.mark.parametrize("damage", [lambda code: code[:40], lambda code: code[:900] + b"?" + code[901:], lambda _: b""])
def test_a_damaged_kernel_is_compiled_again(damage, tmp_path, empty_cache):
    python(ONE_KERNEL, tmp_path, **empty_cache)
    [file] = tmp_path.rglob("double_2d_*")
    file.write_bytes(damaged := damage(file.read_bytes()))
    assert python(ONE_KERNEL, tmp_path, **empty_cache) == "12.0\n"
    assert file.read_bytes() != damaged


def test_a_changed_constant_is_not_hidden_by_the_cache(tmp_path, empty_cache):
    script = ONE_KERNEL.replace("2.0", "float(__import__('os').environ['FACTOR'])")
    assert [python(script, tmp_path, FACTOR=factor, **empty_cache) for factor in "23"] == ["12.0\n", "18.0\n"]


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
    for folder in ("components", "systems", "ecsflock"):
        source = Path(__file__).parents[2] / folder
        shutil.copytree(source, tmp_path / "site" / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for package in (tmp_path / "site").rglob("__init__.py"):
        (package.parent / "__pycache__").touch()
    (blocked := tmp_path / "blocked").touch()
    code = ONE_KERNEL + 'import ecsflock; assert "site" in ecsflock.__file__'
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "NUMBA_CACHE_DIR"], str(blocked))
    assert python(code, tmp_path, PYTHONPATH=str(tmp_path / "site"), **places) == "12.0\n"
    assert not list(tmp_path.rglob("double_2d_*"))
