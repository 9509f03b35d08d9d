"""Finding ways among obstacles, for a body of some radius."""
