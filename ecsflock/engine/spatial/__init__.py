"""Where things are: the world's edges, the grid and the walks over it, and solid capsules."""
