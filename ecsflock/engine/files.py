"""Writing a file whole or not at all.

`tempfile` is no use here: on Windows it tries for hours in a folder that denies writing.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """An empty file beside `path`, with its suffix. It takes the place of `path` if the block ends well."""
    path = path.resolve()  # through a link, and not over it
    if not path.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {path.parent}")
    draft = path.with_name(f".draft-{secrets.token_hex(8)}{path.suffix}")
    with _blaming(path, "its folder does not allow writing"):
        draft.open("xb").close()
    try:
        yield draft
        with _blaming(path, "it is open in a program, read-only or a folder, and is left as it was"):
            draft.replace(path)
    finally:
        with suppress(OSError):  # or this would hide the reason for failing
            draft.unlink()


@contextmanager
def _blaming(path: Path, why_denied: str) -> Iterator[None]:
    """Name the file that was asked for, and not its draft."""
    try:
        yield
    except OSError as error:
        reason = why_denied if isinstance(error, PermissionError) else error.strerror
        raise OSError(error.errno, f"cannot write {path}: {reason}") from error


def write_whole(path: Path, data: bytes) -> None:
    """Even a power cut leaves either the old file or the new."""
    with drafting(path) as draft, draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
