"""State that saves itself. Saving, rewinding and the checksum walk one list of these, so none can be forgotten."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any, ClassVar

GONE = 10**12  # stands for an entity that has been deleted, but not yet missed
Naming = Callable[[int], int]  # gives the number by which a record knows an entity, or the reverse; 0 for none


class Record:
    """The base of the dataclasses that hold captured state: numbers, text, lists, arrays and other records.

    Nothing in one changes once it is made, so a checkpoint serves many times.
    """

    __pydantic_config__: ClassVar = {"arbitrary_types_allowed": True, "extra": "forbid", "allow_inf_nan": False}
    constant: ClassVar[bool] = False  # it is large and serves many captures, so its checksum is kept


def unhashed(**options: Any) -> Any:
    """A field that is saved, but may differ between machines that agree."""
    return field(metadata={"hashed": False}, **options)


def in_memory() -> Any:
    """A field for what only spares work, or is the game's own object. A checkpoint holds it, and a file does not."""
    return field(default=None, metadata={"hashed": False, "saved": False})


def exact() -> Any:
    """A field whose values come from the game, so that a file must tell tuples from lists, and keep any keys."""
    return field(metadata={"exact": True})


Records = Mapping[str, Any]  # by the name of their State


class State[R: Record]:
    """Part of what decides what happens next."""

    name: ClassVar[str]  # in saves
    record: ClassVar[Any]  # its class

    def capture(self, name_of: Naming) -> R:
        """This must change nothing that a later step depends on."""
        raise NotImplementedError

    def check(self, record: R, records: Records) -> None:
        """Raise ValueError if a record from a file cannot be restored, and fill in its `in_memory` fields."""

    def revive(self, record: R, anew: bool) -> dict[int, int]:
        """Have the record's entities exist and no others: new ones if `anew`. Returns `{recorded: present}`."""
        return {}

    def restore(self, record: R, entity_for: Naming) -> None:
        """Called once all have been revived."""
        raise NotImplementedError

    def forget(self) -> None:
        """esper's database has been cleared."""

    def tidy_up(self) -> None:
        """A change was cut short. Be fit to hear of changes again, though the rows do not yet match their entities."""

    def recover(self) -> None:
        """Now they do. Work out again whatever that change may have left half done."""


def require(holds: Any, part: str) -> None:
    if not holds:
        raise ValueError(f"it is damaged in its {part}")
