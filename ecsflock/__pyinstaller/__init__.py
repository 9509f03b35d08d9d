"""Tells PyInstaller, through an entry point, where our hook is."""

from pathlib import Path


def get_hook_dirs() -> list[str]:
    return [str(Path(__file__).parent)]
