"""Files that cannot be written: each gets a prompt and clear error, and nothing is lost."""

import io
import os
import sys
import zipfile
from pathlib import Path

import pytest
from programs import run_without_privilege

import ecsflock as ef


@pytest.fixture
def read_only(tmp_path):
    """Python cannot make a folder read-only on Windows, so there one must be named."""
    if named := os.environ.get("ECSFLOCK_READ_ONLY_FOLDER"):
        return Path(named)
    if sys.platform == "win32":
        pytest.skip("needs a folder that denies writing, named in ECSFLOCK_READ_ONLY_FOLDER")
    (tmp_path / "locked").mkdir(mode=0o555)
    return tmp_path / "locked"


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("game.save", ["-c", "import sys, ecsflock as ef; ef.Simulation().save(sys.argv[1])"]),
        ("tracks.csv", ["-m", "ecsflock", "run", "opening", "--seconds", "0", "--out"]),
        ("film.gif", ["-m", "ecsflock", "record", "opening", "--out"]),
    ],
    ids=["save", "tracks", "recording"],
)
def test_writing_into_a_read_only_folder_is_refused_by_name(name, arguments, read_only, tmp_path):
    done = run_without_privilege(tmp_path, *arguments, read_only / name)
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].endswith(f"{name}: its folder does not allow writing")


def test_a_read_only_cache_folder_is_passed_over(read_only, tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(read_only))
    done = run_without_privilege(
        tmp_path, "-c", "from ecsflock.engine.compiled import cache as c; print(c.writable_folder())"
    )
    assert done.returncode == 0, done.stderr
    assert "ecsflock" in done.stdout and str(read_only) not in done.stdout


def test_saving_over_a_file_that_windows_has_open_is_refused_and_leaves_it_whole(tmp_path, monkeypatch):
    def in_use(draft, path):
        raise PermissionError(13, "Access is denied", str(draft))

    sim, path = ef.Simulation(), tmp_path / "game.save"
    sim.save(path)
    earlier = path.read_bytes()
    sim.spawn(sim.add_flock("late"), 3)
    if sys.platform != "win32":  # elsewhere an open file is no hindrance
        monkeypatch.setattr(Path, "replace", in_use)
    with path.open("rb"), pytest.raises(PermissionError, match=r"game\.save: it is open in a program"):
        sim.save(path)
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


def test_a_save_has_the_rights_of_any_new_file(tmp_path):
    ef.Simulation().save(tmp_path / "game.save")
    (tmp_path / "other").touch()
    assert (tmp_path / "game.save").stat().st_mode == (tmp_path / "other").stat().st_mode


def test_a_save_does_not_say_when_or_on_what_platform_it_was_made():
    with zipfile.ZipFile(io.BytesIO(ef.Simulation().snapshot())) as archive:
        assert {(member.create_system, member.date_time[0]) for member in archive.infolist()} == {(3, 1980)}
