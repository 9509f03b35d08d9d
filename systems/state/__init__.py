"""What all systems share: the tables of boids and flocks, and their ties to the game's components."""
