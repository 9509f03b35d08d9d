"""Changes to the map leave every search an end, and every machine the same."""

import esper
import numpy as np
import pytest
from helpers import chaser, formed, play

import ecsflock as ef


def tile_on_a_fields_very_edge(meddle):
    sim = ef.Simulation()
    blocked = np.zeros((100, 100), bool)
    blocked[42:54, 48] = True
    sim.add_obstacle(tiles := ef.TileMap(blocked, 10, (7.6, 7.6)))
    chaser(flock := sim.add_flock("a"), (452.6, 492.6), (532.6, 492.6))
    play(0.5)
    tiles.set(22, 48, True)
    sim.step()
    meddle(sim)
    chaser(flock, (352.6, 432.6), (532.6, 492.6))
    return sim


def block_across_an_edge_that_moves(meddle):
    sim = ef.Simulation((400, 400), "wrap")
    sim.spawn(sim.add_flock("wall", frozen=True), positions=[(x, 200) for x in (5, 17, 29, 371, 383, 395)])
    chaser(sim.add_flock("a"), (100, 100), (100, 300))
    sim.step()
    sim.size = (800, 400)
    meddle(sim)
    return sim


def obstacle_taken_off_moved_and_put_back(meddle):
    sim = ef.Simulation((800, 400))
    chaser(sim.add_flock("a"), (420, 200), (700, 200))
    shapes = ef.Wall((400, 100), (400, 300)), ef.Circle((400, 200), 100, speed=0.5)
    entities = list(map(sim.add_obstacle, shapes))
    sim.add_obstacle(ef.Circle((400, 200), 100, speed=2))
    sim.step()
    for entity, shape in zip(entities, shapes, strict=True):
        esper.remove_component(entity, type(shape))
    meddle(sim)
    for entity, shape in zip(entities, shapes, strict=True):
        shape.move((30, 0))
        esper.add_component(entity, shape)
    return sim


def obstacle_that_no_step_saw(meddle):
    sim = ef.Simulation((800, 400))
    chaser(sim.add_flock("a"), (380, 200), (700, 200))
    entity = sim.add_obstacle(bog := ef.Circle((400, 200), 100, speed=0.5))
    esper.remove_component(entity, ef.Circle)
    meddle(sim)
    sim.step()
    sim.add_obstacle(ef.Circle((400, 200), 100, speed=2))
    esper.add_component(entity, bog)
    return sim


MEDDLING = {
    "asking": lambda sim: sim.find_route((900, 100), (100, 300), "a"),
    "rewinding": lambda sim: sim.rewind(sim.checkpoint()),
}


@pytest.mark.parametrize("meddling", MEDDLING)
@pytest.mark.parametrize(
    "scene",
    [
        tile_on_a_fields_very_edge,
        block_across_an_edge_that_moves,
        obstacle_taken_off_moved_and_put_back,
        obstacle_that_no_step_saw,
    ],
)
def test_meddling_in_the_middle_of_a_change_makes_no_difference(scene, meddling):
    sums = []
    for meddle in (lambda sim: None, MEDDLING[meddling]):
        with scene(meddle) as sim:
            play(0.5)
            sums.append(sim.checksum())
    assert sums[0] == sums[1]


def winding_map():
    """Its one way runs along every fourth row."""
    blocked = np.zeros((600, 600), bool)
    blocked[3::8, :-3] = blocked[7::8, 3:] = True
    sim = ef.Simulation((600 * 16, 600 * 16))
    sim.add_obstacle(ef.TileMap(blocked, 16))
    red = formed(sim, ef.Square(), 1, (24, 24))
    play(2)
    return sim, red


def test_a_flock_and_a_boid_with_nearly_one_goal_are_both_answered():
    sim, red = winding_map()
    scout = sim.add_flock("scout")
    chaser(scout, (5000, 24), (4800, 9496))
    red.move_to((4800, 9560))
    play(1)
    assert len(red.route) and scout.velocities[0, 0] > 90


def test_a_flock_is_answered_though_an_obstacle_moves_and_short_errands_keep_coming():
    sim, red = winding_map()
    sim.add_obstacle(rock := ef.Circle((4800, 4856), 3))
    runners = sim.add_flock("runners")
    red.move_to((4800, 9560))

    def bustle():
        rock.move((0.01, 0))
        chaser(runners, (9500, 24), (9500, 88))
        if runners.count > 12:
            esper.delete_entity(runners.entities[0])

    play(1.5, each=bustle)
    assert len(red.route)
