"""The rules of the game. They run inside the simulation's steps, so they pause and fast-forward with it."""

import math

import esper

import ecsflock as ef
from components import Health, Trace, Weapon

CHARGE_WITHIN, ALARM_WITHIN = 75, 230


def place(entity):
    return tuple(esper.component_for_entity(entity, ef.Position))


class Rule(esper.Processor):
    def __init__(self, sim):
        self.sim = sim


class Charging(Rule):
    """A soldier with a short weapon leaves its slot for a near enemy, and goes back when there is none."""

    def process(self, dt):
        enemies = self.sim.nearest_enemies(within=CHARGE_WITHIN)
        for soldier, weapon in esper.get_component(Weapon):
            target, enemy = esper.try_component(soldier, ef.Target), enemies.get(soldier)
            if enemy and weapon.reach < CHARGE_WITHIN:
                if not target or target.target != enemy:
                    esper.add_component(soldier, ef.Target(enemy, stop_within=0.8 * weapon.reach))
            elif target:
                esper.remove_component(soldier, ef.Target)


class Fighting(Rule):
    def process(self, dt):
        for soldier, enemy in self.sim.nearest_enemies(within=ALARM_WITHIN).items():
            weapon = esper.component_for_entity(soldier, Weapon)
            if weapon.ready_at <= self.sim.time and math.dist(place(soldier), place(enemy)) <= weapon.reach:
                weapon.ready_at = self.sim.time + weapon.reload * self.sim.boids.rng.uniform(0.8, 1.2)
                esper.component_for_entity(enemy, Health).points -= weapon.damage
                esper.create_entity(Trace(place(soldier), place(enemy), (255, 240, 190), seconds=0.3))


class Dying(Rule):
    def process(self, dt):
        for soldier, (health, member) in esper.get_components(Health, ef.FlockMember):
            if health.points <= 0:
                x, y = place(soldier)
                for slant in -4, 4:
                    cross = Trace((x - 4, y - slant), (x + 4, y + slant), member.flock.color[:3], seconds=8)
                    esper.create_entity(cross)
                esper.delete_entity(soldier, immediate=True)


class Raiding(Rule):
    """The enemy's mind: an idle squad marches on any of ours that comes near."""

    def process(self, dt):
        for squad in self.sim.flocks.values():
            if squad.team == "raiders" and squad.count and not squad.busy:
                for other in self.sim.in_circle(squad.center, ALARM_WITHIN):
                    if esper.component_for_entity(other, ef.FlockMember).flock.team != squad.team:
                        if math.dist(place(other), squad.center) > CHARGE_WITHIN:
                            squad.move_to(place(other))
                        break


class Fading(Rule):
    def process(self, dt):
        for entity, trace in esper.get_component(Trace):
            trace.age += dt
            if trace.age >= trace.seconds:
                esper.delete_entity(entity, immediate=True)


RULES = [Charging, Fighting, Dying, Raiding, Fading]
