"""Fails every call of a small spilling job in turn, and checks the error and what is left on disk.

KEYFOLD_FAULTS  the library built from tests/faults
KEYFOLD_SEEDS   also divides the stride between failed allocations
"""

import contextlib
import itertools
import os
import random
import shlex
import shutil
import subprocess
import unittest

import harness

FAULTS = os.path.abspath(os.environ.get("KEYFOLD_FAULTS", harness.TESTS.parent / "build" / "libkeyfold-faults.so"))
MARK = "[fault]\n"
SPILLING = "--run-size 3K --merge-width 2 --split-size 1K --temp-dir temp"
SORT = "--sort-by name,amount:desc --partitions 2 in.csv"
GROUP = "--group-by name --select name,sum(amount),median(amount),collect(id) --partitions 2 in.csv"
EARLIER_DIRECTORY = {"out/part-r-00000": b"earlier\n", "out/part-r-00007": b"output\n", "out/_SUCCESS": b""}
EARLIER_FILE = {"out": b"earlier\n"}
CAUSES = {
    "read": r"cannot read \S.*: Input/output error",
    "write": r"cannot write \S.*: No space left on device",
    "sync": r"cannot sync \S.*: Input/output error",
    "rename": r"cannot .*/out: Input/output error",
    "open": r"cannot \S.*: Too many open files in system",
    "spill-read": r"run in .*temp.* is damaged",
    "malloc": r"out of memory|Cannot allocate memory",
    "mmap": r"out of memory",
}


def table(rows):
    rng = random.Random(rows)
    lines = (f"{row};name{rng.randrange(40)};{rng.randrange(10**5) / 4}\n" for row in range(rows))
    return ("id;name;amount\n" + "".join(lines)).encode()


class Job:
    """One job, run again and again in a folder that first holds only its input and `earlier`."""

    def __init__(self, space, options, earlier=None, rows=250, plain_rename=False):
        self.space, self.earlier, self.input = space, earlier or {}, table(rows)
        self.command = [harness.KEYFOLD, "run", "--backend", harness.BACKEND, *SPILLING.split(), *options.split()]
        self.command += ["--overwrite"] if earlier else []
        self.environment = {"LD_PRELOAD": FAULTS} | ({"FAULT_PLAIN_RENAME": "1"} if plain_rename else {})
        self.reset()
        self.run_cleanly()
        self.complete = self.files()

    def reset(self):
        shutil.rmtree(self.space.path)
        (self.space.path / "temp").mkdir(parents=True)
        for name, content in {"in.csv": self.input, **self.earlier}.items():
            (self.space.path / name).parent.mkdir(exist_ok=True)
            self.space.write(name, content)

    def files(self):
        """All that is here but the input, hidden files and empty directories too."""
        paths = {str(path.relative_to(self.space.path)): path for path in self.space.path.rglob("*")}
        return {
            name: None if path.is_dir() else path.read_bytes()
            for name, path in paths.items()
            if name not in ("in.csv", "temp") and not (path.is_dir() and any(path.iterdir()))
        }

    def visible_files(self):
        return {name: content for name, content in self.files().items() if not name.startswith(".")}

    def start(self, fault=None, *more_options):
        environment = self.environment | ({"FAULT": fault} if fault else {})
        command = [*self.command, *more_options]
        self.space.commands[:] = [shlex.join(["env", *map("=".join, environment.items()), *command])]
        return subprocess.Popen(
            command, cwd=self.space.path, env=os.environ | environment, stderr=subprocess.PIPE, text=True
        )

    def run_cleanly(self, *more_options):
        status, message = finish(self.start(None, *more_options))
        if status != 0:
            raise AssertionError(f"exit status {status}: {message}")


def finish(process):
    """Its exit status and messages."""
    with process:
        try:
            message = process.communicate(timeout=harness.TIMEOUT_S)[1]
        finally:
            process.kill()
    return process.returncode, message


@contextlib.contextmanager
def job_of(*arguments, **options):
    with harness.workspace() as space:
        yield Job(space, *arguments, **options)


class FaultTest(unittest.TestCase):
    def each_fault(self, job, kind, action, stride=1):
        """Yields the exit status and message of a run for each call that there is to disturb."""
        for call in itertools.count(1 + harness.FIRST_SEED % stride, stride):
            job.reset()
            status, message = finish(job.start(f"{kind} {call} {action}"))
            if MARK not in message:
                self.assertEqual((status, job.files()), (0, job.complete), message)
                self.assertGreater(call, stride, f"the job makes no {kind} call")
                return
            yield status, message.replace(MARK, "")

    def check_failure(self, kind, status, message):
        self.assertEqual(status, 3, message)
        self.assertRegex(message, rf"\Akeyfold: .*({CAUSES[kind]}).*\n\Z")

    def check_file_faults(self, job):
        for kind in ("read", "write", "sync", "rename", "open"):
            for status, message in self.each_fault(job, kind, "fail"):
                if status != 0:
                    self.check_failure(kind, status, message)
                self.assertFalse(status == 0 and kind in ("write", "sync", "rename"), "the failure was ignored")
                # The last sync is of the directory that the output has just been moved into.
                published = status == 0 or f"cannot sync {job.space.path.resolve()}:" in message
                self.assertEqual(job.files(), job.complete if published else job.earlier)

    def check_allocation_faults(self, job, action):
        for kind, stride in (("mmap", 1), ("malloc", max(1, round(41 / max(harness.SEED_SCALE, 0.1))))):
            for status, message in self.each_fault(job, kind, action, stride):
                if status != 0:
                    self.check_failure(kind, status, message)
                # Without memory the staging directory may have to wait for the next run.
                self.assertEqual(job.visible_files(), job.earlier if status != 0 else job.complete)

    def test_the_job_merges_in_several_passes(self):
        with job_of(f"{SORT} -o out") as job:
            spilled = []
            for width in (2, 256):
                job.space.output(*SPILLING.split(), *SORT.split(), "--threads", 1, "--merge-width", width)
                spilled.append(job.space.stats()["spilled_bytes"])
            self.assertGreater(spilled[1], 0)
            self.assertGreater(spilled[0], spilled[1])

    def test_new_directory_on_one_thread(self):
        with job_of(f"{SORT} --threads 1 -o out") as job:
            self.check_file_faults(job)

    def test_overwritten_directory_on_several_threads(self):
        with job_of(f"{GROUP} --threads 3 -o out", EARLIER_DIRECTORY) as job:
            self.check_file_faults(job)

    def test_new_file_on_several_threads(self):
        with job_of(f"{SORT} --threads 3 --partitioner range --output-file out") as job:
            self.check_file_faults(job)

    def test_overwritten_file_on_one_thread(self):
        with job_of(f"{GROUP} --threads 1 --output-file out", EARLIER_FILE) as job:
            self.check_file_faults(job)

    def test_filesystem_with_only_plain_renames(self):
        for earlier in (None, EARLIER_DIRECTORY):
            with job_of(f"{SORT} -o out", earlier, plain_rename=True) as job:
                self.assertEqual(sorted(job.complete), ["out/_SUCCESS", "out/part-r-00000", "out/part-r-00001"])
                for status, message in self.each_fault(job, "rename", "fail"):
                    self.check_failure("rename", status, message)
                    self.assertEqual(job.files(), job.earlier)

    def test_earlier_output_that_cannot_be_moved_back_returns_with_the_next_run(self):
        with job_of(f"{SORT} -o out", EARLIER_DIRECTORY, plain_rename=True) as job:
            for status, _ in self.each_fault(job, "rename", "keep-failing"):
                self.assertEqual(status, 3)
                self.assertEqual(finish(job.start(None, "--min-rows", "1000"))[0], 1)
                self.assertEqual(job.files(), job.earlier)

    def test_disk_that_stays_full(self):
        with job_of(f"{SORT} --threads 3 -o out", EARLIER_DIRECTORY) as job:
            for status, message in self.each_fault(job, "write", "keep-failing"):
                self.check_failure("write", status, message)
                self.assertEqual(job.files(), job.earlier)

    def test_flipped_bit_in_a_run_is_never_a_wrong_answer(self):
        for options in (f"{SORT} --threads 1", f"{GROUP} --threads 3"):
            with job_of(f"{options} -o out") as job:
                noticed = 0
                for status, message in self.each_fault(job, "spill-read", "flip"):
                    if status != 0:
                        self.check_failure("spill-read", status, message)
                        noticed += 1
                    # The read of a block's header also fetches bytes that it does not use.
                    self.assertEqual(job.files(), job.earlier if status != 0 else job.complete)
                self.assertGreater(noticed, 0)

    def test_failed_allocation_on_one_thread(self):
        with job_of(f"{GROUP} --threads 1 -o out", EARLIER_DIRECTORY) as job:
            self.check_allocation_faults(job, "fail")

    def test_memory_that_stays_exhausted_on_several_threads(self):
        with job_of(f"{SORT} --threads 3 --output-file out", EARLIER_FILE) as job:
            self.check_allocation_faults(job, "keep-failing")


if __name__ == "__main__":
    harness.main()
