"""What a scenario file may say."""

from functools import partial
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, PrivateAttr, ValidationInfo
from pydantic import model_validator as validator

from ecsflock.components import OBSTACLES, SETTINGS, SHAPES, Body, check_obstacle
from ecsflock.engine import checks
from ecsflock.engine.spatial.space import EDGES, Space
from ecsflock.systems import BEHAVIORS

from ..models import MODELS
from .values import BadValue, Catalog, Recipe, checked_by, known_keys, spelled, under

MOST_BOIDS = 1_000_000
MOST_FLOCKS = 5_000
MOST_OBSTACLES = 20_000
MOST_BEHAVIORS = 200
MOST_ORDERS = 10_000
MOST_CUSTOM_RULES = 200
SHAPE = Catalog("shape", SHAPES)
OBSTACLE = Catalog("shape", OBSTACLES)
BEHAVIOR = Catalog("kind", BEHAVIORS)
BODY_KEYS = tuple(Body._attributes)
BEHAVIOR_OPTIONS = ("name", "flocks", "priority")


def _in_world(check: Any) -> PlainValidator:
    """For a check that needs the number of dimensions, which `World` has left in the context."""

    def validate(value: Any, info: Any) -> Any:
        with under():
            return check(value, info.field_name, info.context["dims"])

    return PlainValidator(validate)


def _points(value: Any, name: str, dims: int) -> list[checks.Point]:
    if not isinstance(value, list) or not value:
        raise ValueError(f"{name} must be a list of points, not {value!r}")
    points = []
    for number, point in enumerate(value):
        with under(number):
            points.append(checks.point(point, f"each point in {name}", dims))
    return points


def _one_or_each(value: Any, name: str, dims: int) -> Any:
    each = isinstance(value, list) and value and isinstance(value[0], list)
    return (_points if each else checks.point)(value, name, dims)


def _targets(value: Any, name: str, dims: int) -> Any:
    return value if isinstance(value, str) else _one_or_each(value, name, dims)


def _formation(value: Any, name: str, dims: int) -> Recipe | None:
    if isinstance(value, str) and value.lower() == "none":
        return None
    shape = SHAPE.recipe(value)
    shape.values.update({key: v.lower() for key, v in shape.values.items() if isinstance(v, str)})
    shape.make()
    if shape.name == "along" and dims == 3:
        raise ValueError("along works only in the plane; in 3D choose another shape")
    return shape


def _obstacle(value: Any, name: str, dims: int) -> Recipe:
    obstacle = OBSTACLE.recipe(value)
    check_obstacle(obstacle.make(), dims)
    return obstacle


def _behavior(value: Any, name: str, dims: int) -> Recipe:
    behavior = BEHAVIOR.recipe(value, BEHAVIOR_OPTIONS)
    values = behavior.values
    if not isinstance(values.get("target", ""), str):  # an entity's number would mean nothing in a file
        with under("target"):
            checks.point(values["target"], "target, unless it is a flock's name,", dims)
    if isinstance(values.get("flocks"), str):
        values["flocks"] = [values["flocks"]]
    flocks = values.get("flocks", [])
    if not isinstance(flocks, list) or not all(isinstance(flock, str) for flock in flocks):
        raise BadValue(f"flocks must be a list of flocks' names, not {flocks!r}", "flocks")
    if "name" in values:
        with under("name"):
            _name(values["name"], "name")
    behavior.make()
    return behavior


def _name(value: Any, name: str) -> str:
    if not isinstance(value, str) or not value:
        raise ValueError(f"{name} must be text in quotes, and not empty, not {value!r}")
    return value


def _seed(value: Any, name: str) -> int:
    is_large = isinstance(value, int) and value > checks.LARGEST
    return int(value) if is_large else checks.whole(value, name, most=int(checks.LARGEST))


def _body(value: Any, name: str) -> dict[str, Any]:
    return _settings(known_keys(value, BODY_KEYS))


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    settings = {}
    for key, value in given.items():
        with under(key):
            word = value.strip().lower() if isinstance(value, str) and key not in ("team", "layer") else value
            settings[key] = SETTINGS[key].checked(word)
    return settings


Number = Annotated[float, checked_by(checks.finite)]
Positive = Annotated[float, checked_by(checks.positive)]
NotNegative = Annotated[float, checked_by(checks.not_negative)]
Flag = Annotated[bool, checked_by(checks.flag)]
Name = Annotated[str, checked_by(_name)]
Point = Annotated[checks.Point, _in_world(checks.point)]
Points = Annotated[list[checks.Point], _in_world(_points)]


class Table(BaseModel):
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True)

    @validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> dict[str, Any]:
        return cls._fields_from(table)

    @classmethod
    def _fields_from(cls, table: Any) -> dict[str, Any]:
        return known_keys(table, cls.model_fields)

    def _needs(self, key: str, *others: str) -> None:
        if key in self.model_fields_set and self.model_fields_set.isdisjoint(others):
            raise BadValue(f"{key} means nothing without {' or '.join(others)}", key)


class World(Table):
    size: Annotated[checks.Point | None, checked_by(checks.point)] = None
    edges: Annotated[str | None, checked_by(lambda value, name: spelled(value, EDGES, name))] = None
    model: Annotated[str, checked_by(lambda value, name: spelled(value, MODELS, name))] = "formation"
    seed: Annotated[int, checked_by(_seed)] = 0
    dt: Positive | None = None
    time_scale: NotNegative | None = None

    @validator(mode="after")
    def _note_dims(self, info: ValidationInfo) -> Self:
        with under("size"):
            dims = Space.of(self.size, self.edges).dims
        if info.context:
            info.context["dims"] = dims
        return self


class View(Table):
    """Hints for the window and for recording. They change nothing in the simulation."""

    scale: Positive = 1.0
    zoom: Positive = 1.0
    yaw: Number = -2.0
    pitch: Number = 0.45


class Rule(Table):
    weight: NotNegative | None = None
    enabled: Flag | None = None

    @classmethod
    def _fields_from(cls, table: Any) -> dict[str, Any]:
        if isinstance(table, dict):
            return super()._fields_from(table)
        return {"enabled" if isinstance(table, bool) else "weight": table}


class Spawn(Table):
    count: Annotated[int | None, checked_by(partial(checks.whole, most=MOST_BOIDS))] = None
    at: Point | None = None
    facing: Number | None = None
    positions: Points | None = None
    velocities: Annotated[Any, _in_world(_one_or_each)] = None
    rank: Annotated[int, checked_by(partial(checks.whole, least=-(2**31)))] = 0
    targets: Annotated[Any, _in_world(_targets)] = None
    stop_within: NotNegative = 0.0
    body: Annotated[dict[str, Any] | None, checked_by(_body)] = None
    kinematic: Flag = False

    @property
    def boids(self) -> int:
        return len(self.positions) if self.positions else self.count or 0

    @validator(mode="after")
    def _check_counts(self) -> Self:
        for key in Spawn.model_fields.keys() - {"count", "positions"}:
            self._needs(key, "count", "positions")
        self._needs("stop_within", "targets")
        if isinstance(self.targets, list) and len(self.targets) != self.boids:
            raise BadValue(
                f"{len(self.targets)} targets for {self.boids} boids; give one each, or one for all", "targets"
            )
        return self


class Changes(Table):
    """What a flock starts with, and what an order can change. Settings stand among the other keys."""

    settings: dict[str, Any] = {}
    rules: dict[str, Rule] = {}
    formation: Annotated[Recipe | None, _in_world(_formation)] = None

    @classmethod
    def _fields_from(cls, table: Any) -> dict[str, Any]:
        fields = known_keys(table, [*(key for key in cls.model_fields if key != "settings"), *SETTINGS])
        settings = _settings({key: fields.pop(key) for key in list(fields) if key in SETTINGS})
        return fields | {"settings": settings}


class Order(Changes):
    time: NotNegative | None = None
    to: Point | None = None
    patrol: Points | None = None
    follow: Name | None = None
    halt: Flag = False
    release: Flag = False
    facing: Number | None = None
    speed: Positive | None = None
    distance: NotNegative = 0.0
    queue: Flag | None = None

    @property
    def moves(self) -> list[str]:
        return [key for key in ("to", "patrol", "follow", "halt", "release") if getattr(self, key)]

    @validator(mode="after")
    def _check_one_move(self) -> Self:
        if len(self.moves) > 1:
            raise BadValue(f"give {' and '.join(self.moves)} as separate orders", self.moves[1])
        if self.patrol and len(self.patrol) < 2:
            raise BadValue("a patrol needs at least 2 points", "patrol")
        self._needs("facing", "to")
        self._needs("queue", "to")
        self._needs("speed", "to", "patrol", "follow")
        self._needs("distance", "follow")
        return self


class FlockTable(Spawn, Changes):
    name: Name
    spawns: list[Spawn] = []
    custom_rules: dict[str, Rule] = {}
    orders: list[Order] = Field(default=[], max_length=MOST_ORDERS)
    repeat: Positive | None = None

    @property
    def total(self) -> int:
        return sum(spawn.boids for spawn in [self, *self.spawns])

    @property
    def timetable(self) -> list[tuple[float, Order]]:
        """Each order with its time. One that states none goes with the one before, and a `to` then queues."""
        table = []
        time = 0.0
        is_moving = False
        for order in self.orders:
            if order.time is not None and order.time != time:
                time = order.time
                is_moving = False
            queues = order.to is not None and order.queue is None and is_moving
            table.append((time, order.model_copy(update={"queue": True}) if queues else order))
            is_moving = order.to is not None if order.moves else is_moving
        return table

    @validator(mode="after")
    def _check_repeat(self) -> Self:
        last = max((time for time, _ in self.timetable), default=0.0)
        if self.repeat is not None and self.repeat < last:
            raise BadValue(f"repeat must be at least the time of the last order, {last:g} s", "repeat")
        return self


class Scenario(Table):
    title: str = ""
    description: str = ""
    world: World = World()  # before all that has points, which must suit its dimensions
    view: View = View()
    flocks: list[FlockTable] = Field(default=[], max_length=MOST_FLOCKS)
    behaviors: list[Annotated[Recipe, _in_world(_behavior)]] = Field(default=[], max_length=MOST_BEHAVIORS)
    obstacles: list[Annotated[Recipe, _in_world(_obstacle)]] = Field(default=[], max_length=MOST_OBSTACLES)
    _source: str = PrivateAttr("the scenario")

    @property
    def source(self) -> str:
        """The file, as errors name it."""
        return self._source

    @validator(mode="after")
    def _check_flocks(self, info: ValidationInfo) -> Self:
        self._source = (info.context or {}).get("source", self._source)
        if (total := sum(flock.total for flock in self.flocks)) > MOST_BOIDS:
            raise BadValue(f"their counts add up to {total:,} boids; the limit is {MOST_BOIDS:,}", "flocks")
        if len({name for flock in self.flocks for name in flock.custom_rules}) > MOST_CUSTOM_RULES:
            raise BadValue(f"they have too many custom_rules; the limit is {MOST_CUSTOM_RULES}", "flocks")
        return self
