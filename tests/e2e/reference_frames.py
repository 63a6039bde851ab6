"""The reference's frames."""

import math
from fractions import Fraction
from itertools import accumulate

from reference_functions import AGGREGATES, distance_of, rounded
from reference_values import comparable, without_negative_zero

SLIDING_AGGREGATES = ("count", "sum", "mean", "min", "max")


def is_near(key, other, distance):
    if comparable(key) == comparable(other):
        return True
    return key is not None and other is not None and abs(key - other) <= distance


def frame_starts(frame, key, rows):
    """The first row of each row's frame."""
    if frame.endswith(" rows"):
        return [max(0, row + 1 - int(frame.split()[0])) for row in range(len(rows))]
    keys, distance = [row.values[key.name] for row in rows], distance_of(frame, key.type)
    starts, start = [], 0
    for value in keys:
        while not is_near(value, keys[start], distance):
            start += 1
        starts.append(start)
    return starts


def totals(values, frames):
    """Differences of running totals, since frames of thousands of rows are too slow to add up one by one."""
    running = list(accumulate(values, initial=0))
    return [running[frame.stop] - running[frame.start] for frame in frames]


def float_sums(values, frames):
    """Fractions, or floats where they are not finite."""
    sums = totals((Fraction(value) if value and math.isfinite(value) else 0 for value in values), frames)
    for odd in (math.inf, -math.inf, math.nan):
        counts = totals((comparable(value) == comparable(odd) for value in values), frames)
        for row, count in enumerate(counts):
            if count:
                sums[row] = odd + sums[row] if isinstance(sums[row], float) else odd
    return sums


def extremes(function, group, frames):
    ordered = sorted(map(without_negative_zero, group.present), key=comparable, reverse=function == "max")
    rank_of = {comparable(value): rank for rank, value in enumerate([*ordered, None])}
    ranks = [rank_of[comparable(value)] for value in group.values]
    ordered.append(None)
    return [ordered[min(ranks[frame])] for frame in frames]


def framed(call, group, key, rows):
    """The call's value for each of the group's rows. `key` is the column that a distance goes by."""
    if call.frame == "group":
        return [AGGREGATES[call.function].compute(group)] * len(rows)
    frames = [slice(start, stop) for stop, start in enumerate(frame_starts(call.frame, key, rows), 1)]
    if call.function in ("min", "max"):
        return extremes(call.function, group, frames)
    counts = totals((value is not None or not group.type for value in group.values), frames)
    if call.function == "count":
        return counts
    is_float = group.type == "float"
    sums = float_sums(group.values, frames) if is_float else totals((value or 0 for value in group.values), frames)

    def result(total, count):
        if call.function == "sum":
            return rounded(total) if is_float else total
        return total if isinstance(total, float) else rounded(Fraction(total) / count)

    return [result(total, count) if count else None for total, count in zip(sums, counts, strict=True)]
