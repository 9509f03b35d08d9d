import math

import esper
import numpy as np
import pytest
from helpers import formed, only_rules, play, settle, slot_error

import ecsflock as ef


def test_classroom_gives_the_worked_example():
    sim = ef.Simulation(model="classroom")
    flock = sim.add_flock("a")
    sim.spawn(flock, positions=[(0, 0), (6, 0), (0, 50)], velocities=[(60, 0), (0, 60), (-60, 0)])
    esper.process(1 / 60)
    np.testing.assert_allclose(
        flock.velocities / 60, [(-4.3575, 0.1875), (5.215, 1.0625), (-0.8575, -0.25)], atol=1e-12
    )


@pytest.mark.parametrize("dims", [2, 3])
def test_classroom_agrees_with_its_formulas(dims):
    rng = np.random.default_rng(dims)
    p, v = rng.uniform(0, 200, (60, dims)), rng.normal(0, 3, (60, dims))
    sim = ef.Simulation((200,) * dims, "open", model="classroom")
    sim.spawn(flock := sim.add_flock("a"), positions=p, velocities=60 * v)
    for _ in range(20):
        esper.process(1 / 60)
        apart = p[:, None] - p
        squared = (apart**2).sum(axis=2, keepdims=True)
        v = v - 0.01 * (p - p.mean(axis=0))
        v = v + (apart * (squared <= 100)).sum(axis=1)
        v = v - 0.125 / len(p) * ((v[:, None] - v) * (squared <= 10_000)).sum(axis=1)
        p = p + v
    np.testing.assert_allclose(flock.positions, p, atol=1e-6)


def scaled(vector, length):
    return vector * (length / (np.linalg.norm(vector) or 1))


def woodcock_step(positions, velocities, flocks):
    positions, after = positions + velocities, []
    for i, (here, velocity) in enumerate(zip(positions, velocities, strict=True)):
        others = sorted((j for j in range(len(positions)) if j != i), key=lambda j: math.dist(positions[j], here))
        mates = [j for j in others if flocks[j] == flocks[i] and math.dist(positions[j], here) <= 8]
        enemies = [j for j in others if flocks[j] != flocks[i] and math.dist(positions[j], here) <= 6]
        change, speed = np.zeros(len(here)), np.linalg.norm(velocity)
        if mates:
            d = math.dist(positions[mates[0]], here)
            change += scaled(positions[mates[0]] - here, min(max(d / 3, 0.05), 0.1) * (1 if d > 3 else -1))
            change += scaled(velocities[mates[0]], 0.05)
            change += scaled(positions[mates].mean(axis=0) - here, 0.05)
        if enemies:
            change += here - positions[enemies[0]]
        if abs(speed - 0.5) > 5e-6:
            change += scaled(velocity, min(max(abs(speed - 0.5), 0.05), 0.1) * (1 if speed < 0.5 else -1))
        velocity = velocity + scaled(change, min(np.linalg.norm(change), 0.1))
        velocity = scaled(velocity, min(np.linalg.norm(velocity), 1))
        velocity[2:] *= 0.1
        after.append(velocity)
    return positions, np.array(after)


@pytest.mark.parametrize("dims", [2, 3])
def test_woodcock_agrees_with_a_plain_reference(dims):
    rng = np.random.default_rng(dims)
    positions, velocities = rng.uniform(0, 30, (40, dims)), rng.uniform(-0.5, 0.5, (40, dims))
    sim = ef.Simulation((30,) * dims, "open", model="woodcock")
    for name, half in (("a", slice(20)), ("b", slice(20, None))):
        sim.spawn(flock := sim.add_flock(name), positions=positions[half], velocities=60 * velocities[half])
        flock.rules["jitter"].enabled = False
    for _ in range(12):
        esper.process(1 / 60)
        positions, velocities = woodcock_step(positions, velocities, np.arange(40) // 20)
        np.testing.assert_allclose(sim.boids.position, positions, atol=1e-4)
        np.testing.assert_allclose(sim.boids.velocity, 60 * velocities, atol=1e-3)


def birds(count=120, **settings):
    sim = ef.Simulation((3000, 3000, 3000), "open", model="reynolds", seed=1)
    flock = sim.add_flock("birds", **settings)
    sim.spawn(flock, count, at=(0, 0, 0))
    return sim, flock


def test_reynolds_grants_no_more_than_the_limit_and_serves_avoidance_first():
    sim, flock = birds()
    sim.add(ef.Migration((900, 0, 0)))
    totals = []
    for entity in flock.entities:
        sim.watch(entity)
        esper.process()
        totals.append(sum(map(np.linalg.norm, sim.forces.values())))
    assert 399 < max(totals) < 400.01
    pair = sim.spawn(flock, positions=[(0, 2000, 0), (2, 2000, 0)], velocities=[(0, 80, 0), (0, -80, 0)])
    sim.watch(pair[0])
    esper.process()
    forces = sim.forces
    assert forces.pop("separation") == pytest.approx((-400, 0, 0), abs=0.01)
    assert np.abs(list(forces.values())).max() < 0.01


def test_reynolds_ignores_a_boid_out_of_range():
    def after_a_step(*others):
        with ef.Simulation((500, 500, 500), "open", model="reynolds") as sim:
            points = [(0, 0, 0), (20, 10, 5), *others]
            sim.spawn(
                flock := sim.add_flock("a"), positions=points, velocities=[(50, 0, 0)] + [(0, 50, 0)] * len(points[1:])
            )
            esper.process()
            return tuple(flock.velocities[0])

    assert after_a_step((0, 0, -50.1)) == after_a_step()
    assert after_a_step((0, 0, -49.9)) != after_a_step()


def test_reynolds_has_no_leader():
    sim, flock = birds(24)
    sim.add(ef.Migration((1e5, 0, 0)))
    play(5)
    snapshot, groups = sim.snapshot(), ef.Measures(flock).groups
    for index in range(24):
        sim.restore(snapshot)
        esper.delete_entity(flock.entities[index])
        play(2, 1 / 30)
        assert ef.Measures(flock).groups <= groups <= 2
        assert ef.Measures(flock).polarization > 0.95


@pytest.mark.parametrize("side", [1, -1])
def test_birds_bank_towards_the_inside_of_a_turn(side):
    sim = ef.Simulation((500, 500, 500), "open", model="reynolds")
    sim.spawn(sim.add_flock("a"), positions=[(0, 0, 0)], velocities=(80, 0, 0))
    play(0.5)
    assert sim.boids.bank[0] == 0
    sim.add(ef.Migration((0, 500 * side, 0)))
    play(0.6)
    assert sim.boids.bank[0] * side > 0.2


def test_birds_steer_past_a_sphere():
    sim = ef.Simulation((500, 500, 500), "open", model="reynolds")
    sim.spawn(flock := sim.add_flock("a"), 30, at=(-300, 0, 0), facing=0)
    sim.add_obstacle(ef.Circle((0, 0, 0), 70))
    for _ in range(480):
        esper.process()
        assert np.linalg.norm(flock.positions, axis=1).min() > 75.01
    assert np.median(flock.positions[:, 0]) > 70


@pytest.mark.parametrize("model", ["formation", "reynolds", "woodcock"])
def test_a_formation_climbs_to_its_goal_in_any_model(model):
    sim = ef.Simulation((900, 900, 600), model=model)
    flock = formed(sim, ef.Vee(), 7, (200, 200, 100))
    flock.move_to((600, 500, 400))
    play(4)
    assert (sim.boids.heading[:, 2] > 0.2).all()
    settle(flock)
    assert flock.center == pytest.approx((600, 500, 400), abs=0.01) and slot_error(flock) < 0.1


def test_what_works_only_in_the_plane_says_so():
    sim = ef.Simulation((100, 100, 100))
    flat = [ef.Wall((0, 0), (1, 1)), ef.Polygon([(0, 0), (1, 0), (0, 1)]), ef.TileMap([[1]], 1), ef.Circle((0, 0), 1)]
    for obstacle in flat:
        with pytest.raises(ValueError, match="only in the plane"):
            sim.add_obstacle(obstacle)
    with pytest.raises(ValueError, match="only in the plane"):
        sim.add_flock("a", formation=ef.Along([(0, 0), (50, 0)]))
    assert not sim.flocks and not sim.obstacles


def test_measures_tell_a_mill_from_a_stream():
    sim = ef.Simulation()
    angles = np.arange(60) * math.tau / 60
    ring = np.column_stack([np.cos(angles), np.sin(angles)])
    mill, stream, empty = map(sim.add_flock, ("mill", "stream", "empty"))
    sim.spawn(mill, positions=200 * ring, velocities=ring[:, ::-1] * (-1, 1))
    sim.spawn(stream, positions=[(x, y) for x in (0, 30, 500, 530) for y in (-15, 15)], velocities=(5, 0))
    only_rules(mill)

    def figures(flock):
        measures = ef.Measures(flock)
        return (
            measures.polarization,
            measures.milling,
            measures.nearest_distance,
            measures.groups,
            measures.slot_error,
        )

    assert figures(mill) == pytest.approx((0, 1, 400 * math.sin(math.pi / 60), 1, 0), abs=1e-6)
    assert figures(stream) == pytest.approx((1, 0, 30, 2, 0), abs=1e-6)
    assert figures(empty) == (0, 0, 0, 0, 0)
    stream.formation = ef.Square()
    esper.process()
    assert ef.Measures(stream).slot_error > 200
