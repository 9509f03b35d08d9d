"""The built-in behaviors, by the names that saves and scenarios use."""

from .evade import Evade
from .flee import Flee
from .follow_field import FollowField
from .follow_leader import FollowLeader
from .follow_path import FollowPath
from .migration import Migration
from .pursue import Pursue
from .seek import Seek
from .steering import BuiltIn
from .wander import Wander

_KINDS = Seek, Flee, Pursue, Evade, Wander, FollowPath, FollowField, FollowLeader, Migration
BEHAVIORS: dict[str, type[BuiltIn]] = {kind._saved_as: kind for kind in _KINDS}
