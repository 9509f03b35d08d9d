"""An interrupt or an exception at any point leaves a simulation that steps and saves."""

import esper
import pytest
from helpers import formed, settle
from programs import TESTS, run_python

import ecsflock as ef


@pytest.mark.parametrize("work", ["spawn", "sync", "step", "restore", "rewind"])
def test_an_interrupt_at_any_line_is_survived_with_every_index_checked(work, tmp_path):
    printed = run_python(
        tmp_path, TESTS / "store" / "interrupting.py", work, NUMBA_BOUNDSCHECK="1", PYTHONPATH=str(TESTS)
    )
    assert printed == "survived 60 interrupts\n"


@pytest.mark.parametrize("phase", list(ef.Phase))
def test_an_exception_in_a_games_processor_between_ours_spoils_nothing(phase):
    class Faulty(esper.Processor):
        def process(self, *_):
            raise KeyError("the game's own")

    sim = ef.Simulation()
    red = formed(sim, ef.Square(), 9, (0, 0))
    red.move_to((100, 0))
    esper.add_processor(Faulty(), phase)
    with pytest.raises(KeyError):
        esper.process()
    esper.remove_processor(Faulty)
    esper.delete_entity(red.entities[0])
    assert red.count == 8
    sim.restore(sim.snapshot())
    settle(red)
    assert red.state == "arrived"


SAFE = {
    "spawn": lambda sim: sim.spawn("birds", 500),
    "add_flock": lambda sim: [sim.add_flock(f"new {sim.time} {n}") for n in range(40)],
    "delete": lambda sim: esper.delete_entity(int(sim.boids.entity[0]), immediate=True),
    "group": lambda sim: sim.group(sim.boids.entity[:3].tolist()),
    "formation": lambda sim: setattr(sim.flocks["birds"], "formation", ef.Ring()),
    "add_obstacle": lambda sim: sim.add_obstacle(ef.Circle((0, 0), 5)),
    "add": lambda sim: sim.add(ef.Wander(), name=f"wander {sim.time}"),
}
REFUSED = {
    "step": lambda sim: sim.step(),
    "remove_flock": lambda sim: sim.remove_flock("birds"),
    "snapshot": lambda sim: sim.snapshot(),
    "restore": lambda sim: sim.restore(b""),
    "checkpoint": lambda sim: sim.checkpoint(),
}


def meddled_with(call):
    class Meddler(ef.Behavior):
        def steer(self, boids):
            result = boids.velocity * 0.1
            call(sim)
            return result

    sim = ef.Simulation(auto=False)
    sim.spawn(sim.add_flock("birds"), 30)
    return sim, sim.add(Meddler())


def check_it_is_whole(sim):
    sim.step()
    assert sorted(sim.boids.entity) == sorted(entity for entity, _ in esper.get_component(ef.FlockMember))
    assert sum(flock.count for flock in sim.flocks.values()) == len(sim.boids)
    before = sim.checksum()
    sim.restore(sim.snapshot())
    assert sim.checksum() == before


@pytest.mark.parametrize("call", SAFE)
def test_a_call_that_changes_tables_is_safe_inside_steer(call):
    sim, meddler = meddled_with(SAFE[call])
    for _ in range(3):
        sim.step()
    sim.remove(meddler)
    check_it_is_whole(sim)


@pytest.mark.parametrize("call", REFUSED)
def test_or_else_it_is_refused(call):
    sim, meddler = meddled_with(REFUSED[call])
    with pytest.raises(RuntimeError, match="inside a step"):
        sim.step()
    sim.remove(meddler)
    check_it_is_whole(sim)
