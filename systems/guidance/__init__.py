"""Guidance: taking one boid to its goal, round what is in the way, and stopping it there."""
