import numpy as np
import pytest

import ecsflock as ef


def crowd(size, edges):
    sim = ef.Simulation(size, edges, seed=2)
    for name, team in [("a", "x"), ("b", "x"), ("c", "y"), ("d", "z")]:
        sim.spawn(sim.add_flock(name, team=team), 70)
    sim.spawn("a", positions=[[10] * len(size)] * 3)
    return sim


def brute_force(sim, among):
    boids = sim.boids
    offsets = np.array(boids.position)[None] - np.array(boids.position)[:, None]
    if sim.edges == "wrap":
        offsets -= np.rint(offsets / sim.size) * sim.size
    allowed = {
        "all": True,
        "flockmates": boids.flock == boids.flock[:, None],
        "enemies": boids.team != boids.team[:, None],
    }
    return offsets, np.where(allowed[among] & ~np.eye(len(boids), dtype=bool), np.linalg.norm(offsets, axis=2), np.inf)


@pytest.mark.parametrize("among", ["all", "flockmates", "enemies"])
@pytest.mark.parametrize("edges", ["wrap", "open"])
@pytest.mark.parametrize("size", [(500, 400), (70, 900), (200, 150, 120)])
class TestQueriesEqualBruteForce:
    @pytest.mark.parametrize("radius", [0.01, 45, 300])
    def test_by_radius(self, size, edges, among, radius):
        sim = crowd(size, edges)
        offsets, distances = brute_force(sim, among)
        near = sim.boids.neighbors(radius, among=among)
        assert sorted(zip(near.i, near.j, strict=True)) == list(map(tuple, np.argwhere(distances <= radius)))
        np.testing.assert_allclose(near.offset, offsets[near.i, near.j], atol=1e-9)
        np.testing.assert_allclose(near.distance, distances[near.i, near.j], atol=1e-9)
        within = distances <= radius
        np.testing.assert_array_equal(near.count, within.sum(axis=1))
        np.testing.assert_allclose(near.sum(near.distance), np.where(within, distances, 0).sum(axis=1), atol=1e-6)
        means = within @ np.array(sim.boids.velocity) / np.maximum(within.sum(axis=1, keepdims=True), 1)
        np.testing.assert_allclose(near.mean(sim.boids.velocity[near.j]), means, atol=1e-9)

    @pytest.mark.parametrize(("k", "radius"), [(1, None), (6, None), (6, 30), (1000, None)])
    def test_k_nearest(self, size, edges, among, k, radius):
        sim = crowd(size, edges)
        distances = brute_force(sim, among)[1]
        near = sim.boids.neighbors(radius, k=k, among=among)
        expected = np.sort(distances, axis=1)[:, :k]
        np.testing.assert_allclose(distances[near.i, near.j], expected[expected <= (radius or 1e9)], atol=1e-9)


def test_too_many_pairs_are_refused_and_the_k_nearest_named():
    sim = ef.Simulation()
    sim.spawn(sim.add_flock("a"), positions=np.zeros((20_000, 2)))
    with pytest.raises(ValueError, match="k nearest"):
        sim.boids.neighbors(5)


def test_no_boids_have_no_neighbors():
    boids = ef.Simulation().boids
    assert len(boids.neighbors(5)) == len(boids.neighbors(k=2)) == 0
