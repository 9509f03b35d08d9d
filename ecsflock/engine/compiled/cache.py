"""Where compiled kernels are kept, a file each.

numba's own cache would not do. It misses changes to the files that a kernel inlines from, cannot travel with a
frozen game, and on Windows hangs in a read-only folder.
"""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from numba import config
from platformdirs import user_cache_path

from ..files import drafting
from .machine_code import cpu_features

_HERE = Path(__file__).parent
SHIPPED = _HERE / "shipped"  # only a frozen game has this folder
# The CPUs that a frozen game's kernels are compiled for, best first, with the features that each must have.
_X86_64_V3 = {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave", "popcnt", "sse4.2"}
SHIPPED_CPUS: dict[str, set[str]] = {"x86-64-v3": _X86_64_V3, "generic": set()}


def shipped_file(folder: Path, cpu: str, name: str, dims: int) -> Path:
    return folder / cpu / f"{name}.{dims}d"


def read_shipped(name: str, dims: int) -> bytes | None:
    """A game is frozen together with its kernels, so their names are enough to find them by."""
    cpu = _shipped_cpu()
    return None if cpu is None else _read(shipped_file(SHIPPED, cpu, name, dims))


@cache
def _shipped_cpu() -> str | None:
    usable = (cpu for cpu, needed in SHIPPED_CPUS.items() if (SHIPPED / cpu).is_dir() and needed <= cpu_features())
    return next(usable, None)


@cache
def _folders() -> list[Path]:
    if config.CACHE_DIR:
        return [Path(config.CACHE_DIR, "ecsflock"), _user_folder()]
    return [_HERE / "__pycache__" / "kernels", _user_folder()]


def _user_folder() -> Path:
    return user_cache_path("ecsflock", appauthor=False)


@cache
def writable_folder() -> Path | None:
    for folder in _folders():
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            probe = folder / f".probe-{secrets.token_hex(8)}"
            probe.touch()
            probe.unlink()
            return folder
    return None


def read(key: str) -> Iterator[bytes | None]:
    """What each folder holds. One that cannot be written to may have been filled before."""
    return (_read(folder / key) for folder in _folders())


def _read(file: Path) -> bytes | None:
    with suppress(OSError):
        return file.read_bytes()
    return None


def write(key: str, code: bytes) -> None:
    """With nowhere to write, or a full disk, the next start compiles again."""
    if folder := writable_folder():
        with suppress(OSError), drafting(folder / key) as draft:
            draft.write_bytes(code)
