"""Rays, sight and room; and that asking about the map changes nothing."""

import math

import esper
import numpy as np
import pytest
import shapely
from scipy import ndimage

import ecsflock as ef


def cluttered(rng, count):
    """A simulation, and each obstacle's entity with its shape as shapely has it."""
    sim = ef.Simulation()
    tiles = rng.random((12, 15)) < 0.15
    boxes = [shapely.box(20 * x + 7, 20 * y, 20 * x + 27, 20 * y + 20) for y, x in np.argwhere(tiles)]
    shapes = {sim.add_obstacle(ef.TileMap(tiles, 20, (7, 0))): shapely.union_all(boxes)}
    for center in rng.uniform(0, 600, (count, 2)):
        radius = rng.uniform(3, 30)
        corners = center + rng.uniform(-40, 40, (3, 2))
        obstacle, shape = [
            (ef.Circle(center, radius), shapely.Point(center).buffer(radius, 128)),
            (ef.Wall(*corners[:2], thickness=radius), shapely.LineString(corners[:2]).buffer(radius / 2, 128)),
            (ef.Polygon(corners), shapely.Polygon(corners)),
        ][rng.integers(3)]
        shapes[sim.add_obstacle(obstacle)] = shape
    return sim, shapes


@pytest.mark.parametrize("count", [2, 60])
@pytest.mark.parametrize("radius", [0, 7])
def test_answers_agree_with_shapely(count, radius):
    rng = np.random.default_rng(count)
    sim, shapes = cluttered(rng, count)
    solid = shapely.union_all(list(shapes.values()))
    starts, ends = rng.uniform(-50, 650, (2, 300, 2))
    gaps = shapely.distance(solid, shapely.points(starts))
    is_sure = np.abs(gaps - radius) > 0.02 * radius if radius else slice(None)
    np.testing.assert_array_equal(sim.is_free(starts, radius)[is_sure], (gaps > radius)[is_sure])
    lines = shapely.linestrings(np.stack([starts, ends], axis=1))
    np.testing.assert_array_equal(sim.line_of_sight(starts, ends), ~shapely.intersects(solid, lines))
    grown = solid.buffer(radius, 128)
    for start, end, line in zip(starts[gaps > radius], ends[gaps > radius], lines[gaps > radius], strict=True):
        hit = sim.raycast(start, end, radius)
        assert (hit is not None) == grown.intersects(line)
        if hit:
            assert hit.distance == pytest.approx(shapely.Point(start).distance(grown.intersection(line)), abs=0.1)
            assert shapes[hit.entity].boundary.distance(shapely.Point(hit.point)) < 0.01
            stop = start + (end - start) * hit.distance / line.length
            np.testing.assert_allclose(np.add(hit.point, np.multiply(hit.normal, radius)), stop, atol=0.01)
            assert math.hypot(*hit.normal) == pytest.approx(1) and np.dot(hit.normal, end - start) < 0


def test_one_point_gets_one_answer_and_a_flock_brings_its_layer_and_terrain():
    sim = ef.Simulation((400, 400))
    lake = sim.add_obstacle(ef.Circle((200, 200), 50, kind="water"))
    sim.add_obstacle(ef.Circle((100, 200), 20, kind="forest", speed=0.5))
    boats, birds = sim.add_flock("boats", terrain={"water": 1}), sim.add_flock("birds", layer="air")
    assert sim.raycast((0, 200), (400, 200)) == (lake, (150, 200), (-1, 0), 150)
    assert sim.raycast((200, 200), (400, 200)).distance == 0
    assert sim.line_of_sight((0, 200), (400, 200)) is False and sim.is_free((100, 200)) is True
    assert sim.line_of_sight((0, 200), [(140, 200), (160, 200)]).tolist() == [True, False]
    assert not sim.is_free((-1, 200)) and sim.is_free([]).shape == (0,)
    for flock in (boats, birds, "boats"):
        assert sim.raycast((0, 200), (400, 200), flock=flock) is None
        assert sim.line_of_sight((0, 200), (400, 200), flock) and sim.is_free((200, 200), 5, flock)


def test_in_3d_rays_meet_spheres_and_a_route_is_refused():
    sim = ef.Simulation((400, 400, 400))
    ball = sim.add_obstacle(ef.Circle((200, 200, 200), 50))
    assert sim.raycast((200, 200, 0), (200, 200, 400), 10) == (ball, (200, 200, 150), (0, 0, -1), 140)
    assert sim.is_free([(200, 200, 240), (200, 200, 260)]).tolist() == [False, True]
    with pytest.raises(ValueError, match="only in the plane"):
        sim.find_route((0, 0, 0), (9, 9, 9), sim.add_flock("a"))


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda sim: sim.line_of_sight([(0, 0)] * 2, [(1, 1)] * 3), "2 points in a and 3 in b"),
        (lambda sim: sim.is_free((0, math.nan)), "finite"),
        (lambda sim: sim.is_free("here"), "points must be 2 numbers"),
        (lambda sim: sim.raycast((0, 0), (1, 1), -1), "radius must be zero or more"),
        (lambda sim: sim.find_route((0, 0), (1, 1), None), "not a flock"),
        (lambda sim: ef.Circle((0, 0), 1, speed=-1), "0 for solid or from 0.01 to 100"),
        (lambda sim: ef.Circle((0, 0), 1, kind=""), "kind must be a string"),
        (lambda sim: sim.add_flock("a", terrain=["water"]), "a speed for each kind"),
        (lambda sim: sim.add_flock("a").terrain.update(water=1), "assign a new one"),
    ],
)
def test_mistakes_are_named(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake(ef.Simulation())


def test_a_behavior_can_ask():
    sim = ef.Simulation((600, 400))
    sim.add_obstacle(ef.Wall((300, 0), (300, 300)))
    flock = sim.add_flock("a")
    sim.spawn(flock, positions=[(100, 100), (500, 100)])
    answers = []

    class Asks(ef.Behavior):
        def steer(self, boids):
            seen = sim.line_of_sight(boids.position, (50, 100)).tolist()
            answers.append((seen, sim.find_route(*boids.position, flock).length > 550))

    sim.add(Asks())
    sim.step()
    assert answers == [([True, False], True)]


def busy_world(name):
    """Its map takes many steps to prepare, and its searches take several."""
    rng = np.random.default_rng(5)
    noise = ndimage.gaussian_filter(rng.normal(size=(400, 400)), 2)
    noise[:12, :12] = noise[-12:, -12:] = -1
    sim = ef.Simulation((6400, 6400), world=name, auto=False)
    sim.add_obstacle(ef.TileMap(noise > 0.1, 16))
    sim.add_obstacle(ef.Circle((900, 700), 300, kind="bog", speed=0.4))
    sim.add_obstacle(ef.Circle((300, 300), 30))
    squad = sim.add_flock("squad", ef.Square())
    sim.spawn(squad, 12, at=(100, 100))
    squad.move_to((6300, 6300))
    sim.spawn(sim.add_flock("horde", radius=4), 60)
    return sim, rng.uniform(0, 6400, (60, 2))


def play(sim, step, goals):
    """What the game does before a step."""
    tiles, _, rock, *_ = sim.obstacles.values()
    esper.switch_world(sim.world)
    if step in (3, 40):
        for number, entity in enumerate(sim.flocks["horde"].entities):
            esper.add_component(entity, ef.Target(goals[number if number % 2 else step]))
    if step % 7 == 0:
        tiles.set(20 + 3 * step, 30, True)
    if 20 < step < 30:
        rock.move((-12, -12))


def pester(sim, rng):
    a, b = rng.uniform(0, 6400, (2, 2))
    sim.find_route(a, b, rng.choice(["squad", "horde"]))
    sim.raycast(a, b, 3)
    sim.line_of_sight(a, b)
    sim.is_free(a, 20)


@pytest.mark.parametrize("meddling", ["asking", "saving", "rewinding"])
def test_meddling_while_the_map_is_being_prepared_changes_no_later_checksum(meddling):
    (calm, goals), (meddled, _) = busy_world("calm"), busy_world("meddled")
    rng = np.random.default_rng(0)
    for step in range(120):
        if meddling == "asking":
            pester(meddled, rng)
        for sim in (calm, meddled):
            play(sim, step, goals)
        if meddling == "asking":
            pester(meddled, rng)
        elif meddling == "saving" and step % 4 == 1:
            saved = meddled.snapshot()
            meddled.close()
            meddled = ef.Simulation(world="meddled", auto=False)
            meddled.restore(saved)
        elif meddling == "rewinding" and step % 3 == 0:
            checkpoint = meddled.checkpoint()
            for later in range(step + 1, step + 6):
                meddled.step()
                play(meddled, later + 1, goals[::-1])
            meddled.rewind(checkpoint)
        calm.step()
        meddled.step()
        assert calm.checksum() == meddled.checksum(), step
    assert len(calm.flocks["squad"].route)
