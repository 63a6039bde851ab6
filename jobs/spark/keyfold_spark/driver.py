"""Takes a job through its steps: plan, rounds of map tasks that are each settled, reduce tasks, commit."""

import contextlib
import os
import subprocess
import sys
from collections.abc import Sequence

from pyspark import SparkContext

from keyfold_spark.errors import BAD_JOB, KeyfoldError, launcher_error
from keyfold_spark.options import Options, parse_options
from keyfold_spark.spark import run_tasks, start_spark
from keyfold_spark.task import failure_of


def _run_step(command: list[str], output: int | None) -> bytes:
    """Runs keyfold here, on the driver, and passes its notes on."""
    with subprocess.Popen(command, stdout=output, stderr=subprocess.PIPE) as process:
        try:
            printed, notes = process.communicate()
        finally:
            process.terminate()  # If we were interrupted, this lets it remove its unfinished files.
    if process.returncode:
        raise KeyfoldError(*failure_of(process.returncode, os.fsdecode(notes)))
    sys.stderr.write(notes.decode(errors="replace"))
    return printed


def _next_tasks(command: list[str]) -> tuple[str, int]:
    match _run_step(command, subprocess.PIPE).decode(errors="replace").split():
        case ["map" | "reduce" as kind, count]:
            return kind, int(count)
    raise launcher_error(BAD_JOB, f"{command[0]} {command[1]} named no tasks to run; see keyfold-spark --help")


def _run_rounds(context: SparkContext, options: Options, kind: str, count: int) -> None:
    while kind == "map":
        run_tasks(context, options, kind, count)
        kind, count = _next_tasks(options.command("settle"))
    run_tasks(context, options, kind, count)


def _clear(options: Options) -> None:
    """The job's own failure is the one to report."""
    with contextlib.suppress(KeyfoldError):
        _run_step(options.command("clear"), None)


def run(arguments: Sequence[str], context: SparkContext | None = None) -> None:
    """Runs the job that keyfold-spark's `arguments` describe, or raises KeyfoldError.

    Without a `context`, Spark is started once the job is known to be sound, and stopped before the output is published.
    """
    options = parse_options(arguments)
    # A refused plan leaves the work directory alone: it may be another job's.
    kind, count = _next_tasks(options.command("plan") + options.job)
    try:
        with contextlib.nullcontext(context) if context else start_spark(options.master) as spark:
            _run_rounds(spark, options, kind, count)
        _run_step(options.command("commit"), None)
    except BaseException:
        _clear(options)
        raise
