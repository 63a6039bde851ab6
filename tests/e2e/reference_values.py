"""How the reference orders, hashes and writes one value.

A value is None (null), an int (int; date in days and timestamp in microseconds since 1970), a Decimal, a float
or bytes (text).
"""

import datetime
import decimal
import math
import struct
from dataclasses import dataclass

decimal.getcontext().prec = 100  # Far more digits than any sum or product here has, so Decimals stay exact.

NUMBERS = ("int", "decimal", "float")
TIMES = ("date", "timestamp")
TYPES = (*NUMBERS, *TIMES, "text")
SECOND_US = 10**6
HOUR_US = 3600 * SECOND_US
DAY_US = 24 * HOUR_US
DAYS_IN_400_YEARS = 146097


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    places: int = 0  # Of a decimal.


def comparable(value):
    """Equal for values of one group, and ordered as they sort."""
    if value is None:
        return (2, 0)
    return (1, 0) if value != value else (0, value)


def without_negative_zero(value):
    return 0.0 if isinstance(value, float) and value == 0 else value


def civil(days):
    """(year, month, day). The calendar repeats every 400 years, which reaches the year 0 that datetime lacks."""
    cycles, days = divmod(days, DAYS_IN_400_YEARS)
    date = datetime.date(1970, 1, 1) + datetime.timedelta(days)
    return date.year + 400 * cycles, date.month, date.day


def date_text(days):
    return "{:04}-{:02}-{:02}".format(*civil(days))


def timestamp_text(microseconds):
    days, rest = divmod(microseconds, DAY_US)
    time = (datetime.datetime.min + datetime.timedelta(microseconds=rest)).time()
    return f"{date_text(days)}T{time.isoformat()}"


def java_text(value):
    if not math.isfinite(value):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[repr(value)]
    if value == 0 or 1e-3 <= abs(value) < 1e7:
        return repr(value)
    shortest = decimal.Decimal(repr(abs(value))).normalize()
    digits = "".join(map(str, shortest.as_tuple().digits))
    return f"{'-' if value < 0 else ''}{digits[0]}.{digits[1:] or '0'}E{shortest.adjusted()}"


def float_text(value, float_format):
    if float_format == "shortest":
        return repr(value)
    return java_text(value) if float_format == "java" else f"{value:.{float_format}f}"


def written(value, column, float_format="shortest"):
    """The bytes of a value, before any quoting."""
    if value is None:
        return b""
    match column.type:
        case "text":
            return value
        case "int":
            text = str(value)
        case "decimal":
            text = f"{value or abs(value):.{column.places}f}"
        case "float":
            text = float_text(value, float_format)
        case "date":
            text = date_text(value)
        case "timestamp":
            text = timestamp_text(value)
    return text.encode()


def quoted(text):
    return b'"' + text.replace(b'"', b'""') + b'"'


def needs_quotes(text, delimiter):
    return any(special in text for special in (delimiter, b'"', b"\r", b"\n")) or text != text.strip(b" ")


def hash_bytes(text, start):
    for byte in text:
        start = (31 * start + (byte - 256 if byte > 127 else byte)) % 2**32
    return start


def hash_value(value, column):
    """Only the low 32 bits of the result count."""
    match column.type:
        case "text":
            return hash_bytes(value, 1)
        case "decimal":
            while value != int(value):
                value *= 10
            return int(value)
        case "float":
            (bits,) = struct.unpack("<Q", struct.pack("<d", without_negative_zero(value)))
            bits = 0x7FF8000000000000 if math.isnan(value) else bits
            return bits ^ bits >> 32
    return value
