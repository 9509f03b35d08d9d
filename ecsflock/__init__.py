"""Flocking and formations for Python games, on esper, pyglet and NumPy."""

from pathlib import Path

if not Path(__path__[0], "systems").is_dir():  # in a checkout, systems/ and components/ are our siblings
    __path__.append(str(Path(__path__[0]).parent))
from ecsflock.components import *
from ecsflock.systems import *
from .simulation import Simulation
