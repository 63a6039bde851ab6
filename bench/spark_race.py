"""Races keyfold-spark against Spark SQL on secondary-sort, in one Spark session. Prints Markdown.

Run it with a Python that has jobs/spark installed, and under `taskset` to choose the cores.
It exits with status 1 when the outputs disagree; a missed goal is only reported.
"""

import argparse
import json
import os
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import keyfold_spark
import machine
from pyspark import SparkConf
from pyspark.sql import DataFrame, SparkSession, functions
from workloads import SECONDARY_SORT

GOAL = 5
SCHEMA = "user INT, time BIGINT, amount DOUBLE"
METHOD = (
    "Both sides read the same file and write {partitions} parts, hashed by user and sorted by user and then time "
    "descending. Times are the median of {runs} runs, after one that warms the JVM and the page cache. "
    "Spark's start-up counts on neither side; keyfold's plan, settle and commit count."
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--keyfold", type=Path, default="build/keyfold", metavar="FILE", help="default: %(default)s")
    add("--generator", type=Path, default="build/bench/keyfold-generate", metavar="FILE", help="default: %(default)s")
    add("--data", type=Path, default="build/bench/data", metavar="DIR", help="where inputs are kept: %(default)s")
    add("--runs", type=int, default=3, metavar="N", help="timed runs of each side: %(default)s")
    add("--scale", type=float, default=1, metavar="FACTOR", help="multiplies the rows of the input")
    add("--partitions", type=int, default=machine.CORES, metavar="N", help="default: the cores, %(default)s")
    add("--split-size", default="128M", metavar="SIZE", help="input for one task, on both sides: %(default)s")
    add("--spark-memory", default="4g", metavar="SIZE", help="the JVM's heap: %(default)s")
    add("--json", type=Path, metavar="FILE", help="write every measurement here")
    arguments = parser.parse_args()
    if arguments.runs < 1 or arguments.scale <= 0 or arguments.partitions < 1:
        parser.error("--runs, --scale and --partitions must be above zero")
    if not arguments.keyfold.is_file():
        parser.error(f"{arguments.keyfold} is missing: build it, or give --keyfold")
    return arguments


def start_spark(arguments: argparse.Namespace, scratch: Path) -> SparkSession:
    """Local mode is Spark SQL's best case, since its shuffle crosses no socket."""
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {
        "spark.master": f"local[{machine.CORES}]",
        "spark.driver.memory": arguments.spark_memory,
        "spark.local.dir": str(scratch),
        "spark.sql.files.maxPartitionBytes": arguments.split_size,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    return SparkSession.builder.config(conf=SparkConf().setAll(list(settings.items()))).getOrCreate()


def with_spark_sql(spark: SparkSession, source: Path, partitions: int, output: Path) -> None:
    rows = spark.read.csv(str(source), SCHEMA).repartition(partitions, "user")
    rows.sortWithinPartitions("user", functions.desc("time")).write.csv(str(output))


def with_keyfold(spark: SparkSession, job: list[str], output: Path) -> None:
    keyfold_spark.run([*job, "-o", str(output)], spark.sparkContext)


def timed(label: str, run: Callable[[Path], None], output: Path) -> float:
    shutil.rmtree(output, ignore_errors=True)
    start = time.perf_counter()
    run(output)
    seconds = time.perf_counter() - start
    print(f"  {label}: {seconds:.3f} s", file=sys.stderr)
    return seconds


def is_partitioned_and_sorted(output: Path) -> bool:
    """Whether each part is in order, and each user in one part."""
    users: set[int] = set()
    for part in output.glob("part-*"):
        last = None
        with part.open("rb") as lines:
            for line in lines:
                user, moment, _ = line.split(b",")
                key = (int(user), -int(moment))
                if (last and key < last) or (key[0] in users and (not last or key[0] != last[0])):
                    return False
                users.add(key[0])
                last = key
    return True


def fingerprint(rows: DataFrame) -> tuple[object, ...]:
    """Equal for the same rows in any order."""
    hashes = functions.xxhash64(*rows.columns).cast("decimal(38)")
    return tuple(rows.select(functions.count("*"), functions.sum(hashes)).collect()[0])


def disagreement(spark: SparkSession, outputs: dict[str, Path]) -> str | None:
    """The two hash a user to different parts and Spark's sort is not stable, so their bytes cannot be compared."""
    for label, output in outputs.items():
        if not is_partitioned_and_sorted(output):
            return f"{label} wrote a part out of order, or a user in two parts"
    fingerprints = {fingerprint(spark.read.csv(str(output), SCHEMA)) for output in outputs.values()}
    return None if len(fingerprints) == 1 else "the rows differ"


def print_times(seconds: dict[str, list[float]]) -> None:
    medians = {label: statistics.median(times) for label, times in seconds.items()}
    print("| Tool | Median s | Fastest s | Slowest s |\n| --- | ---: | ---: | ---: |")
    for label, times in seconds.items():
        print(f"| {label} | {medians[label]:.2f} | {min(times):.2f} | {max(times):.2f} |")
    ratio = medians["Spark SQL"] / medians["keyfold-spark"]
    verdict = "met" if ratio >= GOAL else "missed"
    print(f"\nkeyfold-spark is {ratio:.2f} times as fast. The goal of {GOAL} is {verdict}.\n")


def print_task_rates(stage_seconds: dict[str, float], input_bytes: int, rows: int) -> None:
    """The stages are summed over the tasks. Reduce tasks have only the one called merge."""
    reduce_seconds = stage_seconds["merge"]
    print("One task on one core, in the last run, without Spark's own time for each task:\n")
    print("| Task | Seconds, all tasks | MB of input/s | Million rows/s |\n| --- | ---: | ---: | ---: |")
    for kind, seconds in [("map", stage_seconds["total"] - reduce_seconds), ("reduce", reduce_seconds)]:
        print(f"| {kind} | {seconds:.2f} | {input_bytes / seconds / 1e6:.0f} | {rows / seconds / 1e6:.1f} |")


def race(arguments: argparse.Namespace, spark: SparkSession, source: Path, scratch: Path) -> dict[str, list[float]]:
    """Returns each side's times, and leaves keyfold's last --stats in `scratch`."""
    job = SECONDARY_SORT.keyfold_arguments(source)[1:] + ["--backend=cpu", "--quiet"]
    job += [f"--partitions={arguments.partitions}", f"--split-size={arguments.split_size}"]
    job += [f"--keyfold={arguments.keyfold.absolute()}", f"--work-dir={scratch}/work", f"--stats={scratch}/stats.json"]
    sides = {
        "keyfold-spark": partial(with_keyfold, spark, job),
        "Spark SQL": partial(with_spark_sql, spark, source, arguments.partitions),
    }
    outputs = {label: scratch / f"output-{number}" for number, label in enumerate(sides)}
    rounds = [
        {label: timed(label, run, outputs[label]) for label, run in sides.items()} for _ in range(1 + arguments.runs)
    ]
    if difference := disagreement(spark, outputs):
        sys.exit(f"the outputs disagree: {difference}")
    return {label: [times[label] for times in rounds[1:]] for label in sides}


def main() -> None:
    arguments = parse_arguments()
    dataset = SECONDARY_SORT.dataset.scaled(arguments.scale)
    source = dataset.generate(arguments.generator, arguments.data).absolute()
    with (
        tempfile.TemporaryDirectory(prefix="scratch-", dir=source.parent) as scratch,
        start_spark(arguments, Path(scratch)) as spark,
    ):
        versions = [*machine.versions(["keyfold"], arguments.keyfold), f"Spark {spark.version}"]
        seconds = race(arguments, spark, source, Path(scratch))
        stats = json.loads(Path(scratch, "stats.json").read_text())
    hardware, input_bytes = machine.hardware(), source.stat().st_size
    print(f"## On Spark\n\n- Command: `{shlex.join(sys.argv)}`\n- Hardware: {hardware}")
    print(f"- Versions: {', '.join(versions)}\n- Input: {dataset.rows:,} rows, {input_bytes / 1e6:.0f} MB\n")
    print(METHOD.format(partitions=arguments.partitions, runs=arguments.runs), end="\n\n")
    print_times(seconds)
    print_task_rates(stats["seconds"], input_bytes, dataset.rows)
    if arguments.json:
        measured = {"hardware": hardware, "versions": versions, "seconds": seconds, "stats": stats}
        arguments.json.write_text(json.dumps(measured, indent=1) + "\n")


if __name__ == "__main__":
    main()
