"""An array that the game keeps goes on showing the step in which it was read."""

import esper
import numpy as np
import pytest
from scenes import Morale

import ecsflock as ef


@pytest.fixture
def sim():
    sim = ef.Simulation()
    sim.spawn(sim.add_flock("birds"), positions=[(0, 0), (0, 500)], velocities=(60, 0))
    return sim


@pytest.mark.parametrize("part", [np.asarray, lambda array: array[0], lambda array: array[:, :1], np.transpose])
def test_frames_kept_in_a_list_are_different_frames(sim, part):
    kept, copied = [], []
    for _ in range(4):
        kept.append(part(sim.boids.position))
        copied.append(kept[-1].copy())
        esper.process()
    np.testing.assert_array_equal(kept, copied)
    assert (np.diff([frame.flat[0] for frame in kept]) > 0.5).all()


def test_a_behavior_may_keep_the_last_steps_velocities(sim):
    class Remember(ef.Behavior):
        def steer(self, boids):
            seen.append(boids.velocity)
            return (0, 60)

    seen = []
    sim.add(Remember())
    for _ in range(3):
        esper.process()
    assert seen[0][0, 1] == 0 < seen[1][0, 1] < seen[2][0, 1]


def test_a_write_to_a_column_from_an_earlier_step_is_refused_and_not_lost(sim):
    levels = sim.boids[Morale].level
    levels[:] = 3
    esper.process()
    with pytest.raises(ValueError, match="read-only"):
        levels[:] = 4
    assert sim.boids[Morale].level.tolist() == [3, 3]


def test_components_stay_live_while_an_array_is_kept(sim):
    place = esper.component_for_entity(sim.flocks["birds"].entities[0], ef.Position)
    kept = sim.boids.position
    esper.process()
    assert place.x == sim.boids.position[0, 0] > kept[0, 0]


def test_nothing_is_copied_when_nothing_is_kept(sim):
    address = sim.boids.position.ctypes.data
    esper.process()
    assert sim.boids.position.ctypes.data == address
