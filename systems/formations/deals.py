"""Matching members to slots by rank. For a large flock it takes several steps, while the members keep their places."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ecsflock.components import Slots
from ecsflock.engine.compiled import Array
from ecsflock.engine.store.state import Record, in_memory

from .matching import MOST_EXACT, Work, match, repair


@dataclass
class Deal(Record):
    """What is to be matched. The answer after each number of steps follows from this alone."""

    constant = True

    ids: np.ndarray
    wishes: np.ndarray
    ranks: np.ndarray
    offsets: np.ndarray
    facings: np.ndarray
    spacing: float
    mend: bool
    work: Any = in_memory()

    @property
    def slots(self) -> Slots:
        return Slots(self.offsets, self.facings, self.spacing)

    def after(self, steps: int) -> Array | None:
        """Each member's slot, if that is known by then. Work that was done before a rewind is not done again."""
        work, self.work = self.work or _Progress(self._match_by_rank()), None  # one that is cut short cannot go on
        while work.steps < steps and work.choice is None:
            work.advance()
        self.work = work
        return work.choice if work.steps <= steps else None

    def _match_by_rank(self) -> Work:
        offsets = self.offsets
        choice = np.empty(len(self.ranks), np.int64)
        front_first = np.lexsort((np.abs(offsets[:, 1]).round(6), -offsets[:, 0].round(6)))
        by_rank = np.argsort(self.ranks, kind="stable")
        cuts = np.flatnonzero(np.diff(self.ranks[by_rank])) + 1
        for members, places in zip(np.split(by_rank, cuts), np.split(front_first, cuts), strict=True):
            wishes = self.wishes[members]
            mendable = self.mend and len(members) > MOST_EXACT
            found = repair(wishes, offsets[places], self.spacing) if mendable else None
            choice[members] = places[(yield from match(wishes, offsets[places])) if found is None else found]
        return choice

    def is_whole(self, dims: int) -> bool:
        count = len(self.ids)
        lists = self.ids.shape == self.ranks.shape == self.facings.shape == (count,)
        points = (
            self.wishes.shape == self.offsets.shape == (count, dims)
            and self.wishes.dtype == self.offsets.dtype == float
        )
        return lists and points and count > 0 and bool(np.isfinite([self.wishes, self.offsets]).all())


class _Progress:
    def __init__(self, work: Work) -> None:
        self._work = work
        self.steps = 0
        self.choice: Array | None = None

    def advance(self) -> None:
        self.steps += 1
        try:
            next(self._work)
        except StopIteration as finished:
            self.choice = np.asarray(finished.value)
