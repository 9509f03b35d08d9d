"""The ground floor: components, shapes, and the column store behind them."""

from . import checks, data, esper_tables
from .clock import LONGEST_STEP, Clock
from .compiled.columns import Array, Codes, Colors, Flags, Floats, Floats32, Ints, Ints32, Vector, Vectors, Vectors32
from .compiled.geometry import TINY, braking_speed, clamp, direction, left_of, length, limit, scatter, shortest_turn, turned, unit
from .compiled.kernels import compile_kernels, inline, kernel, routine
from .compiled.table import Table
from .compiled.threads import in_shares
from .compiled.values import LANES, anywhere, dot, filled, floored, greater, height, lesser, pick, put, root, single, spread, vector
from .binder import headings_of
from .data import Data, DataTable
from .extras import Body, Kinematic, Target, point_or_entity
from .flock import Flock, FlockState, Leg, Plan
from .membership import FlockMember, FormationSlot
from .mirror import Mirror
from .motion import Heading, Position, Velocity
from .obstacles import OBSTACLES, Circle, Obstacle, Polygon, TileMap, Wall, runs
from .rules import Rule
from .settings import BLENDS, SETTINGS, TURNS, checked, unpacked
from .shapes import SHAPES, Along, Column, Diamond, Echelon, HollowSquare, Huddle, Line, Ring, Shape, Slots, Square, Vee, Wedge, lay_out
from .space import EDGES, Space, inside, shortest, wrapped
from .store import MOST_BOIDS, Store
from .tables import AnchorTable, BankTable, BodyTable, BoidTable, ClearedTable, Detour, DetourTable, FlockTable, GoalTable, Request, Role, Sensed, SlotTable, Stage, SteeringTable, TargetTable, TrailTable, Turn

__all__ = ['Along', 'AnchorTable', 'Array', 'BLENDS', 'BankTable', 'Body', 'BodyTable', 'BoidTable', 'Circle', 'ClearedTable', 'Clock', 'Codes', 'Colors', 'Column', 'Data', 'DataTable', 'Detour', 'DetourTable', 'Diamond', 'EDGES', 'Echelon', 'Flags', 'Floats', 'Floats32', 'Flock', 'FlockMember', 'FlockState', 'FlockTable', 'FormationSlot', 'GoalTable', 'Heading', 'HollowSquare', 'Huddle', 'Ints', 'Ints32', 'Kinematic', 'LANES', 'LONGEST_STEP', 'Leg', 'Line', 'MOST_BOIDS', 'Mirror', 'OBSTACLES', 'Obstacle', 'Plan', 'Polygon', 'Position', 'Request', 'Ring', 'Role', 'Rule', 'SETTINGS', 'SHAPES', 'Sensed', 'Shape', 'SlotTable', 'Slots', 'Space', 'Square', 'Stage', 'SteeringTable', 'Store', 'TINY', 'TURNS', 'Table', 'Target', 'TargetTable', 'TileMap', 'TrailTable', 'Turn', 'Vector', 'Vectors', 'Vectors32', 'Vee', 'Velocity', 'Wall', 'Wedge', 'anywhere', 'braking_speed', 'checked', 'checks', 'clamp', 'compile_kernels', 'data', 'direction', 'dot', 'esper_tables', 'filled', 'floored', 'greater', 'headings_of', 'height', 'in_shares', 'inline', 'inside', 'kernel', 'lay_out', 'left_of', 'length', 'lesser', 'limit', 'pick', 'point_or_entity', 'put', 'root', 'routine', 'runs', 'scatter', 'shortest', 'shortest_turn', 'single', 'spread', 'turned', 'unit', 'unpacked', 'vector', 'wrapped']
