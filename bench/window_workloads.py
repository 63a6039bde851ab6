"""Jobs that look at each row's neighbours in time. Standard library only."""

import datasets
from workload import Result, Workload

MOVING_MEAN = Workload(
    "moving-mean",
    datasets.TIMED_VALUES,
    keyfold=("--group-by", "id", "--sort-by", "time", "--select", "id,time,mean(value) over 20 rows"),
    duckdb="SELECT id, time, avg(value) OVER (PARTITION BY id ORDER BY time ROWS 19 PRECEDING) FROM source",
    polars="source.sort('id', 'time').with_columns(pl.col('value').rolling_mean(20, min_samples=1).over('id'))",
    result=Result({"id": "int", "time": "time", "mean": "rounded"}),
    goal=2,
)
AS_OF_JOIN = Workload(
    "as-of-join",
    datasets.TIMED_VALUES,
    joined=datasets.TIMED_RATES,
    keyfold=("--on", "id", "--asof", "time=since", "--join-type", "left", "--select", "id,time,value,rate"),
    duckdb="SELECT source.id, time, value, rate FROM source ASOF LEFT JOIN joined"
    " ON source.id = joined.id AND time >= since",
    polars="source.sort('time').join_asof(joined.sort('since'), left_on='time', right_on='since', by='id',"
    " check_sortedness=False).drop('since')",
    result=Result({"id": "int", "time": "time", "value": "number", "rate": "number"}),
    goal=2,
)
SESSIONS = Workload(
    "sessions",
    datasets.TIMED_VALUES,
    keyfold=(
        *("--group-by", "id", "--sort-by", "time", "--select", "id,time,session(time,30m) as visit"),
        *("--then", "--group-by", "id,visit", "--select", "id,visit,count(),max(time)-min(time)"),
    ),
    duckdb="SELECT id, visit, count(*), epoch(max(time) - min(time)) FROM ("
    "SELECT id, time, 1 + count(*) FILTER (starts) OVER (PARTITION BY id ORDER BY time ROWS UNBOUNDED PRECEDING)"
    " AS visit FROM (SELECT id, time, time - lag(time) OVER (PARTITION BY id ORDER BY time) > INTERVAL 30 MINUTE"
    " AS starts FROM source)) GROUP BY id, visit",
    polars="source.sort('id', 'time')"
    ".with_columns(visit=1 + (pl.col('time').diff() > pl.duration(minutes=30)).fill_null(False).cum_sum().over('id'))"
    ".group_by('id', 'visit').agg(pl.len(), (pl.max('time') - pl.min('time')).dt.total_seconds())",
    result=Result({"id": "int", "visit": "int", "rows": "int", "seconds": "number"}),
    goal=2,
)

WINDOWS = [MOVING_MEAN, AS_OF_JOIN, SESSIONS]
