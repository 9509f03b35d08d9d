"""Finding ways in the plane. It knows bodies, and no flocks. docs/architecture.md shows how the parts fit."""
