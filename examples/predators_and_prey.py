"""Hawks hunt when they are hungry, and starlings scatter. Hunger is a column, and goes with its hawk."""

import esper

import ecsflock as ef


class Hunger(ef.Data):
    level: float = 1.0


class Hunt(ef.Behavior):
    hunts = "starlings"

    def steer(self, boids):
        hunger = boids[Hunger]
        hunger.level = (hunger.level + boids.dt / 3).clip(0, 1)
        prey = boids.neighbors(300, k=1, among="enemies")
        ahead = prey.offset + 0.3 * boids.velocity[prey.j]
        towards = prey.sum(ahead / (prey.distance[:, None] + 10))
        return towards * (boids.max_accel * hunger.level)[:, None]


class Scatter(ef.Behavior):
    def steer(self, boids):
        threats = boids.neighbors(90, among="enemies")
        away = threats.sum(-threats.offset / (threats.distance[:, None] + 1))
        return away * 0.5 * boids.max_accel[:, None]


sim = ef.Simulation(size=(1000, 700), edges="wrap", seed=2)
starlings = sim.add_flock("starlings", radius=4)
hawks = sim.add_flock("hawks", radius=8, max_speed=150)
sim.spawn(starlings, 300)
for hawk in sim.spawn(hawks, 3):
    esper.add_component(hawk, Hunger())
sim.add(Hunt(), having=Hunger)
sim.add(Scatter(), flocks=starlings)

while sim.time < 30:
    esper.process()
    for hawk, starling in sim.nearest_enemies(within=12, flock=hawks).items():
        hunger = esper.component_for_entity(hawk, Hunger)
        if hunger.level > 0.5:
            hunger.level = 0
            esper.delete_entity(starling)

print(f"{starlings.count} of 300 starlings are left")
