"""Recording a scenario as a GIF, a video or a picture, with no display."""

import math
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import esper
import numpy as np
from PIL import Image

from ecsflock.engine import checks
from ecsflock.engine.files import drafting
from ecsflock.engine.store.clock import LONGEST_STEP

from . import view
from .scenarios.schema import Scenario
from .simulation import Simulation

Frames = Iterator[Image.Image]
_OVERSAMPLING = 2  # drawing larger and then shrinking smooths edges on any OpenGL
_LONGEST_SIDE = 4096
_MOST_FPS = 240
_MOST_GIF_FPS = 50  # viewers slow down a GIF that is any faster
_MOST_GIF_PIXELS = 2 * 10**9  # its frames are all in memory at once


def record(
    scenario: Scenario,
    out: str | Path,
    seconds: float,
    fps: int,
    size: tuple[int, int],
    start: float = 0.0,
    progress: Callable[[int, int], None] | None = None,
) -> None:
    """Play `start` seconds unseen, then write `seconds` to a .gif or .mp4, or their last frame to a .png.

    `progress` is told the frames done and in all. An earlier file is replaced whole or not at all.
    """
    if not isinstance(scenario, Scenario):
        raise TypeError(f"record takes a scenario from ecsflock.scenarios.read, not {scenario!r:.60}")
    out = Path(out).resolve()
    kind = checks.one_of(out.suffix.lower(), (".gif", ".mp4", ".png"), "kind of recording")
    fps = checks.whole(fps, f"the fps of a {kind}", 1, _MOST_GIF_FPS if kind == ".gif" else _MOST_FPS)
    width, height = (checks.whole(side, "each side of the picture", 16, _LONGEST_SIDE) for side in size)
    start = checks.not_negative(start, "start")
    shown = round(checks.not_negative(seconds, "seconds") * fps)
    start, shown = (start + seconds, 1) if kind == ".png" else (start, max(shown, 1))
    _check_output(out, kind, width, height, shown)
    try:
        with ExitStack() as stack:
            draft = stack.enter_context(drafting(out))
            window = stack.enter_context(closing(_hidden_window()))
            world = f"recording {uuid.uuid4()}"
            sim = Simulation.from_scenario(scenario, world, auto=False)
            stack.callback(esper.delete_world, world)
            stack.enter_context(sim)
            stack.enter_context(view.drawing().offscreen(width * _OVERSAMPLING, height * _OVERSAMPLING))
            frames = _frames(sim, view.View(sim, scenario), window, (width, height), start, shown, fps, progress)
            if kind == ".gif":
                _write_gif(draft, frames, shown, fps, _palette(sim))
            elif kind == ".mp4":
                _write_mp4(draft, frames, fps, (width, height))
            else:
                next(frames).save(draft)
    except OSError as error:
        reason = str(error.strerror or error).removeprefix(f"cannot write {out}: ")
        raise RuntimeError(f"cannot write {out}: {reason}") from error


def _check_output(out: Path, kind: str, width: int, height: int, frames: int) -> None:
    if out.is_dir():
        raise ValueError(f"cannot write {out}: it is a folder")
    if not out.parent.is_dir():
        raise ValueError(f"cannot write {out}: there is no folder {out.parent}")
    if kind == ".mp4" and (width % 2 or height % 2):
        raise ValueError(f"the width and height of an .mp4 must be even, not {width}x{height}")
    if kind == ".gif" and width * height * frames > _MOST_GIF_PIXELS:
        raise ValueError(f"{frames:,} frames of {width}x{height} are too much for a GIF; record an .mp4")


def _hidden_window() -> Any:
    """It is there only for its OpenGL context."""
    import pyglet

    if sys.platform == "linux" and "pyglet.gl" not in sys.modules:  # once loaded, pyglet's choice stands
        pyglet.options.headless = True
    try:
        return pyglet.window.Window(16, 16, visible=False)
    except Exception as error:  # each platform, and each missing library, fails in its own way
        raise RuntimeError(
            f"recording needs OpenGL 3.3 (on Debian, libegl1 and libgl1), which did not start: {error}"
        ) from error


def _frames(
    sim: Simulation,
    picture: view.View,
    window: Any,
    size: tuple[int, int],
    start: float,
    shown: int,
    fps: int,
    progress: Callable[[int, int], None] | None,
) -> Frames:
    unseen = math.ceil(start * fps)
    for number, gap in enumerate([start / max(unseen, 1)] * unseen + [0.0] + [1 / fps] * (shown - 1)):
        picture.frame(size)
        pieces = max(math.ceil(gap / LONGEST_STEP), 1)
        for _ in range(pieces):
            sim.advance(min(gap / pieces, LONGEST_STEP))
        if progress:
            progress(number + 1, unseen + shown)
        if number >= unseen:
            picture.draw(window)
            large = size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING
            pixels = view.drawing().read_pixels(*large)
            yield Image.frombuffer("RGBX", large, pixels, "raw", "RGBX", 0, -1).reduce(_OVERSAMPLING).convert("RGB")


def _palette(sim: Simulation) -> Image.Image:
    """Blends of the ground with each color. One palette for all frames keeps a GIF small and steady."""
    boids = np.unique(sim.boids.columns.color).view(np.uint8).reshape(-1, 4)[:, :3]
    ground = np.array(view.FLOOR if sim.size and sim.dims == 2 else view.BACKGROUND)
    inks = np.array([*boids, np.multiply(view.OBSTACLE, 1 if sim.dims == 2 else 1.25)])
    blends = ground + (inks - ground) * np.linspace(0, 1, 5 if sim.dims == 2 else 17)[:, None, None]
    colors = np.vstack([blends.reshape(-1, 3), view.BACKGROUND, view.GRID, view.BORDER])
    return Image.fromarray(colors[None].round().astype(np.uint8)).quantize(255)


def _write_gif(path: Path, frames: Frames, count: int, fps: int, palette: Image.Image) -> None:
    indexed = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    ends = np.round(np.arange(count + 1) * 100 / fps).astype(int) * 10  # a GIF counts hundredths of a second
    first, *rest = indexed
    durations = np.diff(ends).tolist()
    first.save(path, save_all=True, append_images=rest, duration=durations if rest else durations[0], loop=0)


def _write_mp4(path: Path, frames: Frames, fps: int, size: tuple[int, int]) -> None:
    try:
        import imageio_ffmpeg
    except ImportError:
        raise RuntimeError('an .mp4 needs the "demo" extra; install it with: pip install ".[demo]"') from None
    with closing(imageio_ffmpeg.write_frames(str(path), size, fps=fps, quality=7, macro_block_size=2)) as video:
        video.send(None)
        for frame in frames:
            video.send(frame.tobytes())
    imageio_ffmpeg.count_frames_and_secs(path)  # the writer hides a failure at the end; this raises RuntimeError
