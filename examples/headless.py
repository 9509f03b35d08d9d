"""A run with no window: form a wedge, march it round a rock, and report."""

import esper

import ecsflock as ef

sim = ef.Simulation(size=(1280, 720), seed=1)
sim.add_obstacle(ef.Circle((640, 360), 70))
red = sim.add_flock("red", formation=ef.Wedge())
sim.spawn(red, 36, at=(200, 360))

red.move_to((1050, 400))
while red.busy:
    esper.process(1 / 60)

print(f"{red.state} at ({red.center[0]:.0f}, {red.center[1]:.0f}) after {sim.time:.1f} s")
