"""Whatever is done to a scenario file, it either loads and runs, or gets one clear error."""

import copy
import tomllib
import tracemalloc

import esper
import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import ecsflock as ef
from ecsflock.scenarios import ScenarioError, export

SOUND = """
title = "A little of everything"
world = { size = [800, 600], edges = "contain", seed = 1, dt = 0.05, model = "formation" }
view = { scale = 2 }
obstacles = [
    { shape = "circle", center = [400, 300], radius = 20 },
    { shape = "wall", a = [500, 0], b = [500, 200], thickness = 4 },
    { shape = "polygon", points = [[600, 400], [700, 400], [650, 500]] },
    { shape = "tile_map", blocked = ["#.", ".#"], tile_size = 20, origin = [20, 500] },
]
behaviors = [
    { kind = "evade", target = "red", radius = 50, flocks = ["blue"], name = "fear", priority = 700 },
    { kind = "follow_path", points = [[0, 0], [800, 600]], loop = true },
    { kind = "follow_field", vectors = [[[1, 0], [0, 1]]], cell_size = 400, origin = [0, 0] },
]

[[flocks]]
name = "red"
count = 6
at = [100, 100]
facing = 1
color = [200, 0, 0]
radius = 4
max_speed = 90
turn = "wheel"
team = 1
formation = { shape = "square", spacing = 20, columns = 2 }
rules = { separation = 2, fear = false, cruise = { weight = 2, enabled = true } }
custom_rules = { mingle = 2 }
repeat = 0.2
orders = [
    { to = [700, 100], speed = 50, facing = 0 },
    { time = 0.05, formation = { shape = "along", points = [[0, 9], [90, 9]] }, max_accel = 90 },
    { time = 0.1, patrol = [[50, 50], [90, 90]], rules = { cohesion = 2 } },
    { time = 0.15, follow = "blue", distance = 9 },
]

[[flocks]]
name = "blue"
positions = [[300, 300], [320, 300]]
velocities = [1, 0]
targets = [[9, 9], [50, 9]]
stop_within = 1
spawns = [{ count = 1, rank = 1, body = { radius = 7, color = "red" }, targets = "red", kinematic = false }]
"""
TREE = tomllib.loads(SOUND)
SEEDED = settings(max_examples=150, derandomize=True, database=None, deadline=None)
MOST_MEMORY = 300e6


def places(node, path=()):
    """The path to every value in a document."""
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield (*path, key)
            yield from places(child, (*path, key))


scalars = st.one_of(
    st.sampled_from([0, -1, 2.5, 1e-5, 1e7, 1e300, 10**30, float("nan"), float("inf"), True, "", "red"]),
    st.text(max_size=4),
    st.dates(),
)
junk = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["shape", "to", "x"]), inner),
    max_leaves=4,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    ef.Simulation(world="compiling").close()  # so that compiling is not counted as memory
    esper.delete_world("compiling")
    return tmp_path_factory.mktemp("damaged") / "scene.toml"


def loads(path, data):
    """Whether it loads. Either way, check the outcome."""
    path.write_bytes(data)
    tracemalloc.start()
    try:
        with ef.Simulation.from_scenario(path) as sim:
            for _ in range(5):
                sim.step()
            assert np.isfinite(sim.boids.position).all()
            stated = [flock["name"] for flock in tomllib.loads(data.decode("utf-8-sig")).get("flocks", [])]
            assert [flock["name"] for flock in tomllib.loads(export(sim)).get("flocks", [])] == stated
        return True
    except ScenarioError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)
        return False
    finally:
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < MOST_MEMORY
        assert not list(esper.get_entities())


def test_the_undamaged_file_loads(path):
    assert loads(path, SOUND.encode())


@SEEDED
@given(place=st.sampled_from(list(places(TREE))), value=st.none() | scalars | junk)
def test_any_value_can_be_replaced_or_removed(path, place, value):
    node = document = copy.deepcopy(TREE)
    for key in place[:-1]:
        node = node[key]
    if value is None:
        del node[place[-1]]
    else:
        node[place[-1]] = value
    loads(path, tomli_w.dumps(document).encode())


@SEEDED
@given(start=st.integers(0, len(SOUND)), cut=st.integers(0, 3) | st.just(len(SOUND)), put=st.binary(max_size=2))
def test_any_bytes_can_be_cut_or_changed(path, start, cut, put):
    data = SOUND.encode()
    loads(path, data[:start] + put + data[start + cut :])
