"""Reading scenario files, and building from them."""

# ruff: noqa: F811  (fixtures are imported)

import codecs
import re
from pathlib import Path

import esper
import numpy as np
import pytest
from helpers import play, position
from scenario_files import SQUAD, file, load, positions_after_a_while  # noqa: F401

import ecsflock as ef
from ecsflock.scenarios import ScenarioError, read

EXAMPLE = """\
[world]
size = [1280, 720]
edges = "wrap"
seed = 1

[[flocks]]
name = "red"
count = 60
formation = { shape = "wedge", spacing = 20 }
orders = [{ to = [900, 400] }]
"""


def test_a_file_gives_the_same_run_as_the_calls_that_it_stands_for(load):
    loaded = positions_after_a_while(load(EXAMPLE))
    sim = ef.Simulation((1280, 720), "wrap", seed=1)
    red = sim.add_flock("red", formation=ef.Wedge(spacing=20))
    sim.spawn(red, 60)
    red.move_to((900, 400))
    np.testing.assert_array_equal(loaded, positions_after_a_while(sim))


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + EXAMPLE.encode(),
        EXAMPLE.replace("\n", "\r\n"),
        EXAMPLE.replace("wedge", "Wedge").replace("wrap", "WRAP").replace("count", "Count"),
        EXAMPLE.replace("60", "60.0").replace("seed = 1", "seed = 1.0"),
        EXAMPLE.replace("red", "rouge écarlate").rstrip(),
    ],
    ids=["bom", "crlf", "capitals", "floats", "accents"],
)
def test_a_file_as_people_save_it_gives_the_same_run(saved, file, load):
    messy = ef.Simulation.from_scenario(file(saved, "scènes d'été/défilé.toml"))
    np.testing.assert_array_equal(positions_after_a_while(messy), positions_after_a_while(load(EXAMPLE)))


@pytest.mark.parametrize(
    ("old", "new", "key", "mend"),
    [
        ("[world]", "[wrld]", "wrld", "did you mean 'world'"),
        ("count", "cuont", "flocks[0].cuont", "did you mean 'count'"),
        ("count = 60", "max_sped = 3", "flocks[0].max_sped", "did you mean 'max_speed'"),
        ('"wedge"', '"wegde"', "flocks[0].formation.shape", "did you mean 'wedge'"),
        ("shape =", "shap =", "flocks[0].formation.shap", "did you mean 'shape'"),
        ("spacing", "spaceing", "flocks[0].formation.spaceing", "did you mean 'spacing'"),
        ("spacing = 20", "spacing = -1", "flocks[0].formation", "spacing must be positive"),
        ('"wrap"', '"warp"', "world.edges", "did you mean 'wrap'"),
        ("60", "60.5", "flocks[0].count", "whole number"),
        ("60", "true", "flocks[0].count", "must be a number"),
        ("60", '"60"', "flocks[0].count", "must be a number"),
        ("60", "1e9", "flocks[0].count", "1,000,000"),
        ("60", "60\nradius = nan", "flocks[0].radius", "finite"),
        ("60", '60\ncolor = "crimsn"', "flocks[0].color", "did you mean 'crimson'"),
        ("60", "60\nrules = { seperation = 2 }", "flocks[0].rules.seperation", "did you mean 'separation'"),
        ("60", "60\ntargets = [[1, 2]]", "flocks[0].targets", "1 targets for 60 boids"),
        ("60", "60\npositions = [[1, 2]]", "flocks[0]", "positions"),
        ("seed = 1", "dt = 16", "world.dt", "not milliseconds"),
        ('name = "red"', "", "flocks[0].name", "missing"),
        ("[[flocks]]", "[flocks]", "flocks", "double brackets"),
        ("400]", "400, 5]", "flocks[0].orders[0].to", "must be 2 numbers"),
        ("400]", "400], halt = true", "flocks[0].orders[0].halt", "separate orders"),
        ("to = [900, 400]", "time = 9, facing = 1", "flocks[0].orders[0].facing", "without to"),
        ("to = [900, 400]", 'time = 9, follow = "rde"', "flocks[0].orders[0].follow", "did you mean 'red'"),
        ("}]", '}]\n[[flocks]]\nname = "red"', "flocks[1].name", "already a flock"),
        ("}]", '}]\n[[behaviors]]\nkind = "seek"', "behaviors[0].target", "missing"),
        ("}]", '}]\n[[behaviors]]\nkind = "seek"\ntarget = "rd"', "behaviors[0]", "did you mean 'red'"),
        ("}]", '}]\n[[behaviors]]\nkind = "os.system"', "behaviors[0].kind", "the choices are seek"),
        ('"wedge"', '"along", points = ["00", "99"]', "flocks[0].formation.points[0]", "finite numbers"),
        ("60", "60\nbody = { radius = true }", "flocks[0].body.radius", "must be a number"),
        ("}]", '}]\n[[obstacles]]\nshape = "circle"\ncenter = [1, 2]\nradius = 0', "obstacles[0]", "radius"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_key_and_leaves_nothing_behind(old, new, key, mend, file):
    bystander, path = esper.create_entity(ef.Position(1, 2)), file(EXAMPLE.replace(old, new))
    with pytest.raises(ScenarioError) as refusal:
        ef.Simulation.from_scenario(path)
    assert str(refusal.value).startswith(f"{path}: {key}: ")
    assert mend in str(refusal.value)
    assert list(esper.get_entities()) == [bystander]
    ef.Simulation()  # would be refused if the other's systems were still there


def test_a_refused_scenario_leaves_no_new_world(load):
    with pytest.raises(ScenarioError):
        load(SQUAD + "rules = { typo = 1 }", world="elsewhere")
    assert "elsewhere" not in esper.list_worlds()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "empty"),
        ("[world\n", "line 1"),
        ('\ntitle = "café"'.encode("latin-1"), "line 2 is not UTF-8"),
        ("#" * (4 * 2**20 + 1), "the limit is 4 MB"),
        ("a = " + "[" * 100_000, "nested too deeply"),
        ("a." * 500_000 + "a = 1", "nested too deeply"),
        ('[[flocks]]\nname = "a"\n' * 5001, "the limit is 5,000"),
        ('[[flocks]]\nname = "a"\ncount = 600000\n' * 2, "the limit is 1,000,000"),
        (f'[[flocks]]\nname = "a"\nat = "{"x" * 100_000}"', "must be 2 numbers"),
    ],
    ids=["empty", "syntax", "latin-1", "large", "lists", "keys", "flocks", "boids", "long value"],
)
def test_a_file_that_is_unreadable_or_over_a_limit_gets_one_short_message(text, reason, file):
    with pytest.raises(ScenarioError, match=reason) as refusal:
        read(path := file(text))
    assert str(path) in str(refusal.value) and len(str(refusal.value)) < 700


def test_a_name_that_is_neither_file_nor_scene_gets_the_nearest_scene(tmp_path):
    with pytest.raises(ScenarioError, match="did you mean 'murmuration'"):
        read("murmeration")
    with pytest.raises(ScenarioError, match=r"gone\.toml: cannot read it"):
        read(tmp_path / "gone.toml")
    assert read("Circle_Swap").title == "Circle swap"


def test_members_can_be_placed_ranked_and_set_apart(load):
    sim = load(
        """
        [[flocks]]
        name = "guard"
        positions = [[0, 0], [0, 50]]
        velocities = [3, 4]
        targets = "king"
        stop_within = 30
        spawns = [{ positions = [[9, 99]], rank = 2, body = { radius = 8 }, targets = [[5, 5]] }]

        [[flocks]]
        name = "king"
        positions = [[200, 0]]
        kinematic = true
        """
    )
    (first, _, captain), (king,) = sim.flocks["guard"].entities, sim.flocks["king"].entities
    assert sim.flocks["guard"].velocities.tolist() == [[3, 4], [3, 4], [0, 0]]
    assert esper.component_for_entity(captain, ef.FlockMember).rank == 2
    assert esper.component_for_entity(captain, ef.Body).radius == 8
    play(4)
    assert position(king).tolist() == [200, 0]
    assert np.linalg.norm(position(first) - position(king)) < 35
    np.testing.assert_allclose(position(captain), (5, 5), atol=0.5)


def test_orders_given_together_queue_unless_told_not_to(load):
    with load(SQUAD + "orders = [{ to = [100, 0] }, { to = [100, 100] }]") as sim:
        assert sim.flocks["red"].waypoints == [(100, 0), (100, 100)]
    sim = load(SQUAD + "orders = [{ to = [100, 0] }, { to = [100, 100], queue = false }]")
    assert sim.flocks["red"].waypoints == [(100, 100)]


def test_each_timed_order_is_given_at_its_time(load, dt):
    sim = load(
        SQUAD
        + """orders = [
            { time = 1, to = [900, 0], speed = 20 },
            { time = 2, formation = "HollowSquare", max_speed = 50, rules = { alignment = false } },
            { time = 3, patrol = [[0, 300], [300, 300]] },
            { time = 4, halt = true },
            { time = 5, follow = "king", distance = 40 },
            { time = 6, release = true },
        ]
        [[flocks]]
        name = "king"
        positions = [[-500, 0]]
        """
    )
    red, seen = sim.flocks["red"], {}

    def note():
        state = type(red.formation), tuple(red.waypoints), red.max_speed, red.rules["alignment"].enabled
        seen.setdefault(state, round(sim.time, 6))

    note()
    play(6.5, dt, note)
    assert seen == {
        (ef.Square, (), 100, True): 0,
        (ef.Square, ((900, 0),), 100, True): 1,
        (ef.HollowSquare, ((900, 0),), 50, False): 2,
        (ef.HollowSquare, ((0, 300), (300, 300)), 50, False): 3,
        (ef.HollowSquare, (), 50, False): 4,
        (ef.HollowSquare, (sim.flocks["king"].entities[0],), 50, False): 5,
        (type(None), (), 50, False): 6,
    }


def test_orders_repeat_and_are_given_once_a_round_even_when_paused_or_restored(load):
    sim = load(SQUAD + "repeat = 1\norders = [{ to = [9e3, 0], queue = true }, { time = 0.5, color = 'red' }]")
    red, start = sim.flocks["red"], sim.snapshot()
    for _ in range(2):
        assert len(red.waypoints) == 1 and "color" not in red.settings
        play(1)
        esper.process(0)
        play(1.2)
        assert len(red.waypoints) == 3 and red.color == (255, 0, 0, 255)
        sim.restore(start)


def test_orders_for_a_flock_that_is_gone_are_dropped(load):
    sim = load(SQUAD + "orders = [{ time = 0.1, to = [100, 0] }]")
    sim.remove_flock("red")
    play(0.2)
    assert not sim.flocks


def test_every_file_in_the_manual_loads(load):
    manual = Path(__file__).parents[2] / "docs" / "scenarios.md"
    files = re.findall(r"```toml\n(.*?)```", manual.read_text(), re.DOTALL)
    assert files[0] == EXAMPLE
    for text in files:
        with load(text) as sim:
            sim.step()
            assert len(sim.boids)
