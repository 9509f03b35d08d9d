"""Matching members to slots by least total squared distance.

Members that then arrive together along straight lines keep apart (Turpin, Michael and Kumar, CAPT).
Small flocks are matched exactly. Large ones hold an auction (Bertsekas), first among clusters and then
among ever smaller ones, so that each level starts with nearly the right prices and bids stay local.
"""

from collections.abc import Generator

import numpy as np

from ecsflock.engine.compiled import Array, Floats, Ints, Vectors, dot, kernel
from ecsflock.engine.spatial.tree import Tree
from ecsflock.engine.vectors import dots, norms

MOST_EXACT = 200
_COARSEST = 32
_CHOICES = 20  # how many slots round the best so far a bidder looks at
_BIDS_A_STEP = 20  # for each member
_BIDS_A_ROUND = 400  # for each member; degenerate shapes can drag a price war on for far longer
_INCREMENTS = (0.5, 0.1, 0.02)  # the least raise of a bid in each round, in units of the spacing squared

Work = Generator[None, None, Array]  # yields whenever it has done a step's share, and returns each member's slot


def match_exactly(members: Array, slots: Array) -> Array:
    from scipy.optimize import linear_sum_assignment

    # Centering changes no answer, but makes SciPy many times faster.
    centered = [np.ascontiguousarray(points - points.mean(axis=0), float) for points in (members, slots)]
    costs = np.empty((len(members), len(slots)))
    _squared_distances(centered[0], centered[1], costs.ravel())
    return np.asarray(linear_sum_assignment(costs)[1])  # it only adds and compares, which all machines do alike


@kernel
def _squared_distances(members: Vectors, slots: Vectors, costs: Floats) -> None:
    for member in range(len(members)):
        for slot in range(len(slots)):
            way = slots[slot] - members[member]
            costs[member * len(slots) + slot] = dot(way, way)


def match(members: Array, slots: Array) -> Work:
    if len(members) <= MOST_EXACT:
        return match_exactly(members, slots)
    yield
    members = _normalized(members)
    slots = _normalized(slots)
    member_order = _cluster_order(members)
    yield
    slot_order = _cluster_order(slots)
    yield
    levels = [(members[member_order], slots[slot_order])]
    while len(levels[-1][0]) > _COARSEST:
        levels.append((_merged(levels[-1][0]), _merged(levels[-1][1])))
    above: tuple[Array, Array, Array, Array] | None = None
    for bidders, lots in reversed(levels):
        choice, prices = yield from _auction(bidders, lots, above, _BIDS_A_STEP * len(members))
        above = bidders, lots, choice, prices
    result = np.empty(len(members), np.int64)
    result[member_order] = slot_order[choice]
    return result


def _normalized(points: Array) -> Array:
    """Neither moving nor scaling one of the two sets changes the best match."""
    centered = points - points.mean(axis=0)
    return np.asarray(centered / (np.sqrt((centered**2).sum(axis=1).mean()) or 1.0))


def _cluster_order(points: Array) -> Array:
    """An order in which every aligned run of 2, 4, 8 ... points is a compact cluster."""
    order = np.arange(len(points))
    size = 1 << (len(points) - 1).bit_length()
    while size > 4:
        arranged = points.take(order, axis=0)
        starts = np.arange(0, len(points), size)
        block = np.arange(len(points)) // size
        low = np.minimum.reduceat(arranged, starts)
        extent = np.maximum.reduceat(arranged, starts) - low
        axis = extent.argmax(axis=1)[block]
        along = (arranged[np.arange(len(points)), axis] - low[block, axis]) / (extent[block, axis] + 1e-12)
        order = order[np.argsort(block + along / 2, kind="stable")]
        size = size // 2
    return order


def _merged(points: Array) -> Array:
    starts = np.arange(0, len(points), 4)
    return np.asarray(np.add.reduceat(points, starts) / np.diff(starts, append=len(points))[:, None])


def _auction(
    bidders: Array, lots: Array, above: tuple[Array, Array, Array, Array] | None, allowance: int
) -> Generator[None, None, tuple[Array, Array]]:
    """A bidder values a lot at their dot product, less its price. Returns each one's lot, and the prices."""
    count = len(lots)
    parent = np.arange(len(lots)) // 4
    if above is None:
        choice = np.arange(count)
        prices = (lots**2).sum(axis=1) / 2
        width = count
    else:
        clusters, cluster_lots, cluster_choice, cluster_prices = above
        winner = clusters[np.argsort(cluster_choice)][parent]
        prices = cluster_prices[parent] + (winner * (lots - cluster_lots[parent])).sum(axis=1)
        choice = np.minimum(cluster_choice[parent] * 4, count - 1)
        width = _CHOICES
    big = count * _BIDS_A_STEP * 2 > allowance
    tree = Tree(lots)
    pieces = []
    for piece in np.array_split(lots, 3 if big else 1):
        pieces.append(tree.nearest(piece, width)[1].ravel())
        if count > MOST_EXACT:
            yield
    nearby = np.concatenate(pieces)
    for increment in _INCREMENTS:
        owner = np.full(count, -1)
        waiting = np.arange(count)
        left = count
        for _ in range(-(-_BIDS_A_ROUND * count // allowance)):
            left = _bid(bidders, lots, nearby, prices, choice, owner, waiting, left, increment * 6 / count, allowance)
            if big:
                yield
            if not left:
                break
        choice[waiting[:left]] = np.flatnonzero(owner < 0)
    return choice, prices


@kernel
def _bid(
    bidders: Vectors,
    lots: Vectors,
    nearby: Ints,
    prices: Floats,
    choice: Ints,
    owner: Ints,
    waiting: Ints,
    left: int,
    increment: float,
    allowance: int,
) -> int:
    """Let the first `left` of `waiting` bid, and those that they outbid. Returns how many still wait."""
    width = len(nearby) // len(lots)
    while left and allowance > 0:
        bidder = waiting[left - 1]
        center = -1
        best_lot = choice[bidder]
        best = second = -np.inf
        while best_lot != center:  # climb from its last choice to the best lot around
            center = best_lot
            allowance = allowance - 1
            best = dot(bidders[bidder], lots[center]) - prices[center]
            second = -np.inf
            for place in range(center * width, (center + 1) * width):
                lot = nearby[place]
                value = -np.inf if lot == center else dot(bidders[bidder], lots[lot]) - prices[lot]
                best_lot = lot if value > best + 1e-14 else best_lot
                best, second = max(best, value), max(second, min(best, value))
        prices[center] += best - second + increment
        waiting[left - 1] = owner[center]
        owner[center] = bidder
        choice[bidder] = center
        left -= waiting[left - 1] < 0
    return left


def repair(before: Array, slots: Array, spacing: float) -> Array | None:
    """Match members to a shape that has hardly changed, moving only those on the way to each gap.

    Returns None if too much has changed for that.
    """

    def spots(points: Array) -> Array:
        """A number for each quarter spacing of ground."""
        return np.asarray(
            np.rint((points - slots[0]) * (4 / spacing)).astype(np.int64) @ (1 << 21 * np.arange(points.shape[1]))
        )

    _, stayers, kept = np.intersect1d(spots(before), spots(slots), return_indices=True)
    nearest = np.full(len(before), -1)
    nearest[stayers] = kept
    movers = np.delete(np.arange(len(before)), stayers)
    if len(movers) > 2 * MOST_EXACT:
        return None
    if len(movers):
        vacant = np.delete(np.arange(len(slots)), kept)
        nearest[movers] = vacant[match_exactly(before[movers], slots[vacant])]
    far = movers[norms(slots[nearest[movers]] - before[movers]) > 1.5 * spacing]
    if len(far) > 40:
        return None
    for mover in far:
        way = slots[nearest[mover]] - before[mover]
        offsets = before - before[mover]
        aside = offsets - np.clip(dots(offsets, way) / (dots(way, way) + 1e-30), 0, 1)[:, None] * way
        chain = np.flatnonzero(dots(aside, aside) < spacing * spacing)
        if len(chain) > 4 * MOST_EXACT:
            return None
        nearest[chain] = nearest[chain][match_exactly(before[chain], slots[nearest[chain]])]
    return np.asarray(nearest)
