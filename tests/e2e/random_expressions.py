"""Seeded --derive and --where expressions, each with the Python function that gives its value."""

import math
import operator
from decimal import Decimal

from reference import Expression
from reference_values import DAY_US, HOUR_US, NUMBERS, Column, civil, comparable, written

COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
CONSTANTS = {"2": 2, "10": 10, "0": 0, "0.5": Decimal("0.5"), "1.25": Decimal("1.25")}


def divide(left, right):
    return left / right if right else left * math.copysign(math.inf, right)


ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": divide}


def of_column(column):
    return Expression(column.name, operator.itemgetter(column.name))


def applied(text, function, *operands):
    """Null if any operand is."""

    def evaluate(values):
        arguments = [operand.evaluate(values) for operand in operands]
        return None if None in arguments else function(*arguments)

    return Expression(text, evaluate)


def stays_small(expression, places, rows):
    """Whether the values are exact both in 64 bits and as doubles, so that no row is bad or rounded twice."""
    values = (expression.evaluate(row.values) for row in rows)
    return places < 15 and all(abs(value) * 10**places < 2**53 for value in values if value is not None)


def random_operand(rng, numbers):
    if rng.random() < 0.6:
        column = rng.choice(numbers)
        return column, of_column(column)
    text, value = rng.choice(list(CONSTANTS.items()))
    return Column(text, "decimal" if "." in text else "int", len(text.partition(".")[2])), Expression(
        text, lambda _: value
    )


def random_arithmetic(rng, name, column, columns, rows):
    """Returns None where an exact value would grow too large."""
    left, symbol = of_column(column), rng.choice(list(ARITHMETIC))
    other, right = random_operand(rng, [each for each in columns if each.type in NUMBERS])
    text, function, types = f"{left.text} {symbol} {right.text}", ARITHMETIC[symbol], {column.type, other.type}
    places = column.places + other.places if symbol == "*" else max(column.places, other.places)
    exact_parts = [part for part, each in [(left, column), (right, other)] if each.type != "float"]
    if symbol == "/" or "float" in types:
        result = Column(name, "float")
        expression = applied(text, lambda a, b: function(float(a), float(b)), left, right)
    else:
        result = Column(name, "decimal" if "decimal" in types else "int", places)
        expression = applied(text, function, left, right)
        exact_parts.append(expression)
    return (result, expression) if all(stays_small(part, places, rows) for part in exact_parts) else None


def calls_on(rng, column):
    """(text with {} for the column, result type, function) for each call that takes this column."""
    if column.type == "text":
        start, length = rng.choice([1, 2, 9, 70]), rng.choice([1, 3, 100])
        substring = (f"substr({{}},{start},{length})", "text", lambda text: text[start - 1 :][:length])
        return [("lower({})", "text", bytes.lower), substring]
    per_day = DAY_US if column.type == "timestamp" else 1
    calls = [
        (part + "({})", "int", lambda value, index=index: civil(value // per_day)[index])
        for index, part in enumerate(["year", "month", "day"])
    ]
    if column.type == "timestamp":
        calls += [("hour({})", "int", lambda us: us % DAY_US // HOUR_US), ("date({})", "date", lambda us: us // DAY_US)]
    return calls


def random_derived(rng, name, columns, rows):
    """Returns (Column, Expression)."""
    while True:
        column = rng.choice(columns)
        if column.type not in NUMBERS:
            text, result_type, function = rng.choice(calls_on(rng, column))
            return Column(name, result_type), applied(text.format(column.name), function, of_column(column))
        if derived := random_arithmetic(rng, name, column, columns, rows):
            return derived


def literals_of(rng, column, rows):
    """A few of the column's values, where an expression can spell them."""
    literals = []
    for row in rng.sample(rows, min(len(rows), 4)):
        value = row.values[column.name]
        text = written(value, column).decode("latin-1")
        if value is not None and (math.isfinite(value) if column.type in NUMBERS else text.isascii()):
            literal = text if column.type in NUMBERS else f"'{text}'"
            literals.append(Expression(literal, lambda _, value=value: value))
    return [literal for literal in literals if literal.text.isprintable()]


def random_comparison(rng, columns, rows):
    column = rng.choice(columns)
    left, literals = of_column(column), literals_of(rng, column, rows)
    if not literals or rng.random() < 0.15:
        wants_null = rng.random() < 0.3
        text = f"{left.text} is {'' if wants_null else 'not '}null"
        return Expression(text, lambda values: (left.evaluate(values) is None) == wants_null)
    if rng.random() < 0.2:
        text = f"{left.text} in ({', '.join(literal.text for literal in literals)})"
        return applied(text, lambda value, *listed: value in listed, left, *literals)
    peers = [of_column(other) for other in columns if other.type == column.type and other != column]
    right, (symbol, compare) = rng.choice(literals + peers), rng.choice(list(COMPARISONS.items()))
    text = f"{left.text} {symbol} {right.text}"
    return applied(text, lambda a, b: compare(comparable(a), comparable(b)), left, right)


def random_test(rng, columns, rows, depth=2):
    word = rng.choice(["and", "or", "or", "not", None, None, None, None]) if depth else None
    if word is None:
        return random_comparison(rng, columns, rows)
    left = random_test(rng, columns, rows, depth - 1)
    if word == "not":
        return applied(f"not ({left.text})", operator.not_, left)
    right, decisive = random_test(rng, columns, rows, depth - 1), word == "or"

    def evaluate(values):
        results = (left.evaluate(values), right.evaluate(values))
        return decisive if decisive in results else None if None in results else not decisive

    return Expression(f"({left.text}) {word} ({right.text})", evaluate)
