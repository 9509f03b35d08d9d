from .alignment import Alignment
from .avoidance import Avoidance
from .behavior import Behavior
from .blending import BlendSystem
from .boids import Boids
from .cohesion import Cohesion
from .cruise import Cruise
from .edges import ContainmentSystem, EdgeSystem
from .events import EventSystem
from .integration import IntegrationSystem
from .pipeline import Pipeline
from .sensing import SensingSystem
from .separation import Separation
from .sync import SyncSystem, FinishSystem
from .system import System, Phase
from .turning import TurningSystem
from .arrival import ArrivalSystem
from .targets import TargetSystem
from .formations.anchor import TargetSeekingSystem
from .formations.assignment import AssignmentSystem, Deal
from .formations.frame import lay_out_in_world
from .formations.orders import OrderSystem
from .formations.passing import PassingSystem
from .formations.slots import SlotSystem
from .formations.states import StateSystem
from .ground.anticipation import Anticipation
from .ground.contacts import ContactSystem
from .ground.detours import DetourSystem
from .ground.lattice import lattice_for
from .ground.obstacle_avoidance import ObstacleAvoidance
from .ground.routes import RouteSystem
from .ground.survey import SurveySystem, check_obstacle, ground_of
from .ground.walls import WallSystem
drawn_positions=None
