"""Snapshots and save files. docs/saving.md describes the format."""
