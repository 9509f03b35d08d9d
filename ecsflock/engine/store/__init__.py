"""Rows of boids, the handles onto them, and keeping both in step with esper."""
