"""A table that is added to, cut into files of a size, and written in row groups with a page index.

Needs pyarrow and DuckDB, and KEYFOLD_FAULTS as test_faults.py does.
"""

import contextlib
import io
import itertools
import random
import signal
import struct
import subprocess
import unittest

import duckdb
import harness
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.orc
import pyarrow.parquet as pq
from test_faults import Job, finish
from test_folder_changes import statuses_of_failed_runs, stopped_runs
from test_interruptions import resume

EARLIER = {"out/_SUCCESS": b"", "out/day=0/part-r-00000": b"id\n-1\n", "out/day=9/part-r-00000": b"id\n-2\n"}
EARLIER_IDS, ADDED_IDS = [-2, -1], list(range(9))


def files_in(folder):
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def parts_in(folder):
    return {name: content for name, content in files_in(folder).items() if name != "_SUCCESS"}


@contextlib.contextmanager
def appending_job(earlier=EARLIER):
    with harness.workspace() as space:
        options = "--derive day=id%3 --select day,id --partition-dirs day --append --threads 1 in.csv -o out"
        job = Job(space, options, rows=len(ADDED_IDS))
        job.earlier = earlier  # Given to Job, it would bring --overwrite.
        yield job


class AppendTest(unittest.TestCase):
    def appends_in(self, job, name="out"):
        """How many whole appends a reader gets, or None if the table is refused as half changed."""
        done = job.space.run_on_any_backend("--recursive", "--select", "id", "--no-output-header", name)
        if done.returncode != 0:
            self.assertEqual((done.returncode, done.stdout), (3, b""), done.stderr)
            self.assertIn("half changed", done.stderr)
            return None
        ids = sorted(map(int, done.stdout.split()))
        count = ids.count(0)
        self.assertEqual(ids, sorted((EARLIER_IDS if job.earlier else []) + ADDED_IDS * count))
        return count

    def settle(self, job):
        """Says what a stopped append left, and checks that the next one lands on it and clears up."""
        count = self.appends_in(job)
        self.assertEqual(self.appends_in(job, "out/*/part*"), count)
        job.run_cleanly()
        self.assertEqual(self.appends_in(job), 1 if count == 0 else 2)
        self.check_tidy(job)
        return {0: "earlier", 1: "complete", None: "marked"}[count]

    def check_tidy(self, job):
        files = job.files()
        self.assertLessEqual(job.earlier.items(), files.items())
        self.assertEqual({name for name in files if "/part-" not in name} - {"stats.json"}, {"out/_SUCCESS"})
        self.assertEqual([name for name in files if name.startswith(".")], [])

    def test_a_kill_leaves_all_of_an_append_or_none_or_a_mark(self):
        with appending_job() as job:
            outcomes = set()
            for process in stopped_runs(job):
                process.kill()
                finish(process)
                outcomes.add(self.settle(job))
            self.assertEqual(outcomes - {"complete"}, {"earlier", "marked"})

    def test_a_failing_disk_leaves_all_of_an_append_or_none_or_a_mark(self):
        with appending_job() as job:
            outcomes = {(status, self.settle(job)) for status in statuses_of_failed_runs(job)}
            self.assertEqual(outcomes - {(0, "complete")}, {(3, "earlier"), (3, "marked")})

    def test_a_signal_leaves_no_mark(self):
        with appending_job() as job:
            statuses = set()
            for process in stopped_runs(job):
                process.send_signal(signal.SIGTERM)
                statuses.add(resume(process)[0])
                self.assertIn(self.appends_in(job), (0, 1))
                self.check_tidy(job)
            self.assertIn(-signal.SIGTERM, statuses)

    def test_two_appends_at_once_both_land(self):
        for earlier in (EARLIER, {}):
            with self.subTest(is_new=not earlier), appending_job(earlier) as job:
                meetings = 0
                for first in stopped_runs(job):
                    second = job.start()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        second.wait(0.1)  # It may be waiting for the first one's lock.
                    self.assertEqual([resume(first), finish(second)], [(0, ""), (0, "")])
                    self.assertEqual(self.appends_in(job), 2)
                    self.check_tidy(job)
                    meetings += 1
                self.assertGreater(meetings, 2)

    def test_many_appends_at_once_all_land(self):
        with appending_job({}) as job:
            job.reset()
            self.assertEqual([finish(process) for process in [job.start() for _ in range(8)]], [(0, "")] * 8)
            self.assertEqual(self.appends_in(job), 8)
            self.check_tidy(job)

    def test_a_table_is_read_in_the_order_in_which_it_grew(self):
        for kind in ("text", "jsonl", "parquet", "orc", "arrow"):
            with self.subTest(kind), harness.workspace() as space:
                for step in range(4):
                    earlier = files_in(space.path / "out")
                    space.write("in.csv", b"v\n%d\n" % step)
                    space.output("--select", "v", "--output-format", kind, "in.csv", "-o", "out", *["--append"][:step])
                    self.assertLess(earlier.items(), files_in(space.path / "out").items())
                self.assertEqual(space.output("--select", "v", "--output-format", "text", "out"), b"v\n0\n1\n2\n3\n")

    def test_an_append_that_is_unlike_the_table_changes_nothing(self):
        for first, second, word in [
            ("--partition-dirs a", "", "--partition-dirs"),
            ("", "--partition-dirs a", "--partition-dirs"),
            ("--partition-dirs a", "--partition-dirs b", "--partition-dirs"),
            ("--partition-dirs a", "--partition-dirs a,b", "--partition-dirs"),
            ("--partition-dirs a,b", "--partition-dirs b,a", "--partition-dirs"),
            ("--output-format parquet", "", "format"),
            ("--output-format parquet", "--output-format orc", "format"),
            ("--partition-dirs a", "--partition-dirs a --output-format parquet", "format"),
            ("", "--output-format jsonl", "format"),
        ]:
            with self.subTest(first=first, second=second), harness.workspace() as space:
                job = ["--select", "a,b,c", space.write("in.csv", b"a,b,c\n1,2,3\n"), "-o", "out"]
                space.output(*job, *first.split())
                earlier = files_in(space.path)
                done = space.run(*job, *second.split(), "--append")
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertIn(word, done.stderr)
                self.assertEqual(files_in(space.path) | {"stats.json": b""}, earlier | {"stats.json": b""})

    def test_a_column_must_be_readable_with_the_tables(self):
        with harness.workspace() as space:
            job = ["--header", "--output-format", "parquet", "--append", "-o", "t"]
            space.output(*job, space.write("a", b"k,v\n1,2\n"))
            space.output(*job, space.write("b", b"v,more,k\n2.5,x,3\n"))
            earlier = files_in(space.path / "t")
            late_text = b"k,v\n" + b"1,2\n" * 400_000 + b"x,2\n"
            for rows in (b"k,v\nx,2\n", late_text):
                refused = space.run(*job, space.write("c", rows))
                self.assertEqual(refused.returncode, 2)
                self.assertIn('column "k" is int', refused.stderr)
            self.assertEqual(files_in(space.path / "t"), earlier)

    def test_added_buckets_must_be_like_the_tables(self):
        with harness.workspace() as space:
            job = ["--sort-by", "k", "--partitioner", "spark", "--append", "-o", "t", "--partitions"]
            for bits in (32, 64):
                pq.write_table(pa.table({"k": pa.array(range(20), f"int{bits}")}), space.path / f"{bits}.parquet")
            job[:0] = ["--output-format", "parquet"]
            space.output(*job, "4", "32.parquet")
            space.output(*job, "4", "32.parquet")
            earlier = files_in(space.path / "t")
            for count, bits, cause in ((8, 32, "has 4 buckets"), (2, 32, "has 4 buckets"), (4, 64, "wrong buckets")):
                refused = space.run(*job, str(count), f"{bits}.parquet")
                self.assertEqual(refused.returncode, 2)
                self.assertIn(cause, refused.stderr)
            self.assertEqual(files_in(space.path / "t"), earlier)

    def test_an_append_that_fails_changes_nothing(self):
        with appending_job() as job:
            job.reset()
            self.assertEqual(finish(job.start(None, "--min-rows", "1000"))[0], 1)
            self.assertEqual(job.files(), EARLIER)


FILE_BYTES = 128 << 10
READERS = {
    "--output-format text": pyarrow.csv.read_csv,
    "--compress gzip": lambda file: pyarrow.csv.read_csv(pa.CompressedInputStream(file, "gzip")),
    "--compress zstd": lambda file: pyarrow.csv.read_csv(pa.CompressedInputStream(file, "zstd")),
    "--output-format parquet": pq.read_table,
    "--output-format orc": pyarrow.orc.read_table,
    "--output-format arrow": pyarrow.feather.read_table,
}


class FileSizeTest(unittest.TestCase):
    def setUp(self):
        self.space = self.enterContext(harness.workspace())
        rng = random.Random(harness.FIRST_SEED)
        self.rows = [(rng.randrange(2), rng.randrange(3000), f"x{rng.getrandbits(96):x}") for _ in range(60_000)]
        self.space.write("in.csv", b"day,k,v\n" + "".join(f"{day},{k},{v}\n" for day, k, v in self.rows).encode())

    def cut(self, options):
        self.space.output(*options.split(), "--file-size", FILE_BYTES, "in.csv", "-o", "out", "--overwrite")
        return parts_in(self.space.path / "out")

    def check_part(self, contents, read, rows):
        """`contents` are its files, by their names' order."""
        self.assertGreater(len(contents), 2)
        sizes = [len(content) / FILE_BYTES for content in contents]
        self.assertTrue(min(sizes[:-1]) >= 0.75 and max(sizes) <= 1.5, sizes)
        tables = [read(io.BytesIO(content)).to_pydict() for content in contents]
        got = [row for table in tables for row in zip(table["k"], table["v"], strict=True)]
        self.assertTrue(got == sorted((row[1:] for row in rows), key=lambda row: row[0]), "the rows differ")
        for one, following in itertools.pairwise(tables):
            self.assertLess(one["k"][-1], following["k"][0], "a group is cut")

    def test_files_are_near_the_size_and_hold_whole_groups_in_order(self):
        for options, read in READERS.items():
            with self.subTest(options):
                self.check_part(list(self.cut(f"--group-by k {options}").values()), read, self.rows)

    def test_each_key_folder_is_cut_alone(self):
        for options in ("--compress gzip", "--output-format parquet"):
            with self.subTest(options):
                files = self.cut(f"--partition-dirs day --group-by k {options}")
                for day in range(2):
                    contents = [content for name, content in files.items() if name.startswith(f"day={day}/")]
                    self.check_part(contents, READERS[options], [row for row in self.rows if row[0] == day])

    def test_each_part_is_cut_alone(self):
        for options in ("--output-format text", "--output-format orc"):
            with self.subTest(options):
                files = self.cut(f"--group-by k --partitions 2 --partitioner mod {options}")
                for part in range(2):
                    contents = [content for name, content in files.items() if name.startswith(f"part-r-{part:05}")]
                    self.check_part(contents, READERS[options], [row for row in self.rows if row[1] % 2 == part])

    def test_the_bytes_do_not_depend_on_threads_or_spills(self):
        for keys, options in itertools.product(("--group-by k", "--header"), READERS):
            with self.subTest(f"{keys} {options}"):
                alone = self.cut(f"{keys} {options} --threads 1")
                shared = self.cut(f"{keys} {options} --threads 5 --split-size 50K --run-size 300K --memory-limit 64M")
                self.assertGreater(len(alone), 2)
                self.assertTrue(alone == shared, [[len(file) for file in files.values()] for files in (alone, shared)])

    def test_a_group_above_the_size_has_one_file(self):
        for options, read in READERS.items():
            with self.subTest(options):
                files = self.cut(f"--group-by day {options}").values()
                self.assertEqual([read(io.BytesIO(file))["day"].unique().to_pylist() for file in files], [[0], [1]])

    def test_added_files_sort_after_the_earlier_ones(self):
        self.cut("--group-by k")
        once = self.space.output("--header", "--no-output-header", "out")
        self.space.output("--group-by", "k", "--file-size", FILE_BYTES, "in.csv", "-o", "out", "--append")
        harness.assert_same_bytes(self.space.output("--header", "--no-output-header", "out"), once * 2)


def group_rows(path):
    metadata = pq.read_metadata(path)
    return [metadata.row_group(number).num_rows for number in range(metadata.num_row_groups)]


class RowGroupTest(unittest.TestCase):
    def setUp(self):
        self.space = self.enterContext(harness.workspace())
        self.out = self.space.path / "out.parquet"

    def sort(self, table, *options):
        pq.write_table(table, self.space.path / "in.parquet", row_group_size=10_000)
        self.space.output("--sort-by", "k", *options, "in.parquet", "--output-file", self.out, "--overwrite")
        self.assertTrue(pq.read_table(self.out).equals(table.sort_by("k")))
        return group_rows(self.out)

    def test_groups_are_large_whatever_the_memory_limit(self):
        rng = random.Random(harness.FIRST_SEED)
        count = 230_000  # 100,000 of these rows are more than the limit.
        texts = pa.array([rng.randbytes(700) for _ in range(count)])
        table = pa.table({"k": rng.sample(range(count), count), "v": texts})
        rows = self.sort(table, "--memory-limit", "64M")
        self.assertGreaterEqual(min(rows[:-1], default=count), 100_000)

    def test_narrow_groups_are_large(self):
        for limit in ("64M", "1G"):
            rows = self.sort(pa.table({"k": range(450_000, 0, -1)}), "--memory-limit", limit)
            self.assertGreaterEqual(min(rows[:-1], default=rows[0]), 100_000)

    def test_a_size_is_kept_to_the_row(self):
        for size, count in ((1, 5), (777, 5000), (1000, 3000), (30_001, 70_000), (150_000, 160_000)):
            with self.subTest(size):
                table = pa.table({"k": range(count, 0, -1), "tags": [[row] * (row % 3) for row in range(count)]})
                want = [min(size, count - start) for start in range(0, count, size)]
                self.assertEqual(self.sort(table, "--row-group-size", size, "--threads", 3), want)


class Thrift(io.BytesIO):
    """Reads the compact protocol, since pyarrow does not show a page index. A struct is a dict by field number."""

    def number(self):
        byte = self.read(1)[0]
        return byte if byte < 128 else byte - 128 + (self.number() << 7)

    def value(self, kind):
        if kind in (1, 2):
            return self.read(1) == b"\x01"
        if kind == 3:
            return self.read(1)[0]
        if kind in (4, 5, 6):
            number = self.number()
            return (number >> 1) ^ -(number & 1)
        if kind == 8:
            return self.read(self.number())
        if kind == 9:
            count, element = divmod(self.read(1)[0], 16)
            return [self.value(element) for _ in range(self.number() if count == 15 else count)]
        assert kind == 12, kind
        fields, field = {}, 0
        while head := self.read(1)[0]:
            step, kind = divmod(head, 16)
            field = field + step if step else self.value(4)
            fields[field] = kind == 1 if kind in (1, 2) else self.value(kind)
        return fields

    def struct_at(self, offset):
        self.seek(offset)
        return self.value(12)


class PageIndexTest(unittest.TestCase):
    ROWS = 130_000
    # Each leaf's path, its type in a bound, and its values in row n.
    LEAVES = {
        "k": ("<q", lambda n: [n]),
        "falling": ("<i", lambda n: [50_000 - n]),
        "unsigned": ("<I", lambda n: [n * 33_000]),
        "real": ("<d", lambda n: [None if n % 11 == 0 else (n * 7919 % 1000 - 500) * (n // 20_000) / 8]),
        "sparse": ("<q", lambda n: [n if n > 75_000 else None]),
        "text": (None, lambda n: [f"{'aéz'[n // 50_000]}{n:06}" + "ÿ" * (n % 60)]),
        "prefixed": (None, lambda n: ["p" * 100 + f"{n // 900:03}"]),
        "tags": ("<q", lambda n: [n + tag for tag in range(n % 4)]),
    }

    @classmethod
    def setUpClass(cls):
        cls.space = cls.enterClassContext(harness.workspace())
        cls.values = {name: list(map(make, range(cls.ROWS))) for name, (_, make) in cls.LEAVES.items()}
        types = {"falling": pa.int32(), "unsigned": pa.uint32()}
        columns = {
            name: pa.array(rows if name == "tags" else [row[0] for row in rows], types.get(name))
            for name, rows in cls.values.items()
        }
        cls.table = pa.table(columns)
        pq.write_table(cls.table[::-1], cls.space.path / "in.parquet")
        cls.space.output("--sort-by", "k", "--row-group-size", 100_000, "in.parquet", "--output-file", "out.parquet")

    def check_chunk(self, file, chunk, layout, rows):
        """The field numbers are those of ColumnChunk, OffsetIndex, PageHeader and ColumnIndex in parquet.thrift."""
        places, index = file.struct_at(chunk[4])[1], file.struct_at(chunk[6])
        starts = [place[3] for place in places]
        self.assertEqual((starts[0], places[0][1]), (0, chunk[3][9]))
        bounds = []
        for page, (start, end) in enumerate(itertools.pairwise([*starts, len(rows)])):
            header = file.struct_at(places[page][1])
            self.assertEqual(file.tell() - places[page][1] + header[3], places[page][2])
            self.assertEqual((header.get(5) or header[8])[1], sum(len(row) or 1 for row in rows[start:end]))
            values = [value for row in rows[start:end] for value in row or [None]]
            self.assertEqual(index[5][page], values.count(None))
            values = [value if layout else value.encode() for value in values if value is not None]
            self.assertEqual(index[1][page], not values)
            if values:
                low, high = (
                    struct.unpack(layout, side[page])[0] if layout else side[page] for side in (index[2], index[3])
                )
                if layout:
                    self.assertEqual((low, high), (min(values), max(values)))
                else:
                    self.assertTrue(low <= min(values) and max(values) <= high, (low, high))
                bounds.append((low, high))
        if order := index[4]:
            for side in zip(*bounds, strict=True):
                self.assertEqual(list(side), sorted(side, reverse=order == 2))
        return len(places)

    def test_the_index_tells_the_truth_of_each_page(self):
        content = self.space.read("out.parquet")
        file = Thrift(content)
        footer = file.struct_at(len(content) - 8 - int.from_bytes(content[-8:-4], "little"))
        self.assertEqual([group[3] for group in footer[4]], [100_000, 30_000])
        for start, group in zip((0, 100_000), footer[4], strict=True):
            for chunk, (name, (layout, _)) in zip(group[1], self.LEAVES.items(), strict=True):
                with self.subTest(name, start=start):
                    pages = self.check_chunk(file, chunk, layout, self.values[name][start : start + group[3]])
                    self.assertGreater(pages, 1 if start == 0 else 0)

    def test_a_filtered_read_equals_a_full_scan(self):
        rng = random.Random(harness.FIRST_SEED)
        database = duckdb.connect()
        database.register("whole", self.table)
        path = self.space.path / "out.parquet"
        for name, sign in itertools.product(list(self.LEAVES)[:-1], ("=", "<", ">=")):
            value = rng.choice([row[0] for row in self.values[name] if row[0] is not None])
            condition = f"{name} {sign} {value!r}"
            with self.subTest(condition):
                results = "count(*), coalesce(sum(k), 0)"
                want = database.sql(f"SELECT {results} FROM whole WHERE {condition}").fetchall()
                self.assertEqual(database.sql(f"SELECT {results} FROM '{path}' WHERE {condition}").fetchall(), want)
                keys = self.space.output("--where", condition, "--select", "k", "--no-output-header", path).split()
                self.assertEqual([(len(keys), sum(map(int, keys)))], want)


if __name__ == "__main__":
    harness.main()
