"""What lets one numba kernel serve 2D and 3D and read like its formula.

Nothing here knows about boids. docs/architecture.md shows how a kernel is written.
"""
