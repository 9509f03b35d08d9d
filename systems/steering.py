"""What behaviors read and write, besides the boids' own columns."""

from ecsflock.engine.compiled import Floats32, Table, Vectors32


class SteeringTable(Table):
    """Each behavior adds to it, and blending reads it."""

    lasting = False

    total: Vectors32
    spent: Floats32  # magnitudes granted so far, under priority blending
    scratch: Vectors32


class Sensed(Table):
    """Each boid's sums over the others that it can see. Offsets run from it to them. Sensing writes it."""

    lasting = False

    count: Floats32  # flockmates
    offset: Vectors32  # the sum of the offsets to flockmates
    velocity: Vectors32  # the sum of their velocities
    crowding: Vectors32  # towards teammates within the separation radius r, each by r / d - d / r
    threat: Vectors32  # towards boids of other teams, likewise, with r the perception radius


class BankTable(Table):
    """Banking writes it."""

    saved_as = "bank"

    angle: Floats32  # of roll about the heading; positive lowers the left wing
    velocity: Vectors32  # at the last step
