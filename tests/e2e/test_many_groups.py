"""Inputs large enough for buckets, dictionaries and the top filter, against results worked out here."""

import statistics
from collections import defaultdict
from fractions import Fraction

import harness

ROWS = 120_000
RESOURCES = [[], ["--threads", 3, "--run-size", "2M", "--temp-dir", "."], ["--threads", 4, "--memory-limit", "64M"]]
COLUMNS = ["-d", ",", "--columns", "k:text,t:int,v:float", "--null", "-"]


def make_rows(rng, key_of_row):
    return [(key_of_row(row), rng.randrange(3), rng.uniform(-1e3, 1e3)) for row in range(ROWS)]


def key_order(key):
    return (key is None, key or "")


def text_of(rows):
    return "".join(",".join("" if value is None else str(value) for value in row) + "\n" for row in rows).encode()


def groups_of(rows):
    """Each group's rows by `t`, with ties in input order."""
    groups = defaultdict(list)
    for row in sorted(rows, key=lambda row: row[1]):
        groups[row[0]].append(row)
    return [(key, groups[key]) for key in sorted(groups, key=key_order)]


class ManyGroups(harness.SeededTest):
    def check(self, space, rows, job, expected):
        space.write("in", "".join(f"{'-' if k is None else k},{t},{v}\n" for k, t, v in rows).encode())
        for resources in RESOURCES:
            harness.assert_same_bytes(space.output(*COLUMNS, *job, *resources, "in"), text_of(expected))

    def check_folding(self, key_of_row):
        def check(rng, space):
            rows = make_rows(rng, lambda row: key_of_row(rng, row))
            expected = [
                (key, some[0][2], some[-1][2], len(some), float(sum(Fraction(row[2]) for row in some)))
                for key, some in groups_of(rows)
            ]
            job = ["--group-by", "k", "--sort-by", "t", "--select", "k,first(v),last(v),count(),sum(v)"]
            self.check(space, rows, job, expected)

        self.for_each_seed(1, check)

    def test_groups_that_become_many_after_the_first_rows(self):
        self.check_folding(lambda rng, row: f"k{rng.randrange(10 if row < 20_000 else 60_000)}" if row % 7 else None)

    def test_groups_that_become_few_after_the_first_rows(self):
        self.check_folding(lambda rng, row: f"k{row if row < 17_000 else rng.randrange(500)}")

    def test_groups_of_one_row(self):
        self.check_folding(lambda rng, row: f"k{rng.randrange(10**7)}")

    def test_a_text_key_with_few_values(self):
        def check(rng, space):
            keys = [None, "", "a", "aa", "b" * 40, "b" * 41, *(f"k{n}" for n in range(50))]
            rows = make_rows(rng, lambda row: rng.choice(keys))
            groups = groups_of(rows)
            in_order = [row for _, some in groups for row in some]
            self.check(space, rows, ["--sort-by", "k,t", "--select", "k,t,v"], in_order)
            expected = [
                (key, len({row[1] for row in some}), len(some), statistics.median(float(row[1]) for row in some))
                for key, some in groups
            ]
            self.check(
                space,
                rows,
                ["--group-by", "k", "--select", "k,count_distinct(t),count_distinct(v),median(t)"],
                expected,
            )

        self.for_each_seed(1, check)

    def test_threads_take_turns_in_giant_groups(self):
        def check(rng, space):
            rows = make_rows(rng, lambda row: "giant" if row % 10 else rng.choice(["a", "z"]) + str(row % 700))
            expected = []
            for key, some in groups_of(rows):
                total = 0
                for place, (_, t, _) in enumerate(some):
                    total += t
                    before = some[place - 2] if place >= 2 else (None, None, None)
                    moving = max(row[2] for row in some[max(0, place - 4) : place + 1])
                    expected.append((key, place + 1, total, before[0], before[2], key, moving))
            items = "k,row_number(),running_sum(t),lag(k,2),lag(v,2),fill_down(k),max(v) over 5 rows"
            self.check(space, rows, ["--group-by", "k", "--sort-by", "t", "--select", items], expected)

        self.for_each_seed(1, check)

    def test_a_top_keeps_the_earliest_of_rows_that_tie(self):
        def check(rng, space):
            rows = make_rows(rng, lambda row: f"k{rng.randrange(20 if row < ROWS // 2 else 50_000)}")
            expected = [row for _, some in groups_of(rows) for row in some[:3]]
            self.check(space, rows, ["--group-by", "k", "--sort-by", "t", "--top", 3, "--select", "k,t,v"], expected)

        self.for_each_seed(1, check)


if __name__ == "__main__":
    harness.main()
