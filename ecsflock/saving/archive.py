"""The save format: a zip of one JSON header and NumPy arrays, with no pickle."""

import io
import json
import zipfile
from dataclasses import fields, replace
from typing import Any

import numpy as np

from ecsflock.components import USUAL_RADIUS, lay_out
from ecsflock.engine.compiled import Array
from ecsflock.engine.store.state import Record, Records
from ecsflock.engine.store.table_set import TableCopy
from ecsflock.systems import FlockTable, RosterRecord, is_own_shape, rebuild_shape

VERSION = 2
_HEADER = "ecsflock.json"
_UNIX = 3  # as zip files number platforms
Arrays = dict[str, Array]


def pack(model: str, dims: int, records: Records) -> bytes:
    """Raises TypeError for whatever could not be loaded again."""
    _check_that_shapes_come_back(records["flocks"], dims)
    arrays: Arrays = {}
    state = {name: _plain(record, name, arrays) for name, record in records.items()}
    header = {"version": VERSION, "model": model, "state": state, "arrays": list(arrays)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_member(_HEADER), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(_member(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def _member(name: str) -> zipfile.ZipInfo:
    """With no date and no platform, so that one state is always the same bytes."""
    member = zipfile.ZipInfo(name)
    member.create_system = _UNIX
    return member


def _plain(value: Any, place: str, arrays: Arrays) -> Any:
    """As JSON holds it. Arrays are added to `arrays`, and named after their place."""
    if isinstance(value, np.ndarray):
        return _kept(value, place, arrays)
    if isinstance(value, TableCopy):
        return _table(value, arrays)
    if isinstance(value, Record):
        saved = [each for each in fields(value) if each.metadata.get("saved", True)]  # type: ignore[arg-type]
        return {
            each.name: _exactly(value, arrays)
            if each.metadata.get("exact")
            else _plain(getattr(value, each.name), f"{place}/{each.name}", arrays)
            for each in saved
        }
    if isinstance(value, dict):
        return {key: _plain(part, f"{place}/{key}", arrays) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part, place, arrays) for part in value]
    return value.item() if isinstance(value, np.generic) else value


def _kept(array: Array, name: str, arrays: Arrays) -> dict[str, str]:
    name = f"{name} {len(arrays)}" if name in arrays else name
    arrays[name] = array
    return {"$array": name}


def _table(copy: TableCopy, arrays: Arrays) -> dict[str, Any]:
    columns = {}
    for name, column in copy.columns.items():
        if not copy.origin and column.dtype.kind == "f" and not np.isfinite(column).all():
            raise ValueError(f"cannot save: the column {copy.name}/{name} has grown past the largest number")
        if copy.origin or name in copy.kind.defaults or column.view(np.uint8).any():
            columns[name] = _kept(column, f"{copy.name}/{name}", arrays)
    return {"name": copy.name, "rows": copy.rows, "origin": copy.origin, "columns": columns}


def _exactly(thing: Any, arrays: Arrays) -> Any:
    """The values of a shape, an obstacle or a behavior, such that they come back as they are."""

    def convert(value: Any) -> Any:
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return _kept(value, "things/array", arrays)
        if isinstance(value, np.number | np.bool_) and isinstance(value.item(), int | float):
            return value.item()
        if value is None or isinstance(value, int | float | str):
            return value
        if type(value) in (list, tuple):
            parts = list(map(convert, value))
            return parts if type(value) is list else {"$tuple": parts}
        if type(value) is dict:
            return {"$dict": [[convert(key), convert(part)] for key, part in value.items()]}
        raise TypeError(
            f"cannot save the {thing.kind}: it holds {value!r:.60}, "
            "and a save holds only numbers, text, lists, tuples, dicts and arrays"
        )

    return convert(thing.values)


def _check_that_shapes_come_back(flocks: RosterRecord, dims: int) -> None:
    """A game's shape may keep things where we do not look, or need more of a value than its number or its text."""
    counts = flocks.tables.column(FlockTable, "count", flocks.rows)
    for flock in flocks.flocks:
        if (thing := flock.formation) and is_own_shape(thing):
            arrays: Arrays = {}
            values = filled(json.loads(json.dumps(_exactly(thing, arrays))), arrays)
            trial = max(int(counts[flock.index]), 1), flock.settings.get("radius", USUAL_RADIUS), dims
            try:
                lay_out(rebuild_shape(replace(thing, values=values)), *trial)
            except Exception as error:
                raise TypeError(
                    f"cannot save the {thing.kind}: made again from its attributes alone, it fails with {error!r}"
                ) from error


def filled(value: Any, arrays: Arrays) -> Any:
    """Plain data with its arrays, tuples and dicts put back."""
    if isinstance(value, list):
        return [filled(part, arrays) for part in value]
    if not isinstance(value, dict):
        return value
    if all(isinstance(part, float) for part in value.values()):  # a terrain's keys are the game's own text
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    if "$tuple" in value:
        return tuple(filled(value["$tuple"], arrays))
    if "$dict" in value:
        return dict(filled(value["$dict"], arrays))
    return {key: filled(part, arrays) for key, part in value.items()}


def unpack(data: bytes) -> tuple[dict[str, Any], Arrays]:
    """The header and the arrays. Raises ValueError, with words that follow the save's name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(data):
                raise zipfile.BadZipFile("it claims to hold more than its size")
            header = json.loads(archive.read(_HEADER))
            if header["version"] <= VERSION:
                members = {name: io.BytesIO(archive.read(f"{name}.npy")) for name in header["arrays"]}
                return header, {name: np.lib.format.read_array(member) for name, member in members.items()}
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways
        raise ValueError(f"is cut off, damaged or not an ecsflock save ({error})") from None
    raise ValueError(
        f"is in format {header['version']}, from a newer ecsflock; this one reads up to {VERSION}, so upgrade it"
    )
