"""Flocking and formations for Python games, on esper, pyglet and NumPy."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

if find_spec(".systems", __name__) is None:  # in a checkout, systems/ and components/ are our siblings
    __path__.append(str(Path(__path__[0]).parent))

__version__ = "0.1.0"

if TYPE_CHECKING:
    from ._public import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """Load the library on first use, so that `ecsflock --help` need not wait for numba."""
        if name.startswith("_") and name != "__all__":
            raise AttributeError(f"module 'ecsflock' has no attribute {name!r}")
        # Our modules are in lower case. A disk that ignores case would take `Simulation` for `simulation.py`.
        if name.islower() and find_spec(f".{name}", __name__):
            return import_module(f".{name}", __name__)
        public = import_module("._public", __name__)
        globals().update({each: getattr(public, each) for each in [*public.__all__, "__all__"]})
        if name not in globals():
            raise AttributeError(f"module 'ecsflock' has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__getattr__("__all__"), "__version__"]
