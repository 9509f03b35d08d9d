"""Freeze the game with PyInstaller (`pip install pyinstaller`): python freeze.py OUTPUT_FOLDER"""

import argparse
from pathlib import Path

import PyInstaller.__main__

import ecsflock

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("output", type=Path)
output = parser.parse_args().output.resolve()
if not Path(ecsflock.__file__).with_name("systems").is_dir():
    parser.error("PyInstaller cannot follow an editable ecsflock; install it with `pip install .`")

game = Path(__file__).with_name("skirmish.py")
folders = [f"--distpath={output}", f"--workpath={output / 'work'}", f"--specpath={output}"]
PyInstaller.__main__.run([str(game), "--noconfirm", *folders])
print(f"The game is in {output / game.stem}")
