"""--append and --file-size in S3, against a real server on 127.0.0.1. `make test-s3` installs it, and runs this."""

import contextlib
import itertools
import random
import subprocess
import threading
import unittest

import harness
import s3_server
import test_s3
from test_faults import finish

JOB = "--partition-dirs day --threads 1 {} -o ~{} --append"


class S3Append(unittest.TestCase):
    # Deriving from that class would run its tests again.
    setUpClass = classmethod(test_s3.S3.setUpClass.__func__)
    setUp, command_for, run_job = test_s3.S3.setUp, test_s3.S3.command_for, test_s3.S3.run_job
    put, objects = test_s3.S3.put, test_s3.S3.objects

    def job_for(self, batch, table):
        """It adds the batch's number to each of two days."""
        return JOB.format(self.space.write(f"{batch}.csv", b"day,v\n1,%d\n2,%d\n" % (batch, batch)), table)

    def start(self, arguments, port=None):
        environment = s3_server.environment(port or self.port)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(self.command_for(arguments), cwd=self.space.path, env=environment, **pipes)

    def batches_in(self, table):
        """The batches that a reader gets, each whole, or None if the table is refused as half changed."""
        with self.start(f"--hive-partitioning --select day,v --no-output-header ~{table}") as reader:
            rows, message = reader.communicate(timeout=harness.TIMEOUT_S)
        if reader.returncode != 0:
            self.assertEqual((reader.returncode, rows), (3, ""), message)
            self.assertIn("half changed", message)
            return None
        batches = [int(row[2:]) for row in rows.split() if row.startswith("1,")]
        self.assertEqual(rows.split(), [f"{day},{batch}" for day in (1, 2) for batch in batches])
        return batches

    @contextlib.contextmanager
    def held_append(self, table, step):
        """Gives an append of batch 1 that waits before that change to the store, and a function that lets it go on.

        The process is None if it ended without making so many changes.
        """
        changes, is_held, may_go = itertools.count(1), threading.Event(), threading.Event()

        def hold(request):
            is_change = request.command not in ("GET", "HEAD") and not request.path.endswith("/")
            if is_change and next(changes) == step:
                is_held.set()
                may_go.wait(harness.TIMEOUT_S)
                return process.poll() is not None and test_s3.SLOW_DOWN
            return None

        with s3_server.meddling_relay(self.port, hold) as port, self.start(self.job_for(1, table), port) as process:
            try:
                while process.poll() is None and not is_held.wait(0.01):
                    pass
                yield process if is_held.is_set() else None, may_go.set
            finally:
                process.kill()
                process.wait()
                may_go.set()

    def each_held_append(self):
        """Yields a table that holds batch 0, and what held_append gives, for each step."""
        for step in itertools.count(1):
            table = f"t{step}"
            self.run_job(self.job_for(0, table))
            with self.held_append(table, step) as (process, release):
                if process is None:
                    self.assertEqual(self.batches_in(table), [0, 1])
                    self.assertGreater(step, 4)
                    return
                yield table, process, release

    def check_tidy(self, table):
        self.assertEqual([name for name in self.objects(f"{table}/") if not name.startswith("day=")], ["_SUCCESS"])

    def test_an_append_changes_nothing_that_is_there(self):
        for batch in range(3):
            earlier = self.objects("t/")
            self.run_job(self.job_for(batch, "t"))
            self.assertLess(earlier.items(), self.objects("t/").items())
        self.assertEqual(self.batches_in("t"), [0, 1, 2])
        self.check_tidy("t")

    def test_an_append_that_is_refused_or_fails_changes_nothing(self):
        job = self.job_for(0, "t")
        self.run_job(job)
        earlier = self.objects("t/")
        self.assertIn("--partition-dirs", self.run_job("0.csv -o ~t --append", status=2).stderr)
        self.assertIn("format", self.run_job(f"{job} --output-format parquet", status=2).stderr)
        self.run_job(f"{job} --min-rows 9", status=1)
        self.assertEqual(self.objects("t/"), earlier)

    def test_an_append_lands_at_any_step_of_another(self):
        for table, first, release in self.each_held_append():
            self.run_job(self.job_for(2, table))
            release()
            self.assertEqual(finish(first), (0, ""))
            self.assertEqual(self.batches_in(table), [0, 1, 2])
            self.check_tidy(table)

    def test_many_appends_at_once_land_or_fail_cleanly(self):
        processes = [self.start(self.job_for(batch, "t")) for batch in range(6)]
        ends = [finish(process) for process in processes]
        landed = [batch for batch, (status, _) in enumerate(ends) if status == 0]
        self.assertEqual(sorted(self.batches_in("t")), landed, ends)
        self.assertTrue(landed)
        self.check_tidy("t")

    def test_a_kill_leaves_all_of_an_append_or_none_or_a_mark(self):
        outcomes = []
        for table, process, _ in self.each_held_append():
            process.kill()
            finish(process)
            outcomes.append(self.batches_in(table))
            self.assertIn(outcomes[-1], ([0], [0, 1], None))
            self.run_job(self.job_for(2, table))
            self.assertEqual(self.batches_in(table), [0, 2] if outcomes[-1] == [0] else [0, 1, 2])
        self.assertIn([0], outcomes)
        self.assertIn(None, outcomes)

    def test_files_of_a_size_are_those_of_a_disk(self):
        rng = random.Random(harness.FIRST_SEED)
        rows = (f"{rng.randrange(2)},{rng.randrange(999)},x{rng.getrandbits(96):x}\n" for _ in range(30_000))
        self.space.write("a", ("day,k,v\n" + "".join(rows)).encode())
        for number, options in enumerate(("", "--compress gzip", "--output-format parquet", "--output-format orc")):
            with self.subTest(options):
                job = f"--partition-dirs day --group-by k --file-size 64K {options} a"
                self.run_job(f"{job} -o t{number}")
                folder = self.space.path / f"t{number}"
                want = {str(path.relative_to(folder)): path.read_bytes() for path in sorted(folder.glob("*/*"))}
                self.assertGreater(len(want), 4)
                self.run_job(f"{job} -o ~t{number}")
                self.assertTrue(self.objects(f"t{number}/") == want | {"_SUCCESS": b""})
                self.run_job(f"{job} -o ~t{number} --append")
                added = [content for name, content in self.objects(f"t{number}/").items() if "/part-t-" in name]
                self.assertTrue(added == list(want.values()))


if __name__ == "__main__":
    harness.main()
