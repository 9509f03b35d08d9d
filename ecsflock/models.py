"""The models: each is a list of systems, and the settings that its flocks start with."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from ecsflock import systems as s
from ecsflock.systems import Phase, System, classroom, reynolds, woodcock


def _pipeline(*rules: System, move: list[System] | None = None) -> list[System]:
    """What every model shares, round its own rules. Systems of one phase run in this order."""
    return [
        # sync
        s.SyncSystem(),
        s.SurveySystem(),
        s.PlugSystem(),
        s.EvictionSystem(),
        s.TerrainSystem(),
        s.TrailSystem(),
        # plan
        s.AssignmentSystem(),
        s.OrderSystem(),
        s.RouteSystem(),
        s.ClaimSystem(),
        s.PassingSystem(),
        s.TargetSeekingSystem(),
        s.SlotSystem(),
        s.TargetSystem(),
        s.DetourSystem(),
        s.JamSystem(),
        s.CourseSystem(),
        s.ChartingSystem(),
        # sense
        s.SensingSystem(),
        # steer
        *rules,
        s.Anticipation(),
        # move
        s.BlendSystem(),
        s.VehicleSystem(),
        s.CompanySystem(),
        s.GivingWaySystem(),
        s.ArrivalSystem(),
        s.SettlingSystem(),
        *(move or _move()),
        s.TurningSystem(),
        s.BankingSystem(),
        # report
        s.StateSystem(),
        s.FinishSystem(),
        s.EventSystem(),
    ]


def _move() -> list[System]:
    return [s.ContactSystem(), s.WallSystem(), s.IntegrationSystem(), s.EdgeSystem()]


def _formation() -> list[System]:
    # Under priority blending, the first are served first.
    rules = s.ObstacleAvoidance(), s.Separation(), s.Avoidance(), s.Alignment(), s.Cohesion(), s.Cruise()
    return _pipeline(*rules, s.ContainmentSystem())


def _reynolds() -> list[System]:
    urges = reynolds.CollisionAvoidance(), reynolds.VelocityMatching(), reynolds.FlockCentering()
    return _pipeline(s.ObstacleAvoidance(), *urges, reynolds.DampedFlight(), s.SlotCohesion(), s.ContainmentSystem())


def _woodcock() -> list[System]:
    move_first = _move()
    for system in move_first:
        system.phase = Phase.PLAN + 10
    flocking = (woodcock.KeepDistance(), woodcock.MatchHeading(), woodcock.SteerToCenter(), woodcock.FleeEnemies())
    others = (
        woodcock.KeepCruising(),
        woodcock.Jitter(),
        s.ObstacleAvoidance(),
        s.SlotCohesion(),
        s.ContainmentSystem(),
    )
    return _pipeline(*flocking, *others, move=[*move_first, woodcock.LevelFlightSystem()])


def _classroom() -> list[System]:
    return _pipeline(classroom.FlyToTheMiddle(), classroom.AvoidCollisions(), classroom.MatchSpeed(), s.SlotCohesion())


ModelName = Literal["formation", "reynolds", "woodcock", "classroom"]


class Model(NamedTuple):
    systems: Callable[[], list[System]]
    settings: Mapping[str, Any]


MODELS: dict[ModelName, Model] = {
    "formation": Model(_formation, {}),
    "reynolds": Model(_reynolds, {"blend": "priority"}),
    "woodcock": Model(_woodcock, {"radius": 0.8, "max_speed": 60, "max_accel": 360}),
    "classroom": Model(_classroom, {"max_speed": 1e9, "max_accel": 1e9}),
}
