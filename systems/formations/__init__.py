"""Formations: dealing slots, carrying out orders, and moving the anchor that the slots hang from."""
