"""The reference's aggregates and ordered functions. One entry in a table here puts a function in the random jobs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import accumulate, pairwise

from reference_values import DAY_US, NUMBERS, TIMES, TYPES, comparable, duration_us, without_negative_zero

ADDABLE = (*NUMBERS, "bool")


@dataclass
class Group:
    """What a function sees of one group, in sort order."""

    type: str | None
    values: list  # With nulls.
    present: list  # Without.
    sort_keys: list
    argument: str | None  # The second one, as the command line spells it.
    written: Callable
    others: list | None  # The values of a second column.


@dataclass
class Function:
    compute: Callable  # From a Group: one value for an aggregate, one a row for an ordered function.
    result: str | None = None  # The result's type, where it is not the column's.
    types: tuple = TYPES  # Of the columns it takes; None stands for no column.
    arguments: tuple | dict = (None,)  # Second arguments to try; a dict gives them by type.
    takes_two_columns: bool = False


def rounded(exact):
    try:
        return float(exact)
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def exact(value):
    """A Fraction, except that NaN and the infinities stay floats."""
    return Fraction(value) if math.isfinite(value) else value


def add(left, right):
    """Adds results of exact(); one that is not finite swallows the finite ones."""
    floats = [value for value in (left, right) if isinstance(value, float)]
    return sum(floats) if floats else left + right


def prefix_sums(group):
    if group.type != "float":
        return list(accumulate(group.present, initial=0))[1:]
    return [rounded(total) for total in accumulate(map(exact, group.present), add)]


def mean(group):
    *_, total = accumulate(map(exact, group.present), add)
    return rounded(total / len(group.present))


def variance(group):
    count = len(group.present)
    if count < 2:
        return None
    if not all(map(math.isfinite, group.present)):
        return math.nan
    values = [Fraction(value) for value in group.present]
    return rounded((sum(value * value for value in values) - sum(values) ** 2 / count) / (count - 1))


def stddev(group):
    return None if (squared := variance(group)) is None else math.sqrt(squared)


def quantile(group, share):
    values = sorted(map(without_negative_zero, group.present), key=comparable)
    position = Fraction(share) * (len(values) - 1)
    low, high = values[math.floor(position)], values[math.ceil(position)]
    if not (math.isfinite(low) and math.isfinite(high)):
        return low + high
    return rounded(Fraction(low) + position % 1 * (Fraction(high) - Fraction(low)))


def corr(group):
    pairs = [pair for pair in zip(group.values, group.others, strict=True) if None not in pair]
    if not pairs:
        return None
    if not all(math.isfinite(value) for pair in pairs for value in pair):
        return math.nan
    left, right = ([Fraction(value) for value in side] for side in zip(*pairs, strict=True))

    def spread(xs, ys):
        return len(pairs) * sum(x * y for x, y in zip(xs, ys, strict=True)) - sum(xs) * sum(ys)

    shared, own = spread(left, right), spread(left, left) * spread(right, right)
    return math.sqrt(rounded(shared**2 / own)) * (-1 if shared < 0 else 1) if own else math.nan


def collect(group):
    return (group.argument or "';'")[1:-1].encode().join(map(group.written, group.present))


def unless_all_null(compute):
    return lambda group: compute(group) if group.present else None


def extreme(pick):
    return unless_all_null(lambda group: without_negative_zero(pick(group.present, key=comparable)))


AGGREGATES = {
    "first": Function(lambda group: group.values[0] if group.values else None),
    "last": Function(lambda group: group.values[-1] if group.values else None),
    "count": Function(lambda group: len(group.present if group.type else group.values), "int", (None, *TYPES)),
    "count_distinct": Function(lambda group: len(set(map(comparable, group.present))), "int"),
    "min": Function(extreme(min)),
    "max": Function(extreme(max)),
    "sum": Function(unless_all_null(lambda group: prefix_sums(group)[-1]), None, ADDABLE),
    "mean": Function(unless_all_null(mean), "float", ADDABLE),
    "variance": Function(variance, "float", NUMBERS),
    "stddev": Function(stddev, "float", NUMBERS),
    "median": Function(unless_all_null(lambda group: quantile(group, "0.5")), "float", NUMBERS),
    "quantile": Function(
        unless_all_null(lambda group: quantile(group, group.argument)),
        "float",
        NUMBERS,
        ("0", "0.1", "0.25", "0.333", "0.95", "0.999999", "1"),
    ),
    "corr": Function(corr, "float", NUMBERS, takes_two_columns=True),
    "collect": Function(unless_all_null(collect), "text", TYPES, (None, "'/'", "', '")),
}


def rank(group):
    first_row_of = {}
    return [first_row_of.setdefault(key, number) for number, key in enumerate(group.sort_keys, 1)]


def dense_rank(group):
    rank_of = {}
    return [rank_of.setdefault(key, len(rank_of) + 1) for key in group.sort_keys]


def lead(group):
    distance = int(group.argument or 1)
    return (group.values + [None] * distance)[distance:]


def fill_down(group):
    """Rows before the first value stay as they are, null or empty."""
    blanks = (None, b"")
    return list(accumulate(group.values, lambda kept, value: kept if value in blanks and kept not in blanks else value))


def lag(group):
    return ([None] * int(group.argument or 1) + group.values)[: len(group.values)]


def running_sum(group):
    sums = [None, *prefix_sums(group)]
    return [sums[seen] for seen in accumulate(int(value is not None) for value in group.values)]


def distance_of(text, column_type):
    """In the units of the type's values."""
    if column_type not in TIMES:
        return float(text) if column_type == "float" else Fraction(text)
    return Fraction(duration_us(text), DAY_US if column_type == "date" else 1)


def session(group):
    gap = distance_of(group.argument, group.type)

    def starts_session(before, value):
        if before is None or value is None:
            return (before is None) != (value is None)
        return abs(value - before) > gap

    return list(accumulate((starts_session(*pair) for pair in pairwise(group.values)), initial=1))


DISTANCES = {
    "int": ("0", "1", "30"),
    "decimal": ("0", "0.5", "30"),
    "float": ("0", "0.1", "30"),
    "date": ("1d", "30d"),
    "timestamp": ("30s", "30m", "2h", "1d"),
}

ORDERED_FUNCTIONS = {
    "row_number": Function(lambda group: range(1, len(group.values) + 1), "int", (None,)),
    "rank": Function(rank, "int", (None,)),
    "dense_rank": Function(dense_rank, "int", (None,)),
    "lag": Function(lag, None, TYPES, (None, "1", "2", "33")),
    "lead": Function(lead, None, TYPES, (None, "1", "2", "33")),
    "fill_down": Function(fill_down),
    "running_sum": Function(running_sum, None, NUMBERS),
    "session": Function(session, "int", tuple(DISTANCES), DISTANCES),
}

FUNCTIONS = AGGREGATES | ORDERED_FUNCTIONS
