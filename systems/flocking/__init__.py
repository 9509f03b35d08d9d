"""Flocking: one pass over neighbors, and the rules that read its sums."""
