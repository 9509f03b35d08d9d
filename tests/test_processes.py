"""What needs a process of its own: threads, forks, imports and installs."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from programs import python, run_python

import ecsflock as ef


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


def test_each_public_name_imports_first(tmp_path):
    """On a disk that ignores case, `Simulation` must not be taken for simulation.py."""

    def name_of(name):
        return run_python(tmp_path, "-c", f"from ecsflock import {name}; print({name}.__name__)").strip()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(name_of, ef.__all__)) == ef.__all__
