"""Reading the saves that 0.1.0 wrote, as the plain data of today's format."""

from typing import Any

import numpy as np

from ecsflock.engine.compiled import Array
from ecsflock.engine.navigation.router import blank_record
from ecsflock.engine.store.rows import MOST_BOIDS
from ecsflock.systems import Progress

from .archive import Arrays

_BODY_COLUMNS = ("radius", "max_speed", "max_accel", "color", "has_color", "team")
_NUMBERS_APART = 256
_STATUS_NOW = np.array([0, 2, 2, 2, 3], np.uint8)  # a boid that had a route, or wanted one, finds it afresh
_DEAL_ARRAYS = ("wishes", "ranks", "offsets", "facings")


def upgraded(header: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    entities = arrays.get("boid/entity", np.empty(0, np.int64))
    if len(entities) != header["boids"] or not 0 <= header["flock_rows"] <= MOST_BOIDS:
        raise ValueError("it is damaged in its number of boids")
    ids = np.argsort(np.argsort(entities))  # the oldest had the lowest entity
    id_of = dict(zip(entities.tolist(), ids.tolist(), strict=True))
    flock_of = arrays.get("boid/flock", np.zeros(len(entities), np.int32))
    clock = dict(header["clock"])
    del clock["searched"]
    return {
        "world": {key: header[key] for key in ("size", "edges", "seed", "rng")} | clock,
        "boids": {"births": len(ids), "entities": entities, "tables": _boid_tables(header, arrays, ids, flock_of)},
        "flocks": _flocks(header, arrays, flock_of),
        "rules": {"tuned": [(f["index"], name, *rule) for f in header["flocks"] for name, rule in f["rules"].items()]},
        "events": {"waiting": []},
        "obstacles": {"obstacles": _obstacles(header, arrays)},
        "routing": blank_record(),
        "ground": {"changes": [], "blocks": [], "size": None, "changed_at": clock["steps"]},
        "orders": _orders(header, arrays, id_of),
        "waypoints": {"points": np.empty((0, 2))},
        "systems": {"systems": [_system(each, arrays) for each in header["behaviors"]], "order": [], "awaited": []},
    }


def _table(name: str, rows: int, arrays: Arrays, **more: Array) -> dict[str, Any]:
    columns = {key.rpartition("/")[2]: column for key, column in arrays.items() if key.rpartition("/")[0] == name}
    return {"name": name, "rows": rows, "columns": columns | more, "origin": "unknown" * name.startswith("data/")}


def _boid_tables(header: dict[str, Any], arrays: Arrays, ids: Array, flock_of: Array) -> dict[str, Any]:
    def flags(name: str) -> Array:
        return arrays.get(name, np.zeros(len(ids))).astype(bool)

    shaped = [flock["index"] for flock in header["flocks"] if flock["formation"]]
    status = arrays.get("detour/status", np.zeros(len(ids), np.uint8))
    added = {
        "detour": {"status": _STATUS_NOW[status]},
        "boid": {"id": ids, "flock": flock_of, "targeted": flags("target/active")},
        "body": {"present": np.any([flags(f"body/{name}") for name in _BODY_COLUMNS], axis=0)},
        "slot": {"shown": flags("slot/placed") & np.isin(flock_of, shaped)},
    }
    copies = [_table(name, len(ids), arrays, **added.get(name, {})) for name in header["tables"]]
    if "goal" in header["tables"]:
        resting = flags("goal/resting")
        at_rest = {"state": resting * np.uint8(Progress.SETTLED), "is_standing": resting, "has_stood": resting}
        copies.append(_table("progress", len(ids), {}, **at_rest))
    return {"copies": copies}


def _flocks(header: dict[str, Any], arrays: Arrays, flock_of: Array) -> dict[str, Any]:
    rows = header["flock_rows"]
    guided = np.zeros(rows, bool)
    guided[[flock["index"] for flock in header["flocks"] if flock["formation"] or flock["legs"]]] = True
    counts = np.bincount(flock_of.clip(0, rows), minlength=rows)
    flocks = [
        {key: flock[key] for key in ("name", "index", "entity", "settings")}
        | {
            "temporary": flock["plan"]["temporary"],
            "formation": flock["formation"] and _thing(flock["formation"], arrays),
        }
        for flock in header["flocks"]
    ]
    tables = [_table("flock", rows, {}, count=counts, guided=guided), _table("anchor", rows, arrays)]
    emptied = header["pending"]["emptied"]
    numbered = {"teams": header["teams"], "layers": ["ground"], "terrains": [{}]}
    return {"flocks": flocks, "emptied": emptied, "rows": rows, "tables": {"copies": tables}} | numbered


def _thing(thing: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    def convert(value: Any) -> Any:
        if isinstance(value, dict):
            return arrays[value["array"]] if value.keys() == {"array"} else {k: convert(v) for k, v in value.items()}
        return [convert(part) for part in value] if isinstance(value, list) else value

    return {"kind": thing["kind"], "values": {name: convert(value) for name, value in thing["values"].items()}}


def _obstacles(header: dict[str, Any], arrays: Arrays) -> list[dict[str, Any]]:
    things = {int(entity): thing for entity, thing in header["obstacles"].items()}
    return [
        {"entity": entity, "number": _NUMBERS_APART * place, "shape": _thing(things[entity], arrays)}
        for place, entity in enumerate(sorted(things), 1)
    ]


def _orders(header: dict[str, Any], arrays: Arrays, id_of: dict[int, int]) -> dict[str, Any]:
    plans = []
    for flock in header["flocks"]:
        index = flock["index"]
        plan = {key: value for key, value in flock["plan"].items() if key not in ("temporary", "asked")}
        plan |= {"legs": flock["legs"], "track": arrays.get(f"track/{index}")}
        if deal := flock["deal"]:
            members = arrays[f"deal/{index}/entities"].tolist()
            ids = np.array(
                [id_of.get(entity, -1 - place) for place, entity in enumerate(members)]
            )  # the dead differ too
            plan["deal"] = {name: arrays[f"deal/{index}/{name}"] for name in _DEAL_ARRAYS}
            plan["deal"] |= {"ids": ids, "spacing": deal["spacing"], "mend": deal["mend"]}
            plan["dealing_steps"] = deal["steps"]
        plans.append((index, plan))
    return {"plans": plans} | {name: queue for name, queue in header["pending"].items() if name != "emptied"}


def _system(behavior: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    made = {
        "kind": "" if behavior["having"] else behavior["kind"],
        "arguments": _thing(behavior, arrays),
        "last_seen": None,
    }
    return {key: behavior[key] for key in ("name", "priority", "flocks")} | made
