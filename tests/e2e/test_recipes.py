"""Runs the SQL in docs/recipes.md in DuckDB, and compares its rows with those of the job above it.

`make test-other-tools` installs DuckDB and runs this file.
"""

import contextlib
import csv
import datetime
import math
import os
import re
import subprocess
import unittest

import duckdb
import harness
import test_docs

PAGE = test_docs.ROOT / "docs" / "recipes.md"
# These stand beside a shell command instead.
WITHOUT_SQL = ["Recipes", "Sorting by column positions", "Splitting sorted rows into files"]


def sections():
    """Yields each heading, with the commands and the SQL under it."""
    _, *parts = re.split(r"^#+ (.*)\n", PAGE.read_text(encoding="utf-8"), flags=re.MULTILINE)
    for heading, text in zip(parts[::2], parts[1::2], strict=True):
        yield (
            heading,
            test_docs.COMMAND.findall(text),
            re.findall(r"^```sql\n(.*?)^```$", text, re.MULTILINE | re.DOTALL),
        )


def printed_by(command, folder):
    environment = os.environ | {"PATH": f"{folder / 'bin'}:{os.environ['PATH']}"}
    return subprocess.check_output(
        ["bash", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        encoding="utf-8",
        timeout=harness.TIMEOUT_S,
    )


def same_value(field, value):
    """Whether keyfold's field spells DuckDB's value."""
    if value is None or field == "":
        return value is None and field == ""
    if isinstance(value, float):
        # DuckDB reads decimals as doubles and rounds at every step, where keyfold is exact.
        return math.isclose(float(field), value, rel_tol=1e-12)
    if isinstance(value, datetime.date):
        return field == value.isoformat()
    return field == str(value)


class Recipes(unittest.TestCase):
    def assert_same_rows(self, output, sql, folder):
        with contextlib.chdir(folder), duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
            result = database.execute(sql)
            names = [column[0] for column in result.description]
            expected = result.fetchall()
        rows = list(csv.reader(output.splitlines()))
        if len(rows) > len(expected):
            self.assertEqual(rows.pop(0), names)
        self.assertTrue(rows)
        self.assertEqual(len(rows), len(expected))
        for row, values in zip(rows, expected, strict=True):
            self.assertEqual(len(row), len(values))
            self.assertTrue(all(map(same_value, row, values)), f"keyfold gave {row}, and DuckDB {values}")

    def test_sql_gives_the_rows_of_the_last_command_above_it(self):
        with harness.workspace() as space:
            (space.path / "bin").mkdir()
            (space.path / "bin" / "keyfold").symlink_to(harness.KEYFOLD)
            for heading, commands, queries in sections():
                with self.subTest(heading):
                    outputs = [printed_by(command, space.path) for command in commands]
                    for sql in queries:
                        self.assert_same_rows(outputs[-1], sql, space.path)

    def test_recipes_have_sql(self):
        self.assertEqual([heading for heading, _, queries in sections() if not queries], WITHOUT_SQL)


if __name__ == "__main__":
    harness.main()
