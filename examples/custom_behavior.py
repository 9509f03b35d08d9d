"""A behavior of your own: two flocks that match velocities with everyone, and so fly as one."""

import numpy as np

import ecsflock as ef


class Mingle(ef.Behavior):
    def steer(self, boids):
        near = boids.neighbors(80)
        return near.mean(boids.velocity[near.j] - boids.velocity[near.i])


def agreement(weight):
    """1 if every boid ends up flying the same way, and near 0 if the flocks oppose each other."""
    with ef.Simulation(size=(600, 600), edges="wrap", seed=1) as sim:
        sim.add(Mingle())
        for name, facing in ("east", 0), ("west", np.pi):
            flock = sim.add_flock(name, team="birds")
            flock.rules["mingle"].weight = weight
            sim.spawn(flock, 60, facing=facing)
        for _ in range(1200):
            sim.step()
        return np.linalg.norm(sim.boids.heading.mean(axis=0))


without, mingled = agreement(weight=0), agreement(weight=4)
print(f"agreement: {without:.2f} without Mingle, {mingled:.2f} with it")
