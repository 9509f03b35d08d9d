"""Imports run downward and in no circle, and an editor can help with every public name."""

import ast
import inspect
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest
from programs import run_python

import ecsflock as ef

ROOT = Path(__file__).parents[1]
TOPS = ("ecsflock", "systems", "components")
FLOORS = ["ecsflock.engine", "ecsflock.components", "ecsflock.systems", "ecsflock"]


def module_of(file):
    parts = file.relative_to(ROOT).with_suffix("").parts
    return ".".join(("ecsflock",) * (parts[0] != "ecsflock") + parts)


FILES = {module_of(file): file for top in TOPS for file in (ROOT / top).rglob("*.py")}


def imports_of(module):
    """Our own modules, wherever in the file they are imported."""
    for node in ast.walk(ast.parse(FILES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            choices = [(f"{source}.{each.name}", source) for each in node.names]
        else:
            choices = [(each.name,) for each in node.names] if isinstance(node, ast.Import) else []
        for names in choices:
            yield from [file for name in names for file in (name, f"{name}.__init__") if file in FILES][:1]


IMPORTS = {module: set(imports_of(module)) - {module} for module in FILES}


def floor_of(module):
    return next(height for height, floor in enumerate(FLOORS) if module.startswith(floor + "."))


def test_no_floor_imports_from_one_above():
    assert "ecsflock.systems.__init__" in IMPORTS["ecsflock.simulation"]
    assert not [(a, b) for a, imported in IMPORTS.items() for b in imported if floor_of(b) > floor_of(a)]


@pytest.mark.parametrize("depth", range(2, 6))
def test_no_files_or_folders_import_each_other_in_a_circle(depth):
    """At each depth, a folder counts as one with all that is in it."""
    graph = {}
    for module, imported in IMPORTS.items():
        here = tuple(module.split(".")[:depth])
        graph.setdefault(here, set()).update({tuple(other.split(".")[:depth]) for other in imported} - {here})
    TopologicalSorter(graph).prepare()


def undocumented_in(kind):
    """Its methods, properties and attributes. An override may leave it to the one that it overrides."""
    for owner in kind.__mro__:
        for name, member in vars(owner).items() if owner.__module__.startswith("ecsflock") else ():
            has_text = any(getattr(vars(base)[name], "__doc__", None) for base in kind.__mro__ if name in vars(base))
            is_slot = inspect.ismemberdescriptor(member)
            if hasattr(member, "__get__") and not (name.startswith("_") or is_slot or has_text):
                yield f"{owner.__name__}.{name}"


def test_every_public_name_has_a_docstring():
    public = [getattr(ef, name) for name in ef.__all__]
    assert not [each.__name__ for each in public if not each.__doc__ or each.__doc__.startswith(each.__name__ + "(")]
    assert not sorted({name for each in public if inspect.isclass(each) for name in undocumented_in(each)})


GAME = """
import ecsflock as ef

class Fear(ef.Data):
    level: float = 0

sim = ef.Simulation((800, 600), edges="wrap")
flock = sim.add_flock("red", ef.Echelon(side="left"), max_speed=3, turn="wheel", color="crimson")
flock.turn = "reform"
flock.max_speed = 2 * flock.max_speed + sim.boids[Fear].level + Fear(level=1).level + ef.sin(1.0)
"""
MISTAKES = [
    'sim.add_flock("blue", max_sped=3)',
    'flock.turn = "weel"',
    'flock.max_speed = "fast"',
    "flock.max_sped = 3",
    'ef.Simulation((800, 600), edges="wrapp")',
    'ef.Simulation(model="reynols")',
    'ef.Echelon(side="lef")',
    "sim.boids[Fear].levle",
    "sim.boids.postion",
    "Fear(levle=1)",
]


def test_a_type_checker_refuses_each_slip_and_nothing_else(tmp_path):
    (game := tmp_path / "game.py").write_text(GAME + "\n".join(MISTAKES))
    check = f"from mypy import api; print(api.run(['--follow-imports=silent', {str(game)!r}, *{list(TOPS)}])[0])"
    errors = [line for line in run_python(ROOT, "-c", check).splitlines() if ": error:" in line]
    first = GAME.count("\n") + 1
    assert {line.split(":")[1] for line in errors} == {str(first + n) for n in range(len(MISTAKES))}, errors
