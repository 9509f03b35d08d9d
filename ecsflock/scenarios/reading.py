"""Finding a scenario, and turning its bytes into a checked Scenario or one clear error."""

import re
import tomllib
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ecsflock.engine import checks

from .schema import Scenario
from .values import ScenarioError

MOST_BYTES = 4 * 2**20
_FOLDER = Path(__file__).parent
_SHIPPED = (
    "opening",
    "flock",
    "parade",
    "pass",
    "maze",
    "valley",
    "circle-swap",
    "school",
    "murmuration",
    "squadron",
    "reynolds",
    "woodcock",
    "classroom",
)
# The TOML parser's time and memory grow with the square of a dotted key's length.
_LONG_KEY = re.compile(r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){32}""")
_REASONS = {
    "missing": "this key is missing",
    "list_type": "must be a list: [...], or tables under [[double brackets]]",
    "dict_type": "must be a table, {{ key = value }}",
    "string_type": "must be text in quotes",
    "too_long": "there are too many; the limit is {max_length:,}",
}


def shipped() -> dict[str, str]:
    """The description of each scenario that comes with ecsflock, by name."""
    return {name: _parse(_FOLDER / f"{name}.toml")["description"] for name in _SHIPPED}


def read(path_or_name: str | PathLike[str]) -> Scenario:
    """Read a scenario file, or a shipped scenario. A file of that name comes first."""
    path = _find(path_or_name)
    table = _parse(path)
    try:
        scenario = Scenario.model_validate(table, context={"dims": 2, "source": str(path)})
    except ValidationError as errors:
        error = errors.errors(include_url=False, include_input=False)[0]
        details = error.get("ctx", {})
        cause = details.get("error") or _REASONS.get(error["type"], error["msg"]).format(**details)
        raise ScenarioError.at(str(path), (*error["loc"], *getattr(cause, "key", ())), cause) from None
    return scenario if scenario.title else scenario.model_copy(update={"title": path.stem})


def _find(path_or_name: str | PathLike[str]) -> Path:
    given = fspath(path_or_name)
    if not re.fullmatch(r"[\w-]{0,80}", given) or Path(given).is_file():
        return Path(given)
    if (name := given.lower().replace("_", "-")) not in _SHIPPED:
        raise ScenarioError(f"there is no file {given!r}, and it is an {checks.unknown(given, _SHIPPED, 'scenario')}")
    return _FOLDER / f"{name}.toml"


def _parse(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MOST_BYTES + 1)
        if len(data) > MOST_BYTES:
            raise ValueError(f"the file is too large; the limit is {MOST_BYTES // 2**20} MB")
        text = data.decode("utf-8-sig")
        if _LONG_KEY.search(text):
            raise RecursionError
        if table := tomllib.loads(text):
            return table
        reason = "the file is empty; a scenario has a [world] and [[flocks]]"
    except OSError as error:
        reason = f"cannot read it: {error.strerror}"
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        reason = f"line {line} is not UTF-8 text; save the file as UTF-8"
    except RecursionError:
        reason = "its lists or tables are nested too deeply"
    except tomllib.TOMLDecodeError as error:
        reason = f"this is not valid TOML: {error}"
    except ValueError as error:
        reason = str(error)
    raise ScenarioError.at(str(path), (), reason)
