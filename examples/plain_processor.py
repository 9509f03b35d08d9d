"""An ordinary esper processor, one entity at a time: mud slows the boids that are in it."""

import esper
import numpy as np

import ecsflock as ef

MUD_ENDS_AT = 400


class Mud(esper.Processor):
    def process(self, dt):
        for _, (position, velocity) in esper.get_components(ef.Position, ef.Velocity):
            if position.x < MUD_ENDS_AT:
                velocity.x *= 0.01**dt
                velocity.y *= 0.01**dt


sim = ef.Simulation(size=(800, 600), edges="wrap", seed=1)
sim.add(Mud(), ef.Phase.STEER)  # inside each step, before the boids move
birds = sim.add_flock("birds")
sim.spawn(birds, 100)
for _ in range(120):
    esper.process(1 / 60)

speeds, muddy = np.linalg.norm(birds.velocities, axis=1), birds.positions[:, 0] < MUD_ENDS_AT
in_mud, on_grass = speeds[muddy].mean(), speeds[~muddy].mean()
print(f"mean speed: {in_mud:.0f} in the mud, {on_grass:.0f} on the grass")
