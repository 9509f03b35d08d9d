"""The pipeline: one system a file, each with its kernel beside it. ecsflock/models.py lists them in order."""

from .alignment import Alignment
from .arrival import ArrivalSystem
from .avoidance import Avoidance
from .banking import BankingSystem
from .behavior import Behavior
from .behaviors.catalog import BEHAVIORS
from .behaviors.evade import Evade
from .behaviors.flee import Flee
from .behaviors.follow_field import FollowField
from .behaviors.follow_leader import FollowLeader
from .behaviors.follow_path import FollowPath
from .behaviors.pursue import Pursue
from .behaviors.seek import Seek
from .behaviors.steering import BuiltIn
from .behaviors.wander import Wander
from .blending import BlendSystem
from .boids import Boids
from .classic import classroom, reynolds, woodcock
from .classic.reynolds import Migration
from .cohesion import Cohesion, SlotCohesion
from .cruise import Cruise
from .drawing.camera import OrbitCamera
from .drawing.interpolation import drawn_positions
from .drawing.render import RenderSystem
from .drawing.sprites import SpriteSystem
from .edges import ContainmentSystem, EdgeSystem
from .events import EventSystem
from .formations.anchor import TargetSeekingSystem
from .formations.assignment import AssignmentSystem, Deal
from .formations.claims import ClaimSystem
from .formations.frame import stand_at
from .formations.orders import OrderSystem
from .formations.passing import PassingSystem
from .formations.slots import SlotSystem
from .formations.states import StateSystem
from .formations.waiting import WaitingSystem
from .ground.anticipation import Anticipation
from .ground.contacts import ContactSystem
from .ground.detours import DetourSystem
from .ground.lattice import Lattice
from .ground.obstacle_avoidance import ObstacleAvoidance
from .ground.routes import RouteSystem
from .ground.survey import Ground, SurveySystem, check_obstacle, ground_of, obstacles_in_world
from .ground.walls import WallSystem
from .integration import IntegrationSystem
from .neighbors import Pairs, pairs_within
from .pipeline import Pipeline
from .sensing import SensingSystem
from .separation import Separation
from .sync import FinishSystem, SyncSystem
from .system import Phase, System
from .targets import TargetSystem
from .turning import TurningSystem

__all__ = [
    "BEHAVIORS",
    "Alignment",
    "Anticipation",
    "ArrivalSystem",
    "AssignmentSystem",
    "Avoidance",
    "BankingSystem",
    "Behavior",
    "BlendSystem",
    "Boids",
    "BuiltIn",
    "ClaimSystem",
    "Cohesion",
    "ContactSystem",
    "ContainmentSystem",
    "Cruise",
    "Deal",
    "DetourSystem",
    "EdgeSystem",
    "Evade",
    "EventSystem",
    "FinishSystem",
    "Flee",
    "FollowField",
    "FollowLeader",
    "FollowPath",
    "Ground",
    "IntegrationSystem",
    "Lattice",
    "Migration",
    "ObstacleAvoidance",
    "OrbitCamera",
    "OrderSystem",
    "Pairs",
    "PassingSystem",
    "Phase",
    "Pipeline",
    "Pursue",
    "RenderSystem",
    "RouteSystem",
    "Seek",
    "SensingSystem",
    "Separation",
    "SlotCohesion",
    "SlotSystem",
    "SpriteSystem",
    "StateSystem",
    "SurveySystem",
    "SyncSystem",
    "System",
    "TargetSeekingSystem",
    "TargetSystem",
    "TurningSystem",
    "WaitingSystem",
    "WallSystem",
    "Wander",
    "check_obstacle",
    "classroom",
    "drawn_positions",
    "ground_of",
    "obstacles_in_world",
    "pairs_within",
    "reynolds",
    "stand_at",
    "woodcock",
]
