"""An hour of simulated battle, with reinforcements, losses and orders. Fails if a flock sticks or memory grows.

python benchmarks/soak.py [MINUTES]
"""

import gc
import sys
import tracemalloc

import esper
import numpy as np

import ecsflock as ef

MINUTES = int(sys.argv[1]) if sys.argv[1:] else 60
LONGEST_ORDER = 120  # seconds; the field takes about 20 to cross
SHAPES = [ef.Square(), ef.Wedge(), ef.Line(), ef.Column(), ef.Diamond(), ef.Ring(outward=True), None]

sim = ef.Simulation((1400, 900), seed=1, auto=False)
sim.add_obstacle(ef.Wall((700, 0), (700, 330), 12))
sim.add_obstacle(ef.Wall((700, 410), (700, 700), 12))
sim.add_obstacle(ef.Circle((380, 600), 70))
sim.add_obstacle(ef.Polygon([(950, 200), (1150, 200), (1150, 400), (1100, 400), (1100, 250), (950, 250)]))
squads = [sim.add_flock(f"squad {number}", team=number % 2) for number in range(8)]
ordered_at = dict.fromkeys(squads, 0.0)
rng = sim.rng
memory = []
counts = {"orders": 0, "losses": 0, "blocked": 0}
longest = 0.0

for second in range(60 * MINUTES):
    for squad in squads:
        if not squad.busy:
            counts["blocked"] += squad.state == "blocked"
            if squad.count < 12:
                sim.spawn(squad, 12, at=(100 + 1200 * squad.team, rng.uniform(100, 800)), rank=rng.integers(2))
            squad.formation, ordered_at[squad] = SHAPES[rng.integers(len(SHAPES))], sim.time
            squad.move_to(rng.uniform(0, sim.size))
            counts["orders"] += 1
        longest = max(longest, sim.time - ordered_at[squad])
        if longest > LONGEST_ORDER:
            sys.exit(f"{squad.name} has been {squad.state} for {longest:.0f} s, at {second} s")
    for entity in sim.nearest_enemies(within=30):
        if rng.random() < 0.1:
            esper.delete_entity(entity)
            counts["losses"] += 1
    for _ in range(30):
        sim.step(1 / 30)
    if not np.isfinite(sim.boids.position).all():
        sys.exit(f"a position is not finite, at {second} s")
    if second == 60:
        tracemalloc.start()
    if second % 60 == 59:
        gc.collect()
        memory.append(tracemalloc.get_traced_memory()[0] // 1024)
        print(f"minute {len(memory)}: {counts}, longest order {longest:.0f} s, {memory[-1]} KB", flush=True)

early, late = max(memory[: MINUTES // 3]), max(memory[-(MINUTES // 3) :])
sys.exit(f"memory grew from {early} KB to {late} KB" if late > 1.1 * early else 0)
