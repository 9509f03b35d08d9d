"""Resizing flocks, and the world with them."""

import numpy as np
import pytest

import ecsflock as ef
from ecsflock.demo.sizing import Sizing


def test_a_small_change_keeps_the_members_and_the_world():
    sim = ef.Simulation(size=(1280, 720))
    red = sim.add_flock("red", formation=ef.Wedge())
    first, sizing = sim.spawn(red, 40, at=(400, 300)), Sizing(sim)
    sizing.resize(red, 60)
    assert red.count == 60 and red.entities[:40] == first
    assert 0 < red.positions[:40, 0].min() - red.positions[40:, 0].max() < 100
    sizing.resize(red, 30)
    assert red.entities == first[:30] and sim.size == (1280, 720)


@pytest.mark.parametrize("size", [(1280, 720), (600, 600, 300)])
def test_other_flocks_and_orders_keep_their_places_in_a_world_that_grows_and_shrinks(size):
    sim = ef.Simulation(size=size)
    free, post = sim.add_flock("free"), sim.add_flock("post", formation=ef.Square(), frozen=True)
    squad, sizing = sim.add_flock("squad", formation=ef.Square()), Sizing(sim)
    sim.spawn(free, 20)
    sim.spawn(post, 9, at=np.multiply(size, 0.7))
    sim.spawn(squad, 9, at=np.multiply(size, 0.3))
    squad.move_to(np.multiply(size, 0.5))
    for count in (5000, 20):
        sizing.resize(free, count)
        sim.step()
        assert (sim.size == size) == (count == 20) and (free.count, post.count, squad.count) == (count, 9, 9)
        assert np.allclose(np.divide([post.center, *squad.waypoints], sim.size).T, [0.7, 0.5], atol=0.01)
        assert np.allclose(np.divide(free.center, sim.size), 0.5, atol=0.2)


def test_the_world_grows_for_a_formation_that_would_not_fit():
    sim = ef.Simulation(size=(1280, 720))
    red = sim.add_flock("red", formation=ef.Square())
    sim.spawn(red, 100, at=(400, 300))
    sizing, red.formation = Sizing(sim), ef.Echelon()
    sizing.make_room()
    assert sim.size[1] > 99 * 20
