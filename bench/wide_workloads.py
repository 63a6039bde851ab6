"""Jobs on wide tables: TPC-H at scale 1, and a log of visits. Standard library only."""

from dataclasses import replace

import datasets
from datasets import Dataset
from workload import Result, Workload

_LINEITEM = replace(datasets.LINEITEM, format="parquet")
_LOG = replace(datasets.VISITS, format="parquet")


def _whole_rows(dataset: Dataset, sorted_by: tuple[str, ...] = ()) -> Result:
    kinds = {"int": "int", "text": "text", "date": "text", "timestamp": "time"}
    return Result({name: kinds.get(kind.keyfold, "number") for name, kind in dataset.columns.items()}, sorted_by)


def _job(
    name: str, dataset: Dataset, keyfold: tuple[str, ...], sql: str, polars: str, result: Result, goal: float
) -> Workload:
    """One whose SQL is the same for every peer."""
    return Workload(
        name,
        dataset,
        keyfold=keyfold,
        duckdb=sql,
        polars=polars,
        clickhouse=sql,
        datafusion=sql,
        result=result,
        goal=goal,
        writes_parquet=True,
        is_synced=True,
    )


_SORT = _job(
    "lineitem-sort",
    _LINEITEM,
    ("--sort-by", "l_shipdate,l_partkey"),
    "SELECT * FROM source ORDER BY l_shipdate, l_partkey",
    "source.sort('l_shipdate', 'l_partkey')",
    _whole_rows(_LINEITEM, ("l_shipdate", "l_partkey")),
    goal=2,
)
_LATEST = replace(
    _job(
        "log-latest",
        _LOG,
        ("--group-by", "session", "--sort-by", "time:desc", "--top", "1"),
        "SELECT * FROM source QUALIFY row_number() OVER (PARTITION BY session ORDER BY time DESC) = 1",
        "source.filter(pl.col('time') == pl.col('time').max().over('session'))",
        _whole_rows(_LOG),
        goal=2,
    ),
    clickhouse="SELECT * FROM source ORDER BY time DESC LIMIT 1 BY session",
)
_DAY = "time >= '2023-01-15 00:00:00' and time < '2023-01-16 00:00:00'"
_ONE_DAY = _job(
    "log-day",
    _LOG,
    ("--where", _DAY, "--sort-by", "visitor,time"),
    f"SELECT * FROM source WHERE {_DAY} ORDER BY visitor, time",
    "source.filter(pl.col('time').is_between(pl.datetime(2023, 1, 15), pl.datetime(2023, 1, 16), 'left'))"
    ".sort('visitor', 'time')",
    _whole_rows(_LOG, ("visitor", "time")),
    goal=1.2,
)

_NESTED_LOG = replace(
    _LOG,
    nesting="id, visitor, time, {'session': session, 'client': {'agent': agent, 'referrer': referrer}} AS origin,"
    " string_split(page, '/') AS path, MAP {'millis': millis, 'step': millis % 7} AS measures,"
    " [{'line': n, 'cents': (amount * 100)::BIGINT + n} FOR n IN range(id % 4)] AS items",
)
_NESTED_SORT = _job(
    "nested-sort",
    _NESTED_LOG,
    ("--sort-by", "visitor,time"),
    "SELECT * FROM source ORDER BY visitor, time",
    "source.sort('visitor', 'time')",
    Result(
        {"id": "int", "visitor": "int", "time": "time"}
        | dict.fromkeys(["origin", "path", "measures", "items"], "nested"),
        ("visitor", "time"),
    ),
    goal=2,
)

_NET = "l_extendedprice*(1-l_discount)"
_POLARS_NET = "pl.col('l_extendedprice') * (1 - pl.col('l_discount'))"
_FLAGS = "l_returnflag,l_linestatus"
_SUMS = f"sum(l_quantity),sum(l_extendedprice),sum({_NET}),sum({_NET}*(1+l_tax))"
_MEANS = ["l_quantity", "l_extendedprice", "l_discount"]
_SHIPPED = "l_shipdate <= '1998-09-02'"
# The peers keep only a few places in a product or a mean of decimals, so they get no more exact than to 5 digits.
_Q1 = _job(
    "tpch-1",
    _LINEITEM,
    (
        *("--where", _SHIPPED, "--group-by", _FLAGS),
        *("--select", f"{_FLAGS},{_SUMS},{','.join(f'mean({name})' for name in _MEANS)},count()"),
    ),
    f"SELECT {_FLAGS},{_SUMS},{','.join(f'avg({name})' for name in _MEANS)},count(*) FROM source"
    f" WHERE {_SHIPPED} GROUP BY {_FLAGS}",
    f"source.filter(pl.col('l_shipdate') <= pl.date(1998, 9, 2)).group_by({_FLAGS.split(',')!r})"
    f".agg(a=pl.sum('l_quantity'), b=pl.sum('l_extendedprice'), c=({_POLARS_NET}).sum(),"
    f" d=({_POLARS_NET} * (1 + pl.col('l_tax'))).sum(), e=pl.mean('l_quantity'), f=pl.mean('l_extendedprice'),"
    " g=pl.mean('l_discount'), n=pl.len())",
    Result({"flag": "text", "status": "text"} | dict.fromkeys("abcdefg", "rounded") | {"n": "int"}, tolerance=1e-5),
    goal=1.2,
)
_DISCOUNTED = (
    "l_shipdate >= '1994-01-01' and l_shipdate < '1995-01-01' and l_discount >= 0.05 and l_discount <= 0.07"
    " and l_quantity < 24"
)
_Q6 = _job(
    "tpch-6",
    _LINEITEM,
    ("--where", _DISCOUNTED, "--select", "sum(l_extendedprice*l_discount),count()"),
    f"SELECT sum(l_extendedprice*l_discount), count(*) FROM source WHERE {_DISCOUNTED}",
    "source.filter(pl.col('l_shipdate').is_between(pl.date(1994, 1, 1), pl.date(1995, 1, 1), 'left'),"
    " pl.col('l_discount').is_between(0.05, 0.07), pl.col('l_quantity') < 24)"
    ".select((pl.col('l_extendedprice') * pl.col('l_discount')).sum(), pl.len())",
    Result({"revenue": "rounded", "n": "int"}, tolerance=1e-5),
    goal=1.2,
)
_BY_NATION = replace(
    _job(
        "by-nation",
        _LINEITEM,
        ("--on", "l_suppkey=s_suppkey", "--group-by", "s_nationkey", "--select", "s_nationkey,sum(l_extendedprice)"),
        "SELECT s_nationkey, sum(l_extendedprice) FROM source JOIN joined ON l_suppkey = s_suppkey GROUP BY 1",
        "source.join(joined, left_on='l_suppkey', right_on='s_suppkey').group_by('s_nationkey')"
        ".agg(pl.sum('l_extendedprice'))",
        Result({"nation": "int", "total": "rounded"}),
        goal=1.2,
    ),
    joined=replace(datasets.SUPPLIER, format="parquet"),
)

WIDE_TABLES = [
    _SORT,
    replace(_SORT, name="lineitem-sort-csv", dataset=datasets.LINEITEM),
    _LATEST,
    _ONE_DAY,
    _NESTED_SORT,
    _Q1,
    _Q6,
    _BY_NATION,
    replace(_Q1, name="tpch-1-csv", dataset=datasets.LINEITEM, goal=3),
]
