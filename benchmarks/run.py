"""Print the speed targets beside what this machine measures, as a Markdown table.

    python benchmarks/run.py [NAME ...] [--plot FILE] [--maps FOLDER]

The peers need `pip install ".[benchmarks]"` and C and C++ compilers with OpenMP on x86-64, and librecast-dev.
"""

import argparse
from functools import partial

import changes
import crowds
import flocks
import footprint
import formations
import maps
import routing
from timing import c_step, flock_step, in_turns, taichi_step

NAMES = {
    flocks: ("peers", "small", "shapes_of_work", "pile_up", "user_behavior", "entities"),
    changes: ("churn", "rollback"),
    formations: ("assignment", "marching", "solid", "routes"),
    routing: ("find_route", "long_steps", "mass_orders", "horde"),
    crowds: ("gaps", "trips"),
    footprint: ("drawing", "memory", "start_up", "cold_start"),
}
BENCHMARKS = {name: getattr(module, name) for module, names in NAMES.items() for name in names}


def ratio(value):
    return f"1/{1 / value:.3g}" if 0 < value < 0.6 else f"{value:.3g}"


def plot(path):
    from matplotlib import pyplot

    counts = [100, 10_000, 100_000, 1_000_000]
    _, axes = pyplot.subplots(figsize=(7, 4), layout="constrained")
    measures = {"C": c_step, "ecsflock": flock_step, "Taichi": taichi_step, "plain esper": flocks.plain_esper_step}
    lines = {name: [] for name in measures}
    for count in counts:
        names = [name for name in measures if name != "plain esper" or count <= 10_000]
        for name, taken in zip(names, in_turns(*(partial(measures[name], count) for name in names)), strict=True):
            lines[name].append(1e6 * taken / count)
    for name, each in reversed(lines.items()):
        axes.loglog(counts[: len(each)], each, "o-", label=name)
    axes.set(xlabel="boids", ylabel="nanoseconds a boid a step (lower is better)")
    axes.grid(alpha=0.3)
    axes.legend()
    pyplot.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--plot", metavar="FILE", help="also draw the flock workload against the peers")
    parser.add_argument("--maps", metavar="FOLDER", help="also route on these Moving AI .map and .scen files")
    arguments = parser.parse_args()
    maps.folders += filter(None, [arguments.maps])
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"unknown benchmark {unknown.pop()!r}; choose from {', '.join(BENCHMARKS)}")
    print("| Work | Measured | Against | Ratio | At most | Met |\n|---|---|---|---|---|---|")
    for name in arguments.names or BENCHMARKS:
        for row in BENCHMARKS[name]():
            share = row.ours / row.theirs
            figures = (
                f"{row.ours:.4g} {row.unit} | {row.against}, {row.theirs:.4g} | {ratio(share)} | {ratio(row.limit)}"
            )
            print(f"| {row.work} | {figures} | {'yes' if share <= row.limit else '**no**'} |", flush=True)
    if arguments.plot:
        plot(arguments.plot)
