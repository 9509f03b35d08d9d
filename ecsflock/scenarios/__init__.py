"""Scenario files: a world and its flocks in TOML. docs/scenarios.md describes the format."""

from .building import fill
from .exporting import export
from .reading import read, shipped
from .schema import Scenario
from .values import ScenarioError

__all__ = ["Scenario", "ScenarioError", "export", "fill", "read", "shipped"]
