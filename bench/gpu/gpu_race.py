"""Races keyfold's backends over whole jobs, with DuckDB where it can be imported. Prints Markdown.

It needs bench/ on PYTHONPATH, and exits with status 1 when keyfold fails or its backends' outputs differ.
"""

import argparse
import filecmp
import importlib.util
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import machine
import timing
import tools
import workloads
from tools import Command, Task

BACKENDS = ["cpu", "cuda", "auto"]
DUCKDB = "DuckDB"
STAGES = ["start", "copy_in", "parse", "partition", "rank_text", "sort", "reduce", "format", "copy_out"]
COLUMNS = ["Workload", *BACKENDS, "auto took", "cpu / cuda", "auto / faster", DUCKDB, "DuckDB / cuda", *STAGES]
# Those with goals come first, in case time runs out. On cuda no workload uses the host's combiner.
WORKLOADS = [
    workloads.SECONDARY_SORT,
    workloads.TOP_3,
    workloads.MANY_GROUPS,
    workloads.MAX_TEMPERATURE,
    workloads.FRUIT_TOTALS,
    workloads.STATIONS,
    workloads.TEXT_SORT,
]


def difference(reference: Command, other: Command) -> str | None:
    """keyfold's backends must write the same bytes. DuckDB orders and formats in its own way, and is only timed."""
    if other.label == DUCKDB or filecmp.cmp(reference.output, other.output, shallow=False):
        return None
    return "the bytes differ"


def ratio(over: float | None, under: float | None) -> str:
    return f"{over / under:.2f}" if over and under else ""


def measure(keyfold: Path, task: Task, runs: int) -> tuple[list[str], bool]:
    """Returns the workload's row of the table, and whether keyfold was sound."""
    stats_files = {name: task.scratch / f"{task.workload.name}-{name}.json" for name in BACKENDS}
    commands = [
        tools.keyfold(keyfold, task, name, ("--backend", name, "--stats", str(stats_files[name]))) for name in BACKENDS
    ]
    if importlib.util.find_spec("duckdb"):
        commands.append(tools.duckdb(task))
    results = timing.race(commands, runs, difference)
    if failures := [f"{name} {results[name].failure}" for name in BACKENDS if results[name].failure]:
        return [task.workload.name, f"failed: {'; '.join(failures)}"], False

    stats: dict[str, Any] = {name: json.loads(path.read_text()) for name, path in stats_files.items()}
    cpu, cuda, auto = (results[name].median or 0 for name in BACKENDS)
    duckdb = results[DUCKDB].median if DUCKDB in results else None
    return [
        task.workload.name,
        *(f"{seconds:.2f}" for seconds in (cpu, cuda, auto)),
        stats["auto"]["backend"],
        ratio(cpu, cuda),
        ratio(auto, min(cpu, cuda)),
        f"{duckdb:.2f}" if duckdb else "",
        ratio(duckdb, cuda),
        *(f"{stats['cuda']['seconds'].get(f'gpu_{stage}', 0):.3f}" for stage in STAGES),
    ], True


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--keyfold", type=Path, required=True, metavar="FILE")
    add("--generator", type=Path, required=True, metavar="FILE")
    add("--rows", type=int, required=True, metavar="N", help="of every input")
    add("--runs", type=int, default=1, metavar="N", help="timed runs of each command: %(default)s")
    add("--seconds", type=float, default=300, metavar="N", help="start no workload after this long: %(default)s")
    return parser.parse_args()


def print_row(cells: list[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> int:
    arguments = parse_arguments()
    deadline = time.monotonic() + arguments.seconds
    print(f"{arguments.rows:,} rows on {machine.hardware()}. Seconds for the whole process, then for cuda's stages.")
    print("Goals, on four cores and 10 GB of input: cpu / cuda at least 3, and auto / faster at most 1.1.\n")
    print_row(COLUMNS)
    print_row(["---"] + ["---:"] * (len(COLUMNS) - 1))
    all_sound = True
    with tempfile.TemporaryDirectory(prefix="keyfold-bench-") as folder:
        source = None
        for listed in WORKLOADS:
            if time.monotonic() > deadline:
                print_row([listed.name, "not run: out of time"])
                continue
            workload = listed.scaled(arguments.rows / listed.dataset.rows)
            previous, source = source, workload.dataset.generate(arguments.generator, Path(folder))
            if previous and previous != source:
                previous.unlink()
            row, sound = measure(arguments.keyfold, Task(workload, source, Path(folder)), arguments.runs)
            print_row(row)
            all_sound &= sound
    return 0 if all_sound else 1


if __name__ == "__main__":
    sys.exit(main())
