"""What the tests of scenario files share."""

import numpy as np
import pytest

import ecsflock as ef

SQUAD = """\
[[flocks]]
name = "red"
count = 4
at = [0, 0]
formation = "square"
"""


@pytest.fixture
def file(tmp_path):
    def write(text, name="scene.toml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def load(file):
    return lambda text, **options: ef.Simulation.from_scenario(file(text), **options)


def positions_after_a_while(sim):
    with sim:
        for _ in range(20):
            sim.step()
        return np.array(sim.boids.position)
