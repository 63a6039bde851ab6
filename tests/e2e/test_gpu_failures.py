"""What the emulated GPU alone can show: failures at chosen moments, several devices, and none."""

import os
import subprocess
import unittest

from harness import KEYFOLD, TIMEOUT_S, main, workspace

ROWS = b"".join(b"name%d,%d\n" % (row * 7919 % 5003, row % 97) for row in range(40_000))
JOB = ["--columns", "name:text,n:int", "--group-by", "name", "--sort-by", "n:desc", "--select", "name,first(n),sum(n)"]


def keyfold(space, *arguments, **variables):
    environment = os.environ | {f"KEYFOLD_EMULATED_{name.upper()}": str(value) for name, value in variables.items()}
    return subprocess.run(
        [KEYFOLD, *arguments], cwd=space.path, env=environment, capture_output=True, timeout=TIMEOUT_S
    )


class GpuFailures(unittest.TestCase):
    def test_a_failure_gives_the_right_bytes_or_a_clear_error_and_no_output(self):
        with workspace() as space:
            expected = space.output(*JOB, space.write("rows", ROWS))
            statuses = set()
            for operation in range(1, 120, 7):
                target = f"out{operation}"
                done = keyfold(space, "run", *JOB, "--backend", "cuda", "--output-file", target, "rows", fail=operation)
                statuses.add(done.returncode)
                if done.returncode == 0:
                    self.assertEqual(space.read(target), expected)
                else:
                    self.assertIn(b"GPU", done.stderr)
                    self.assertEqual(list(space.path.glob(f"*{target}*")), [])
            self.assertEqual(statuses - {0}, {3})

    def test_batches_shared_among_devices_merge_to_the_same_bytes(self):
        with workspace() as space:
            expected = space.output(*JOB, space.write("rows", ROWS))
            limited = ["--backend", "cuda", "--gpu-memory-limit", "1M", "--stats", "stats.json"]
            self.assertEqual(keyfold(space, "run", *JOB, *limited, "rows", devices=3).stdout, expected)
            self.assertEqual(space.stats()["backend"], "cuda-emulated")
            self.assertGreater(space.stats()["spilled_bytes"], 0)
            self.assertIn("gpu_sort", space.stats()["seconds"])

    def test_without_a_device_cuda_fails_and_auto_does_not(self):
        with workspace() as space:
            space.write("rows", ROWS)
            refused = keyfold(space, "run", *JOB, "--backend", "cuda", "rows", devices=0)
            self.assertEqual((refused.returncode, b"no GPU" in refused.stderr), (3, True))
            self.assertEqual(keyfold(space, "run", *JOB, "rows", devices=0).returncode, 0)

    def test_the_device_check_passes(self):
        with workspace() as space:
            done = keyfold(space, "devices", "--check")
            self.assertEqual((done.returncode, b"same bytes" in done.stdout), (0, True), done.stderr)


if __name__ == "__main__":
    main()
