"""Files as people really save them: each gives the clean file's result, or a message that names the cause."""

import bz2
import csv
import gzip
import io
from dataclasses import dataclass

import harness

SALES = [
    ["name", "amount", "day"],
    ["pear", "1.50", "2024-03-01"],
    ["café", "-2.25", "2024-02-29"],
    ["apple", "10.00", "2023-12-31"],
    ["pear", "0.25", "2024-01-15"],
    ["café", "4.00", "2024-03-02"],
]
SALES_JOB = ["--group-by", "name", "--select", "name,sum(amount),max(day)", "--no-output-header"]
SALES_RESULT = "apple\t10.00\t2023-12-31\ncafé\t1.75\t2024-03-02\npear\t1.75\t2024-03-01\n"
TEMPERATURES = [["1900", "34.5"], ["1901", "-17.0"], ["1900", "40.0"], ["1902", "26.25"], ["1901", "-11.5"]]
TEMPERATURES_RESULT = "1900\t40.0\n1902\t26.25\n1901\t-11.5\n"


def in_members(compress):
    return lambda data: b"".join(compress(data[start : start + 17]) for start in range(0, len(data), 17))


@dataclass
class Way:
    """One way of saving a table."""

    delimiter: str | None = None  # Default: the table's usual one.
    line_end: str = "\n"
    last_line_end: bool = True
    field: str = "{}"
    trailing_delimiters: int = 0
    above: tuple = ()
    between: tuple = ()  # Lines after each row; {} stands for the delimiter.
    decimal_mark: str = "."
    byte_order_mark: str = ""
    encoding: str = "utf-8"
    compress: object = bytes
    suffix: str = ".txt"
    read_from: str | None = None  # A name for standard input, where the bytes come through a pipe.
    options: tuple = ()
    hints: tuple = ()  # Where there are any, the job may instead fail with one of them.

    def content(self, rows, usual_delimiter):
        delimiter = self.delimiter or usual_delimiter
        lines = list(self.above)
        for row in rows:
            fields = [self.field.format(text.replace(".", self.decimal_mark)) for text in row]
            lines.append(delimiter.join(fields) + delimiter * self.trailing_delimiters)
            lines += [line.format(delimiter) for line in self.between]
        text = self.byte_order_mark + self.line_end.join(lines) + self.line_end * self.last_line_end
        return self.compress(text.encode(self.encoding))


# Ways that never change the result. One from each list may be combined.
HARMLESS = [
    [{"line_end": "\r\n"}, {"line_end": "\r"}, {"line_end": "\r\r\n"}],
    [{"last_line_end": False}],
    [{"field": '"{}"'}, {"field": " {}  "}, {"field": ' "{}" '}],
    [{"trailing_delimiters": 1}, {"trailing_delimiters": 3}],
    [{"above": ("", "  ")}],
    [{"between": ("",)}, {"between": ("   ",)}, {"between": ("{0}{0}", " {0} ")}],
    [
        {"byte_order_mark": "\ufeff"},
        {"encoding": "utf-16", "options": ("--encoding", "UTF-16")},
        {"encoding": "utf-16-le", "byte_order_mark": "\ufeff", "options": ("--encoding", "UTF-16LE")},
        {"encoding": "utf-16-be", "options": ("--encoding", "UTF-16BE")},
        {"encoding": "cp1252", "options": ("--encoding", "WINDOWS-1252")},
    ],
    [
        {"compress": gzip.compress, "suffix": ".gz"},
        {"compress": in_members(gzip.compress), "suffix": ".gz"},
        {"compress": bz2.compress, "suffix": ".bz2"},
        {"compress": in_members(bz2.compress), "suffix": ".bz2"},
        {"read_from": "-"},
        {"read_from": "/dev/stdin"},
    ],
]
TITLE = ("Report for March", "")
COMMON_WAYS = [
    {},
    *(way for choices in HARMLESS for way in choices),
    {"above": TITLE, "options": ("--skip-rows", 2)},
    {"above": ("# exported",), "between": ("# checked",), "options": ("--comment", "#")},
    {"delimiter": "\t", "options": ("-d", "tab")},
    {"delimiter": " \t ", "options": ("-d", "whitespace")},
    {"field": "'{}'", "options": ("--quote", "'")},
    {"delimiter": ";", "decimal_mark": ",", "options": ("-d", ";", "--decimal-comma")},
    {"encoding": "utf-16", "hints": ("--encoding",)},
    {"encoding": "utf-16-le", "line_end": "\r\n", "hints": ("--encoding",)},
    {"compress": gzip.compress, "hints": ("gzip", ".gz", "compress")},
    {"suffix": ".bz2", "hints": ("saved.bz2",)},
]
SALES_WAYS = [
    *({"delimiter": delimiter} for delimiter in "\t;|~ "),
    {"above": TITLE},
    {"above": ("Report,,", ",,"), "line_end": "\r\n", "byte_order_mark": "\ufeff"},
    {"above": ("sep=;",), "delimiter": ";"},
    {"delimiter": ";", "decimal_mark": ",", "options": ("--decimal-comma",)},
    {"delimiter": ";", "decimal_mark": ",", "hints": ("--decimal-comma",)},
    {"field": '"{}"', "decimal_mark": ",", "hints": ("--decimal-comma",)},
]
TEMPERATURE_WAYS = [
    *({"delimiter": delimiter, "hints": ("delimiter",)} for delimiter in ",\t; "),
    {"above": TITLE, "hints": ("--skip-rows", "--header")},
    {"above": ("year~temp",), "hints": ("--skip-rows", "--header")},
    {"above": ("year~temp",), "options": ("--header",)},
    {"decimal_mark": ",", "hints": ("--decimal-comma",)},
]


def random_splitting(rng, content):
    split_size = rng.choice([1, 2, 3, 7]) if len(content) < 1000 else len(content) // rng.choice([3, 20, 200])
    return ["--threads", rng.choice([1, 2, 5]), "--split-size", rng.choice([split_size, split_size, 64, 4096])]


class SavedFiles(harness.SeededTest):
    def check_way(self, space, way, content, job, result):
        name = space.write("saved" + way.suffix, content)
        arguments = [*job, "--output-delimiter", "tab", *way.options, way.read_from or name]
        done = space.run(*arguments, piped=way.read_from and name)
        if way.hints and done.returncode != 0:
            self.assertIn(done.returncode, (1, 2), done.stderr)
            self.assertTrue(any(hint in done.stderr for hint in way.hints), f"none of {way.hints} in {done.stderr}")
        else:
            self.assertEqual(done.returncode, 0, done.stderr)
            mark = way.decimal_mark if "--decimal-comma" in way.options else "."
            harness.assert_same_bytes(done.stdout, result.replace(".", mark).encode())

    def check_sales(self, space, way, options=()):
        self.check_way(space, way, way.content(SALES, ","), [*SALES_JOB, *options], SALES_RESULT)

    def check_temperatures(self, space, way, options=()):
        job = ["--job", "max-temperature", *options]
        self.check_way(space, way, way.content(TEMPERATURES, "~"), job, TEMPERATURES_RESULT)

    def test_a_headed_csv(self):
        for way in COMMON_WAYS + SALES_WAYS:
            with self.subTest(**way), harness.workspace() as space:
                self.check_sales(space, Way(**way))

    def test_a_temperature_file(self):
        for way in COMMON_WAYS + TEMPERATURE_WAYS:
            with self.subTest(**way), harness.workspace() as space:
                self.check_temperatures(space, Way(**way))

    def test_harmless_ways_combined(self):
        def check(rng, space):
            chosen = [rng.choice(choices) for choices in HARMLESS if rng.random() < 0.5]
            way = Way(**{name: value for choice in chosen for name, value in choice.items()})
            rng.choice([self.check_sales, self.check_temperatures])(space, way, random_splitting(rng, b""))

        self.for_each_seed(80, check)


def parsed(content, delimiter):
    return list(csv.reader(io.StringIO(content.decode(), newline=""), delimiter=delimiter, strict=True))


def random_field(rng):
    """Quoted text often looks like whole rows, so that a split that starts inside it is misled."""
    pieces = ["a", "é", " ", ",", '"', '""', "\n", "\r\n", "\r", '\n7,"x",y\n', "z" * 70]
    text = "".join(rng.choices(pieces, k=rng.choice([0, 1, 2, 6])))
    if text.startswith('"') or any(special in text for special in ",\r\n") or rng.random() < 0.3:
        return '"' + text.replace('"', '""') + '"'
    return text


class QuotedCsv(harness.SeededTest):
    def test_against_pythons_csv_module(self):
        def check(rng, space):
            id_index, lines = rng.randrange(3), []
            for number in range(rng.choice([1, 3, 10, 40, 2000])):
                fields = [str(number) if index == id_index else random_field(rng) for index in range(3)]
                lines.append(",".join(fields))
            line_end = rng.choice(["\n", "\r\n", "\r"])
            content = (line_end.join(lines) + rng.choice(["", line_end])).encode()
            job = ["-d", ",", "--no-trim", "--columns", "x:text,y:text,z:text", "--select", "x,y,z"]
            name = space.write("quoted.csv", content)
            source = {"piped": name} if rng.random() < 0.2 else {}
            job += ["--output-delimiter", "tab", *random_splitting(rng, content), "-" if source else name]
            self.assertEqual(parsed(space.output(*job, **source), "\t"), parsed(content, ","))

        self.for_each_seed(120, check)


def file_with_bad_rows(rng, line_end):
    """Returns the content, the bad rows by line number, and the sum of the good rows' amounts."""
    lines, bad_rows, total = ["name,note,amount", "first,x,0"], {}, 0
    count = rng.choice([5, 30, 3000])
    bad_numbers = rng.sample(range(count), rng.randint(1, 4))
    for number in range(count):
        if number in bad_numbers:
            lines.append(rng.choice(["b{},x,warm", "b{},x", "b{},x,1,extra", '"b{}"tail,x,1']).format(number))
            bad_rows[len(lines)] = lines[-1]
        else:
            lines += rng.choice([[f"a,x,{number}"], ["", f"a,x,{number}"], ['a,"two', "b,x,warm", f'lines",{number}']])
            total += number
    return (line_end.join(lines) + rng.choice(["", line_end])).encode(), bad_rows, total


class BadRows(harness.SeededTest):
    JOB = ["-d", ",", "--types", "name:text,amount:int", "--select", "count(name),sum(amount)", "--no-output-header"]

    def test_the_first_is_named_however_the_file_is_split(self):
        def check(rng, space):
            content, bad_rows, _ = file_with_bad_rows(rng, rng.choice(["\n", "\r\n", "\r"]))
            files = [space.write("good.csv", b"name,note,amount\na,x,1\n"), space.write("bad.csv", content)]
            files.append(space.write("later.csv", b"name,note,amount\na,x,cold\n"))
            runs = [space.run(*self.JOB, *random_splitting(rng, content), *files) for _ in range(3)]
            for done in runs:
                self.assertEqual((done.returncode, done.stdout), (1, b""), done.stderr)
                self.assertIn(f"bad.csv:{min(bad_rows)}:", done.stderr)
                self.assertEqual(done.stderr, runs[0].stderr)

        self.for_each_seed(25, check)

    def test_rejects_are_the_same_however_the_file_is_split(self):
        def check(rng, space):
            content, bad_rows, total = file_with_bad_rows(rng, rng.choice(["\n", "\r\n", "\r"]))
            job = [*self.JOB, "--on-bad-row", "skip", space.write("bad.csv", content)]
            for name in ["rejects-0", "rejects-1", "rejects-2"]:
                output = space.output(*job, "--rejects", name, *random_splitting(rng, content))
                self.assertEqual(int(output.split(b",")[1]), total)
                self.assertEqual(space.stats()["rows_rejected"], len(bad_rows))
                self.assertEqual(space.read(name).decode().splitlines(), list(bad_rows.values()))
                harness.assert_same_bytes(space.read(name), space.read("rejects-0"), name)

        self.for_each_seed(25, check)


USUAL_VALUES = {
    "int": lambda rng: str(rng.randint(-999, 999)),
    "decimal": lambda rng: f"{rng.uniform(-99, 99):.{rng.randint(1, 2)}f}",
    "float": lambda rng: f"{rng.uniform(-99, 99):.3e}",
    "date": lambda rng: f"20{rng.randint(10, 30)}-0{rng.randint(1, 9)}-{rng.randint(10, 28)}",
    "timestamp": lambda rng: f"2024-03-01T{rng.randint(10, 23)}:30:00{rng.choice(['', 'Z', '.25', '+02:00'])}",
    "text": lambda rng: rng.choice(["pear", "apple", "fig"]) + str(rng.randrange(9)),
}
# (the type of most values, one other value, the type that the column then has)
WIDENINGS = [
    ("int", "0.125", "decimal"),
    ("int", "1e3", "float"),
    ("int", "nan", "float"),
    ("decimal", "0.00001", "decimal"),
    ("decimal", "-inf", "float"),
    ("decimal", "2.5E-3", "float"),
    ("decimal", "0.12345678901234567", "float"),
    *((name, "NA", name) for name in USUAL_VALUES),
]


class InferredTypes(harness.SeededTest):
    def test_equal_declared_ones(self):
        def check(rng, space):
            usual_type, other, declared = rng.choice(WIDENINGS)
            values = [USUAL_VALUES[usual_type](rng) for _ in range(rng.choice([50, 1001, 3000]))]
            values.insert(rng.choice([0, 999, 1000, len(values)]), other)
            content = "".join(["key,value\n", *(f"{rng.choice('abc')},{value}\n" for value in values)]).encode()
            name = space.write("values.csv", content)
            total = "sum" if declared in ("int", "decimal", "float") else "min"
            job = rng.choice(
                [
                    ["--sort-by", "value:desc", "--select", "key,value"],
                    ["--group-by", "value", "--select", "value,count()", "--partitions", 3],
                    ["--group-by", "key", "--select", f"key,{total}(value),max(value)"],
                ]
            )
            expected = space.output(*job, "--types", f"key:text,value:{declared}", name)
            self.assertGreater(expected.count(b"\n"), 1)
            spilling = rng.choice([[], ["--run-size", "2K", "--temp-dir", "."]])
            harness.assert_same_bytes(space.output(*job, *random_splitting(rng, content), *spilling, name), expected)
            harness.assert_same_bytes(space.output(*job, *random_splitting(rng, content), "-", piped=name), expected)

        self.for_each_seed(50, check)


if __name__ == "__main__":
    harness.main()
