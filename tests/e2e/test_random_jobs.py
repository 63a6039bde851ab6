"""Compares keyfold with the reference on seeded random jobs, under random resources."""

import bisect
import dataclasses
import random
import unittest

import harness
import reference
from parser_jobs import ParserJobs  # noqa: F401 (importing a test runs it)
from random_jobs import KINDS, job_arguments, random_job, random_resources
from random_tables import random_table, save_table
from reference_functions import AGGREGATES, ORDERED_FUNCTIONS
from reference_values import Column

# Both sides of a warp and a block; a slice's sides are slower, and so are drawn less often.
ROW_COUNTS = (0, 1, 2, 3, 7, 12, 20, 31, 32, 33, 60, 100, 255, 256, 257)
SLICE_ROW_COUNTS = (4095, 4096, 4097)


def check_parts(space, arguments, header, parts):
    expected = {f"part-r-{number:05}": reference.text_of(header + lines) for number, lines in enumerate(parts)}
    expected["_SUCCESS"] = b""
    harness.assert_same_bytes(space.output(*arguments, "-o", "out"), b"")
    names = sorted(path.name for path in (space.path / "out").iterdir())
    assert names == sorted(expected), f"the output holds {names}"
    for name, content in expected.items():
        harness.assert_same_bytes(space.read(f"out/{name}"), content, name)


def check_job(rng, space, table, job):
    """Runs the job to standard output and then to a directory, with other resources."""
    header, parts = reference.run(job, table)
    lines = [line for part in parts for line in part]
    expected = space.read(space.write("expected.txt", reference.text_of(header + lines)))
    (space.path / "spill").mkdir()
    arguments = [*job_arguments(job), "--temp-dir", "spill", *save_table(rng, table, space)]
    input_bytes = sum(len(row.line) + 1 for row in table.rows)
    harness.assert_same_bytes(space.output(*arguments, *random_resources(rng, input_bytes, harness.BACKEND)), expected)
    check_parts(space, arguments + random_resources(rng, input_bytes, harness.BACKEND), header, parts)
    counted = [space.stats()[name] for name in ("rows_read", "rows_written")]
    assert counted == [len(table.rows), len(lines)], f"rows read and written are {counted}"
    assert not any((space.path / "spill").iterdir()), "files are left in --temp-dir"


def check_first_rows(rng, space, table, job, count, resources):
    """Runs the job on the table's first rows. Returns whether they filled a batch, which then spills."""
    table = dataclasses.replace(table, rows=table.rows[:count])
    header, parts = reference.run(job, table)
    inputs = save_table(rng, table, space)
    output = space.output(*job_arguments(job), *resources, *inputs)
    harness.assert_same_bytes(output, reference.text_of(header + [line for part in parts for line in part]))
    return space.stats()["spilled_bytes"] > 0


class RandomJobs(harness.SeededTest):
    def check_jobs(self, count, kinds, row_counts=ROW_COUNTS, column_counts=(1, 2, 3, 5), **job_options):
        def check(rng, space):
            table = random_table(rng, rng.choice(row_counts), rng.choice(column_counts))
            check_job(rng, space, table, random_job(rng, table, rng.choice(kinds), **job_options))

        self.for_each_seed(count, check)

    def test_rows_as_read(self):
        self.check_jobs(40, ["rows"])

    def test_selected_columns(self):
        self.check_jobs(40, ["columns"])

    def test_aggregates(self):
        self.check_jobs(140, ["aggregates"])

    def test_ordered_functions(self):
        self.check_jobs(40, ["ordered"])

    def test_wide_keys(self):
        self.check_jobs(30, KINDS, column_counts=(5, 10), many_keys=True)

    def test_around_a_slice(self):
        self.check_jobs(8, KINDS, SLICE_ROW_COUNTS)

    @unittest.skipIf(harness.BACKEND == "cuda", "a GPU merges and folds what it holds, so rows may never fill it")
    def test_around_a_batch(self):
        """A batch ends at a number of bytes, so the row count that fills one is found by search."""
        most_rows = 400

        def check(rng, space):
            table = random_table(rng, most_rows, 3)
            job = random_job(rng, table, rng.choice(KINDS), drops_rows=False)
            # A batch grows a piece at a time, so each piece is about one row.
            piece_bytes = sum(len(row.line) + 1 for row in table.rows) // most_rows
            resources = ["--run-size", "32K", "--split-size", piece_bytes, "--combine", "off", "--temp-dir", "."]
            resources += ["--threads", rng.choice([1, 3])]

            saving_seed = rng.random()  # Every count is saved alike, so that more rows always take more memory.

            def fills_a_batch(count):
                return check_first_rows(random.Random(saving_seed), space, table, job, count, resources)

            fewest = bisect.bisect_left(range(most_rows), True, lo=1, key=fills_a_batch)
            self.assertFalse(fills_a_batch(fewest - 1), "too few rows spilled")
            self.assertTrue(fills_a_batch(fewest), "no count of rows filled a batch")
            self.assertTrue(fills_a_batch(fewest + 8), "a batch and a few more rows did not spill")

        self.for_each_seed(5, check)

    def test_many_rows_sorted(self):
        self.check_jobs(1, ["rows"], (100_003,), (2,), many_keys=True, drops_rows=False)

    def test_many_rows_aggregated(self):
        self.check_jobs(1, ["aggregates"], (100_003,), (2,), most_calls=2, drops_rows=False)

    def check_grouped_by(self, expression_text, value_of_id):
        """Groups by a function of `id`, whose values all differ."""

        def check(rng, space):
            table = random_table(rng, rng.choice([257, 1025, 4097]), 3)
            key = Column("bucket", "int")
            kind = rng.choice(["aggregates", "aggregates", "ordered"])
            job = random_job(rng, table, kind, group_by=key, drops_rows=False)
            job.derive[key] = reference.Expression(expression_text, lambda values: value_of_id(values["id"]))
            check_job(rng, space, table, job)

        self.for_each_seed(5, check)

    def test_one_giant_group(self):
        self.check_grouped_by("id * 0", lambda _: 0)

    def test_all_keys_distinct(self):
        self.check_grouped_by("id * 7919", lambda number: number * 7919)

    def test_a_small_run_size_spills(self):
        with harness.workspace() as space:
            space.write("a", b"".join(b"%d\n" % (number * 7 % 1000) for number in range(1000)))
            output = space.output("--sort-by", "1", "--run-size", 1, "--split-size", 200, "--temp-dir", ".", "a")
            harness.assert_same_bytes(output, b"".join(b"%d\n" % number for number in range(1000)))
            self.assertGreater(space.stats()["spilled_bytes"], 0)

    def test_the_reference_has_every_function(self):
        self.assertLessEqual(set(AGGREGATES) | set(ORDERED_FUNCTIONS), harness.function_names())


if __name__ == "__main__":
    harness.main()
