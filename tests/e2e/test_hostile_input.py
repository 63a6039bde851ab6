"""Input of absurd shapes is read or refused in bounded memory, and input that changes under a job cannot crash it."""

import os
import subprocess
import unittest

import harness

MB = 1 << 20
ALLOWED_BYTES = 64 * MB * 1.1 + 32e6  # Under --memory-limit 64M.


def write_repeated(space, *parts):
    """Each part is some bytes and how many times. A child's peak memory starts from ours, so nothing large is held."""
    with (space.path / "in").open("wb") as file:
        for text, count in parts:
            for done in range(0, count, 100_000):
                file.write(text * min(100_000, count - done))


def start(space, *arguments):
    command = [harness.KEYFOLD, "run", "--backend", "cpu", *arguments, "in"]
    return subprocess.Popen(command, cwd=space.path, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def run_measured(space, *arguments):
    """The exit status, the output, the messages and the peak resident bytes."""
    with start(space, *arguments) as process:
        output, messages = process.stdout.read(), process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    return os.waitstatus_to_exitcode(status), output, messages.decode(errors="replace"), usage.ru_maxrss * 1024


class HostileInput(unittest.TestCase):
    def test_rows_of_millions_of_commas_stay_within_the_limit(self):
        counting = ["--select", "count()"]
        summing = ["--select", "sum(v)", "--no-output-header"]
        for head, row_start, job, result in [
            (b"", b"", counting, b"0\n"),
            (b"k,v\na,1\n", b"b,2", summing, b"9\n"),
            (b"k,v\na,1\n", b"b,2", [*summing, "--escape", "\\"], b"9\n"),
        ]:
            with self.subTest(job), harness.workspace() as space:
                write_repeated(space, (head, 1), *[(row_start, 1), (b",", 3_500_000), (b"\n", 1)] * 4)
                status, output, messages, peak = run_measured(space, "--memory-limit", "64M", "--threads", "2", *job)
                self.assertEqual((status, output), (0, result), messages)
                self.assertLess(peak, ALLOWED_BYTES)

    def test_a_line_of_50_million_fields_is_refused_without_being_held(self):
        for head, job in [(b"", ["--sort-by", "1"]), (b"", ["-d", ",", "--header"]), (b"k,v\n", ["--sort-by", "k"])]:
            with self.subTest(job), harness.workspace() as space:
                write_repeated(space, (head, 1), (b"1,", 50_000_000), (b"\n", 1))
                status, _, messages, peak = run_measured(space, *job)
                self.assertEqual(status, 1, messages)
                self.assertIn("more than 65536 columns", messages)
                self.assertLess(peak, 50 * MB)

    def test_tiny_splits_grow_on_a_large_input(self):
        """Each piece leaves a chunk of rows with its own overhead, so memory shows how many pieces there were."""
        with harness.workspace() as space:
            write_repeated(space, (b"7,a\n", 2_000_000))
            job = ["--sort-by", "1", "--select", "collect(c2,'')", "--threads", "2"]
            _, usual_output, _, usual_peak = run_measured(space, *job)
            status, output, messages, peak = run_measured(space, *job, "--split-size", "4")
            self.assertEqual((status, output), (0, usual_output), messages)
            self.assertLess(peak, usual_peak + 16 * MB)

    def test_an_input_that_is_zeroed_in_place_fails_the_job(self):
        for job in [[], ["--output-delimiter", "tab"], ["--select", "1,2"]]:
            with self.subTest(job), harness.workspace() as space:
                write_repeated(space, (b"some key,and some text\n", 1_000_000))
                os.utime(space.path / "in", (1, 1))
                with start(space, "-d", ",", "--sort-by", "1", *job) as process:
                    process.stdout.read(1)  # It has read everything, and now waits for us to take more.
                    with (space.path / "in").open("r+b") as file:
                        for _ in range(23):
                            file.write(bytes(1_000_000))
                    _, messages = process.communicate(timeout=harness.TIMEOUT_S)
                self.assertEqual(process.returncode, 3, messages)
                self.assertIn(b"in changed while it was being read", messages)


if __name__ == "__main__":
    harness.main()
