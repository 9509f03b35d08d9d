"""The save format: a zip of one JSON header and NumPy arrays, with no pickle."""

import io
import json
import zipfile
from typing import Any, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, NonNegativeFloat, NonNegativeInt, ValidationError

from ecsflock.engine.compiled import Array

VERSION = 1
_HEADER = "ecsflock.json"
_UNIX = 3  # as zip files number platforms


class _Record(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Thing(_Record):
    """A shape, an obstacle or a behavior. A value of `{"array": name}` stands for that array."""

    kind: str
    values: dict[str, Any]


class BehaviorRecord(Thing):
    name: str
    flocks: list[str] | None
    priority: int
    having: bool  # limited to a component of the game's, so only the game can add it


class DealRecord(_Record):
    spacing: float
    mend: bool
    steps: NonNegativeInt


class FlockRecord(_Record):
    name: str
    index: NonNegativeInt
    entity: int
    settings: dict[str, Any]
    rules: dict[str, tuple[NonNegativeFloat, bool]]
    formation: Thing | None
    legs: list[tuple[int | tuple[float, ...], float | None, NonNegativeFloat | None, NonNegativeFloat]]
    plan: dict[str, bool | int | float | str]
    deal: DealRecord | None


class GroundRecord(_Record):
    born: int
    largest_body: NonNegativeFloat
    lattices: list[tuple[NonNegativeFloat, NonNegativeInt, int]]  # radius, stages built, and when last used


class Header(_Record):
    version: Literal[1]
    size: tuple[float, ...] | None
    edges: str
    model: str
    boids: NonNegativeInt
    flock_rows: NonNegativeInt
    clock: dict[str, int | float]
    seed: NonNegativeInt
    rng: dict[str, Any]
    teams: list[str | int | None]
    flocks: list[FlockRecord]
    pending: dict[str, list[int]]
    obstacles: dict[int, Thing]
    ground: GroundRecord | None
    behaviors: list[BehaviorRecord]
    tables: list[str]
    arrays: list[str]


def _member(name: str) -> zipfile.ZipInfo:
    """With no date and no platform, so that one state is always the same bytes."""
    member = zipfile.ZipInfo(name)
    member.create_system = _UNIX
    return member


def pack(header: Header, arrays: dict[str, Array]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(_member(_HEADER), json.dumps(header.model_dump(), allow_nan=False))
        for name, array in arrays.items():
            with archive.open(_member(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)
    return buffer.getvalue()


def unpack(data: bytes) -> tuple[Header, dict[str, Array]]:
    """Raises ValueError, with words that follow the save's name."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > len(data):
                raise zipfile.BadZipFile("it claims to hold more than its size")
            fields = json.loads(archive.read(_HEADER))
            if fields["version"] <= VERSION:
                header = Header.model_validate(fields)
                members = {name: io.BytesIO(archive.read(f"{name}.npy")) for name in header.arrays}
                return header, {name: np.lib.format.read_array(member) for name, member in members.items()}
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"is damaged: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except Exception as error:  # zipfile, zlib, json and NumPy each fail in several ways
        raise ValueError(f"is cut off, damaged or not an ecsflock save ({error})") from None
    raise ValueError(
        f"is in format {fields['version']}, from a newer ecsflock; this one reads up to {VERSION}, so upgrade it"
    )
