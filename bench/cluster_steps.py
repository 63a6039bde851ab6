"""Takes a sort of 1 GB through a cluster's steps, one at a time on one thread. Prints their CPU seconds as Markdown.

It exits with status 1 when an output is not that of `keyfold run`; a missed goal is only reported.
"""

import collections
import filecmp
import resource
import shlex
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import machine
from common_options import parser_with_paths
from workloads import SECONDARY_SORT

ROWS = 36_000_000
MOST_DRIVER_SHARE = 0.05  # Of all CPU seconds, for settle and commit together.
# The options of the job, and those that only a cluster has.
JOBS = {
    "64 parts": (["--partitions=64"], []),
    "64 parts, as ranges": (["--partitions=64", "--partitioner=range"], []),
    "One part from 64 tasks": ([], ["--reduce-tasks=64"]),
}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds_by_step(keyfold: Path, work: Path, job: list[str]) -> dict[str, float]:
    seconds: dict[str, float] = collections.defaultdict(float)

    def step(name: str, *arguments: str) -> list[str]:
        before = children_seconds()
        printed = subprocess.check_output([keyfold, name, f"--work-dir={work}", *arguments], text=True)
        seconds[name] += children_seconds() - before
        return printed.split()

    kind, count = step("plan", *job, "--threads=1")
    while True:
        for task in range(int(count)):
            step(kind, f"--task={task}")
        if kind == "reduce":
            step("commit")
            return seconds
        kind, count = step("settle")


def are_same(one: Path, other: Path) -> bool:
    names = sorted(path.name for path in one.iterdir())
    return len(list(other.iterdir())) == len(names) and filecmp.cmpfiles(one, other, names, shallow=False)[0] == names


def main() -> None:
    arguments = parser_with_paths(__doc__).parse_args()
    keyfold = arguments.keyfold.absolute()
    dataset = replace(SECONDARY_SORT.dataset, rows=ROWS).scaled(arguments.scale)
    source = dataset.generate(arguments.generator, arguments.data).absolute()
    size = source.stat().st_size
    sort = [*SECONDARY_SORT.keyfold_arguments(source)[1:], "--backend=cpu", "--quiet"]
    print(f"## A cluster's steps\n\n- Command: `{shlex.join(sys.argv)}`\n- Hardware: {machine.hardware()}")
    print(f"- Input: secondary-sort of {dataset.rows:,} rows, {size / 1e6:.0f} MB, in 64 splits\n")
    print("| Output | `map`, CPU s | `reduce` | `settle` | `commit` | Share of those two |\n| --- |" + " ---: |" * 5)
    for name, (options, own_options) in JOBS.items():
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=source.parent) as folder:
            work, want, got = (Path(folder, each) for each in ("work", "want", "got"))
            job = [*sort, *options, *own_options, f"--split-size={size // 64 + 1000}", f"--output={got}"]
            seconds = seconds_by_step(keyfold, work, job)
            subprocess.run([keyfold, "run", *sort, *options, f"--output={want}"], check=True)
            if not are_same(want, got):
                sys.exit(f"{name}: the output is not that of keyfold run")
        share = (seconds["settle"] + seconds["commit"]) / sum(seconds.values())
        cells = " | ".join(f"{seconds[step]:.2f}" for step in ("map", "reduce", "settle", "commit"))
        print(f"| {name} | {cells} | {share:.1%}{'' if share < MOST_DRIVER_SHARE else ' (missed)'} |")


if __name__ == "__main__":
    main()
