"""The field, the armies, and the save file."""

import io
import json
import zipfile

import esper

import ecsflock as ef
from components import Health, Trace, Weapon
from systems import RULES

SIZE = (1280, 660)
BOW = {"reach": 150, "damage": 9, "reload": 1.1}
SQUADS = [  # name, team, color, formation, soldiers, weapon, place, facing
    ("Lancers", "crown", "#5ec8ff", ef.Wedge(), 21, {}, (210, 490), 0),
    ("Archers", "crown", "#b8f2e6", ef.Square(columns=8), 16, BOW, (90, 330), 0),
    ("Guard", "crown", "#8fa8ff", ef.Square(columns=6), 24, {}, (210, 170), 0),
    ("Wolves", "raiders", "#ff7b6b", ef.Wedge(), 21, {}, (820, 520), 3.3),
    ("Boars", "raiders", "#ff5d8f", ef.Square(), 20, {}, (860, 130), 3.0),
    ("Crows", "raiders", "#ffb45e", ef.Ring(outward=True), 14, BOW, (1130, 330), 3.14),
]


def muster():
    sim = ef.Simulation(size=SIZE, seed=1, auto=False)
    sim.add_obstacle(ef.Polygon([(520, 290), (580, 250), (665, 275), (690, 345), (630, 395), (545, 375)]))
    sim.add_obstacle(ef.Circle((470, 590), 36))
    sim.add_obstacle(ef.Circle((520, 65), 28))
    sim.add_obstacle(ef.Wall((1010, 450), (1090, 510), thickness=12))
    sim.add_obstacle(ef.Wall((1010, 210), (1090, 150), thickness=12))
    for name, team, color, formation, soldiers, weapon, at, facing in SQUADS:
        squad = sim.add_flock(name, team=team, color=color, formation=formation, max_speed=80)
        for soldier in sim.spawn(squad, soldiers, at=at, facing=facing):
            esper.add_component(soldier, Health())
            esper.add_component(soldier, Weapon(**weapon))
    for rule in RULES:
        sim.add(rule(sim), ef.Phase.REPORT)  # after each step, when soldiers may be deleted
    return sim


def strength(sim, team):
    return sum(squad.count for squad in sim.flocks.values() if squad.team == team)


def pack(sim):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("simulation", sim.snapshot())
        archive.writestr("health", json.dumps([(e, each.points) for e, each in esper.get_component(Health)]))
    return packed.getvalue()


def unpack(sim, packed):
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        health = json.loads(archive.read("health"))
        renamed = sim.restore(archive.read("simulation"))
    for soldier, points in health:
        esper.add_component(renamed[soldier], Health(points))
    for entity, _ in esper.get_component(Trace):
        esper.delete_entity(entity, immediate=True)
