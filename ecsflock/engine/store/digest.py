"""A checksum of records, which depends on nothing but their values."""

import json
from collections.abc import Callable
from dataclasses import fields
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

import numpy as np
import xxhash

from ..compiled import Table
from .state import Record
from .table_set import TableCopies, TableCopy

_hash: Callable[..., int] = xxhash.xxh3_64_intdigest
_BITS = 2**64 - 1


def digest_of(value: Any) -> int:
    return _hash(_encode(value).encode())


def _plain(value: Any) -> Any:
    """What stands for a value that JSON does not know."""
    if isinstance(value, np.ndarray):
        return [value.shape, 0 if value.dtype.hasobject else _hash(np.ascontiguousarray(value).view(np.uint8))]
    if isinstance(value, TableCopies):
        return sum(map(_digest_of_table, value.copies)) & _BITS
    if not isinstance(value, Record):
        return value.item() if isinstance(value, np.generic) else type(value).__name__
    kind: Any = type(value)
    if not value.constant:
        return _hashed_fields(kind)(value)
    if "_digest" not in vars(value):
        vars(value)["_digest"] = digest_of(_hashed_fields(kind)(value))
    return vars(value)["_digest"]


_encode = json.JSONEncoder(default=_plain, skipkeys=True, check_circular=False, separators=(",", ":")).encode


@cache
def _hashed_fields(kind: Any) -> Callable[[Any], Any]:
    return attrgetter(*(each.name for each in fields(kind) if each.metadata.get("hashed", True)))


def _digest_of_table(copy: TableCopy) -> int:
    """A blank column counts for nothing, so it does not matter which tables have been made yet, or in what order."""
    total = 0
    for name, column in copy.columns.items() if not copy.kind.only_drawn else ():
        seed, blank = _blank(copy.kind, name, column.shape)
        digest = _hash(column, seed)
        total += digest if digest != blank else 0
    return total


@lru_cache(maxsize=4096)
def _blank(kind: type[Table], name: str, shape: tuple[int, ...]) -> tuple[int, int]:
    """The seed that tells this column from others, and its digest when it is blank."""
    seed = _hash(f"{kind.saved_as}/{name}".encode())
    return seed, _hash(np.full(shape, kind.defaults.get(name, 0), kind.layouts[name].dtype), seed)
