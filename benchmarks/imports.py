"""What ``import helpers`` costs beyond the libraries that it cannot do without."""

import compileall
import subprocess
import sys
from collections.abc import Iterator

import helpers
from benchmarks.harness import Table, benchmark, duration, verdict

FLOOR = "numpy, scipy.special"
GOAL = 1.25


def import_seconds(modules: str) -> float:
    """Processor time of the import in a new interpreter."""
    program = (
        f"from time import process_time as t; start = t(); import {modules}; print(t() - start)"
    )
    return float(subprocess.check_output([sys.executable, "-c", program]))


@benchmark
def speed(quick: bool) -> Iterator[Table]:
    # pip compiles what it installs, but a clone may have no bytecode yet.
    compileall.compile_dir(helpers.__path__[0], quiet=1)
    peers = ["odrpack", "circle_fit", "delicatessen", "statsmodels.api"]
    names = [FLOOR, "helpers", *([] if quick else peers)]
    # Taking turns spreads any passing load over all the imports.
    rounds = [{name: import_seconds(name) for name in names} for _ in range(5)]
    cost = {name: min(times[name] for times in rounds) for name in names}
    goal = f"under {GOAL}, {verdict(cost['helpers'] < GOAL * cost[FLOOR])}"
    rows = [
        [f"`{name}`", duration(spent), f"{spent / cost[FLOOR]:.2f}", goal * (name == "helpers")]
        for name, spent in cost.items()
    ]
    yield Table("Speed: import", ["Import", "Time", "Over the first row", "Goal"], rows)
