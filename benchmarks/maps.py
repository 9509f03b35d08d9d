"""Tile maps to route on: generated ones, and any in the format of the Moving AI benchmarks (Sturtevant, 2012)."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

TILE = 16
TRIPS = 300
SHORTEST_TRIP = 20 * TILE
folders = []  # of .map and .scen files


class Map(NamedTuple):
    name: str
    blocked: np.ndarray
    starts: np.ndarray
    goals: np.ndarray
    shortest: np.ndarray  # from tile to tile in eight directions, cutting no corner


def caves(side):
    noise = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=(side, side)), 2.5)
    return noise > np.quantile(noise, 0.75)


def rubble(side):
    return np.random.default_rng(1).random((side, side)) < 0.2


def maze(side, pitch=8):
    """Rooms in a grid, joined as a random tree."""
    rooms = side // pitch
    grid = sparse.triu(tile_graph(np.zeros((rooms, rooms), bool), diagonals=False)).tocsr()
    grid.data = 1 + np.random.default_rng(1).random(len(grid.data))
    blocked = np.zeros((side, side), bool)
    blocked[::pitch] = blocked[:, ::pitch] = True
    for pair in zip(*minimum_spanning_tree(grid).nonzero(), strict=True):
        (top, bottom), (left, right) = np.divmod(sorted(pair), rooms)
        blocked[top * pitch + 1 : (bottom + 1) * pitch, left * pitch + 1 : (right + 1) * pitch] = False
    return blocked


def tile_graph(blocked, diagonals=True):
    rows, columns = blocked.shape
    y, x = np.nonzero(~blocked)
    is_open = np.pad(~blocked, 1)
    links = []
    for dy, dx in ((0, 1), (1, 0), (1, 1), (1, -1))[: 4 if diagonals else 2]:
        can = is_open[y + 1 + dy, x + 1 + dx] & is_open[y + 1, x + 1 + dx] & is_open[y + 1 + dy, x + 1]
        here = y[can] * columns + x[can]
        links.append((np.full(len(here), math.hypot(dx, dy)), here, here + dy * columns + dx))
    lengths, i, j = map(np.concatenate, zip(*links, strict=True))
    return sparse.csr_array((np.r_[lengths, lengths], (np.r_[i, j], np.r_[j, i])), (rows * columns,) * 2)


def places(blocked, count, seed=2):
    """The middles of tiles that are all joined to each other."""
    regions = ndimage.label(~blocked)[0]
    tiles = np.argwhere(regions == np.bincount(regions[regions > 0]).argmax())
    return (tiles[np.random.default_rng(seed).integers(len(tiles), size=count), ::-1] + 0.5) * TILE


def generated(make, side, sources=10):
    blocked = make(side)
    starts = places(blocked, sources, seed=3)
    goals = places(blocked, TRIPS)
    start_tiles, goal_tiles = ((points // TILE).astype(int) @ (1, side) for points in (starts, goals))
    which = np.arange(TRIPS) % sources
    shortest = TILE * dijkstra(tile_graph(blocked), indices=start_tiles)[which, goal_tiles]
    far = shortest > SHORTEST_TRIP
    return Map(f"{make.__name__} {side}", blocked, starts[which][far], goals[far], shortest[far])


def read_trips(file):
    """The blocked tiles; the tiles at the ends of each trip; and its length in tiles."""
    rows = file.read_text().partition("map\n")[2].split()
    blocked = np.array([[tile not in ".GS" for tile in row] for row in rows])
    trips = np.loadtxt(file.with_suffix(".scen"), skiprows=1, usecols=range(-5, 0))
    return blocked, trips[:, :4].astype(int).reshape(-1, 2, 2), trips[:, 4]


def read(file):
    blocked, ends, lengths = read_trips(file)
    is_fit = ~blocked[ends[..., 1], ends[..., 0]].any(axis=1) & (lengths * TILE > SHORTEST_TRIP)
    order = np.random.default_rng(2).permutation(len(ends))
    chosen = order[is_fit[order]][:TRIPS]
    starts, goals = (ends[chosen].swapaxes(0, 1) + 0.5) * TILE
    return Map(file.stem, blocked, starts, goals, lengths[chosen] * TILE)


def all_maps():
    yield from (generated(*each) for each in ((caves, 256), (rubble, 512), (maze, 512), (caves, 1024)))
    yield from (read(file) for folder in folders for file in sorted(Path(folder).glob("*.map")))
