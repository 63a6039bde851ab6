"""Stops, fails and kills --replace-folders at each of its last steps, and checks what a reader then gets."""

import contextlib
import itertools
import signal
import subprocess
import unittest

import harness
from test_faults import MARK, Job, finish
from test_interruptions import resume, stopped_at

EARLIER = {
    "out/_SUCCESS": b"",
    "out/day=0/part-r-00000": b"id\n-1\n",
    "out/day=0/part-r-00007": b"id\n-2\n",
    "out/day=1/part-r-00000": b"id\n-3\n",
    "out/day=9/part-r-00000": b"id\n-4\n",
}


@contextlib.contextmanager
def replacing_job():
    with harness.workspace() as space:
        options = "--derive day=id%3 --select day,id --partition-dirs day --replace-folders --threads 1 in.csv -o out"
        yield Job(space, options, EARLIER, rows=9)


def stopped_runs(job):
    for kind in ("sync", "rename"):
        yield from itertools.takewhile(bool, (stopped_at(job, call, kind) for call in itertools.count(1)))


def statuses_of_failed_runs(job):
    """Runs the job once for each call to the disk, which then fails."""
    for kind in ("sync", "rename", "write", "open"):
        for call in itertools.count(1):
            job.reset()
            status, message = finish(job.start(f"{kind} {call} fail"))
            if MARK not in message:
                break
            yield status


class FolderChangeTest(unittest.TestCase):
    def settle(self, job):
        """Says what a stopped job left: the earlier output, the complete one, or a marked one that is then finished."""
        if "out/_CHANGING" not in job.files():
            self.assertIn(job.visible_files(), (job.earlier, job.complete))
            return "earlier" if job.visible_files() == job.earlier else "complete"
        for name in ("out", "out/day=9", "out/*/part*", "out/day=9/part-r-00000", "."):
            command = [harness.KEYFOLD, "run", "--recursive", name]
            done = subprocess.run(command, cwd=job.space.path, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stdout), (3, ""), name)
            self.assertIn("half changed", done.stderr)
        self.assertEqual(finish(job.start(None, "--min-rows", "1000"))[0], 1)
        self.assertEqual(job.files(), job.complete)
        return "marked"

    def test_kill_leaves_no_unmarked_mixture(self):
        with replacing_job() as job:
            self.assertEqual(job.complete["out/day=9/part-r-00000"], b"id\n-4\n")
            self.assertNotIn("out/day=0/part-r-00007", job.complete)
            outcomes = set()
            for process in stopped_runs(job):
                process.kill()
                finish(process)
                outcomes.add(self.settle(job))
            self.assertEqual(outcomes, {"earlier", "marked"})

    def test_a_failing_disk_leaves_no_unmarked_mixture(self):
        with replacing_job() as job:
            outcomes = {(status, self.settle(job)) for status in statuses_of_failed_runs(job)}
            self.assertEqual(outcomes - {(0, "complete")}, {(3, "earlier"), (3, "marked")})

    def test_a_signal_waits_for_the_change(self):
        with replacing_job() as job:
            statuses = set()
            for process in stopped_runs(job):
                process.send_signal(signal.SIGTERM)
                statuses.add(resume(process)[0])
                self.assertIn(job.files(), (job.earlier, job.complete))
            self.assertIn(-signal.SIGTERM, statuses)


if __name__ == "__main__":
    harness.main()
