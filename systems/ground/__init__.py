"""Solid ground: bodies that keep apart, obstacles that hold, and routes round them."""
