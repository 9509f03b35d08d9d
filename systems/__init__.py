"""The pipeline: one system a file, each with its kernel beside it. ecsflock/models.py lists them in order."""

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
from .boids import Boids
from .classic import classroom, reynolds, woodcock
from .classic.reynolds import Migration
from .drawing.camera import OrbitCamera
from .drawing.interpolation import drawn_positions
from .drawing.render import RenderSystem
from .drawing.sprites import SpriteSystem
from .events import EventSystem
from .flocking.alignment import Alignment
from .flocking.avoidance import Avoidance
from .flocking.cohesion import Cohesion, SlotCohesion
from .flocking.cruise import Cruise
from .flocking.obstacle_avoidance import ObstacleAvoidance
from .flocking.sensing import SensingSystem
from .flocking.separation import Separation
from .formations.anchor import TargetSeekingSystem
from .formations.assignment import AssignmentSystem, Deal
from .formations.claims import ClaimSystem
from .formations.frame import stand_at
from .formations.orders import OrderSystem
from .formations.passing import PassingSystem
from .formations.routes import RouteSystem
from .formations.slots import SlotSystem
from .formations.states import StateSystem
from .formations.waiting import WaitingSystem
from .guidance.arrival import ArrivalSystem
from .guidance.detours import DetourSystem
from .guidance.targets import TargetSystem
from .motion.anticipation import Anticipation
from .motion.banking import BankingSystem
from .motion.blending import BlendSystem
from .motion.contacts import ContactSystem
from .motion.edges import ContainmentSystem, EdgeSystem
from .motion.integration import IntegrationSystem
from .motion.turning import TurningSystem
from .motion.walls import WallSystem
from .neighbors import pairs_within
from .pipeline import Pipeline
from .survey import SurveySystem, check_obstacle, ground_of, lattices_of, obstacles_in_world
from .sync import FinishSystem, SyncSystem
from .system import Phase, System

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
    "IntegrationSystem",
    "Migration",
    "ObstacleAvoidance",
    "OrbitCamera",
    "OrderSystem",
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
    "lattices_of",
    "obstacles_in_world",
    "pairs_within",
    "reynolds",
    "stand_at",
    "woodcock",
]
