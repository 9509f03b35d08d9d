"""Each shipped scene shows what it is there to show."""

from pathlib import Path

import numpy as np
from helpers import Closest, Heard, Walked, play, settle, slot_error

import ecsflock as ef
from ecsflock import scenarios

scene = ef.Simulation.from_scenario


def test_every_scene_is_listed_described_and_tested_here():
    files, listed = Path(scenarios.__file__).parent.glob("*.toml"), scenarios.shipped()
    assert {file.stem for file in files} == set(listed)
    assert next(iter(listed)) == "opening" and all(listed.values())
    for name in listed:
        assert any(test.startswith(f"test_{name.replace('-', '_')}_") for test in globals()), name


def test_opening_marches_a_square_through_its_waypoints():
    red, passed = scene("opening").flocks["red"], Heard("flock_waypoint")
    goal = red.waypoints[-1]
    settle(red)
    assert (red.state, len(passed), type(red.formation)) == ("arrived", 2, ef.Square)
    np.testing.assert_allclose(red.center, goal, atol=1)


def test_flock_gathers_and_lines_up_with_its_own_kind():
    sim = scene("flock")

    def like_neighbors():
        boids = sim.boids
        near = boids.neighbors(k=3)
        agreement = (boids.heading[near.i] * boids.heading[near.j]).sum(axis=1)
        return (boids.flock[near.i] == boids.flock[near.j]).mean(), agreement.mean()

    assert max(like_neighbors()) < 0.5
    play(12)
    assert min(like_neighbors()) > 0.85


def test_parade_completes_each_shape_and_starts_over():
    company, shown = scene("parade").flocks["company"], []

    def note():
        if not company.busy and shown[-1:] != [company.formation] and slot_error(company) < 0.5:
            shown.append(company.formation)

    play(56, 1 / 30, note)
    assert len(shown) == 11 and shown[-2:] == shown[:2]
    assert len({type(shape) for shape in shown}) >= 8


def test_pass_narrows_the_block_and_forms_it_again():
    legion = scene("pass").flocks["legion"]
    width, in_the_gap = np.ptp(legion.positions[:, 1]), []
    play(1)
    settle(legion, each=lambda: in_the_gap.extend(y for x, y in legion.positions if 590 < x < 700))
    assert np.ptp(in_the_gap) < 90 < width
    assert legion.state == "arrived" and legion.positions[:, 0].min() > 800
    assert abs(np.ptp(legion.positions[:, 1]) - width) < 1


def test_valley_gives_each_flock_its_own_way():
    sim = scene("valley")
    tracks = {name: [] for name in sim.flocks}

    def note():
        for name, flock in sim.flocks.items():
            tracks[name].append(flock.positions)
            assert sim.is_free(flock.positions, flock.radius, flock).all()

    play(27, 1 / 30, note)
    garrison, raiders, boats, geese = (np.concatenate(track) for track in tracks.values())
    assert sim.flocks["garrison"].state == sim.flocks["raiders"].state == "arrived"
    assert garrison[abs(garrison[:, 0] - 380) < 50, 1].min() > 390, "the road, and not the forest"
    assert garrison[abs(garrison[:, 0] - 980) < 5, 1].max() < 375 < 560 < raiders[abs(raiders[:, 0] - 980) < 5, 1].min()
    assert np.ptp(boats[:, 1]) > 550 and not sim.is_free(geese).all()


def test_maze_is_solved_the_long_way_without_entering_a_wall():
    sim = scene("maze")
    scouts, (walls,) = sim.flocks["scouts"], sim.obstacles.values()
    walked = Walked(scouts)

    def check():
        walked()
        assert not walls.covers(scouts.positions).any()

    play(1)
    settle(scouts, each=check)
    assert scouts.state == "arrived" and scouts.center[0] > 1100
    assert walked.distances.min() > 2000


def test_circle_swap_takes_everyone_across_without_overlap():
    sim, arrived = scene("circle-swap"), Heard("boid_arrived")
    opposite = np.subtract(sim.size, sim.boids.position)
    play(15, each=(closest := Closest(sim)))
    assert len(set(arrived)) == 48
    np.testing.assert_allclose(sim.boids.position, opposite, atol=1)
    assert closest.distance > 0.95 * 14


def test_school_parts_round_the_pillar_and_joins_again():
    sim = scene("school")
    fish, pillar = sim.flocks["herring"], next(iter(sim.obstacles.values()))
    side = np.zeros(fish.count)

    def note():
        offsets = fish.positions - pillar.center
        assert np.linalg.norm(offsets, axis=1).min() >= pillar.radius
        abreast = np.abs(offsets[:, 0]) < 5
        side[abreast] = np.sign(offsets[abreast, 1])

    play(7, each=note)
    assert min((side > 0).mean(), (side < 0).mean()) > 0.25
    in_its_wake = np.abs(fish.positions[:, 1] - pillar.center[1]) < pillar.radius
    assert in_its_wake.mean() > 0.6 and ef.Measures(fish).groups <= 2


def test_murmuration_opens_round_the_hawk():
    sim = scene("murmuration")
    starlings, hawk = sim.flocks["starlings"], sim.flocks["hawk"]
    assert (sim.dims, starlings.count) == (3, 20_000)
    densities = []

    def note():
        densities.append([len(sim.in_circle(hawk.center, reach, starlings)) / reach**3 for reach in (40, 220)])

    play(5, 1 / 20, note)
    close, around = np.array(densities).T
    assert around.max() * 220**3 > 2000  # it does fly among them
    assert close.sum() < 0.25 * around.sum()


def test_squadron_keeps_its_vee_while_it_climbs_and_banks():
    sim = scene("squadron")
    squadron, log = sim.flocks["squadron"], []
    play(10, each=lambda: log.append((slot_error(squadron), squadron.center[2], sim.boids.bank.mean())))
    errors, heights, banks = np.array(log).T
    assert isinstance(squadron.formation, ef.Vee) and squadron.state == "marching"
    assert errors.max() < squadron.radius and np.ptp(heights) > 150 and banks.max() > 0.1


def test_reynolds_migrates_past_the_sphere_as_one_flock():
    sim = scene("reynolds")
    boids, sphere, gaps = sim.flocks["boids"], next(iter(sim.obstacles.values())), []
    play(6, each=lambda: gaps.append(np.linalg.norm(boids.positions - sphere.center, axis=1).min()))
    assert sim.model == "reynolds" and min(gaps) >= sphere.radius
    assert boids.center[0] > sphere.center[0] + sphere.radius
    assert ef.Measures(boids).polarization > 0.8


def test_woodcock_keeps_mates_three_apart_and_enemies_farther():
    sim = scene("woodcock")
    for _ in range(300):
        sim.step()
    mates, enemies = (sim.boids.neighbors(k=1, among=among).distance for among in ("flockmates", "enemies"))
    assert sim.model == "woodcock"
    assert 2 < np.median(mates) < 4 and np.median(enemies) > 6


def test_classroom_whirls_round_a_middle_that_stays_put():
    sim = scene("classroom")
    boids = sim.flocks["boids"]
    middle = boids.center
    for _ in range(180):
        sim.step()
    assert sim.model == "classroom" and ef.Measures(boids).milling > 0.6
    np.testing.assert_allclose(boids.center, middle, atol=0.1)
