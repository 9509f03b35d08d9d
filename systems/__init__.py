"""The pipeline: one system a file, each with its kernel beside it. ecsflock/models.py lists them in order."""

from .assembly import new_store
from .behavior import Behavior
from .behaviors.catalog import BEHAVIORS
from .behaviors.evade import Evade
from .behaviors.flee import Flee
from .behaviors.follow_field import FollowField
from .behaviors.follow_leader import FollowLeader
from .behaviors.follow_path import FollowPath
from .behaviors.migration import Migration
from .behaviors.pursue import Pursue
from .behaviors.seek import Seek
from .behaviors.steering import BuiltIn
from .behaviors.wander import Wander
from .boids import Boids
from .classic import classroom, reynolds, woodcock
from .drawing.camera import OrbitCamera
from .drawing.interpolation import TrailSystem, TrailTable, drawn_positions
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
from .formations.agenda import plan_of
from .formations.anchor import TargetSeekingSystem
from .formations.assignment import AssignmentSystem
from .formations.claims import ClaimSystem
from .formations.frame import place_anchor, stand_at
from .formations.orders import OrderSystem
from .formations.passing import PassingSystem
from .formations.routes import RouteSystem
from .formations.settling import SettlingSystem
from .formations.slots import SlotSystem
from .formations.states import StateSystem
from .guidance.arrival import ArrivalSystem
from .guidance.charting import ChartingSystem
from .guidance.company import CompanySystem
from .guidance.course import CourseSystem
from .guidance.detours import DetourSystem
from .guidance.giving_way import GivingWaySystem
from .guidance.jams import JamSystem
from .guidance.plugs import PlugSystem
from .guidance.progress import Progress
from .guidance.targets import TargetSystem
from .lineup import Lineup
from .motion.anticipation import Anticipation
from .motion.banking import BankingSystem
from .motion.blending import BlendSystem
from .motion.blows import push
from .motion.contacts import ContactSystem
from .motion.edges import ContainmentSystem, EdgeSystem
from .motion.eviction import EvictionSystem
from .motion.integration import IntegrationSystem
from .motion.terrain import TerrainSystem
from .motion.turning import TurningSystem
from .motion.vehicles import VehicleSystem
from .motion.walls import WallSystem
from .neighbors import pairs_within
from .pipeline import Pipeline
from .state.bindings import headings_of
from .state.flock_state import RosterRecord
from .state.mirror import Mirror
from .state.obstacles import Obstacles
from .state.store import Store, store_of
from .state.tables import BodyTable, BoidTable, FlockTable
from .state.things import is_own_shape, kind_of, rebuild_shape
from .survey import Survey, SurveySystem, landscape_of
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
    "BodyTable",
    "BoidTable",
    "Boids",
    "BuiltIn",
    "ChartingSystem",
    "ClaimSystem",
    "Cohesion",
    "CompanySystem",
    "ContactSystem",
    "ContainmentSystem",
    "CourseSystem",
    "Cruise",
    "DetourSystem",
    "EdgeSystem",
    "Evade",
    "EventSystem",
    "EvictionSystem",
    "FinishSystem",
    "Flee",
    "FlockTable",
    "FollowField",
    "FollowLeader",
    "FollowPath",
    "GivingWaySystem",
    "IntegrationSystem",
    "JamSystem",
    "Lineup",
    "Migration",
    "Mirror",
    "ObstacleAvoidance",
    "Obstacles",
    "OrbitCamera",
    "OrderSystem",
    "PassingSystem",
    "Phase",
    "Pipeline",
    "PlugSystem",
    "Progress",
    "Pursue",
    "RenderSystem",
    "RosterRecord",
    "RouteSystem",
    "Seek",
    "SensingSystem",
    "Separation",
    "SettlingSystem",
    "SlotCohesion",
    "SlotSystem",
    "SpriteSystem",
    "StateSystem",
    "Store",
    "Survey",
    "SurveySystem",
    "SyncSystem",
    "System",
    "TargetSeekingSystem",
    "TargetSystem",
    "TerrainSystem",
    "TrailSystem",
    "TrailTable",
    "TurningSystem",
    "VehicleSystem",
    "WallSystem",
    "Wander",
    "classroom",
    "drawn_positions",
    "headings_of",
    "is_own_shape",
    "kind_of",
    "landscape_of",
    "new_store",
    "pairs_within",
    "place_anchor",
    "plan_of",
    "push",
    "rebuild_shape",
    "reynolds",
    "stand_at",
    "store_of",
    "woodcock",
]
