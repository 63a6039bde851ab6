"""A slow model of a Streaming job whose mapper is `cat`, and whose reducer passes its lines on."""

import functools
import re
from dataclasses import dataclass
from fractions import Fraction


@dataclass
class KeyRange:
    first: tuple  # The field and the byte.
    last: tuple | None  # Its byte is 0 for the field's end.
    letters: str

    def __str__(self):
        return "-k{}.{}".format(*self.first) + self.letters + (",{}.{}".format(*self.last) if self.last else "")

    def span(self, key, separator):
        """Where the range lies in the key, or None."""
        fields = key.split(separator)
        starts = [sum(len(field) + 1 for field in fields[:i]) for i in range(len(fields))]
        if self.first[0] > len(fields) or (begin := starts[self.first[0] - 1] + self.first[1] - 1) >= len(key):
            return None
        if self.last is None or self.last[0] > len(fields):
            return begin, len(key)
        return begin, starts[self.last[0] - 1] + (self.last[1] or len(fields[self.last[0] - 1]))

    def sort_key(self, key, separator):
        if (span := self.span(key, separator)) is None:
            return ()
        text = key[slice(*span)]
        if "n" not in self.letters:
            return (text,)
        minus, whole, point, fraction, after = re.match(rb"(-?)(\d*)(\.(\d*))?(.?)", text, re.DOTALL).groups()
        value = int(whole or 0) + (Fraction(int(fraction), 10 ** len(fraction)) if fraction else 0)
        if minus or point:
            return (-value if minus else value, 0)
        return (value, signed(after[0] if after else key[span[0]]) - ord(str(value)[0]))


def signed(byte):
    return byte - 256 * (byte >= 128)


def java_hash(start, numbers):
    return functools.reduce(lambda total, number: (31 * total + number) % 2**32, numbers, start)


def partition_hash(key, separator, hashed):
    """`hashed` is None for the default partitioner."""
    if hashed is None:
        return java_hash(1, map(signed, key))
    text = key.decode(errors="replace")
    if not hashed:
        return java_hash(0, memoryview(text.encode("utf-16-le")).cast("H"))
    key = text.encode()
    spans = filter(None, (one.span(key, separator) for one in hashed))
    return java_hash(0, map(signed, b"".join(key[slice(*span)] for span in spans)))


def parts(files, pair_separator, key_fields, separator, order, hashed, partitions):
    """Each part's pairs, in order."""
    pairs = []
    for line in (line for content in files for line in content.splitlines()):
        fields = line.split(pair_separator)
        pairs.append((pair_separator.join(fields[:key_fields]), pair_separator.join(fields[key_fields:])))
    if not order:
        pairs.sort(key=lambda pair: pair[0])
    for one in reversed(order):
        pairs.sort(key=lambda pair, one=one: one.sort_key(pair[0], separator), reverse="r" in one.letters)
    result = [[] for _ in range(partitions)]
    for pair in pairs:
        result[partition_hash(pair[0], separator, hashed) % 2**31 % partitions].append(pair)
    return result
