"""Seeded tables of typed values, each spelled in one of the ways that keyfold reads."""

import math
import struct
import sys
from decimal import Decimal

from reference import Row, Table, text_of
from reference_values import DAY_US, HOUR_US, SECOND_US, TYPES, Column, date_text, needs_quotes, quoted, timestamp_text

NULL_TOKEN = "<nil>"  # Given with --null; the only null that text has.
NULLS = (b"", b"NA", b"n/a", b"NULL", b"\\N", NULL_TOKEN.encode())
FIRST_DAY, LAST_DAY = -719528, 2932896  # 0000-01-01 and 9999-12-31.
EXTREME_INTS = (-(2**63), 1 - 2**63, 2**63 - 1, 2**63 - 2, 2**53 + 1, 2**32, 2**31, -(2**31), -1, 0, 1)
EDGE_FLOATS = (0.0, 5e-324, sys.float_info.min, sys.float_info.max, 1e16, 1.0, 0.1, 1e7, 1e-3, 1e22, 2.0**53)
TEXT_PREFIXES = (b"", b"", b"shared-7", b"warehouse/north/", b"x" * 67, b"long " * 60)
TEXT_ALPHABETS = (b"ab", b"abcXYZ019-", b"\x00\x01a\x7f\x80\xff", b'ab ,;|\t"\n\r')


# Each *_source chooses a style for one column, and returns a function that draws (value, spelling).


def int_source(rng):
    base = rng.choice([0, 0, 1900, -(2**40), 2**62])
    spread = rng.choice([3, 100, 2**20, 2**40])
    draw = rng.choice(
        [
            lambda: base + rng.randint(-spread, spread),
            lambda: base + rng.randint(-spread, spread),
            lambda: rng.getrandbits(64) - 2**63,
            lambda: rng.choice(EXTREME_INTS),
        ]
    )
    return lambda: (value := draw(), str(value))


def decimal_source(rng):
    most_places = rng.choice([0, 1, 2, 2, 4, 9, 17])
    whole_digits = min(rng.choice([1, 3, 18]), 18 - most_places)
    places_vary = rng.random() < 0.6

    def draw():
        places = rng.randint(0, most_places) if places_vary else most_places
        largest = 10 ** (whole_digits + places) - 1
        digits = rng.choice([0, largest, 10**places]) if rng.random() < 0.1 else rng.randint(0, largest)
        text = f"{rng.choice(['', '-'])}{Decimal(digits).scaleb(-places):f}"
        return Decimal(text), text

    return draw


def float_source(rng):
    styles = [
        lambda: rng.randint(-500, 500) / 10,
        lambda: float(rng.randint(-3, 3)),
        lambda: rng.gauss(0, 1) * 10 ** rng.randint(-9, 18),
        lambda: struct.unpack("<d", rng.randbytes(8))[0],
        lambda: rng.choice(EDGE_FLOATS) * rng.choice([1, -1]),
    ]
    usual = rng.choice(styles)
    odd_values = rng.sample([-0.0, 0.0, math.nan, math.inf, -math.inf], rng.randint(1, 5))
    odd_share = rng.choice([0, 0, 0.02, 0.4])

    def draw():
        value = rng.choice(odd_values) if rng.random() < odd_share else usual()
        return value, rng.choice([repr(value), repr(value).removesuffix(".0").replace("nan", "NaN")])

    return draw


def date_source(rng):
    draw = rng.choice(
        [
            lambda: rng.randint(19770, 19800),
            lambda: rng.randint(-400, 400),
            lambda: rng.randint(FIRST_DAY, LAST_DAY),
            lambda: rng.choice([FIRST_DAY, FIRST_DAY + 59, -25508, -1, 0, 11016, LAST_DAY]),
        ]
    )
    separator = rng.choice(["-", "-", "/", ""])
    return lambda: (days := draw(), date_text(days).replace("-", separator))


def timestamp_spelling(rng, value):
    offset_minutes = rng.choice([0, 0, 0, 120, -330]) if FIRST_DAY < value // DAY_US < LAST_DAY else 0
    text = timestamp_text(value + offset_minutes * 60 * SECOND_US).replace("T", rng.choice("TT "))
    if "." in text and rng.random() < 0.5:
        text = text.rstrip("0")
    if not offset_minutes:
        return text + rng.choice(["", "", "Z"])
    return text + "{}{:02}:{:02}".format("-" if offset_minutes < 0 else "+", *divmod(abs(offset_minutes), 60))


def timestamp_source(rng):
    first, last = FIRST_DAY * DAY_US, (LAST_DAY + 1) * DAY_US - 1
    draw = rng.choice(
        [
            lambda: 19782 * DAY_US + rng.randint(0, 200) * 30 * SECOND_US,
            lambda: rng.randint(-50, 50) * HOUR_US + rng.choice([0, 1, 500000]),
            lambda: rng.randint(first, last),
            lambda: rng.choice([first, first + 1, -1, 0, 1, last]),
        ]
    )
    return lambda: (value := draw(), timestamp_spelling(rng, value))


def text_source(rng):
    prefix, alphabet, longest = rng.choice(TEXT_PREFIXES), rng.choice(TEXT_ALPHABETS), rng.choice([2, 9, 20])

    def draw():
        start = prefix if rng.random() < 0.9 else prefix[: rng.randint(0, len(prefix))]
        value = start + bytes(rng.choices(alphabet, k=rng.randint(0, longest)))
        value = rng.choice([b"", b"NA", "é苹果".encode()]) if rng.random() < 0.05 else value
        return value, value

    return draw


SOURCES = {
    "int": int_source,
    "decimal": decimal_source,
    "float": float_source,
    "date": date_source,
    "timestamp": timestamp_source,
    "text": text_source,
}


def random_cells(rng, column_type, count, distinct, delimiter):
    """`count` of (value, text, field as saved), drawn from at most `distinct` different ones."""
    draw = SOURCES[column_type](rng)
    null_share, dressed_share = rng.choice([0, 0, 0, 0, 0.1, 0.1, 0.5, 0.5, 1]), rng.choice([0, 0, 0, 0.2])
    nulls = [NULL_TOKEN.encode()] if column_type == "text" else NULLS

    def cell():
        value, text = (None, rng.choice(nulls)) if rng.random() < null_share else draw()
        text = text.encode() if isinstance(text, str) else text
        saved = quoted(text) if needs_quotes(text, delimiter) or text != text.strip() else text
        if rng.random() < dressed_share:
            saved = rng.choice([quoted(text), b" " + saved + b"  "])
        return value, text, saved

    pool = [cell() for _ in range(min(distinct, count))]
    return pool if len(pool) == count else rng.choices(pool, k=count)


def places_of(cells):
    return max((-value.as_tuple().exponent for value, _, _ in cells if value is not None), default=0)


def random_table(rng, row_count, column_count):
    """Besides the random columns there is `id`, whose values all differ, so that no row is blank."""
    delimiter = rng.choice([b",", b",", b"\t", b";", b"|"])
    ids = [(number, b"%d" % number, b"%d" % number) for number in rng.sample(range(row_count), row_count)]
    cells_of = {Column("id", "int"): ids}
    for letter in "abdefghijk"[:column_count]:
        column_type = rng.choice(TYPES)
        cells = random_cells(rng, column_type, row_count, rng.choice([1, 2, 5, 5, 40, 300, 20000]), delimiter)
        places = places_of(cells) if column_type == "decimal" else 0
        cells_of[Column(f"{letter}_{column_type}", column_type, places)] = cells
    columns = rng.sample(list(cells_of), len(cells_of))
    names = [column.name for column in columns]
    rows = []
    for cells in zip(*(cells_of[column] for column in columns), strict=True):
        values, texts, saved = zip(*cells, strict=True)
        by_name = (dict(zip(names, fields, strict=True)) for fields in (values, texts))
        rows.append(Row(*by_name, delimiter.join(saved)))
    header = delimiter.join(name.encode() for name in names) if rng.random() < 0.3 else None
    return Table(columns, rows, delimiter, header)


def delimiter_name(delimiter):
    return "tab" if delimiter == b"\t" else delimiter.decode()


def save_table(rng, table, space):
    """Writes the rows to one or more files, and returns the arguments that read them."""
    cuts = [0, *sorted(rng.choices(range(len(table.rows) + 1), k=rng.choice([0, 0, 1, 4]))), len(table.rows)]
    files = []
    for number, (start, stop) in enumerate(zip(cuts, cuts[1:], strict=False)):
        lines = [table.header] * bool(table.header) + [row.line for row in table.rows[start:stop]]
        content = rng.choice([text_of, text_of, b"\n".join, b"\r\n".join])(lines)
        files.append(space.write(f"input-{number}.txt", content))
    declared = ",".join(
        f"{column.name}:{column.type}" + (f"({column.places})" if column.places and rng.random() < 0.3 else "")
        for column in table.columns
    )
    naming = ["--header", "--types"] if table.header else ["--columns"]
    return ["-d", delimiter_name(table.delimiter), "--null", NULL_TOKEN, *naming, declared, *files]
