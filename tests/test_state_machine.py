"""Anything that a game might do, in any order. ECSFLOCK_EXAMPLES=2000 runs it long."""

import itertools
import os

import esper
import numpy as np
from helpers import SHAPES
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from scenes import Morale

import ecsflock as ef

worlds = itertools.count()
picks = st.integers(0, 999)
points = st.tuples(*[st.integers(-20, 420) | st.floats(0, 400)] * 3)
shapes = st.sampled_from([None, ef.Ring(outward=True), ef.Square(columns=2, spacing=11), *(kind() for kind in SHAPES)])
changes = st.one_of(
    st.tuples(st.just("radius"), st.sampled_from([0.5, 5, 12])),
    st.tuples(st.sampled_from(["max_speed", "max_accel", "perception_radius"]), st.sampled_from([1.4, 50, 700])),
    st.tuples(st.sampled_from(["frozen", "solid", "keep_shape"]), st.booleans()),
    st.tuples(st.just("turn"), st.sampled_from(["auto", "wheel", "reform", "fixed"])),
    st.tuples(st.just("team"), st.sampled_from([1, 2])),
    st.sampled_from([("blend", "priority"), ("view_angle", 3.0)]),
)
has_boids = precondition(lambda self: self.boids())


class Game(RuleBasedStateMachine):
    @initialize(
        edges=st.sampled_from(["contain", "wrap", "open"]),
        dims=st.sampled_from([2, 2, 2, 3]),
        count=st.sampled_from([6, 30, 230]),
    )
    def start(self, edges, dims, count):
        self.world, self.dims, self.names = f"machine {next(worlds)}", dims, itertools.count()
        esper.switch_world(self.world)
        self.sim, self.kept = ef.Simulation((400,) * dims, edges), []
        self.sim.spawn(self.sim.add_flock("first", formation=ef.Square(spacing=12)), count)

    def teardown(self):
        esper.switch_world("default")
        if hasattr(self, "world"):
            esper.delete_world(self.world)

    def flock(self, pick):
        flocks = list(self.sim.flocks.values())
        return (
            flocks[pick % (len(flocks) + 1)]
            if pick % (len(flocks) + 1) < len(flocks)
            else self.sim.add_flock(f"f{next(self.names)}")
        )

    def boids(self):
        found = esper.get_components(ef.Position, ef.Velocity, ef.FlockMember)
        return sorted(entity for entity, _ in found if esper.entity_exists(entity))

    def boid(self, pick):
        return self.boids()[pick % len(self.boids())]

    @rule(pick=picks, count=st.integers(0, 12), at=st.none() | points, rank=st.integers(0, 1))
    def spawn(self, pick, count, at, rank):
        self.sim.spawn(self.flock(pick), count, at=at and at[: self.dims], rank=rank)

    @rule(pick=picks, at=points)
    def create(self, pick, at):
        esper.create_entity(ef.Position(at[: self.dims]), ef.Velocity(), ef.FlockMember(self.flock(pick)))

    @has_boids
    @rule(pick=picks, how=st.sampled_from([True, False, ef.Position, ef.FlockMember]))
    def delete(self, pick, how):
        self.kept.append(esper.components_for_entity(entity := self.boid(pick)))
        if isinstance(how, bool):
            esper.delete_entity(entity, immediate=how)
        else:
            esper.remove_component(entity, how)
            esper.try_remove_component(entity, ef.FlockMember)

    @has_boids
    @rule(pick=picks, other=picks, at=points, kind=st.integers(0, 8))
    def replace(self, pick, other, at, kind):
        at, flock = at[: self.dims], self.flock(other)
        components = [
            ef.Position(at),
            ef.Velocity(at),
            ef.FlockMember(flock, other % 2),
            ef.Body(radius=8, max_speed=40),
        ]
        components += [ef.Target(at), ef.Target(self.boid(other), 10), ef.Kinematic(), Morale(at[0]), ef.Heading(at[0])]
        esper.add_component(self.boid(pick), components[kind])

    @has_boids
    @rule(pick=picks, kind=st.sampled_from([ef.Body, ef.Target, ef.Kinematic, Morale, ef.Heading]))
    def take_off(self, pick, kind):
        esper.try_remove_component(self.boid(pick), kind)

    @has_boids
    @rule(chosen=st.lists(picks, min_size=1, max_size=8))
    def group(self, chosen):
        self.sim.group(map(self.boid, chosen))

    @rule(pick=picks, change=changes)
    def configure(self, pick, change):
        setattr(self.flock(pick), *change)

    @rule(pick=picks, shape=shapes)
    def reshape(self, pick, shape):
        self.flock(pick).formation = shape

    @rule(pick=picks, at=points, facing=st.none() | st.floats(-7, 7), queue=st.booleans())
    def move(self, pick, at, facing, queue):
        self.flock(pick).move_to(at[: self.dims], facing, queue=queue)

    @has_boids
    @rule(pick=picks, a=points, b=points, kind=st.integers(0, 5))
    def command(self, pick, a, b, kind):
        flock, line = self.flock(pick), [a[: self.dims], b[: self.dims]]
        along = ef.Along([a[:2], (b[0] + 500, b[1])]) if self.dims == 2 else None
        commands = [
            flock.halt,
            flock.release,
            lambda: flock.patrol(line),
            lambda: self.boid(pick) in flock.entities or flock.follow(self.boid(pick), 20),
        ]
        [*commands, lambda: self.sim.remove_flock(flock), lambda: setattr(flock, "formation", along)][kind]()

    @rule(a=points, b=points, kind=st.integers(0, 3))
    def change_obstacles(self, a, b, kind):
        present = list(self.sim.obstacles.items())
        if kind == 0 and present:
            esper.delete_entity(present[0][0])
        elif kind == 1 and present:
            present[-1][1].move(np.divide(a[: self.dims], 20))
        else:
            self.sim.add_obstacle(
                ef.Wall(a[:2], b[:2]) if kind == 2 and self.dims == 2 else ef.Circle(a[: self.dims], 25)
            )

    @rule()
    def look_from_another_world(self):
        expected = self.boids()
        with ef.Simulation(world="default", auto=False) as other:
            esper.switch_world("default")
            other.spawn(other.add_flock("stranger"), 2)
            self.sim.step()
            assert sorted(self.sim.boids.entity) == expected
        esper.switch_world(self.world)

    @rule(kind=st.integers(0, 4))
    def save_and_load(self, kind):
        if not kind:
            esper.clear_database()
        before = {name: flock.positions.tobytes() for name, flock in self.sim.flocks.items()}
        self.sim.restore(self.sim.snapshot())
        assert {name: flock.positions.tobytes() for name, flock in self.sim.flocks.items()} == before

    @rule(how=st.sampled_from(["rewind", "restore"]), steps=st.sampled_from([2, 12, 30]), pick=picks, at=points)
    def go_back_and_play_again(self, how, steps, pick, at):
        def checksums():
            return [self.sim.checksum(), *((esper.process(), self.sim.checksum())[1] for _ in range(steps))]

        moment = self.sim.checkpoint() if how == "rewind" else self.sim.snapshot()
        expected = checksums()
        self.move(pick, at, None, False)
        self.spawn(pick, 2, at, 0)
        self.delete(pick, False)
        esper.process()
        getattr(self.sim, how)(moment)
        assert checksums() == expected

    @rule(steps=st.sampled_from([1, 3, 40]), dt=st.sampled_from([1 / 240, 1 / 60, 0.1]))
    def play(self, steps, dt):
        for _ in range(steps):
            esper.process(dt)
            self.check_columns()
        self.check_entities()

    @rule()
    def play_on(self):
        self.play(15, 1 / 20)

    def check_columns(self):
        boids = self.sim.boids
        assert sorted(boids.entity) == self.boids()
        assert all(np.isfinite(column).all() for column in (boids.position, boids.velocity, boids.heading))
        np.testing.assert_allclose(np.linalg.norm(boids.heading, axis=1), 1, atol=1e-3)
        moved = ~np.array([flock.frozen for flock in map(self.flock_of, boids.entity)], bool) & ~boids.columns.kinematic
        assert (np.linalg.norm(boids.velocity, axis=1) <= boids.max_speed * (1 + 1e-6))[moved].all()
        assert self.sim.edges == "open" or ((boids.position >= 0) & (boids.position <= 400))[moved].all()

    def flock_of(self, entity):
        return esper.component_for_entity(entity, ef.FlockMember).flock

    def check_entities(self):
        for flock in self.sim.flocks.values():
            members = [entity for entity in self.boids() if self.flock_of(entity) is flock]
            assert flock.entities == sorted(members, key=lambda e: esper.component_for_entity(e, ef.FlockMember).id)
            assert flock.count == len(flock.entities) and np.isfinite(flock.slot_positions).all()
            assert [
                list(esper.component_for_entity(e, ef.Position)) for e in flock.entities
            ] == flock.positions.tolist()
            slots = [slot.index for e in flock.entities if (slot := esper.try_component(e, ef.FormationSlot))]
            assert len(set(slots)) == len(slots) and (flock.formation or not slots)
        assert {entity for entity, _ in esper.get_component(ef.FormationSlot)} <= set(self.boids())


TestGame = Game.TestCase
TestGame.settings = settings(
    max_examples=int(os.environ.get("ECSFLOCK_EXAMPLES", "40")),
    stateful_step_count=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
