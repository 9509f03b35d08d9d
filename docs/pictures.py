"""Make the manual's pictures again, with `ecsflock record`. The panel's screenshot is taken from the demo itself."""

import subprocess
import sys
import tempfile
from pathlib import Path

import tomli_w
from PIL import Image, ImageDraw, ImageFont

from ecsflock.components import SHAPES

IMAGES = Path(__file__).parent / "images"
SECONDS = {"valley": 11, "maze": 13, "flock": 14, "reynolds": 10, "woodcock": 10, "classroom": 3, "murmuration": 14}


def record(scenario, name, *options):
    command = [sys.executable, "-m", "ecsflock", "record", scenario, "-o", IMAGES / name, *map(str, options)]
    subprocess.run(command, check=True)


def shapes():
    flocks = []
    places = [(120 + 240 * (number % 5), 450 - 290 * (number // 5)) for number in range(len(SHAPES))]
    for name, (x, y) in zip(SHAPES, places, strict=True):
        line = (
            {"points": [[x - 30, y + 95], [x + 30, y + 30], [x - 30, y - 30], [x + 30, y - 95]]}
            if name == "along"
            else {}
        )
        count = {
            "line": 10,
            "column": 10,
            "echelon": 10,
            "vee": 13,
            "along": 13,
            "wedge": 19,
            "square": 23,
            "diamond": 25,
        }.get(name, 20)
        outward = {"outward": True} if name == "ring" else {}
        flocks.append({"name": name, "count": count, "at": [x, y], "formation": {"shape": name, **line, **outward}})
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "shapes.toml")
        scene.write_text(tomli_w.dumps({"world": {"size": [1200, 600]}, "view": {"scale": 1.3}, "flocks": flocks}))
        record(scene, "shapes.png", "--seconds", 4, "--size", "1200x600")
    with Image.open(IMAGES / "shapes.png") as picture:
        pen = ImageDraw.Draw(picture)
        for kind, (x, y) in zip(SHAPES.values(), places, strict=True):
            at = 600 + (x - 600) / 1.04, 300 - (y - 125 - 300) / 1.04
            pen.text(at, kind.__name__, "#c8d0e0", ImageFont.load_default(18), anchor="mm")
        picture.save(IMAGES / "shapes.png")


if __name__ == "__main__":
    shapes()
    for scene, seconds in SECONDS.items():
        record(scene, f"{scene}.png", "--seconds", seconds, "--size", "800x450")
    record("pass", "formations.gif", "--seconds", 16, "--size", "720x405", "--fps", 25)
