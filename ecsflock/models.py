from typing import NamedTuple, Any
from ecsflock.systems import *
class Model(NamedTuple):
    systems: Any
    settings: Any
MODELS={"formation": Model(lambda:[SyncSystem(),SurveySystem(),AssignmentSystem(),OrderSystem(),RouteSystem(),PassingSystem(),TargetSeekingSystem(),SlotSystem(),TargetSystem(),DetourSystem(),SensingSystem(),Separation(),Alignment(),Cohesion(),Avoidance(),Cruise(),ObstacleAvoidance(),Anticipation(),ContainmentSystem(),BlendSystem(),ArrivalSystem(),ContactSystem(),WallSystem(),TurningSystem(),IntegrationSystem(),EdgeSystem(),StateSystem(),FinishSystem(),EventSystem()],{})}
