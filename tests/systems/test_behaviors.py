"""The built-in behaviors, in the plane and in space."""

import esper
import numpy as np
import pytest
from helpers import formed, only_rules, play, position, slot_error

import ecsflock as ef

AIMED = [ef.Seek, ef.Flee, ef.Pursue, ef.Evade, ef.FollowLeader]


class Scene:
    """An open world. Points are given in a plane, which in 3D is tilted so that every axis is used."""

    def __init__(self, dims):
        self.sim = ef.Simulation(size=(1000,) * dims, edges="open", seed=1)
        self.axes = np.eye(2) if dims == 2 else np.array([[0.8, 0, 0.6], [0, 1, 0]])
        self.flock = self.sim.add_flock("flock")

    def at(self, x, y):
        return (x, y) @ self.axes

    def mover(self, start, velocity=(0, 0)):
        """A boid of the flock's team that keeps its velocity whatever happens."""
        place, speed = ef.Position(self.at(*start)), ef.Velocity(self.at(*velocity))
        others = self.sim.add_flock(f"mover {len(self.sim.flocks)}", team="flock", max_speed=1000)
        only_rules(others)
        return esper.create_entity(place, speed, ef.FlockMember(others))

    def add(self, behavior):
        return self.sim.add(behavior, flocks=self.flock)

    def loner(self, behavior, start=(0, 0)):
        """One boid, moved by this behavior alone."""
        only_rules(self.flock, self.add(behavior).name)
        return self.sim.spawn(self.flock, positions=[self.at(*start)])[0]

    def distances(self, point):
        return np.linalg.norm(self.flock.positions - point, axis=1)


@pytest.fixture(params=[2, 3], ids="{}D".format)
def scene(request):
    return Scene(request.param)


@pytest.fixture(params=["point", "boid", "other entity", "flock"])
def target(request, scene):
    """Something that stands at (400, 100)."""
    if request.param == "point":
        return scene.at(400, 100)
    if request.param == "other entity":
        return esper.create_entity(ef.Position(scene.at(400, 100)))
    boid = scene.mover((400, 100))
    return boid if request.param == "boid" else esper.component_for_entity(boid, ef.FlockMember).flock.name


@pytest.mark.parametrize("kind", [ef.Seek, ef.Pursue])
def test_seekers_gather_at_the_target(scene, target, kind):
    scene.sim.spawn(scene.flock, 12, at=scene.at(0, 0))
    scene.add(kind(target))
    play(8)
    assert scene.distances(scene.at(400, 100)).max() < 60


@pytest.mark.parametrize("kind", [ef.Flee, ef.Evade])
def test_boids_run_from_a_threat_only_within_its_radius(scene, target, kind):
    scene.loner(kind(target, radius=120), start=(380, 100))
    far = scene.sim.spawn(scene.flock, positions=[scene.at(400, 230)])[0]
    play(2)
    assert scene.distances(scene.at(400, 100))[0] > 120
    assert position(far) == pytest.approx(scene.at(400, 230))


def test_followers_of_a_leader_at_rest_keep_their_distance(scene, target):
    scene.sim.spawn(scene.flock, 8, at=scene.at(0, 0))
    scene.add(ef.FollowLeader(target, behind=80))
    play(10)
    assert scene.distances(scene.at(400, 100)) == pytest.approx(80, abs=35)


def test_followers_get_out_of_the_leaders_way_and_trail_it(scene):
    leader, gaps = scene.mover((0, 0), (50, 0)), []
    scene.sim.spawn(scene.flock, 10, at=scene.at(200, 0))
    scene.add(ef.FollowLeader(leader, behind=60))
    play(12, each=lambda: gaps.append(scene.distances(position(leader)).min()))
    assert min(gaps) > 10
    assert (scene.flock.positions - position(leader)) @ scene.axes[0] == pytest.approx(-55, abs=35)


def test_pursuit_catches_a_crossing_target_sooner_than_seeking(scene):
    def seconds_to_catch(kind):
        prey, start = scene.mover((300, -200), (0, 80)), scene.sim.time
        hunter = scene.loner(kind(prey))
        while np.linalg.norm(position(hunter) - position(prey)) > 10 and scene.sim.time < start + 20:
            esper.process()
        return scene.sim.time - start

    assert seconds_to_catch(ef.Pursue) < 0.8 * seconds_to_catch(ef.Seek)


def test_evading_runs_from_where_the_threat_will_be(scene):
    boid = scene.loner(ef.Evade(scene.mover((0, 80), (90, 0))))
    play(0.2)
    x, y = scene.axes @ position(boid)
    assert x < 0.3 * y < 0


def test_evading_never_runs_towards_a_threat_that_is_faster(scene):
    boid = scene.loner(ef.Evade(scene.mover((100, 0), (-400, 0)), lookahead=2))
    play(0.1)
    assert scene.axes[0] @ position(boid) < 0


@pytest.mark.parametrize("kind", AIMED)
@pytest.mark.parametrize("whole_flock", [False, True])
def test_a_target_is_not_steered_by_the_behavior_that_aims_at_it(scene, kind, whole_flock):
    boid = scene.sim.spawn(scene.flock, positions=[scene.at(0, 0)], velocities=scene.at(50, 0))[0]
    only_rules(scene.flock, scene.add(kind(scene.flock if whole_flock else boid)).name)
    play(1)
    assert position(boid) == pytest.approx(scene.at(50, 0))


@pytest.mark.parametrize("kind", AIMED)
def test_a_behavior_rests_while_its_target_is_gone_and_takes_a_new_one(scene, kind):
    gone = scene.mover((100, 0))
    boid = scene.loner(behavior := kind(gone))
    esper.delete_entity(gone)
    play(0.5)
    assert not position(boid).any()
    behavior.target = scene.at(100, 0)
    play(0.5)
    assert np.linalg.norm(position(boid)) > 10


def test_wandering_turns_smoothly_and_each_boid_its_own_way(scene):
    scene.sim.spawn(scene.flock, 30, facing=0)
    only_rules(scene.flock, "cruise", scene.add(ef.Wander()).name)
    play(1)
    velocities = []
    play(10, each=lambda: velocities.append(scene.flock.velocities))
    ways = velocities / np.linalg.norm(velocities, axis=2, keepdims=True)
    assert np.linalg.norm(np.diff(ways, axis=0), axis=2).max() < 0.15
    assert np.linalg.norm(ways[-1].mean(axis=0)) < 0.5
    assert ways[-1].std(axis=0).min() > 0.3


@pytest.mark.parametrize("loop", [False, True])
def test_a_path_is_followed_corner_by_corner(scene, loop):
    corners = [scene.at(*corner) for corner in [(0, 0), (300, 0), (300, 300), (0, 300)]]
    scene.sim.spawn(scene.flock, 6, at=scene.at(60, 0), facing=0)
    scene.add(ef.FollowPath(corners, width=30, loop=loop))
    track = []
    play(16, each=lambda: track.append(scene.flock.positions))
    to_corners = np.linalg.norm(np.array(track)[:, :, None] - corners, axis=3).max(axis=1)
    reached = to_corners[120:].argmin(axis=1)[to_corners[120:].min(axis=1) < 70]
    assert list(dict.fromkeys(reached.tolist())) == [1, 2, 3, 0][: 3 + loop]
    in_plane = np.array(track[60:]) @ scene.axes.T
    assert np.abs(in_plane - 150).max(axis=2) == pytest.approx(150, abs=45)


def test_each_boid_goes_the_way_of_its_cell_in_a_flow_field(scene):
    dims = scene.sim.dims
    field = np.random.default_rng(1).normal(size=(*(2, 3, 4)[-dims:], dims))
    field[(0,) * dims] = 0
    cells = np.array(list(np.ndindex(field.shape[:-1])))[:, ::-1]
    scene.sim.spawn(scene.flock, positions=(cells + 0.5) * 500 - 2000)
    only_rules(scene.flock, scene.add(ef.FollowField(field, 500, origin=(-2000,) * dims)).name)
    play(2)
    arrows = field.reshape(-1, dims)
    wanted = 100 * arrows / np.maximum(np.linalg.norm(arrows, axis=1, keepdims=True), 1e-9)
    assert scene.flock.velocities == pytest.approx(wanted, abs=0.5)


def test_a_resting_formation_gives_way_to_a_threat_and_forms_again():
    sim = ef.Simulation()
    flock = formed(sim, ef.Square(), 9, at=(0, 0))
    flee = sim.add(ef.Flee((-40, 0)))
    play(2)
    assert flock.center[0] > 20
    flee.target = None
    play(5)
    assert slot_error(flock) < 0.1


def test_seeking_takes_the_short_way_across_a_wrapped_edge():
    sim = ef.Simulation(size=(1000, 1000), edges="wrap")
    flock = sim.add_flock("flock")
    sim.spawn(flock, positions=[(900, 500)])
    sim.add(ef.Seek((100, 500)))
    play(3)
    assert flock.center == pytest.approx((100, 500), abs=30)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: ef.Seek((1, float("nan"))), "Seek.target"),
        (lambda: ef.Seek((1, 2, 3)), "Seek.target is 3D"),
        (lambda: ef.Pursue("nobody"), "nobody"),
        (lambda: ef.Flee((0, 0), radius=-1), "Flee.radius"),
        (lambda: ef.Wander(0), "Wander.persistence"),
        (lambda: ef.FollowPath([(0, 0)]), "FollowPath.points"),
        (lambda: ef.FollowField([[1, 2], [3, 4]], 10), "FollowField.vectors"),
    ],
)
def test_a_bad_parameter_is_named_and_adds_no_rule(make, cause):
    sim = ef.Simulation()
    flock = sim.add_flock("flock")
    rules = list(flock.rules)
    with pytest.raises(ValueError, match=cause):
        sim.add(make())
    assert list(flock.rules) == rules
