"""The arithmetic and the tree that stand in for each platform's own."""

import math

import numpy as np
import pytest

import ecsflock as ef
from ecsflock.engine.spatial.space import Space


@pytest.mark.parametrize("scale", [1e-9, 1, 10, 1e6])
def test_sines_and_cosines_are_as_exact_as_the_platforms(scale):
    angles = (np.random.default_rng(0).random(20_000) - 0.5) * 2 * scale
    assert np.abs(ef.sin(angles) - np.sin(angles)).max() < 4e-16 * min(scale, 1)
    assert np.abs(ef.cos(angles) - np.cos(angles)).max() < 4e-16


def test_angles_are_as_exact_as_the_platforms():
    x, y = np.random.default_rng(0).normal(size=(2, 20_000)) ** 5
    assert np.abs(ef.atan2(y, x) / np.arctan2(y, x) - 1).max() < 1e-15


def test_the_axes_have_exact_angles():
    ways = [(1, 0), (0, 1), (-1, 0), (-1, -0.0), (0, -1), (0, 0), (2, 2)]
    assert [ef.atan2(y, x) / math.pi for x, y in ways] == [0, 0.5, 1, 1, -0.5, 0, 0.25]
    assert (ef.cos(0), ef.sin(0), ef.sin(math.pi / 2), ef.cos(math.pi)) == (1, 0, 1, -1)


def test_a_number_gives_the_same_bits_as_an_array_of_any_type():
    angles = np.linspace(-7, 7, 101, dtype=np.float32)
    assert ef.sin(angles).tolist() == [ef.sin(angle) for angle in angles]
    assert type(ef.cos(np.float32(1))) is type(ef.atan2(1, 2)) is float


@pytest.mark.parametrize("edges", ["open", "wrap"])
@pytest.mark.parametrize("dims", [2, 3])
@pytest.mark.parametrize("count", [0, 1, 12, 13, 700])
@pytest.mark.parametrize("layout", ["scattered", "on a grid", "in one place"])
def test_the_tree_finds_what_a_search_of_every_point_does(edges, dims, count, layout):
    rng = np.random.default_rng(count)
    space = Space.of((20,) * dims, edges)
    points = rng.random((count, dims)) * 20
    points = {"scattered": points, "on a grid": np.floor(points), "in one place": points * 0}[layout]
    places = np.floor(rng.random((60, dims)) * 20)
    apart = np.linalg.norm(space.shortest(points - places[:, None]), axis=2)
    for within in (np.inf, 3.0):
        distances, indices = space.tree(points).nearest(places, 5, within)
        in_reach = np.pad(np.where(apart <= within, apart, np.inf), ((0, 0), (0, 5)), constant_values=np.inf)
        np.testing.assert_allclose(distances, np.sort(in_reach)[:, :5])
        np.testing.assert_allclose(distances, np.take_along_axis(in_reach, indices, 1))
