"""What a measured job is: its input, each tool's query, and its result. Standard library only."""

from dataclasses import dataclass, replace
from pathlib import Path

from datasets import Dataset


@dataclass(frozen=True)
class Result:
    """What a job defines about its output, and so what two tools must agree on."""

    columns: dict[str, str]  # To "int", "text", "time", "number" (equal as doubles), "rounded" or "nested".
    sorted_by: tuple[str, ...] = ()  # Rows with equal keys may come in any order; without keys, all rows may.
    # A job that picks rows by (group key, sort key) may pick any among equals, which leaves these columns open.
    picked_by: tuple[str, ...] = ()
    open_on_ties: tuple[str, ...] = ()
    tolerance: float = 1e-9  # Of rounded columns. Peers add doubles in no fixed order.


@dataclass(frozen=True)
class Workload:
    name: str
    dataset: Dataset
    keyfold: tuple[str, ...]  # Options of `keyfold run`, besides those that describe the input.
    duckdb: str  # SQL over the table `source`.
    polars: str  # An expression over the LazyFrame `source`.
    result: Result
    clickhouse: str | None = None  # SQL over the table `source`.
    datafusion: str | None = None  # The same. With it, ClickHouse and DataFusion are rivals too.
    gnu: str | None = None  # A pipeline from standard input.
    joined: Dataset | None = None  # A second input, which the queries call `joined`.
    goal: float = 1  # The fastest rival's time, over keyfold's.
    most_cost: float | None = None  # keyfold's CPU seconds, over those of the first workload of its suite.
    lean: bool = False  # Whether keyfold also aims to use no more memory than either.

    writes_parquet: bool = False  # Every tool then compresses with Snappy.
    is_synced: bool = False  # Every tool's time then includes syncing its output to disk.

    @property
    def rivals(self) -> list[str]:
        """The peers that the goal is set against."""
        return ["DuckDB", "Polars", *(["ClickHouse", "DataFusion"] if self.datafusion else [])]

    @property
    def built_in(self) -> bool:
        """A built-in job describes its own input, and writes tabs."""
        return "--job" in self.keyfold

    def scaled(self, factor: float) -> "Workload":
        return replace(self, dataset=self.dataset.scaled(factor), joined=self.joined and self.joined.scaled(factor))

    def keyfold_arguments(self, source: Path, joined: Path | None = None) -> list[str]:
        arguments = [] if self.built_in else self.dataset.keyfold_arguments()
        if self.writes_parquet:
            arguments += ["--output-format", "parquet"]
        elif self.dataset.format != "txt":
            arguments += ["--output-delimiter", self.dataset.delimiter, "--no-output-header"]
        if self.joined:
            arguments += ["--join", str(joined)]
        if self.joined and self.joined.format == "txt":
            arguments += ["--join-columns", self.joined.declaration]
        return ["run", *arguments, *self.keyfold, str(source)]
