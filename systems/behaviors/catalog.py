"""The built-in behaviors, by the names that saves and scenarios use."""

from ..classic.reynolds import Migration
from .evade import Evade
from .flee import Flee
from .follow_field import FollowField
from .follow_leader import FollowLeader
from .follow_path import FollowPath
from .pursue import Pursue
from .seek import Seek
from .steering import BuiltIn
from .wander import Wander

BEHAVIORS: dict[str, type[BuiltIn]] = {
    "seek": Seek,
    "flee": Flee,
    "pursue": Pursue,
    "evade": Evade,
    "wander": Wander,
    "follow_path": FollowPath,
    "follow_field": FollowField,
    "follow_leader": FollowLeader,
    "migration": Migration,
}
