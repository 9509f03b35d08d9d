"""Set up a checkout and run something in it. This needs nothing but Python 3.11 or later.

    python3 start.py demo [ARGUMENTS]    the demo, or any other `ecsflock` command
    python3 start.py test [ARGUMENTS]    the tests
    python3 start.py lint                ruff and mypy

What each needs is installed into .venv beside this file, the first time and after pyproject.toml changes.
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"demo": "demo", "test": "test", "lint": "demo,lint"}


def run(*arguments, folder=ROOT):
    if code := subprocess.call([PYTHON, *arguments], cwd=folder):
        sys.exit(code)


def install(task):
    wanted, stamp = (ROOT / "pyproject.toml").read_bytes(), HOME / f"installed-for-{task}"
    if not stamp.is_file() or stamp.read_bytes() != wanted:
        print(f"Installing into {HOME} ...", file=sys.stderr, flush=True)
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
        run("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--editable", f".[{EXTRAS[task]}]")
        stamp.write_bytes(wanted)


def main(task="", *arguments):
    if sys.version_info < (3, 11) or task not in EXTRAS:
        sys.exit(__doc__)
    install(task)
    if task == "demo":
        run("-m", "ecsflock", *arguments, folder=None)
    elif task == "test":
        # Compile once here, and not once in each of pytest's workers.
        run("-c", "import ecsflock as ef; ef.Simulation(world='2D'); ef.Simulation((1, 1, 1), world='3D')")
        run("-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", *arguments)
    else:
        run("-m", "ruff", "check")
        run("-m", "ruff", "format", "--check")
        run("-m", "mypy")


if __name__ == "__main__":
    main(*sys.argv[1:])
