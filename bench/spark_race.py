"""Races keyfold-spark against Spark SQL on a sort and on three joins with a sum, in one Spark session. Prints Markdown.

Run it with a Python that has jobs/spark installed, and under `taskset` to choose the cores.
It exits with status 1 when the outputs disagree; a missed goal is only reported.
"""

import argparse
import json
import os
import re
import shlex
import shutil
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import datasets
import keyfold_spark
import machine
from common_options import parser_with_paths
from datasets import Dataset
from pyspark import SparkConf
from pyspark.sql import DataFrame, SparkSession, functions
from workloads import SECONDARY_SORT

EVENTS = "user INT, time BIGINT, amount DOUBLE"
EVENTS_PER_USER = 10
METHOD = (
    "Both sides read the same files and write CSV. The sort writes {partitions} parts, hashed by user and sorted by "
    "user and then time descending. Times are the median of {runs} runs, after one that warms the JVM and the page "
    "cache. Spark's start-up counts on neither side; keyfold's plan, settle and commit count."
)


@dataclass(frozen=True)
class Race:
    name: str
    goal: float  # Spark SQL's time, over keyfold's.
    job: list[str]
    query: Callable[[], DataFrame]
    result_schema: str
    is_sorted: bool = False


def parse_arguments() -> argparse.Namespace:
    parser = parser_with_paths(__doc__)
    add = parser.add_argument
    add("--only", default="", metavar="PATTERN", help="the jobs whose names hold this")
    add("--runs", type=int, default=3, metavar="N", help="timed runs of each side: %(default)s")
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


def races(arguments: argparse.Namespace, spark: SparkSession) -> list[Race]:
    def generated(dataset: Dataset) -> Path:
        return dataset.generate(arguments.generator, arguments.data).absolute()

    events = datasets.EVENTS.scaled(arguments.scale)

    def sort() -> DataFrame:
        rows = spark.read.csv(str(generated(events)), EVENTS).repartition(arguments.partitions, "user")
        return rows.sortWithinPartitions("user", functions.desc("time"))

    def join_and_sum(name: str, main: Dataset, key: str, value: str, regions: Dataset) -> Race:
        """Adds up the main rows' `value` by the region of their `key`."""
        schema = ", ".join(f"{column} {kind.duckdb}" for column, kind in main.columns.items())

        def query() -> DataFrame:
            others = spark.read.csv(str(generated(regions)), f"{key} INT, region INT")
            return spark.read.csv(str(generated(main)), schema).join(others, key).groupBy("region").sum(value)

        job = ["--join", str(generated(regions)), "--join-columns", f"{key}:int,region:int", "--on", key]
        job += ["--group-by", "region", "--select", f"region,sum({value})"]
        return Race(name, 3, [*main.keyfold_arguments(), *job, str(generated(main))], query, "k INT, v DECIMAL(38,2)")

    sort_job = [*SECONDARY_SORT.keyfold_arguments(generated(events))[1:], f"--partitions={arguments.partitions}"]
    values = replace(datasets.KEYED_VALUES, rows=events.rows)
    users = replace(datasets.KEY_REGIONS, rows=max(1, events.rows // EVENTS_PER_USER))
    return [
        Race("secondary-sort", 5, sort_job, sort, EVENTS, is_sorted=True),
        join_and_sum("small-join-sum", values, "k", "v", datasets.KEY_REGIONS),
        join_and_sum("large-join-sum", events, "user", "amount", users),
        join_and_sum("sorted-join-sum", events, "user", "amount", replace(users, rows=events.rows)),
    ]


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


def disagreement(spark: SparkSession, race: Race, outputs: dict[str, Path]) -> str | None:
    """The two hash a user to different parts and Spark's sort is not stable, so their bytes cannot be compared."""
    for label, output in outputs.items():
        if race.is_sorted and not is_partitioned_and_sorted(output):
            return f"{label} wrote a part out of order, or a user in two parts"
    fingerprints = {fingerprint(spark.read.csv(str(output), race.result_schema)) for output in outputs.values()}
    return None if len(fingerprints) == 1 else "the rows differ"


def run_race(arguments: argparse.Namespace, spark: SparkSession, race: Race, scratch: Path) -> dict[str, list[float]]:
    """Returns each side's times."""
    job = [*race.job, "--backend=cpu", "--quiet", f"--split-size={arguments.split_size}"]
    job += [f"--keyfold={arguments.keyfold.absolute()}", f"--work-dir={scratch}/work"]
    sides: dict[str, Callable[[Path], None]] = {
        "keyfold-spark": lambda output: keyfold_spark.run([*job, "-o", str(output)], spark.sparkContext),
        "Spark SQL": lambda output: race.query().write.csv(str(output)),
    }
    outputs = {label: scratch / f"output-{number}" for number, label in enumerate(sides)}
    print(race.name, file=sys.stderr)
    rounds = [
        {label: timed(label, run, outputs[label]) for label, run in sides.items()} for _ in range(1 + arguments.runs)
    ]
    if difference := disagreement(spark, race, outputs):
        sys.exit(f"the outputs of {race.name} disagree: {difference}")
    return {label: [times[label] for times in rounds[1:]] for label in sides}


def table_row(race: Race, seconds: dict[str, list[float]]) -> str:
    cells = [f"{statistics.median(times):.2f} ({min(times):.2f}–{max(times):.2f})" for times in seconds.values()]
    ratio = statistics.median(seconds["Spark SQL"]) / statistics.median(seconds["keyfold-spark"])
    return (
        f"| {race.name} | {' | '.join(cells)} | {ratio:.2f}{'' if ratio >= race.goal else ' (missed)'} | {race.goal} |"
    )


def main() -> None:
    arguments = parse_arguments()
    arguments.data.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(prefix="scratch-", dir=arguments.data.absolute()) as scratch,
        start_spark(arguments, Path(scratch)) as spark,
    ):
        versions = [*machine.versions(["keyfold"], arguments.keyfold), f"Spark {spark.version}"]
        chosen = [race for race in races(arguments, spark) if re.search(arguments.only, race.name)]
        seconds = {race.name: run_race(arguments, spark, race, Path(scratch)) for race in chosen}
    hardware = machine.hardware()
    print(f"## On Spark\n\n- Command: `{shlex.join(sys.argv)}`\n- Hardware: {hardware}")
    print(f"- Versions: {', '.join(versions)}\n- Input: {datasets.EVENTS.scaled(arguments.scale).rows:,} rows\n")
    print(METHOD.format(partitions=arguments.partitions, runs=arguments.runs), end="\n\n")
    print("| Job | keyfold-spark, s | Spark SQL, s | Over keyfold's time | Goal |\n| --- | ---: | ---: | ---: | ---: |")
    print("\n".join(table_row(race, seconds[race.name]) for race in chosen))
    if arguments.json:
        measured = {"hardware": hardware, "versions": versions, "seconds": seconds}
        arguments.json.write_text(json.dumps(measured, indent=1) + "\n")


if __name__ == "__main__":
    main()
