"""The behaviors in a user's file, reloaded when it is saved."""

import runpy
import traceback
from pathlib import Path

from ecsflock.systems import Behavior

from ..simulation import Simulation

_MODULE = "ecsflock_behavior_file"


class BehaviorFile:
    """A mistake in the file never stops the simulation: it is kept in `mistake` until the file is mended."""

    def __init__(self, path: Path, sim: Simulation) -> None:
        self.path = path.absolute()
        self._sim = sim
        self.mistake = ""
        self.behaviors: list[Behavior] = []
        self._source: bytes | None = None

    def reload_if_saved(self) -> None:
        try:
            source = self.path.read_bytes()
        except OSError as error:  # some editors take the file away for a moment as they save
            self._source = None
            self.mistake = f"cannot read {self.path.name}: {error.strerror}"
            return
        if source != self._source:
            self._source = source
            try:
                self._replace(self._load())
                self.mistake = ""
            except (Exception, SystemExit) as error:
                self.mistake = self._describe(error)

    def _load(self) -> list[Behavior]:
        """Each behavior that the file makes and names, and one of each class that it only defines."""
        things = list(runpy.run_path(str(self.path), run_name=_MODULE).items())
        made = list({id(thing): thing for _, thing in things if isinstance(thing, Behavior)}.values())
        kinds = dict.fromkeys(
            thing
            for name, thing in things
            if isinstance(thing, type) and issubclass(thing, Behavior) and thing.__module__ == _MODULE
            if not name.startswith("_") and thing.steer is not Behavior.steer
        )
        found = made + [kind() for kind in kinds if kind not in map(type, made)]
        if not found:
            raise ValueError("it has no behavior; define a subclass of ecsflock.Behavior with a steer method")
        return found

    def _replace(self, behaviors: list[Behavior]) -> None:
        """All of the new ones, or else the old ones stay."""
        old = list(self.behaviors)
        try:
            self._put_in(behaviors)
        except Exception:
            self._put_in(old)
            raise

    def _put_in(self, behaviors: list[Behavior]) -> None:
        while self.behaviors:
            self._sim.remove(self.behaviors.pop())
        for behavior in behaviors:
            self.behaviors.append(self._sim.add(behavior))

    def take_blame(self, error: BaseException) -> bool:
        """If a step failed inside one of our behaviors, take that one out until the next save."""
        running = [frame.f_locals.get("self") for frame, _ in traceback.walk_tb(error.__traceback__)]
        for behavior in self.behaviors:
            if any(behavior is each for each in running):
                self.behaviors.remove(behavior)
                self._sim.remove(behavior)
                self.mistake = f"{self._describe(error)}\n{type(behavior).__name__} is off until you save the file."
                return True
        return False

    def _describe(self, error: BaseException) -> str:
        ours = [
            line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == str(self.path)
        ]
        if isinstance(error, SyntaxError) and not ours:
            number = error.lineno
            words = error.msg
        else:
            number = ours[-1] if ours else None
            words = str(error)
        return f"{self.path.name}{f', line {number}' if number else ''}: {type(error).__name__}: {words}"
