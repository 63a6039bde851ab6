"""The reference's joins."""

import bisect
from collections import defaultdict
from dataclasses import replace

from reference_expressions import without_fields
from reference_job import Row, rewritten
from reference_values import column_like, comparable

NULL = comparable(None)


def key_of(row, pairs, side):
    """`side` is 0 for a row of the main input, and 1 for the other's."""
    key = []
    for pair in pairs:
        value = row.values[pair[side].name]
        has_float = "float" in (pair[0].type, pair[1].type)
        key.append(comparable(float(value) if has_float and value is not None else value))
    return tuple(key)


def matches(join, table):
    """Each main row with the list of its partners, in the order of the joined rows."""
    times = [join.asof] if join.asof else []
    rows_by_key = defaultdict(list)
    for row in sorted(join.table.rows, key=lambda row: key_of(row, times, 1)):
        if NULL not in key_of(row, join.on + times, 1):
            rows_by_key[key_of(row, join.on, 1)].append(row)
    for row in sorted(table.rows, key=lambda row: key_of(row, join.on + times, 0)):
        partners = [] if NULL in key_of(row, times, 0) else rows_by_key[key_of(row, join.on, 0)]
        if join.asof:
            not_after = bisect.bisect_right(partners, key_of(row, times, 0), key=lambda other: key_of(other, times, 1))
            partners = partners[max(0, not_after - 1) : not_after]
        yield row, partners


def joined(job, table):
    join = job.join
    if join.type in ("semi", "anti"):
        kept = [row for row, partners in matches(join, table) if bool(partners) == (join.type == "semi")]
        return replace(table, rows=[Row(without_fields(row.values), row.line) for row in kept])
    added = [column for column in join.table.columns if column not in [key for _, key in join.on]]
    taken = {column.name for column in table.columns}
    columns = [column_like(column, column.name) for column in table.columns]
    columns += [column_like(column, column.name + "_right" * (column.name in taken)) for column in added]
    rows = []
    for row, partners in matches(join, table):
        own = [row.values[column.name] for column in table.columns]
        rows += [own + [partner.values[column.name] for column in added] for partner in partners]
        if not partners and join.type == "left":
            rows.append(own + [None] * len(added))
    return rewritten(job, table, columns, rows)
