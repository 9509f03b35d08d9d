"""Freeze the game with PyInstaller (`pip install pyinstaller`): python freeze.py OUTPUT_FOLDER"""

import argparse
from pathlib import Path

import PyInstaller.__main__

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path)
output = parser.parse_args().output.resolve()

game = Path(__file__).with_name("skirmish.py")
PyInstaller.__main__.run(
    [
        str(game),
        "--noconfirm",
        f"--distpath={output}",
        f"--workpath={output / 'work'}",
        f"--specpath={output}",
    ]
)
print(f"The game is in {output / game.stem}")
