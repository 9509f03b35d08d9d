"""The command line. Each command imports what it needs, so that --help and --version answer at once."""

import io
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from . import __version__

if TYPE_CHECKING:
    from .simulation import Simulation

_LONGEST_RUN, _LOG_EVERY = 86_400, 2  # seconds
_SCENARIO = Argument(help="A scenario file, or a name from `ecsflock list`.", metavar="SCENARIO")

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"ecsflock {__version__}")
        raise typer.Exit


def _duration(seconds: float) -> float:
    if not 0 <= seconds <= _LONGEST_RUN:
        raise typer.BadParameter(f"must be from 0 to {_LONGEST_RUN:,} seconds, not {seconds:g}")
    return seconds


def _output(path: Path | None) -> Path | None:
    """Checked before the work, and not after it."""
    if path and not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {path.parent}")
    return path


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal; in a log, a line every few seconds. Either way on stderr."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    told = 0.0
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)

        def update(done: int, total: int) -> None:
            nonlocal told
            bar.update(task, completed=done, total=total)
            elapsed = bar.tasks[0].elapsed or 0.0
            if not console.is_terminal and elapsed > told + _LOG_EVERY:
                told = elapsed
                print(f"{label}: {done / total:.0%} ({done:,} of {total:,})", file=sys.stderr)

        yield update


@contextmanager
def _behaviors_from(path: Path | None, sim: Simulation) -> Iterator[None]:
    """With no window to show it in, a mistake in the file ends the command."""
    from .demo.behavior_file import BehaviorFile

    file = BehaviorFile(path, sim) if path else None
    if file:
        file.reload_if_saved()
        if file.mistake:
            raise ValueError(file.mistake)
    try:
        yield
    except Exception as error:
        if file and file.take_blame(error):
            raise ValueError(file.mistake.splitlines()[0]) from error
        raise


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Flocks and formations for Python games. With no command, ecsflock runs `demo`."""


@app.command()
def demo(
    scenario: Annotated[str, _SCENARIO] = "opening",
    behavior: Annotated[
        Path | None, Option(exists=True, dir_okay=False, help="A Python file of behaviors, reloaded when it is saved.")
    ] = None,
) -> None:
    """Open a scenario in a window with a control panel."""
    from .demo.display import has_display
    from .scenarios import read

    scene = read(scenario)
    if has_display():
        if not (find_spec("imgui_bundle") and find_spec("OpenGL")):
            raise RuntimeError('the window needs the "demo" extra; install it with: pip install ".[demo]"')
        from .demo.app import run_window

        run_window(scenario, behavior)
        return

    from .headless import play_to_the_end
    from .simulation import Simulation

    print(f"There is no display, so {scene.title!r} plays without a window.", flush=True)
    with Simulation.from_scenario(scene) as sim, _behaviors_from(behavior, sim), _progress("Playing") as progress:
        report = play_to_the_end(sim, scene, progress)
    print(report.as_text())


@app.command("list")
def list_scenarios() -> None:
    """List the scenarios that come with ecsflock."""
    from .scenarios import shipped

    scenes = shipped()
    for name, description in scenes.items():
        print(f"{name:{max(map(len, scenes))}}  {description}")


@app.command()
def run(
    scenario: Annotated[str, _SCENARIO],
    seconds: Annotated[float, Option(callback=_duration, help="How long to simulate.")] = 10.0,
    as_json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    out: Annotated[
        Path | None, Option("--out", "-o", dir_okay=False, callback=_output, help="Write tracks to this .npz or .csv.")
    ] = None,
    every: Annotated[
        float, Option(callback=_duration, help="Seconds between samples in the tracks; 0 for every step.")
    ] = 0.1,
) -> None:
    """Simulate a scenario without a window, and report what happened."""
    from .headless import play
    from .simulation import Simulation
    from .tracks import Tracks

    with Simulation.from_scenario(scenario) as sim, _progress("Running") as progress:
        steps = round(seconds / sim.dt)
        tracks = Tracks(sim, out, steps, every) if out else None
        report = play(sim, steps, progress, tracks.sample if tracks else None)
    if tracks:
        with _progress("Writing") as progress:
            tracks.write(progress)
    print(json.dumps(report.as_data(), indent=2) if as_json else report.as_text())


@app.command()
def record(
    scenario: Annotated[str, _SCENARIO],
    out: Annotated[Path, Option("--out", "-o", dir_okay=False, callback=_output, help="A .gif, an .mp4 or a .png.")],
    seconds: Annotated[float, Option(callback=_duration, help="How long to record.")] = 8.0,
    start: Annotated[float, Option(callback=_duration, help="Seconds to simulate before recording.")] = 0.0,
    fps: Annotated[int, Option(min=1, max=240, help="Frames a second.")] = 25,
    size: Annotated[str, Option(metavar="WIDTHxHEIGHT", help="In pixels.")] = "960x540",
) -> None:
    """Draw a scenario into an animation, a video or a picture. It needs no display."""
    sides = re.fullmatch(r"(\d{1,6})[xX](\d{1,6})", size)
    if not sides:
        raise typer.BadParameter(f"must be like 960x540, not {size!r}", param_hint="'--size'")
    from . import recording
    from .scenarios import read

    scene = read(scenario)
    with _progress("Recording") as progress:
        recording.record(scene, out, seconds, fps, (int(sides[1]), int(sides[2])), start, progress)
    print(f"Wrote {out}")


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in ("demo", "list", "run", "record", "-h", "--help", "--version"):
        arguments = ["demo", *arguments]
    if isinstance(sys.stdout, io.TextIOWrapper):  # not every console can show every flock's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(arguments, prog_name="ecsflock")
    except (ValueError, RuntimeError, OSError, MemoryError) as error:
        print(f"ecsflock: {str(error) or 'out of memory'}", file=sys.stderr)
        sys.exit(1)
