"""The command with which each tool does a workload."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from machine import CORES
from workloads import Workload


@dataclass(frozen=True)
class Task:
    workload: Workload
    source: Path
    scratch: Path  # For outputs and spill files.
    memory_limit_mib: int | None = None


@dataclass(frozen=True)
class Command:
    label: str
    arguments: list[str]
    output: Path
    delimiter: str  # Of the output.
    redirected: bool = False  # Whether it writes to standard output instead of opening `output` itself.
    once: bool = False  # Too slow to be worth repeating.
    environment: dict[str, str] = field(default_factory=dict)


def keyfold(binary: Path, task: Task, label: str = "keyfold", options: tuple[str, ...] = ()) -> Command:
    """Writes to standard output, because -o also syncs to disk and no peer does."""
    arguments = [str(binary.absolute()), *task.workload.keyfold_arguments(task.source), *options]
    if task.memory_limit_mib:
        arguments += ["--memory-limit", f"{task.memory_limit_mib}M", "--temp-dir", str(task.scratch)]
    delimiter = "\t" if task.workload.built_in else task.workload.dataset.delimiter
    return Command(label, arguments, task.scratch / f"{label}.out", delimiter, redirected=True)


def duckdb(task: Task) -> Command:
    dataset, output = task.workload.dataset, task.scratch / "duckdb.out"
    reading = f"header = {dataset.header}"
    if dataset.columns:
        columns = {name: kind.duckdb for name, kind in dataset.columns.items()}
        reading += f", delim = '{dataset.delimiter}', quote = '\"', escape = '\"', columns = {columns}"
        reading += ", auto_detect = false"
    sql = f"SET threads = {CORES}; SET temp_directory = '{task.scratch}/duckdb'; SET enable_progress_bar = false;"
    if task.memory_limit_mib:
        sql += f"SET memory_limit = '{task.memory_limit_mib}MiB';"
    if not task.workload.result.sorted_by:
        sql += "SET preserve_insertion_order = false;"
    sql += f"COPY (WITH source AS (FROM read_csv('{task.source}', {reading})) {task.workload.duckdb})"
    sql += f" TO '{output}' (FORMAT csv, HEADER false)"
    return Command("DuckDB", [sys.executable, "-c", f"import duckdb; duckdb.execute({sql!r})"], output, ",")


def polars(task: Task) -> Command:
    dataset, output = task.workload.dataset, task.scratch / "polars.out"
    reading = f"has_header={dataset.header}, separator={dataset.delimiter!r}"
    if dataset.columns:
        schema = ", ".join(f"{name!r}: pl.{kind.polars}" for name, kind in dataset.columns.items())
        reading += f", schema={{{schema}}}"
    script = f"import polars as pl; source = pl.scan_csv({str(task.source)!r}, {reading});"
    script += f"{task.workload.polars}.sink_csv({str(output)!r}, include_header=False)"
    environment = {"POLARS_MAX_THREADS": str(CORES)}
    return Command("Polars", [sys.executable, "-c", script], output, ",", environment=environment)


def clickhouse(task: Task) -> Command:
    dataset, output = task.workload.dataset, task.scratch / "clickhouse.out"
    structure = ", ".join(f"{name} {kind.clickhouse}" for name, kind in dataset.columns.items()) or "auto"
    source = f"file('{task.source}', '{'CSVWithNames' if dataset.header else 'CSV'}', '{structure}')"
    sql = f"WITH source AS (SELECT * FROM {source}) {task.workload.clickhouse} INTO OUTFILE '{output}' FORMAT CSV"
    sql += f" SETTINGS max_threads = {CORES}, format_csv_delimiter = '{dataset.delimiter}',"
    sql += " input_format_csv_allow_whitespace_or_tab_as_delimiter = 1, precise_float_parsing = 1"
    script = f"import chdb; chdb.query({sql!r})"
    return Command("ClickHouse", [sys.executable, "-c", script], output, dataset.delimiter, once=True)


def gnu(task: Task) -> Command | None:
    dataset = task.workload.dataset
    if task.workload.gnu is None:
        return None
    buffer = f"{task.memory_limit_mib}M" if task.memory_limit_mib else "50%"
    pipeline = task.workload.gnu.replace("sort ", f"sort -S {buffer} --parallel={CORES} ")
    script = f'gzip -dc "$0" | {pipeline}' if dataset.gzipped else f'exec < "$0"; {pipeline}'
    return Command(
        "GNU",
        ["bash", "-o", "pipefail", "-c", script, str(task.source)],
        task.scratch / "gnu.out",
        dataset.delimiter,
        redirected=True,
        once=True,
        environment={"LC_ALL": "C", "TMPDIR": str(task.scratch)},
    )


def read_only(task: Task) -> Command:
    """Reads the input and does nothing with it."""
    arguments = ["dd", f"if={task.source}", "of=/dev/null", "bs=256K"]
    return Command("read", arguments, task.scratch / "read.out", "")


PEERS: dict[str, Callable[[Task], Command | None]] = {
    "duckdb": duckdb,
    "polars": polars,
    "clickhouse": clickhouse,
    "gnu": gnu,
}
PEER_LABELS = ["DuckDB", "Polars", "ClickHouse", "GNU"]
