"""Seeded results of a stage: --select with its functions and frames, --having, --order-by and --limit."""

import reference
from random_expressions import random_expression, random_test
from reference_expressions import Expression
from reference_frames import SLIDING_AGGREGATES
from reference_functions import AGGREGATES, DISTANCES, FUNCTIONS, ORDERED_FUNCTIONS
from reference_job import Call, Item, SortKey

SLICE_ROWS = 4096
FRAME_ROW_COUNTS = (1, 2, 3, 20, 33)
LONG_DISTANCES = (SLICE_ROWS - 1, SLICE_ROWS, SLICE_ROWS + 1, 1000, 5000)


def some(rng, choices, counts):
    return rng.sample(choices, min(rng.choice(counts), len(choices)))


def random_sort_key(rng, column, wants, spelling=None):
    is_natural = column.type == "text" and (wants("natural") or rng.random() < 0.1)
    return SortKey(column, rng.random() < 0.4, rng.random() < 0.25, is_natural, spelling)


def random_frame(rng, job, function, is_long):
    frames = ["group"]
    if function in SLIDING_AGGREGATES:
        frames += [f"{rng.choice(LONG_DISTANCES if is_long else FRAME_ROW_COUNTS)} rows" for _ in range(2)]
        if (key := job.frame_key()) and key.type in DISTANCES:
            frames += rng.choices(DISTANCES[key.type], k=4)
    return rng.choice(frames)


def takes(function, operand, rows):
    if not operand:
        return None in FUNCTIONS[function].types
    if operand.is_wide and function != "sum":
        values = (operand.evaluate(row.values) or 0 for row in rows)
        if any(abs(value) * 10**operand.places >= 2**63 for value in values):
            return False
    return operand.type in FUNCTIONS[function].types


def random_call(rng, job, kind, operands, rows):
    """`kind` is aggregates, ordered or frames."""
    names = {
        "aggregates": list(AGGREGATES),
        "ordered": [*ORDERED_FUNCTIONS, "lead"],
        "frames": [name for name in AGGREGATES if name != "collect"] + list(SLIDING_AGGREGATES) * 4,
    }[kind]
    fitting = []
    while not fitting:
        name = rng.choice(names)
        fitting = [operand for operand in [None, *operands] if takes(name, operand, rows)]
    operand, arguments = rng.choice(fitting), FUNCTIONS[name].arguments
    call = Call(name, operand, rng.choice(arguments[operand.type] if isinstance(arguments, dict) else arguments))
    if FUNCTIONS[name].takes_two_columns:
        call.other = rng.choice(fitting)
    is_long = len(rows) > SLICE_ROWS and rng.random() < 0.5
    if is_long and name in ("lag", "lead"):
        call.argument = str(rng.choice(LONG_DISTANCES))
    if kind == "frames":
        call.frame = random_frame(rng, job, name, is_long)
    return call


def random_calls(rng, job, kind, columns, rows, wants, count):
    operands = columns + [random_expression(rng, columns, rows) for _ in range(3 * wants("expressions"))]
    kinds = [kind] if kind == "aggregates" else [kind, kind, kind, "ordered", "frames"]
    return [random_call(rng, job, rng.choice(kinds), operands, rows) for _ in range(count)]


def by_alias(item, zone):
    """The item's value, under the name that `as` gave it."""
    source = item.expression(zone)
    return Expression(item.alias, source.evaluate, source.type, source.places, zone, source.is_wide, names=source.names)


def add_having(rng, job, operands, rows):
    """A --having that leaves no row is kept only now and then, since it hides the rest of the job."""
    for _ in range(5):
        job.having = [random_test(rng, operands, rows) for _ in range(rng.choice([1, 1, 2]))]
        if any(all(test.evaluate(row.values) for test in job.having) for row in rows):
            return


def add_results(rng, job, table, columns, kind, wants, most_calls, alias_prefix):
    """Adds --select and --having. For a later stage to use it, every item gets a plain name as its heading."""
    plain = job.group_by if kind == "aggregates" else columns
    counts = {"rows": [0], "columns": [1, 2, 9]}.get(kind, [0, 1, 9, 9])
    job.select = [Item(column) for column in some(rng, plain, counts)]
    has_calls = kind not in ("rows", "columns")
    if has_calls:
        job.select += map(Item, random_calls(rng, job, kind, columns, table.rows, wants, rng.randint(1, most_calls)))
    has_expressions, has_having = kind != "rows" and wants("expressions"), wants("having")

    # Expressions around calls are drawn against the values that those calls have.
    operands, rows, calls = list(plain), table.rows, job.calls()
    if has_calls and (has_expressions or has_having) or has_having and not job.unique and rng.random() < 0.6:
        job.inner_calls = random_calls(rng, job, kind if has_calls else "ordered", columns, rows, wants, 2)
        calls = job.calls()
        rows = reference.results_before_having(job, table)[0]
        operands = some(rng, plain, [1, 2]) + [call.column(table.zone) for call in calls]
    if has_expressions:
        job.select += [Item(random_expression(rng, operands, rows)) for _ in range(rng.randint(1, 3))]
    job.select = list({item.source.text: item for item in job.select}.values())
    rng.shuffle(job.select)
    for number, item in enumerate(job.select):
        needs_name = job.then and item.source not in plain
        item.alias = f"{alias_prefix}{number}" if needs_name or rng.random() < 0.15 else None
    if has_having:
        add_having(rng, job, operands + [by_alias(item, table.zone) for item in job.select if item.alias], rows)
    used = set().union(*(each.names for each in job.having + [item.expression(table.zone) for item in job.select]))
    job.inner_calls = [call for call in job.inner_calls if call.text in used]


def add_order(rng, job, table, columns, wants):
    """Adds --order-by, --limit or both."""
    if job.select:
        keys = [(item.result(table.zone), [item.source.text, str(number)]) for number, item in enumerate(job.select, 1)]
    else:
        keys = [(column, []) for column in columns]
    for column, spellings in some(rng, keys, [0, 1, 1, 1, 2, 3]):
        job.order_by.append(random_sort_key(rng, column, wants, rng.choice([column.name, *spellings])))
    if not job.order_by or rng.random() < 0.6:
        job.limit = rng.choice([0, 1, 2, 5, 5, 32, 100, len(table.rows) * 2 // 3 + 1])
