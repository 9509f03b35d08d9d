"""A formation of your own: a crescent, with its horns forward and everyone facing the hollow."""

import esper
import numpy as np

import ecsflock as ef


class Crescent(ef.Shape):
    def angles(self, count):
        """Round the back half of a circle, from the horns to the middle, so that the front comes first."""
        angles = np.linspace(np.pi / 2, 3 * np.pi / 2, count)
        return angles[np.argsort(-np.cos(angles).round(9), kind="stable")]

    def offsets(self, count):
        angles, radius = self.angles(count), self.spacing * (count - 1) / np.pi
        return radius * np.column_stack([np.cos(angles), np.sin(angles)])

    def facings(self, count):
        return self.angles(count) - np.pi


sim = ef.Simulation(size=(800, 600), seed=1)
archers = sim.add_flock("archers")
sim.spawn(archers, 15, at=(200, 300))
archers.formation = Crescent(spacing=24)
archers.move_to((500, 300), facing=np.pi / 2)
while archers.busy:
    esper.process()

marks = {(round(x / 8), round(y / 16)) for x, y in archers.positions.tolist()}
for row in range(24, 13, -1):
    print("".join("o" if (column, row) in marks else " " for column in range(45, 80)))
