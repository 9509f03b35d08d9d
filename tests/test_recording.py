"""Recording with no display. pyglet's headless option is global, so all drawing is in one other process."""

import subprocess
import sys

import imageio_ffmpeg
import numpy as np
import pytest
from demo_support import count_of, need_offscreen_gl
from PIL import Image, ImageSequence

from ecsflock.recording import record
from ecsflock.scenarios import read

MARCH = """
[world]
size = [400, 200]

[[flocks]]
name = "red"
color = [255, 0, 0]
count = 9
at = [60, 100]
formation = { shape = "square" }
orders = [{ to = [320, 100] }]
"""
FLIGHT = "[world]\nsize = [200, 200, 100]\n[[flocks]]\nname = 'red'\ncolor = [255, 0, 0]\ncount = 40\n"
UNBOUNDED = MARCH.replace("size = [400, 200]", "").replace("320", "5000")
SCRIPT = """
import sys
from pathlib import Path
sys.modules["imgui_bundle"] = sys.modules["OpenGL"] = None  # as without the demo extra
from ecsflock.recording import record
from ecsflock.scenarios import read

march, size, told = read(Path("march.toml")), (400, 200), []
Path("march.gif").write_text("an earlier recording")
record(march, Path("march.gif"), 2, 15, size, progress=lambda *counts: told.append(counts))
Path("told").write_text(repr(told))
record(march, Path("march.mp4"), 2, 5, size)
record(march, Path("end.png"), 6, 15, size)
record(march, Path("late.GIF"), 0, 15, size, start=6)
record(read(Path("flight.toml")), Path("flight.png"), 0.5, 15, size)
record(read(Path("unbounded.toml")), Path("unbounded.png"), 20, 5, size)

def interrupt(done, total):
    if done == 5:
        raise KeyboardInterrupt
for name in ("kept.gif", "kept.mp4"):
    Path(name).write_text("an earlier recording")
    try:
        record(march, Path(name), 2, 15, size, progress=interrupt)
    except KeyboardInterrupt:
        pass
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, env = tmp_path_factory.mktemp("recordings"), need_offscreen_gl()
    env.pop("PYGLET_HEADLESS", None)
    for name, text in {"march": MARCH, "flight": FLIGHT, "unbounded": UNBOUNDED}.items():
        (folder / f"{name}.toml").write_text(text)
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=folder, env=env, check=True)
    return folder


def red_pixels(picture):
    pixels = np.asarray(picture.convert("RGB"), int)
    return np.argwhere(pixels[..., 0] > pixels[..., 2] + 60)[:, ::-1]


def test_a_gif_shows_the_march_for_as_long_as_asked_and_is_small(folder):
    with Image.open(folder / "march.gif") as gif:
        frames = [(red_pixels(each)[:, 0].mean(), each.info["duration"]) for each in ImageSequence.Iterator(gif)]
        assert gif.size == (400, 200) and gif.info["loop"] == 0
    places, durations = np.transpose(frames)
    assert durations.sum() == 2000 and len(frames) > 25
    assert places[0] < 70 and places[-1] > 150 and (np.diff(places) > -1).all()
    assert (folder / "march.gif").stat().st_size < 30_000
    assert (folder / "told").read_text() == repr([(done, 30) for done in range(1, 31)])


def test_an_mp4_has_its_frames_and_size(folder):
    video = imageio_ffmpeg.read_frames(str(folder / "march.mp4"))
    about, *frames = video
    assert about["size"] == (400, 200) and about["fps"] == 5 and len(frames) == 10
    first, last = (red_pixels(Image.frombytes("RGB", (400, 200), frames[k]))[:, 0].mean() for k in (0, -1))
    assert last > first + 80


def test_a_png_is_the_last_frame_with_smooth_edges_and_start_skips_ahead(folder):
    with Image.open(folder / "end.png") as end, Image.open(folder / "late.GIF") as late:
        for picture in (end, late):
            assert np.allclose(red_pixels(picture).mean(axis=0), (200 + 120 / 1.04, 100), atol=3)
        assert count_of(end, (255, 0, 0), 0) > 50 and count_of(end, (136, 11, 16), 10) > 10


@pytest.mark.parametrize("name", ["flight.png", "unbounded.png"])
def test_boids_are_in_sight_in_3d_and_far_out_on_an_unbounded_plane(folder, name):
    with Image.open(folder / name) as picture:
        assert len(red_pixels(picture)) > 40


def test_an_interrupted_recording_leaves_the_earlier_file_and_no_litter(folder):
    assert (folder / "kept.gif").read_text() == (folder / "kept.mp4").read_text() == "an earlier recording"
    assert not list(folder.glob(".*"))


@pytest.mark.parametrize(
    ("name", "changes", "words"),
    [
        ("out.avi", {}, "unknown kind of recording '.avi'"),
        ("nowhere/out.gif", {}, "there is no folder"),
        ("out.gif", {"fps": 60}, "from 1 to 50"),
        ("out.gif", {"seconds": -1}, "seconds must be zero or more"),
        ("out.gif", {"seconds": 1e6}, "too much for a GIF"),
        ("out.png", {"start": float("nan")}, "start must be a finite number"),
        ("out.png", {"size": (0, 100)}, "each side of the picture"),
        ("out.mp4", {"size": (101, 100)}, "must be even"),
    ],
)
def test_bad_requests_are_refused_and_write_nothing(tmp_path, name, changes, words):
    with pytest.raises(ValueError, match=words):
        record(read("opening"), tmp_path / name, **{"seconds": 1, "fps": 10, "size": (100, 100)} | changes)
    assert not list(tmp_path.iterdir())
