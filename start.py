"""Set up a checkout and run something in it. This needs nothing but Python 3.15 or later.

    python3 start.py demo [ARGUMENTS]    the demo, or any other `ecsflock` command
    python3 start.py test [ARGUMENTS]    the tests
    python3 start.py lint                ruff and mypy

What each needs is installed into .venv beside this file, the first time and after pyproject.toml changes.
"""

import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
EXTRAS = {"demo": ["demo"], "test": ["demo", "test"], "lint": ["demo", "lint"]}


def run(*arguments, folder=ROOT):
    if code := subprocess.call([PYTHON, *arguments], cwd=folder):
        sys.exit(code)


def can_have_the_panel():
    """imgui-bundle, which draws the demo's panel, has wheels from macOS 14 on."""
    return sys.platform != "darwin" or int(platform.mac_ver()[0].split(".")[0]) >= 14


def install(task):
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamp = HOME / f"installed-for-{task}"
    if stamp.is_file() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {HOME} ...", file=sys.stderr, flush=True)
    extras = [extra for extra in EXTRAS[task] if extra != "demo" or can_have_the_panel()]
    project = f".[{','.join(extras)}]" if extras else "."
    venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    # Wheels only: where the newest release of a package has none, an older one is taken and nothing is compiled.
    pip = "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--only-binary=:all:"
    run(*pip, "--editable", project)
    if task == "test":  # arcade pins a pymunk and a pillow that have no wheels, and draws as well with newer ones
        run(*pip, "--no-deps", "arcade>=3.3.3,<4")
    stamp.write_bytes(wanted)


def main(task="", *arguments):
    if sys.version_info < (3, 15) or task not in EXTRAS:
        sys.exit(__doc__)
    install(task)
    if task == "demo":
        if not can_have_the_panel():
            print("The demo's window needs macOS 14. The commands list, run and record work here.", file=sys.stderr)
        run("-m", "ecsflock", *arguments, folder=None)
    elif task == "test":
        run("-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "4", *arguments)
    else:
        run("-m", "ruff", "check")
        run("-m", "ruff", "format", "--check")
        run("-m", "mypy")


if __name__ == "__main__":
    main(*sys.argv[1:])
