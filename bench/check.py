"""Compares two outputs of a workload, and prints how they differ, if they do.

Usage: check.py WORKLOAD INPUT OUTPUT DELIMITER OTHER_OUTPUT OTHER_DELIMITER

It is a process of its own because Linux counts a parent's resident memory in the peak of every child it starts.
"""

import sys

import polars as pl
from suites import WORKLOADS
from workload import Result, Workload

TYPES = {"int": pl.Int64, "text": pl.String, "time": pl.String, "number": pl.Float64, "rounded": pl.Float64}


def read_output(path: str, delimiter: str, workload: Workload) -> pl.DataFrame:
    result = workload.result
    schema = {name: TYPES[kind] for name, kind in result.columns.items() if kind != "nested"}
    times = [name for name, kind in result.columns.items() if kind == "time"]
    if workload.writes_parquet:
        stored = pl.read_parquet(path)
        stored.columns = list(result.columns)
        return stored.with_columns(pl.col(times).dt.epoch("us")).cast(pl.Schema(schema))
    output = pl.read_csv(path, has_header=False, separator=delimiter, schema=schema)
    return output.with_columns(pl.col(times).str.replace(" ", "T", literal=True))


def sorted_difference(first: pl.DataFrame, second: pl.DataFrame, result: Result) -> str | None:
    """The keys must come in the same order, and the rows be the same in any order."""
    if not first.select(result.sorted_by).equals(second.select(result.sorted_by)):
        return "the keys, or their order"
    if first.equals(second) or first.hash_rows().sum() == second.hash_rows().sum():
        return None
    return "the values beside the keys"


def unordered_difference(first: pl.DataFrame, second: pl.DataFrame, result: Result) -> str | None:
    exact = [name for name, kind in result.columns.items() if kind != "rounded"]
    tolerance = result.tolerance
    first, second = first.sort(exact), second.sort(exact)
    for name in result.columns:
        same = first[name].eq_missing(second[name])
        if name not in exact:
            same |= first[name].is_close(second[name], rel_tol=tolerance, abs_tol=tolerance).fill_null(False)
        if not same.all():
            row = (~same).arg_true()[0]
            return f"{first.row(row)} against {second.row(row)}"
    return None


def without_tied_picks(output: pl.DataFrame, rows: pl.DataFrame, result: Result) -> pl.DataFrame:
    """Blanks the open columns in just those groups where two input rows have the same sort key."""
    group = result.picked_by[0]
    tied_groups = rows.filter(rows.select(result.picked_by).is_duplicated())[group].unique()
    untied = ~pl.col(group).is_in(tied_groups.to_list())
    return output.with_columns(pl.when(untied).then(pl.col(name)).alias(name) for name in result.open_on_ties)


def difference(workload: Workload, source: str, first: pl.DataFrame, second: pl.DataFrame) -> str | None:
    result, dataset = workload.result, workload.dataset
    if first.height != second.height:
        return f"{first.height} rows against {second.height}"
    if result.sorted_by:
        return sorted_difference(first, second, result)
    found = unordered_difference(first, second, result)
    if not found or not result.picked_by:
        return found
    rows = pl.read_csv(source, has_header=False, separator=dataset.delimiter, new_columns=list(dataset.columns))
    first, second = (without_tied_picks(output, rows, result) for output in (first, second))
    return unordered_difference(first, second, result)


def main() -> None:
    name, source, first_path, first_delimiter, second_path, second_delimiter = sys.argv[1:]
    workload = WORKLOADS[name]
    try:
        first = read_output(first_path, first_delimiter, workload)
        second = read_output(second_path, second_delimiter, workload)
    except pl.exceptions.PolarsError as error:
        print(f"unreadable output: {str(error).splitlines()[0]}")
    else:
        print(difference(workload, source, first, second) or "")


if __name__ == "__main__":
    main()
