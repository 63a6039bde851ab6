"""Starts Spark, and runs a round of keyfold tasks on it."""

import os
import re
import sys
from functools import partial

from py4j.protocol import Py4JError  # type: ignore[import-untyped]
from pyspark import SparkConf, SparkContext, cloudpickle
from pyspark.errors import PySparkException

from keyfold_spark import task
from keyfold_spark.errors import MACHINE_FAILED, KeyfoldError, launcher_error
from keyfold_spark.options import Options

cloudpickle.register_pickle_by_value(task)  # type: ignore[no-untyped-call]

_SMALLEST_OVERHEAD = "384m"  # What Spark reserves when nothing is asked for.


def _spark_error(error: Exception) -> KeyfoldError:
    if failure := task.failure_in(str(error)):
        return KeyfoldError(*failure)
    reason = str(getattr(error, "java_exception", error)).partition("\n")[0]
    return launcher_error(MACHINE_FAILED, f"Spark failed: {reason}")


def start_spark(master: str | None) -> SparkContext:
    if master is None or master.startswith("local"):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        return SparkContext(master, appName="keyfold")
    except (Py4JError, PySparkException) as error:
        raise _spark_error(error) from error


def _executor_cores(settings: SparkConf) -> float | None:
    """None where an executor takes all the cores of its node, which the driver cannot count."""
    if stated := settings.get("spark.executor.cores"):
        return float(stated)
    master = settings.get("spark.master") or ""
    if local := re.match(r"local(?:\[|-cluster\[\s*\d+\s*,)\s*(\d+)", master):
        return int(local[1])
    return None if master.startswith(("spark://", "local[*")) else 1


def reserved_bytes(settings: SparkConf) -> int | None:
    """A task's share of the memory that its executor holds outside the JVM; None where Spark reserves none.

    Where the executor's cores are unknown, this is all that memory, and the task works out its share.
    """
    in_container = (settings.get("spark.master") or "").startswith(("yarn", "k8s"))
    overhead = settings.get("spark.executor.memoryOverhead") or (_SMALLEST_OVERHEAD if in_container else "")
    size = re.fullmatch(r"(\d+)([kmgtp]?)(b?)", overhead.strip().lower())
    if not size:
        return None
    overhead_bytes = int(size[1]) << 10 * "bkmgtp".index(size[2] or size[3] or "m")
    slots = (_executor_cores(settings) or 1) // float(settings.get("spark.task.cpus") or 1)
    return overhead_bytes * 3 // 4 // max(1, int(slots))  # The rest is the JVM's own overhead, and Python.


def reservation(settings: SparkConf) -> task.Reservation:
    return reserved_bytes(settings), _executor_cores(settings) is None


def run_tasks(context: SparkContext, options: Options, kind: str, count: int) -> None:
    """Raises the failure of the lowest task, which is the first in input order."""
    run_one = partial(task.run_task, options.command(kind), options.stated(), reservation(context.getConf()))
    context.setJobDescription(f"keyfold {kind}")
    try:
        failures = context.parallelize(range(count), count).map(run_one).collect()
    except (Py4JError, PySparkException) as error:
        raise _spark_error(error) from error
    if failure := next(filter(None, failures), None):
        raise KeyfoldError(*failure)
