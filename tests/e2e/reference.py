"""A slow and plain model of a job. It works on typed values and shares nothing with the engine."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby

from reference_functions import AGGREGATES, FUNCTIONS, ORDERED_FUNCTIONS, Group
from reference_values import (
    Column,
    comparable,
    hash_bytes,
    hash_value,
    needs_quotes,
    quoted,
    without_negative_zero,
    written,
)


@dataclass
class Row:
    values: dict  # By column name.
    texts: dict  # Each field after unquoting and trimming.
    line: bytes  # As read, without the line end.


@dataclass
class Table:
    columns: list
    rows: list
    delimiter: bytes = b","
    header: bytes | None = None


@dataclass
class Expression:
    text: str
    evaluate: Callable  # From a row's values; a test gives True, False or None.


@dataclass
class SortKey:
    column: Column
    descending: bool = False
    nulls_first: bool = False


@dataclass
class Item:
    """One entry of --select: a column, or a function of at most one."""

    column: Column | None
    function: str | None = None
    argument: str | None = None
    alias: str | None = None

    def text(self):
        name = self.column.name if self.column else ""
        return f"{self.function}({','.join(filter(None, [name, self.argument]))})" if self.function else name

    def result(self):
        result_type = self.function and FUNCTIONS[self.function].result
        return Column(self.text(), result_type) if result_type else self.column


@dataclass
class Job:
    derive: dict = field(default_factory=dict)  # Column to Expression.
    where: list = field(default_factory=list)
    sort_by: list = field(default_factory=list)
    group_by: list = field(default_factory=list)
    partition_by: list = field(default_factory=list)
    partitions: int = 1
    partitioner: str = "hash"
    partition_table: dict = field(default_factory=dict)
    top: int | None = None
    select: list = field(default_factory=list)
    float_format: str = "shortest"
    output_delimiter: bytes | None = None

    def uses(self, functions):
        return any(item.function in functions for item in self.select)

    def sort_keys(self):
        listed = [key.column for key in self.sort_by]
        return [SortKey(column) for column in self.group_by if column not in listed] + self.sort_by

    def partition_keys(self):
        if not self.group_by and (self.top or self.uses(FUNCTIONS)):
            return []
        return self.partition_by or self.group_by or [key.column for key in self.sort_by[:1]]


def key_of(row, columns):
    return tuple(comparable(row.values[column.name]) for column in columns)


def runs_of(rows, columns):
    """Neighbouring rows with equal `columns`."""
    return [list(run) for _, run in groupby(rows, lambda row: key_of(row, columns))]


def kept_rows(job, table):
    for row in table.rows:
        for column, expression in job.derive.items():
            row.values[column.name] = expression.evaluate(row.values)
    return [row for row in table.rows if all(test.evaluate(row.values) for test in job.where)]


def sorted_rows(rows, keys):
    """One stable sort a key, from the last key to the first."""
    for key in reversed(keys):
        name = key.column.name
        nulls = [row for row in rows if row.values[name] is None]
        others = [row for row in rows if row.values[name] is not None]
        others.sort(key=lambda row, name=name: comparable(row.values[name]), reverse=key.descending)
        rows = nulls + others if key.nulls_first else others + nulls
    return rows


def key_field(job, row, column):
    if job.group_by and column.type != "text":
        return written(without_negative_zero(row.values[column.name]), column)
    return row.texts[column.name]


def part_by_key(job, table, row, columns):
    values = [row.values[column.name] for column in columns]
    if job.partitioner == "keyfield":
        code = hash_bytes(table.delimiter.join(key_field(job, row, column) for column in columns), 0)
    elif None in values:
        return 0
    elif job.partitioner == "mod":
        return values[0] % job.partitions
    elif job.partitioner == "table" and values[0] in job.partition_table:
        return job.partition_table[values[0]] % job.partitions
    else:
        code = 0
        for value, column in zip(values, columns, strict=True):
            code = 31 * code + hash_value(value, column)
    return (code & 0x7FFFFFFF) % job.partitions


def partitioned(job, table, rows):
    """Deals sorted rows into the parts."""
    parts = [[] for _ in range(job.partitions)]
    columns = job.partition_keys()
    if job.partitions == 1 or not columns:
        parts[0] = rows
    elif job.partitioner == "range":
        rows_before = 0
        for run in runs_of(rows, columns):
            parts[job.partitions * rows_before // len(rows)] += run
            rows_before += len(run)
    else:
        for row in rows:
            parts[part_by_key(job, table, row, columns)].append(row)
    return parts


def item_values(job, item, rows, sort_keys):
    """The item's value in each of the rows that one group writes."""
    column = item.column
    values = [row.values[column.name] if column else None for row in rows]
    if not item.function:
        return [without_negative_zero(values[0])] if job.uses(AGGREGATES) else values
    present = [value for value in values if value is not None]
    group = Group(
        column and column.type,
        values,
        present,
        sort_keys,
        item.argument,
        lambda v: written(v, column, job.float_format),
    )
    result = FUNCTIONS[item.function].compute(group)
    return result if item.function in ORDERED_FUNCTIONS else [result]


def line_of(texts, delimiter):
    """Joins fields; None is a null."""
    if texts in ([b""], [None]):
        return b'""'
    return delimiter.join(quoted(text) if text and needs_quotes(text, delimiter) else text or b"" for text in texts)


def part_lines(job, groups, delimiter):
    if not job.select:
        return [row.line for rows in groups for row in rows]
    sort_columns = [key.column for key in job.sort_keys()]
    results = [item.result() for item in job.select]
    lines = []
    for rows in groups:
        sort_keys = [key_of(row, sort_columns) for row in rows]
        for values in zip(*(item_values(job, item, rows, sort_keys) for item in job.select), strict=True):
            pairs = zip(values, results, strict=True)
            lines.append(line_of([None if v is None else written(v, c, job.float_format) for v, c in pairs], delimiter))
    return lines


def run(job, table):
    """Returns the header (a list of no or one line) and each part's lines, all without line ends."""
    delimiter = job.output_delimiter or table.delimiter
    rows = sorted_rows(kept_rows(job, table), job.sort_keys())
    groups = [[run[: job.top] for run in runs_of(part, job.group_by)] for part in partitioned(job, table, rows)]
    if not rows and not job.group_by and job.uses(AGGREGATES):
        groups[0] = [[]]
    names = [(item.alias or item.text()).encode() for item in job.select]
    header = [line_of(names, delimiter) if names else table.header] if table.header else []
    return header, [part_lines(job, part, delimiter) for part in groups]


def text_of(lines):
    return b"".join(line + b"\n" for line in lines)
