"""The command line."""

import csv
import itertools
import json
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
import tomli_w

import ecsflock as ef
from ecsflock import cli
from ecsflock.demo import display
from ecsflock.scenarios import shipped


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ending:
            cli.main(list(arguments))
        printed = capsys.readouterr()
        return SimpleNamespace(code=ending.value.code, out=printed.out, err=printed.err)

    return run


@pytest.mark.parametrize(("option", "answer"), [("--help", "record"), ("--version", ef.__version__)])
def test_help_and_version_import_nothing_heavy(option, answer):
    arguments = [sys.executable, "-X", "importtime", "-m", "ecsflock", option]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert answer in done.stdout and "typer" in imported
    assert not imported & {"numpy", "numba", "pyglet", "pydantic", "scipy"}


def test_list_gives_each_scene_and_its_description(command):
    assert dict(line.split(maxsplit=1) for line in command("list").out.splitlines()) == shipped()


def test_run_prints_only_json_and_agrees_with_the_library(command):
    done = command("run", "opening", "--seconds", "20", "--json")
    report, sim = json.loads(done.out), ef.Simulation.from_scenario("opening")
    for _ in range(1200):
        sim.step()
    red = report["flocks"]["red"]
    assert (done.code, report["time"], report["steps"]) == (0, 20, 1200)
    assert (red["count"], red["state"], tuple(red["center"])) == (42, "arrived", sim.flocks["red"].center)
    assert report["events"][-1]["event"] == "flock_arrived"


def test_events_of_single_boids_are_counted_by_flock(command):
    events = json.loads(command("run", "circle-swap", "--seconds", "15", "--json").out)["events"]
    assert sum(each["count"] for each in events if (each["event"], each["flock"]) == ("boid_arrived", "red")) == 8


def test_long_work_shows_progress_on_stderr(command, monkeypatch):
    ticks = itertools.count()
    monkeypatch.setattr("rich.console.monotonic", lambda: next(ticks))
    done = command("run", "opening", "--seconds", "1", "--json")
    assert "Running: " in done.err and "of 60)" in done.err
    assert json.loads(done.out)["steps"] == 60


def test_tracks_hold_the_start_the_samples_and_the_end_in_either_format(command, tmp_path):
    for name in ("tracks.npz", "tracks.csv"):
        done = command("run", "squadron", "--seconds", "1.1", "--every", "0.5", "--json", "--out", name)
    tracks = np.load(tmp_path / "tracks.npz")
    assert tracks["time"].tolist() == [0, 0.5, 1, 1.1] and set(tracks["flock"]) == {"squadron"}
    center = json.loads(done.out)["flocks"]["squadron"]["center"]
    np.testing.assert_allclose(tracks["position"][-1].mean(axis=0), center)
    header, *rows = csv.reader((tmp_path / "tracks.csv").read_text().splitlines())
    assert header == ["time", "flock", "entity", "x", "y", "z", "vx", "vy", "vz"]
    motion = np.concatenate([tracks["position"], tracks["velocity"]], axis=2).reshape(-1, 6)
    np.testing.assert_array_equal(np.array([row[3:] for row in rows], float), motion)


def test_a_flocks_name_stays_text_in_a_spreadsheet(command, tmp_path):
    plain = ["red", 'a, "b"\nc', "été", "marines"]
    risky = ["=1+1", "007", "-x", "@a", "+1", "\t=1", "1e5", "TRUE", "Mar 1", "'quoted"]
    flocks = [{"name": name, "count": 1} for name in plain + risky]
    (tmp_path / "names.toml").write_bytes(tomli_w.dumps({"flocks": flocks}).encode())
    command("run", "names.toml", "--seconds", "0", "--out", "names.csv")
    with (tmp_path / "names.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["flock"] for row in csv.DictReader(file)] == plain + [f"'{name}" for name in risky]


def test_a_failed_write_leaves_the_earlier_file_whole(command, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    (tmp_path / "tracks.csv").write_text("earlier")
    monkeypatch.setattr("os.fsync", disk_full)
    done = command("run", "opening", "--seconds", "0", "--out", "tracks.csv")
    assert done.code == 1 and "No space left" in done.err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("run bad.toml", "bad.toml: flocks[0].cuont: unknown key 'cuont'; did you mean 'count'?"),
        ("bad.toml", "did you mean 'count'?"),
        ("record bad.toml -o out.gif", "did you mean 'count'?"),
        ("run mase", "did you mean 'maze'?"),
        ("run gone.toml", "gone.toml: cannot read it"),
        ("run maze --seconds nan", "--seconds"),
        ("run maze --seconds -1", "--seconds"),
        ("run maze --out tracks.txt", ".npz or .csv"),
        ("run maze --out nowhere/tracks.csv", "no folder nowhere"),
        ("run flock --seconds 9000 --out tracks.npz", "raise --every"),
        ("record maze -o out.gif --size big", "like 960x540"),
        ("--behavior gone.py", "gone.py"),
    ],
)
def test_a_mistake_gets_one_message_and_a_failing_exit(arguments, reason, command, tmp_path):
    (tmp_path / "bad.toml").write_text('[[flocks]]\nname = "a"\ncuont = 3')
    done = command(*arguments.split())
    assert done.code and not done.out and done.err.count(reason) == 1
    assert [file.name for file in tmp_path.iterdir()] == ["bad.toml"]


def test_with_no_display_the_demo_says_so_and_prints_what_happened(command, monkeypatch):
    monkeypatch.setattr(display, "has_display", lambda: False)
    done = command()
    first, *rest = done.out.splitlines()
    assert done.code == 0 and "no display" in first
    assert rest[-3].endswith(" s  red: arrived") and "red: 42 boids, arrived" in rest[-1]


def test_without_the_extra_the_demo_names_it(command, monkeypatch):
    monkeypatch.setattr(display, "has_display", lambda: True)
    monkeypatch.setitem(sys.modules, "imgui_bundle", None)
    done = command("maze")
    assert done.code == 1 and 'pip install ".[demo]"' in done.err


@pytest.mark.parametrize(
    ("steer", "code", "printed"),
    [
        ("return (0, 900)", 0, "center (0, 9"),
        ("return 1 / 0", 1, "ecsflock: rules.py, line 4: ZeroDivisionError"),
        ("return (", 1, "ecsflock: rules.py, line 4: SyntaxError"),
    ],
)
def test_with_no_display_a_behavior_file_still_acts(steer, code, printed, command, monkeypatch, tmp_path):
    monkeypatch.setattr(display, "has_display", lambda: False)
    (tmp_path / "rules.py").write_text(
        f"import ecsflock\nclass Gale(ecsflock.Behavior):\n  def steer(self, boids):\n    {steer}"
    )
    (tmp_path / "one.toml").write_text('[[flocks]]\nname = "a"\npositions = [[0, 0]]\nrules.cruise = false')
    done = command("one.toml", "--behavior", "rules.py")
    assert done.code == code and printed in done.out + done.err


def test_with_a_display_the_window_is_given_the_scenario_and_the_file(command, monkeypatch, tmp_path):
    opened = []
    monkeypatch.setattr(display, "has_display", lambda: True)
    monkeypatch.setattr(cli, "find_spec", lambda name: True)
    window = SimpleNamespace(run_window=lambda scenario, file: opened.append((scenario, file and file.name)))
    monkeypatch.setitem(sys.modules, "ecsflock.demo.app", window)
    (tmp_path / "rules.py").touch()
    for arguments in ([], ["maze"], ["demo", "maze"], ["--behavior", "rules.py"]):
        assert command(*arguments).code == 0
    assert opened == [("opening", None), ("maze", None), ("maze", None), ("opening", "rules.py")]
