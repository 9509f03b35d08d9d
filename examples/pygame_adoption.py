"""A pygame-ce game with its own Position and processors gains a marching formation.

The lines marked "new" are the whole change. Click to send the squad somewhere.
"""

from dataclasses import dataclass

import esper
import pygame

import ecsflock as ef  # new


@dataclass
class Position:
    x: float
    y: float


@dataclass
class Coin:
    radius: float = 30


class Collecting(esper.Processor):
    def process(self):
        for coin, (place, reach) in esper.get_components(Position, Coin):
            for soldier in soldiers:
                at = esper.component_for_entity(soldier, Position)
                if pygame.Vector2(at.x, at.y).distance_to((place.x, place.y)) < reach.radius:
                    esper.delete_entity(coin)


class Drawing(esper.Processor):
    def process(self):
        screen.fill("#1d2b22")
        for entity, place in esper.get_component(Position):
            color = "gold" if esper.has_component(entity, Coin) else "skyblue"
            pygame.draw.circle(screen, color, (place.x, place.y), 6)
        pygame.display.flip()


pygame.init()
screen, clock = pygame.display.set_mode((800, 600)), pygame.time.Clock()
soldiers = [esper.create_entity(Position(80 + 25 * (n % 5), 250 + 25 * (n // 5))) for n in range(15)]
for spot in (300, 280), (620, 120), (560, 480):
    esper.create_entity(Position(*spot), Coin())
esper.add_processor(Collecting(), priority=1)
esper.add_processor(Drawing())

sim = ef.Simulation(size=screen.get_size())  # new
sim.mirror(Position)  # new
squad = sim.add_flock("squad", radius=6, formation=ef.Wedge())  # new
for soldier in soldiers:  # new
    esper.add_component(soldier, ef.FlockMember(squad))  # new

while not pygame.event.peek(pygame.QUIT):
    for event in pygame.event.get(exclude=pygame.QUIT):
        if event.type == pygame.MOUSEBUTTONDOWN:
            squad.move_to(event.pos)  # new
    esper.process()
    clock.tick(60)
pygame.quit()
