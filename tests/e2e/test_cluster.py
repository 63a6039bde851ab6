"""Drives the cluster's steps as a scheduler would, and compares all that they give with `keyfold run`."""

import gzip
import json
import random
import shlex
import subprocess

import harness
from random_jobs import KINDS, job_arguments, random_job
from random_tables import random_table, save_table

COUNTS = ("rows_read", "lines_skipped", "rows_rejected", "rows_written")
MOST_ROUNDS = 5


class Cluster:
    """One job. `last` is its latest step, `notes` all that its steps said, and `map_rounds` their task counts."""

    def __init__(self, rng, space):
        self.rng, self.space = rng, space
        self.notes, self.map_rounds, self.last = "", [], None

    def step(self, name, *arguments):
        command = [harness.KEYFOLD, name, "--work-dir", str(self.space.path / "work"), *map(str, arguments)]
        self.space.commands.append(shlex.join(command))
        # Only `plan` can count on the user's current directory.
        directory = self.space.path if name == "plan" else "/"
        self.last = subprocess.run(command, cwd=directory, capture_output=True, timeout=harness.TIMEOUT_S)
        self.notes += self.last.stderr.decode(errors="replace")
        return self.last.returncode == 0

    def next_tasks(self):
        kind, count = self.last.stdout.decode().split()
        return kind, int(count)

    def tasks(self):
        """Runs the tasks that the last step asked for, in any order, on unlike nodes, and one of them twice."""
        kind, count = self.next_tasks()
        numbers = [*range(count), self.rng.randrange(count)]
        self.rng.shuffle(numbers)
        return all(self.step(kind, "--task", number, *self.node_options()) for number in numbers)

    def node_options(self):
        return ["--threads", self.rng.choice([1, 2, 3]), "--combine", self.rng.choice(["auto", "on", "off"])]

    def plan_and_map(self, *arguments):
        sound = self.step("plan", "--backend", harness.BACKEND, "--stats", "cluster-stats.json", *arguments)
        while sound and self.next_tasks()[0] == "map":
            self.map_rounds.append(self.next_tasks()[1])
            assert len(self.map_rounds) <= MOST_ROUNDS, "the map tasks never settle"
            sound = self.tasks() and self.step("settle")
        return sound

    def run(self, *arguments):
        return self.plan_and_map(*arguments) and self.tasks() and self.step("commit")


def files_in(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()} if directory.exists() else {}


def check_same(rng, space, arguments, status=0, to_directory=False, rejects=False):
    """Runs the job both ways, and returns the Cluster."""

    def outputs(name):
        return ["-o", name] * to_directory + ["--on-bad-row", "skip", "--rejects", f"{name}.rejects"] * rejects

    want = space.run(*arguments, *outputs("one"))
    assert want.returncode == status, f"keyfold run gave status {want.returncode}: {want.stderr}"
    cluster = Cluster(rng, space)
    cluster.run(*arguments, *outputs("many"), *rng.choice([[], [], ["--reduce-tasks", 2]]))
    assert (cluster.last.returncode, cluster.notes) == (status, want.stderr), f"{cluster.notes!r}, not {want.stderr!r}"
    harness.assert_same_bytes(cluster.last.stdout, want.stdout)
    got_files, want_files = files_in(space.path / "many"), files_in(space.path / "one")
    assert sorted(got_files) == sorted(want_files), f"the output holds {sorted(got_files)}"
    for name, content in want_files.items():
        harness.assert_same_bytes(got_files[name], content, name)
    if rejects:
        harness.assert_same_bytes(space.read("many.rejects"), space.read("one.rejects"), "rejects")
    if status == 0:
        stats = json.loads(space.read("cluster-stats.json"))
        assert [stats[name] for name in COUNTS] == [space.stats()[name] for name in COUNTS], stats
        assert not (space.path / "work").exists(), "the work directory is left"
    return cluster


def events(rng, count=1500):
    """Lines with a header, and many tied keys."""
    amounts = (rng.gauss(0, 1) * 10 ** rng.randint(-9, 18) for _ in range(count))
    return ["user,time,amount", *(f"{rng.randrange(30)},{rng.randrange(5)},{amount:e}" for amount in amounts)]


def save(space, lines, name="in.csv", line_end="\n"):
    """Returns the arguments that read the lines in about five map tasks."""
    content = "".join(line + line_end for line in lines).encode()
    return ["--split-size", len(content) // 5 + 1, space.write(name, content)]


class ClusterSteps(harness.SeededTest):
    def check_events(self, job, edit=lambda lines: None, count=1, **options):
        """Compares a job over events that `edit` has changed, and returns each seed's Cluster."""
        clusters = []

        def check(rng, space):
            lines = events(rng)
            edit(lines)
            inputs = save(space, lines, line_end=rng.choice(["\n", "\r\n", "\r"]))
            clusters.append(check_same(rng, space, [*job.split(), *inputs], **options))
            self.assertGreater(clusters[-1].map_rounds[0], 3)

        self.for_each_seed(count, check)
        return clusters

    def test_random_jobs(self):
        def check(rng, space):
            table = random_table(rng, rng.choice([0, 1, 7, 60, 257]), rng.choice([1, 2, 3, 5]))
            job = random_job(rng, table, rng.choice(KINDS))
            split_size = sum(len(row.line) + 1 for row in table.rows) // rng.choice([1, 3, 6]) + 1
            arguments = [*job_arguments(job), "--split-size", split_size, *save_table(rng, table, space)]
            check_same(rng, space, arguments, to_directory=rng.random() < 0.5)

        self.for_each_seed(30, check)

    def test_range_partitions(self):
        self.check_events("--sort-by user,time:desc --partitioner range --partitions 5", to_directory=True)
        self.check_events("--group-by user --select user,count() --partitioner range --partitions 4", to_directory=True)

    def test_float_sums(self):
        self.check_events("--group-by user --select user,sum(amount),variance(amount) --partitions 3")

    def test_ties_keep_input_order(self):
        self.check_events("--group-by user --sort-by time --select user,first(amount),last(amount)")
        self.check_events("--sort-by time --partitions 3")

    def test_late_widening(self):
        for number in ["0.125", "1e3"]:
            job = "--group-by user --select user,sum(time) --partitions 2"
            for cluster in self.check_events(job, lambda lines, number=number: lines.append(f"1,{number},0")):
                self.assertEqual(len(cluster.map_rounds), 2)

    def test_quoted_line_ends_across_cuts(self):
        def check(rng, space):
            note = "\n".join(["1,looks like a row"] * 30)
            lines = ["key,note", *(f'{rng.randrange(9)},"{number}\n{note}"' for number in range(1200))]
            cluster = check_same(rng, space, ["--sort-by", "key", "--partitions", 2, *save(space, lines)])
            self.assertEqual(len(cluster.map_rounds), 2)

        self.for_each_seed(1, check)

    def test_each_file_has_its_own_header_and_compression(self):
        def check(rng, space):
            swapped = [",".join(reversed(line.split(","))) for line in events(rng)]
            inputs = [
                *save(space, ["A title", *events(rng)]),
                space.write("more.csv.gz", gzip.compress("\n".join(events(rng)).encode())),
                space.write("empty.csv", b""),
                *save(space, swapped, "swapped.csv"),
            ]
            check_same(rng, space, ["--group-by", "user", "--select", "user,last(time),sum(amount)", *inputs])

        self.for_each_seed(1, check)

    @staticmethod
    def spoil(lines):
        lines[1100:1100] = ["", "7,soon,0"]
        lines[1400] = "8,later,0"

    def test_the_first_bad_row_is_named_by_its_line(self):
        for cluster in self.check_events("--sort-by time", self.spoil, 3, status=1, to_directory=True):
            self.assertIn("in.csv:1102:", cluster.notes)

    def test_rejects_keep_input_order(self):
        for cluster in self.check_events("--sort-by time", self.spoil, rejects=True):
            self.assertIn("in.csv:1102:", cluster.notes)

    def test_limits_count_all_tasks_rows(self):
        self.check_events("--sort-by time --on-bad-row skip --max-rejects 1", self.spoil, status=1)
        self.check_events("--sort-by time --min-rows 1500")
        self.check_events("--sort-by time --min-rows 1501", status=1)

    def test_steps_out_of_turn_are_refused(self):
        with harness.workspace() as space:
            cluster = Cluster(random.Random(0), space)
            job = ["--sort-by", "user", *save(space, events(cluster.rng))]
            for step, status in [
                (("map", "--task", 0), 2),
                (("plan", *job), 0),
                (("plan", *job), 2),
                (("map", "--task", 99), 2),
                (("settle",), 3),
                (("reduce", "--task", 0), 2),
                (("commit",), 2),
            ]:
                cluster.step(*step)
                self.assertEqual(cluster.last.returncode, status, step)


if __name__ == "__main__":
    harness.main()
