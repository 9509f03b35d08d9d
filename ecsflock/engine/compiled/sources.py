"""What a kernel is made from."""

import zlib
from enum import EnumType
from functools import cache
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

from numba.extending import is_jitted


class Sources(NamedTuple):
    pieces: frozenset[Any]  # the kernel's function, and every one that it calls however indirectly
    checksum: int  # of their files and constants, and of the types that they are written in


def sources_of(function: Any) -> Sources:
    pieces = {function}
    pending = [function]
    files = set(Path(__file__).parent.glob("*.py"))
    constants = set()
    while pending:
        piece = pending.pop()
        files.add(Path(piece.__code__.co_filename))
        for name in piece.__code__.co_names:
            used = piece.__globals__.get(name)
            if is_jitted(used) and used.py_func not in pieces:
                pieces.add(used.py_func)
                pending.append(used.py_func)
            elif isinstance(used, Number | tuple | EnumType):
                constants.add(f"{name} = {list(used) if isinstance(used, EnumType) else used!r}")
    makings = sorted(constants), sorted(map(_checksum, files))
    return Sources(frozenset(pieces), zlib.crc32(repr(makings).encode()))


def size_of(pieces: frozenset[Any]) -> int:
    """A rough measure of the time that they take to compile."""
    return sum(len(piece.__code__.co_code) for piece in pieces)


@cache
def _checksum(file: Path) -> int:
    return zlib.crc32(file.read_bytes()) if file.is_file() else 0  # a frozen game has no source
