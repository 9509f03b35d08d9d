import numpy as np
import pytest
from helpers import SHAPES, nearest_distances

import ecsflock as ef


@pytest.mark.parametrize("kind", SHAPES)
def test_every_count_gets_distinct_slots_a_spacing_apart_front_first(kind):
    for count in [*range(1, 70), 500]:
        offsets = kind(spacing=7).offsets(count)
        assert offsets.shape == (count, 2)
        assert count == 1 or nearest_distances(offsets).min() > 7 - 1e-9
        assert (np.diff(offsets[:, 0]) < 1e-6).all()


@pytest.mark.parametrize("kind", [kind for kind in SHAPES if kind not in (ef.Echelon, ef.HollowSquare)])
def test_shapes_are_symmetric_so_a_short_last_rank_is_centered(kind):
    for count in range(1, 40):
        offsets = kind().offsets(count).round(6)
        assert sorted(map(tuple, offsets)) == sorted(map(tuple, offsets * (1, -1)))


@pytest.mark.parametrize(
    "line",
    [[(0, 0), (100, 0)], [(0, 0), (5, 0)], [(0, 0), (80, 0), (80, 80), (0, 80), (0, 0)], [(0, 0), (90, 4), (0, 8)]],
)
def test_along_adds_ranks_when_the_line_is_too_short(line):
    for count in (2, 6, 7, 45):
        offsets = ef.Along(line, spacing=20).offsets(count)
        assert len(offsets) == count and nearest_distances(offsets).min() >= 14
