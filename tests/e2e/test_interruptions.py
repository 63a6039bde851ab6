"""Signals, rival runs and shrinking inputs, met by a run stopped at a chosen call; and what a terminal shows."""

import contextlib
import itertools
import os
import pty
import random
import select
import signal
import subprocess
import unittest

import harness
from test_faults import EARLIER_DIRECTORY, EARLIER_FILE, GROUP, MARK, SORT, finish, job_of, table

MAPPED_ROWS = 60_000


def stopped_at(job, call, kind="file"):
    """A run that is stopped before that call, or None if it ended without making it."""
    job.reset()
    process = job.start(f"{kind} {call} stop")
    if os.waitid(os.P_PID, process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT).si_code == os.CLD_STOPPED:
        return process
    finish(process)
    return None


def resume(process):
    process.send_signal(signal.SIGCONT)
    status, message = finish(process)
    return status, message.replace(MARK, "")


class InterruptionTest(unittest.TestCase):
    def stopped_runs(self, job):
        """Runs stopped at seeded moments all through the job, and around every step of publishing."""
        rng = random.Random(f"{self._testMethodName} {harness.FIRST_SEED}")
        longest_step = max(1, round(24 / max(harness.SEED_SCALE, 0.1)))
        steps = {"file": iter(lambda: rng.randint(1, longest_step), None), "sync": None, "rename": None}
        for kind, sizes in steps.items():
            stops = 0
            for call in itertools.accumulate(sizes or itertools.repeat(1)):
                if (process := stopped_at(job, call, kind)) is None:
                    break
                stops += 1
                try:
                    yield process
                finally:
                    process.kill()
            self.assertGreater(stops, 0)

    def check_kills(self, job, atomic=True):
        for process in self.stopped_runs(job):
            process.kill()
            self.assertEqual(finish(process)[0], -signal.SIGKILL)
            if atomic:
                self.assertIn(job.visible_files(), (job.earlier, job.complete))
            self.assertEqual(os.listdir(job.space.path / "temp"), [])
            # Even a run that fails clears up after the dead one.
            self.assertEqual(finish(job.start(None, "--overwrite", "--min-rows", "1000"))[0], 1)
            self.assertIn(job.files(), (job.earlier, job.complete))

    def test_kill_leaves_a_directory_complete_or_absent(self):
        with job_of(f"{SORT} --threads 3 -o out") as job:
            self.check_kills(job)

    def test_kill_leaves_the_earlier_directory_or_the_new_one(self):
        with job_of(f"{GROUP} --threads 1 -o out", EARLIER_DIRECTORY) as job:
            self.check_kills(job)

    def test_kill_leaves_the_earlier_file_or_the_new_one(self):
        with job_of(f"{SORT} --output-file out", EARLIER_FILE) as job:
            self.check_kills(job)

    def test_kill_between_plain_renames_loses_nothing(self):
        with job_of(f"{SORT} -o out", EARLIER_DIRECTORY, plain_rename=True) as job:
            self.check_kills(job, atomic=False)

    def test_signals_clean_up(self):
        for number, plain_rename in ((signal.SIGINT, False), (signal.SIGTERM, False), (signal.SIGTERM, True)):
            with job_of(f"{SORT} --threads 3 -o out", EARLIER_DIRECTORY, plain_rename=plain_rename) as job:
                statuses = set()
                for process in self.stopped_runs(job):
                    process.send_signal(number)
                    status, message = resume(process)
                    statuses.add(status)
                    self.assertEqual(message, "")
                    self.assertIn(job.files(), (job.complete,) if status == 0 else (job.earlier, job.complete))
                # A run that is nearly done may finish first.
                self.assertEqual(statuses - {0}, {-number})

    def test_spill_files_are_private_and_nameless(self):
        with job_of(f"{SORT} -o out") as job:
            process = stopped_at(job, 2, "write")
            paths = [entry.path for entry in os.scandir(f"/proc/{process.pid}/fd")]
            spills = [os.stat(path) for path in paths if "/temp/" in os.readlink(path)]
            self.assertEqual(resume(process), (0, ""))
            self.assertEqual({(spill.st_mode & 0o777, spill.st_nlink) for spill in spills}, {(0o600, 0)})

    def test_racing_runs_never_mix_their_parts(self):
        rival = ["--sort-by", "id", "--partitions", "3"]
        for overwrite, plain_rename in itertools.product(("", "--overwrite"), (False, True)):
            with job_of(f"{SORT} -o out {overwrite}", plain_rename=plain_rename) as job:
                for process in self.stopped_runs(job):
                    rival_status = finish(job.start(None, *rival))[0]
                    rival_files = job.visible_files()
                    status, message = resume(process)
                    if overwrite:
                        self.assertEqual((status, rival_status), (0, 0), message)
                        self.assertIn(job.files(), (job.complete, rival_files))
                    else:
                        self.assertEqual({status, rival_status}, {0, 2}, message)
                        self.assertEqual(job.files(), job.complete if status == 0 else rival_files)
                    self.assertEqual(len(rival_files), 4 if rival_status == 0 else 3)

    def test_a_run_on_another_node_leaves_a_live_staging_directory_alone(self):
        with job_of(f"{SORT} -o out --overwrite", plain_rename=True) as job:
            job.environment["FAULT_LOCAL_LOCKS"] = "directories"
            for process in self.stopped_runs(job):
                job.run_cleanly()
                self.assertEqual(resume(process), (0, ""))
                self.assertEqual(job.files(), job.complete)

    def check_truncation(self, job, name, kind, call, size):
        process = stopped_at(job, call, kind)
        os.truncate(job.space.path / name, size)
        status, message = resume(process)
        self.assertEqual(status, 3, message)
        self.assertRegex(message, rf"\Akeyfold: {name} was truncated.*\n\Z")
        self.assertEqual(job.files(), job.earlier)

    def test_input_truncated_while_it_is_read(self):
        with job_of(f"{GROUP} --threads 3 -o out", EARLIER_DIRECTORY, rows=2000) as job:
            for size in (0, len(job.input) // 2, len(job.input) - 1):
                self.check_truncation(job, "in.csv", "write", 1, size)

    def test_mapped_input_truncated_while_it_is_read(self):
        options = f"{SORT} --threads 2 --split-size 1M --run-size 1G -o out"
        with job_of(options, EARLIER_DIRECTORY, rows=MAPPED_ROWS) as job:
            # Before the rows are parsed, and after they are sorted. A cut within the last page raises no signal.
            for moment, size in itertools.product((("mmap", 2), ("write", 1)), (0, 500_000, len(job.input) - 1)):
                self.check_truncation(job, "in.csv", *moment, size)


class TerminalTest(unittest.TestCase):
    def shown_on_terminal(self, space, options, wanted, feed):
        """What a job shows when its pipes keep it waiting until `wanted` is there."""
        terminal, device = pty.openpty()
        self.addCleanup(os.close, terminal)
        command = [harness.KEYFOLD, "run", "--backend", harness.BACKEND, "--sort-by", "name", *options]
        with subprocess.Popen(
            command, cwd=space.path, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=device
        ) as process:
            os.close(device)
            process.stdin.write(feed)
            process.stdin.flush()
            shown = b""
            while wanted not in shown:
                self.assertTrue(select.select([terminal], [], [], harness.TIMEOUT_S)[0], shown)
                shown += os.read(terminal, 4096)
            self.assertEqual(process.communicate()[0].count(b"\n"), MAPPED_ROWS + 1)
        self.assertEqual(process.returncode, 0)
        with contextlib.suppress(OSError):  # How a terminal says that its last writer has gone.
            while more := os.read(terminal, 4096):
                shown += more
        return shown.decode()

    def test_bar_shows_share_and_time_left_and_a_summary_ends_it(self):
        with harness.workspace() as space:
            shown = self.shown_on_terminal(space, [space.write("in.csv", table(MAPPED_ROWS))], b"\rwrite", b"")
            self.assertRegex(shown, r"\rwrite +\[#* *\] +\d+% +\d+ s left")
            self.assertRegex(shown, r"\r\x1b\[Kkeyfold: read 60000 rows and wrote 60000 .* in [\d.]+ s\r\n\Z")
            self.assertEqual(shown.count("\n"), 1)

    def test_bar_shows_the_rate_of_a_pipe(self):
        with harness.workspace() as space:
            shown = self.shown_on_terminal(space, ["-"], b"MB/s", table(MAPPED_ROWS))
            self.assertRegex(shown, r"\rread +\d+ MB/s +\d+ s")


if __name__ == "__main__":
    harness.main()
