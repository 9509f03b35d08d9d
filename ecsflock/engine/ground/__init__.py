"""The obstacles as geometry: where a body has room, what it would run into, and how fast it can go."""
