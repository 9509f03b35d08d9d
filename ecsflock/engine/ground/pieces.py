"""The ground as kernels see it: a table of pieces, and what each piece is to a given body."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ..compiled import Bundle, Codes, Floats, Ints, Ints32, Table, Vectors, inline
from ..spatial.space import Space

ABSENT = -1.0  # in place of a speed: the body does not meet that piece
OWN_SPEED = -1.0  # in place of an override


class Form(IntEnum):
    UNUSED = 0
    CAPSULE = 1  # a thick line segment from `a` to `b`: a circle, a sphere or a wall
    EDGE = 2  # a side of a polygon, which is a capsule with no inside
    AREA = 3  # the inside of a polygon, in the box from `a` to `b`
    TILES = 4  # a tile map, likewise


class Block(IntEnum):
    """What routes may go round, though it stops nobody. A mover that minds one sort minds those before it too."""

    NONE = 0
    FROZEN = 1  # bodies that can never move
    PLUG = 2  # bodies that someone has found in the way, and that hold their ground
    JAM = 3  # a gap with a crowd waiting at it


class PieceTable(Table):
    form: Codes
    a: Vectors
    b: Vectors
    radius: Floats  # or the side of a tile
    data: Ints  # the address of a polygon's outline, or of a map's tiles
    width: Ints32  # in tiles; or a polygon's corners
    height: Ints32  # in tiles; or the rows of its outline
    obstacle: Ints  # a later one has a higher number
    layer: Ints32
    kind: Ints32
    speed: Floats
    block: Codes  # a Block
    team: Ints32  # for which a block is not there; or 0


class BucketTable(Table):
    first: Ints32  # an entry, or 0 for none


class EntryTable(Table):
    """Linked lists of pieces. Row 0 begins the list of spare entries, and holds their count as its piece."""

    piece: Ints32
    next: Ints32


class SpeedTable(Table):
    speed: Floats


class Ground(Bundle):
    """No answer depends on the index's cells or on the pieces' rows, so none depends on how the ground came to be."""

    space: Space
    pieces: PieceTable
    buckets: BucketTable
    entries: EntryTable
    cell: float  # of the index's lowest level
    shape_levels: int  # a bit for each level in use
    map_levels: int
    overrides: SpeedTable  # by terrain, and then by kind
    kinds: int
    fastest: SpeedTable  # by terrain, and then by layer; 0 where all free ground is alike
    layers: int

    @property
    def dims(self) -> int:
        return self.space.dims


class Mover(NamedTuple):
    """A body, as far as the ground cares."""

    layer: int
    terrain: int
    radius: float
    minds: int = 0  # a Block
    team: int = 0
    singled: int = 0  # an obstacle's number, to meet only that; or its negative, to meet all but that


@inline
def new_mover(layer: int, terrain: int, radius: Any) -> Mover:
    """From numbers of any width."""
    return Mover(layer, terrain, np.float64(radius), 0, 0, 0)


@inline
def minding(mover: Mover, minds: int, team: int) -> Mover:
    return Mover(mover.layer, mover.terrain, mover.radius, minds, team, mover.singled)


@inline
def resized(mover: Mover, radius: Any) -> Mover:
    return Mover(mover.layer, mover.terrain, np.float64(radius), mover.minds, mover.team, mover.singled)


@inline
def singling(mover: Mover, singled: int) -> Mover:
    return Mover(mover.layer, mover.terrain, mover.radius, mover.minds, mover.team, singled)


@inline
def speed_of(ground: Ground, mover: Mover, piece: int) -> Any:
    """What a piece multiplies the body's speed by: 0 if it is solid, or else ABSENT."""
    pieces = ground.pieces
    if pieces.layer[piece] != mover.layer:
        return ABSENT
    if mover.singled and (pieces.obstacle[piece] == abs(mover.singled)) != (mover.singled > 0):
        return ABSENT
    if pieces.block[piece]:
        is_own = pieces.team[piece] == mover.team != 0
        return 0.0 if mover.minds >= pieces.block[piece] and not is_own else ABSENT
    override = ground.overrides.speed[mover.terrain * ground.kinds + pieces.kind[piece]]
    return pieces.speed[piece] if override == OWN_SPEED else override


@inline
def is_even(ground: Ground, mover: Mover) -> Any:
    """Whether the body goes equally fast wherever it can go."""
    return ground.fastest.speed[mover.terrain * ground.layers + mover.layer] == 0


@inline
def fastest(ground: Ground, mover: Mover) -> Any:
    return max(ground.fastest.speed[mover.terrain * ground.layers + mover.layer], 1.0)


@inline
def is_capsule(pieces: PieceTable, piece: int) -> Any:
    return pieces.form[piece] == Form.CAPSULE or pieces.form[piece] == Form.EDGE
