"""The reference's functions of text."""

import operator
import re

from reference_expressions import (
    CONCATENATION,
    FIELDS,
    applied,
    as_text,
    built,
    call_text_of,
    infix,
    scalar_function,
    string,
    worded,
)
from reference_values import Unspecified


def characters(text):
    try:
        return text.decode()
    except UnicodeDecodeError as error:
        raise Unspecified("what a character is in bytes that are not UTF-8") from error


def as_written(operand):
    """An input column's field, even one that spells a null, or else the value as text."""
    if not operand.is_field or operand.type == "text":
        return as_text(operand)

    def evaluate(values):
        if FIELDS not in values:
            raise Unspecified("whether fields outlast a group, a join or a stage")
        return values[FIELDS][operand.name]

    return built(operand.text, evaluate, "text", [operand])


def on_text(name, function, result_type, operand, *constants):
    """`constants` are only written; `function` knows them already."""
    return applied(call_text_of(name, operand, *constants), function, result_type, as_text(operand))


def concatenated(left, right):
    text = infix(left, "||", right, CONCATENATION)
    return applied(text, operator.add, "text", as_text(left), as_text(right), precedence=CONCATENATION)


def is_like(operand, is_negated, pattern):
    regex = re.compile("".join({"%": ".*", "_": "."}.get(each, re.escape(each)) for each in pattern), re.DOTALL)
    test = on_text("like", lambda text: bool(regex.fullmatch(characters(text))), "bool", operand)
    return worded(operand, is_negated, f"like {string(pattern).text}", test)


@scalar_function
def call_text(operand):
    return on_text("text", bytes, "text", operand)


@scalar_function
def call_lower(operand):
    return on_text("lower", bytes.lower, "text", as_written(operand))


@scalar_function
def call_upper(operand):
    return on_text("upper", bytes.upper, "text", as_written(operand))


@scalar_function
def call_substr(operand, start, length):
    return on_text("substr", lambda text: text[start - 1 :][:length], "text", as_written(operand), start, length)


@scalar_function
def call_length(operand):
    return on_text("length", lambda text: len(characters(text)), "int", operand)


@scalar_function
def call_trim(operand, dropped):
    if dropped is None:
        return on_text("trim", lambda text: text.strip(b" "), "text", operand)
    return on_text("trim", lambda text: characters(text).strip(dropped).encode(), "text", operand, string(dropped))


@scalar_function
def call_replace(*operands):
    def replace(text, old, new):
        return text.replace(old, new) if old else text

    return applied(call_text_of("replace", *operands), replace, "text", *map(as_text, operands))


@scalar_function
def call_split_part(operand, separator, position):
    def part(text, separator, position):
        parts = text.split(separator)
        return parts[position - (position > 0)] if 0 < abs(position) <= len(parts) else b""

    text = call_text_of("split_part", operand, separator, position)
    return applied(text, part, "text", as_text(operand), separator, position)


def search(pattern, text):
    """For patterns that Python and RE2 read alike, except that RE2's $ is only the very end."""
    return re.search(pattern.replace("$", r"\Z"), characters(text), re.ASCII)


@scalar_function
def call_regexp_matches(operand, pattern):
    return on_text("regexp_matches", lambda text: bool(search(pattern, text)), "bool", operand, string(pattern))


@scalar_function
def call_regexp_extract(operand, pattern, group):
    def extract(text):
        match = search(pattern, text)
        return (match and match[group or 0] or "").encode()

    return on_text("regexp_extract", extract, "text", operand, string(pattern), group)
