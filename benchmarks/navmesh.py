"""Recast and Detour, as a peer."""

import ctypes
import tempfile
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
from maps import TILE
from timing import HERE, output, times

CELLS_A_TILE = 3  # so a cell is about a radius, as Recast's guide advises at the coarsest
METER = 10  # of our units


@cache
def _library():
    built = Path(tempfile.mkdtemp(), "navmesh.so")
    libraries = "-I/usr/include/recastnavigation", "-lRecast", "-lDetour"
    output("c++", "-O2", "-shared", "-fPIC", HERE / "peers" / "navmesh.cpp", "-o", built, *libraries)
    library = ctypes.CDLL(built)
    library.make.restype = ctypes.c_void_p
    library.make.argtypes = ctypes.c_void_p, ctypes.c_int, ctypes.c_int, ctypes.c_float, ctypes.c_int
    library.route.argtypes = ctypes.c_void_p, *[ctypes.c_float] * 4
    library.discard.argtypes = (ctypes.c_void_p,)
    return library


@contextmanager
def navmesh(blocked):
    """Gives the milliseconds that it took to build, and a function that finds a route and counts its corners."""
    library = _library()
    cells = blocked.repeat(CELLS_A_TILE, 0).repeat(CELLS_A_TILE, 1).astype(np.uint8)
    make = partial(library.make, cells.ctypes.data, *cells.shape[::-1], TILE / CELLS_A_TILE / METER, 1)
    made = []
    [taken] = times(lambda: made.append(make()), 1)
    try:
        yield taken, lambda start, goal: library.route(made[0], *(at / METER for at in (*start, *goal)))
    finally:
        library.discard(made[0])
