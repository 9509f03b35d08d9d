import json
from textwrap import dedent

import esper
import pytest
from programs import need_gl, run_python

import ecsflock as ef

MAKERS = {"pyglet": "pyglet.sprite.Sprite(pyglet.image.create(4, 4), z=7)", "arcade": "arcade.SpriteSolidColor(4, 4)"}
SCENE = """
    import {library}
    import json, math, types, esper, pyglet, ecsflock as ef

    window = pyglet.window.Window(64, 64)
    sim = ef.Simulation(auto=False)
    flock = sim.add_flock("flock")
    for rule in flock.rules.values():
        rule.enabled = False
    names = "bare", "held", "upright", "deleted", "no boid"
    sprites = {{name: {maker} for name in names}}
    kind, Holder, Upright = type(sprites["bare"]), *(type(n, (types.SimpleNamespace,), {{}}) for n in "HU")
    boids = sim.spawn(flock, positions=[(100 * n, 50) for n in range(4)], velocities=(0, 60))
    worn = sprites["bare"], Holder(picture=sprites["held"]), Upright(picture=sprites["upright"])
    for boid, component in zip(boids, [*worn, sprites["deleted"]]):
        esper.add_component(boid, component)
    esper.create_entity(ef.Position(5, 5), sprites["no boid"])
    sim.add(ef.SpriteSystem(kind))
    sim.add(ef.SpriteSystem(Holder, "picture", points=math.pi))
    sim.add(ef.SpriteSystem(Upright, "picture", points=None))

    sim.advance(2 / 60)
    esper.delete_entity(boids[3])
    sim.advance(1.5 / 60)
    print(json.dumps({{name: [*s.position, s.{turn}] for name, s in sprites.items()}}))
"""


@pytest.mark.parametrize(("library", "turn", "depth"), [("pyglet", "rotation", [7]), ("arcade", "angle", [])])
def test_sprites_are_kept_on_their_boids_between_steps(library, turn, depth, tmp_path):
    pytest.importorskip(library)
    need_gl()
    scene = dedent(SCENE).format(library=library, maker=MAKERS[library], turn=turn)
    sprites = json.loads(run_python(tmp_path, "-c", scene))
    # Degrees run clockwise, and the boids fly up.
    assert sprites["bare"] == pytest.approx([0, 52.5, *depth, -90])
    assert sprites["held"] == pytest.approx([100, 52.5, *depth, 90])
    assert sprites["upright"] == pytest.approx([200, 52.5, *depth, 0])
    assert sprites["deleted"] == pytest.approx([300, 51, *depth, -90])
    assert sprites["no boid"] == [0, 0, *depth, 0]


def test_a_sprite_in_place_of_its_class_is_refused():
    with pytest.raises(TypeError, match="class of a component"):
        ef.SpriteSystem(object())


def test_a_component_that_is_no_sprite_is_named():
    class Look:
        pass

    sim = ef.Simulation()
    sim.add(ef.SpriteSystem(Look))
    esper.add_component(sim.spawn(sim.add_flock("flock"), 1)[0], Look())
    with pytest.raises(TypeError, match="the attribute of Look that holds one"):
        esper.process()
