"""Seeded jobs over a table, and their command lines."""

import re

from random_expressions import random_derived, random_test
from random_tables import delimiter_name
from reference import Item, Job, SortKey
from reference_functions import AGGREGATES, ORDERED_FUNCTIONS
from reference_values import written

KINDS = ("rows", "columns", "aggregates", "ordered")


def some(rng, choices, counts):
    return rng.sample(choices, min(rng.choice(counts), len(choices)))


def add_keys(rng, job, columns, many_keys):
    """Group keys that --sort-by lists come first in it, so that no group is split."""
    if rng.random() < 0.8:
        columns = [column for column in columns if column.name != "id"]  # With it there are no ties.
    keys = some(rng, columns, [4, 6, 9] if many_keys else [0, 1, 1, 2, 2, 2, 3, 3])
    grouped = rng.choice([0, len(keys), rng.randint(0, len(keys)), min(1, len(keys))])
    job.group_by = keys[:grouped]
    listed = some(rng, job.group_by, range(grouped + 1)) + keys[grouped:]
    job.sort_by = [SortKey(column, rng.random() < 0.4, rng.random() < 0.25) for column in listed]


def add_filters(rng, job, columns, rows):
    """A --where that leaves no row is kept only now and then, since it hides the rest of the job."""
    job.where = [random_test(rng, columns, rows) for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2]))]
    if rng.random() < 0.8 and not any(all(test.evaluate(row.values) for test in job.where) for row in rows):
        job.where = []
    job.top = rng.choice([None] * 8 + [1, 2, 3, 40])


def random_call(rng, functions, columns):
    fitting = {
        name: [column for column in [None, *columns] if (column and column.type) in function.types]
        for name, function in functions.items()
    }
    name = rng.choice([name for name in functions if fitting[name]])
    column, arguments = rng.choice(fitting[name]), functions[name].arguments
    return Item(column, name, rng.choice(arguments[column.type] if isinstance(arguments, dict) else arguments))


def add_select(rng, job, columns, kind, most_calls):
    if kind == "rows":
        return
    plain = job.group_by if kind == "aggregates" else columns
    job.select = [Item(column) for column in some(rng, plain, [1, 2, 9] if kind == "columns" else [0, 1, 9, 9])]
    if kind != "columns":
        functions = AGGREGATES if kind == "aggregates" else ORDERED_FUNCTIONS
        job.select += [random_call(rng, functions, columns) for _ in range(rng.randint(1, most_calls))]
    rng.shuffle(job.select)
    for number, item in enumerate(job.select):
        item.alias = f"out{number}" if rng.random() < 0.15 else None
    job.float_format = rng.choice(["shortest", "shortest", "shortest", "java", "0", "3"])
    job.output_delimiter = rng.choice([None, None, None, b"\t", b";"])


def partition_table(rng, job, column, rows):
    values = dict.fromkeys(row.values.get(column.name) for row in rows[:20])
    plain = [value for value in values if re.fullmatch(rb"[-a-z0-9]+", written(value, column))]
    return {value: rng.randrange(2 * job.partitions) for value in plain[:3]}


def add_partitioning(rng, job, table):
    job.partitions = rng.choice([1, 1, 2, 3, 7, 16])
    if not job.partition_keys():
        return
    wanted = rng.choice(["hash", "hash", "mod", "table", "keyfield", "range"])
    if wanted == "range":
        leading = [key.column for key in job.sort_keys()][: len(job.group_by) or None]
        job.partition_by = leading[: rng.randint(0, len(leading))]
    elif wanted in ("mod", "table") or rng.random() < 0.5:
        types = {"mod": ["int"], "table": ["int", "text", "date"]}.get(wanted)
        fitting = [column for column in job.group_by or table.columns if not types or column.type in types]
        if not fitting:
            return
        job.partition_by = some(rng, fitting, [1] if types else [1, 2, 3])
    if wanted == "table":
        job.partition_table = partition_table(rng, job, job.partition_by[0], table.rows)
        wanted = "table" if job.partition_table else "hash"
    if wanted != "keyfield" or all(has_field_text(column, table) for column in job.partition_keys()):
        job.partitioner = wanted


def has_field_text(column, table):
    """A derived column has no field to hash, and null text has no one spelling."""
    if column not in table.columns:
        return False
    return column.type != "text" or all(row.values[column.name] is not None for row in table.rows)


def random_job(rng, table, kind, many_keys=False, most_calls=5, group_by=None, drops_rows=True):
    """`kind` is one of KINDS. A `group_by` column, which the caller derives, replaces the random group keys."""
    job, columns = Job(), list(table.columns)
    for number in range(rng.choice([0, 0, 0, 1, 2])):
        column, expression = random_derived(rng, f"made{number}", columns, table.rows)
        for row in table.rows:
            row.values[column.name] = expression.evaluate(row.values)
        job.derive[column] = expression
        columns.append(column)
    if drops_rows:
        add_filters(rng, job, columns, table.rows)
    add_keys(rng, job, columns, many_keys)
    if group_by:
        job.group_by = [group_by]
    add_select(rng, job, columns, kind, most_calls)
    add_partitioning(rng, job, table)
    return job


def partitioner_text(job):
    entries = [f"{written(key, job.partition_by[0]).decode()}={part}" for key, part in job.partition_table.items()]
    return job.partitioner + (":" + ",".join(entries) if entries else "")


def job_arguments(job):
    sort_by = [key.column.name + ":desc" * key.descending + ":nulls-first" * key.nulls_first for key in job.sort_by]
    options = [
        *(("--derive", f"{column.name}={expression.text}") for column, expression in job.derive.items()),
        *(("--where", test.text) for test in job.where),
        ("--sort-by", ",".join(sort_by)),
        ("--group-by", ",".join(column.name for column in job.group_by)),
        ("--partition-by", ",".join(column.name for column in job.partition_by)),
        ("--partitions", job.partitions),
        ("--partitioner", job.partitioner != "hash" and partitioner_text(job)),
        ("--top", job.top),
        ("--select", ",".join(item.text() + (f" as {item.alias}" if item.alias else "") for item in job.select)),
        ("--float-format", job.float_format != "shortest" and job.float_format),
        ("--output-delimiter", job.output_delimiter and delimiter_name(job.output_delimiter)),
    ]
    return [word for option in options if option[1] for word in option]


def random_resources(rng, input_bytes, backend):
    """Options that must not change the output. Sizes keep the numbers of splits and runs in the hundreds."""

    def size():
        return max(1, input_bytes // rng.choice([2, 5, 30, 300]))

    options = ["--combine", rng.choice(["auto", "on", "off"]), "--threads", rng.choice([1, 2, 3, 8])]
    spills = rng.random() < 0.4
    if spills or rng.random() < 0.6:
        options += ["--split-size", size()]
    if spills:
        options += ["--run-size", rng.choice([1, size()]) if input_bytes < 20000 else size()]
        options += ["--merge-width", rng.choice([2, 3, 16])]
    elif rng.random() < 0.15:
        options += ["--memory-limit", "64M"]
    if backend == "cuda" and rng.random() < 0.4:
        options += ["--gpu-memory-limit", rng.choice(["1M", "1M", "4M"])]
    if backend == "cuda":
        options += ["--parse", rng.choice(["auto", "host", "device", "device"])]
    return options
