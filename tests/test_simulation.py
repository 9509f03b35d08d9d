import math
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from helpers import formed, only_rules, play, settle

import ecsflock as ef
from ecsflock import systems
from ecsflock.recording import record

NAN, INF = math.nan, math.inf


def drifter(**options):
    sim = ef.Simulation(**options)
    flock = sim.add_flock("red")
    only_rules(flock)
    sim.spawn(flock, positions=[(0, 0)], velocities=(60, 0))
    return sim, flock


@pytest.mark.parametrize(
    ("args", "kwargs", "moved"),
    [
        ((), {}, 1),
        ((0.05,), {}, 3),
        ((), {"dt": 0.05}, 3),
        (("screen", 5), {"keys": []}, 1),
        ((np.float32(0.0625),), {}, 3.75),
        ((0,), {}, 0),
        ((3600,), {}, 6),
    ],
)
def test_esper_drives_with_or_without_dt(args, kwargs, moved):
    _, flock = drifter()
    esper.process(*args, **kwargs)
    assert flock.center == pytest.approx((moved, 0))


@pytest.mark.parametrize("call", ["process", "step", "advance"])
def test_bad_times_raise(call):
    sim, flock = drifter(auto=call == "process")
    tick = esper.process if call == "process" else getattr(sim, call)
    for bad in (-0.01, NAN, INF):
        with pytest.raises(ValueError, match=r"dt|elapsed"):
            tick(bad)
    assert flock.center == (0, 0)
    with pytest.raises(ValueError, match="milliseconds"):
        for _ in range(10):
            tick(16)


def test_when_the_game_drives_esper_passes_our_systems_by():
    sim, flock = drifter(auto=False, world="elsewhere")
    assert esper.current_world != "elsewhere"
    sim.step(0.05)
    assert esper.current_world != "elsewhere"
    esper.switch_world("elsewhere")
    esper.process(0.05)
    assert flock.center == pytest.approx((3, 0))


@pytest.mark.parametrize("scale", [0, 0.5, 8])
def test_time_scale_applies_when_esper_drives(scale):
    sim, flock = drifter()
    sim.time_scale = scale
    play(1)
    assert flock.center == pytest.approx((60 * scale, 0))


def test_put_off_deletions_are_carried_out_in_a_game_that_never_calls_esper_process():
    sim, flock = drifter(auto=False)
    esper.delete_entity(entity := flock.entities[0])
    for _ in range(200):
        sim.step()
    assert entity not in esper.get_entities()


def test_every_system_can_be_found_and_removed():
    sim = ef.Simulation((500, 500))
    formed(sim, ef.Square(), 9, (100, 100)).move_to((400, 400))
    sim.add_obstacle(ef.Circle((250, 250), 30))
    assert {systems.Separation, systems.AssignmentSystem, systems.ArrivalSystem} <= set(map(type, sim.systems))
    for system in reversed(sim.systems):
        assert esper.get_processor(type(system)) is system
        esper.remove_processor(type(system))
        play(0.05)
    assert sim.systems == []


def test_a_world_holds_one_simulation_and_close_empties_it():
    tree = esper.create_entity()
    with ef.Simulation() as sim:
        sim.spawn(sim.add_flock("a"), 3)
        sim.add_obstacle(ef.Circle((0, 0), 1))
        with pytest.raises(RuntimeError, match="already"):
            ef.Simulation()
    assert list(esper.get_entities()) == [tree] and esper.get_processor(systems.Cohesion) is None
    with pytest.raises(RuntimeError, match="closed"):
        sim.step()
    ef.Simulation().step()


def test_unset_settings_follow_from_radius_and_speed():
    flock = ef.Simulation().add_flock("a", radius=0.3, max_speed=2)
    assert (flock.max_accel, flock.perception_radius, flock.separation_radius, flock.team) == (8, 3, 1.2, "a")
    flock.max_accel, flock.max_speed = 5, 3
    assert flock.max_accel == 5
    flock.max_accel = None
    assert flock.max_accel == 12


def test_a_wave_spawns_in_its_slots():
    sim = ef.Simulation()
    red = sim.add_flock("red", formation=ef.Wedge())
    sim.spawn(red, 13, at=(50, 60), facing=2.0)
    before = red.positions
    assert settle(red) < 0.05
    np.testing.assert_allclose(red.positions, before, atol=1e-9)
    assert (red.center, red.heading) == (pytest.approx((50, 60)), pytest.approx(2.0))


class Short(ef.Shape):
    def offsets(self, count):
        return np.zeros((count + 1, 2))


def setting(name, value):
    return lambda sim, red: setattr(red, name, value)


BAD_CALLS = [
    (lambda sim, red: ef.Simulation((100, -1), world="w"), "size.*-1"),
    (lambda sim, red: ef.Simulation((1, 2, 3, 4), world="w"), "size must be 2 or 3"),
    (lambda sim, red: ef.Simulation((9, 9), "warp", world="w"), "'warp'.*'wrap'"),
    (lambda sim, red: ef.Simulation(edges="wrap", world="w"), "needs a size"),
    (lambda sim, red: ef.Simulation(model="reynold", world="w"), "'reynolds'"),
    (lambda sim, red: ef.Simulation(seed=-1, world="w"), "seed"),
    (lambda sim, red: sim.add_flock("red"), "already"),
    (lambda sim, red: sim.add_flock("b", max_sped=3), "'max_speed'"),
    (lambda sim, red: sim.add_flock("b", radius=NAN), "radius.*nan"),
    (lambda sim, red: sim.add_flock("b", color="crimsom"), "'crimson'"),
    (lambda sim, red: sim.add_flock("b", formation="wedge"), "shape"),
    (lambda sim, red: sim.flocks["rde"], "'red'"),
    (lambda sim, red: sim.spawn(red, -1), "count.*-1"),
    (lambda sim, red: sim.spawn(red, 2.5), "count.*2.5"),
    (lambda sim, red: sim.spawn(red, 10**9), "count"),
    (lambda sim, red: sim.spawn(red, 2, at=(1, 2, 3)), "at must be 2"),
    (lambda sim, red: sim.spawn(red, positions=[(0, 0), (1, INF)]), r"positions\[1\].*inf"),
    (lambda sim, red: sim.spawn(red, positions=[(0, 0), (1,)]), "positions"),
    (lambda sim, red: sim.spawn(red, 2, velocities=[(0, 0)] * 3), "3 velocities for 2"),
    (lambda sim, red: sim.group([red.entities[0], 999]), "999"),
    (lambda sim, red: sim.add(ef.Wander), r"Wander\(\)"),
    (lambda sim, red: sim.add(ef.Wander(), flocks="rde"), "'red'"),
    (lambda sim, red: sim.add(ef.Seek((1, 2, 3))), "3D"),
    (lambda sim, red: sim.add_obstacle(ef.Square()), "Circle"),
    (lambda sim, red: sim.in_circle((0, NAN), 5), "nan"),
    (lambda sim, red: sim.nearest((0, 0), within=-1), "within"),
    (lambda sim, red: sim.boids.neighbors(-1), "radius"),
    (lambda sim, red: sim.boids.neighbors(5, among="enemy"), "'enemies'"),
    (lambda sim, red: setattr(sim, "dt", 16), "milliseconds"),
    (lambda sim, red: setattr(sim, "time_scale", -1), "time_scale"),
    (lambda sim, red: red.move_to((NAN, 0)), "nan"),
    (lambda sim, red: red.move_to((1, 2, 3)), "2 numbers"),
    (lambda sim, red: red.move_to((1, 2), speed=0), "speed"),
    (lambda sim, red: red.move_to((1, 2), facing="north"), "facing"),
    (lambda sim, red: red.patrol([(1, 2)]), "at least 2"),
    (lambda sim, red: red.follow(999), "999"),
    (lambda sim, red: red.follow(red.entities[0]), "its own member"),
    (lambda sim, red: red.configure(radius=3, max_speed=-1), "max_speed"),
    (lambda sim, red: red.rules["seperation"], "'separation'"),
    (lambda sim, red: setattr(red.rules["cohesion"], "weight", INF), "cohesion.*inf"),
    (lambda sim, red: setattr(red.rules["cohesion"], "enabled", "no"), "True or False"),
    (setting("view_angle", 270), "radians"),
    (setting("turn", "weel"), "'wheel'"),
    (setting("max_sped", 3), "max_sped"),
    (setting("formation", ef.Wedge), r"Wedge\(\)"),
    (setting("formation", Short()), r"Short.offsets\(4\) returned 5"),
    (lambda sim, red: setattr(esper.component_for_entity(red.entities[0], ef.Position), "x", NAN), "Position.x.*nan"),
    (lambda sim, red: setattr(esper.component_for_entity(red.entities[0], ef.Velocity), "z", 1), "2D"),
    (lambda sim, red: ef.Position(INF, 0), "inf"),
    (lambda sim, red: ef.Position("1", 0), "number"),
    (lambda sim, red: ef.FlockMember("red"), "add_flock"),
    (lambda sim, red: ef.Body(radius=-2), "radius.*-2"),
    (lambda sim, red: ef.Target((0, NAN)), "nan"),
    (lambda sim, red: ef.Square(columns=0), "columns"),
    (lambda sim, red: ef.Ring(spacing=-5), "spacing"),
    (lambda sim, red: ef.Along([(1, 1), (1, 1)]), "all the same"),
    (lambda sim, red: ef.Circle((0, 0), 0), "radius"),
    (lambda sim, red: ef.Polygon([(0, 0), (9, 9), (9, 0), (0, 9)]), "Self-intersection"),
    (lambda sim, red: ef.TileMap([[0, 1], [1]], 8), "ragged: row 1"),
    (lambda sim, red: ef.TileMap(["#.", "#x"], 8), "row 1.*'x'"),
]


@pytest.mark.parametrize(("call", "message"), BAD_CALLS)
def test_bad_input_is_named_and_changes_nothing(call, message):
    sim = ef.Simulation((300, 300))
    red = formed(sim, ef.Square(), 4, (100, 100))
    before, added = sim.snapshot(), sim.systems
    with pytest.raises((ValueError, TypeError, KeyError, AttributeError), match=message):
        call(sim, red)
    assert (sim.snapshot(), sim.systems) == (before, added)
    assert "w" not in esper.list_worlds()


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ((NAN, 0), "NaN"),
        ((0, -INF), "finite"),
        ((1e300, 0), "finite"),
        ((1, 2, 3), r"shape \(3,\); expected \(2,\) or \(1, 2\)"),
        ("east", "'east'"),
    ],
)
@pytest.mark.parametrize("immediate", [False, True])
def test_a_faulty_behavior_is_named_and_the_state_stays_finite(result, message, immediate):
    class Wind(ef.Behavior):
        def steer(self, boids):
            return result

    sim, flock = drifter()
    sim.add(Wind()).immediate = immediate
    with pytest.raises((ValueError, TypeError), match=f"Wind.steer.*{message}"):
        esper.process()
    flock.rules["wind"].enabled = False
    esper.process()
    assert flock.center == pytest.approx((1, 0))


def test_a_boid_with_too_many_dimensions_is_named_until_it_is_mended():
    _, flock = drifter()
    entity = esper.create_entity(ef.Position(1, 2, 3), ef.Velocity(), ef.FlockMember(flock))
    with pytest.raises(ValueError, match=f"entity {entity}.*2D"):
        esper.process()
    esper.component_for_entity(entity, ef.Position).z = 0
    assert flock.count == 2


def test_a_handler_may_close_the_simulation_in_fast_forward():
    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 4, (0, 0))

    def close(flock):
        sim.close()

    esper.set_handler("flock_arrived", close)
    sim.time_scale = 8
    red.move_to((40, 0))
    play(1)
    other = ef.Simulation()
    other.spawn(other.add_flock("red"), 2)
    assert (red.count, other.flocks["red"].count) == (0, 2)


def test_a_rule_kept_from_a_removed_flock_touches_no_other():
    sim = ef.Simulation()
    rule = sim.add_flock("red").rules["cohesion"]
    sim.remove_flock("red")
    blue = sim.add_flock("blue")
    with pytest.raises(ValueError, match="removed"):
        rule.weight = 9
    assert blue.rules["cohesion"].weight == 1


def with_dataclass():
    @dataclass
    class Decorated(ef.Data):
        level: float = 0

    Decorated()


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (with_dataclass, "leave out @dataclass"),
        (lambda: type("Health", (ef.Data,), {"hp": 10}), "Health.hp needs a type"),
        (lambda: ef.RenderSystem(object()), "pyglet.graphics.Batch"),
        (lambda: ef.Simulation(800, 600), "size must be 2 or 3 numbers"),
        (lambda: ef.load(ef.Simulation().snapshot()), "sim.restore"),
        (lambda: record("maze", "maze.gif", 1, 10, (320, 180)), "scenarios.read"),
        (lambda: ef.Simulation().add_flock("a").patrol((1, 2)), "bare number 1"),
    ],
)
def test_a_newcomers_mistake_is_named(mistake, words):
    with pytest.raises((TypeError, ValueError), match=words):
        mistake()
