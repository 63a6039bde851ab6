"""Jobs on Parquet and JSON Lines. Standard library only."""

from dataclasses import replace

import datasets
from workload import Result, Workload
from workloads import SECONDARY_SORT, STATIONS

_ROWS = 20_000_000
_EVENTS = replace(datasets.EVENTS, format="parquet")
_STATIONS = replace(STATIONS, clickhouse=None, gnu=None, lean=False)

FORMATS = [
    replace(
        SECONDARY_SORT,
        name="parquet-sort",
        dataset=_EVENTS,
        writes_parquet=True,
        clickhouse=None,
        gnu=None,
        goal=2.5,
        lean=False,
    ),
    replace(
        _STATIONS, name="parquet-few-groups", dataset=replace(datasets.STATIONS, rows=_ROWS, format="parquet"), goal=1
    ),
    Workload(
        "parquet-many-groups",
        _EVENTS,
        keyfold=("--group-by", "user", "--select", "user,sum(amount),count()"),
        duckdb="SELECT user, sum(amount), count(*) FROM source GROUP BY user",
        polars="source.group_by('user').agg(total=pl.sum('amount'), n=pl.len())",
        result=Result({"user": "int", "total": "rounded", "n": "int"}),
    ),
    replace(_STATIONS, name="jsonl-groups", dataset=replace(datasets.STATIONS, rows=_ROWS, format="jsonl"), goal=2),
]
