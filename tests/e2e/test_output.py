"""Where output may go, and what it keeps of the output that it replaces."""

import contextlib
import os
import stat
import subprocess
import unittest

import harness


@contextlib.contextmanager
def folder():
    with harness.workspace() as space:
        space.write("in.csv", b"k\nb\na\n")
        yield space


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


class OutputTest(unittest.TestCase):
    def test_piped_input_overwrites(self):
        for name in ("-", "/dev/stdin", "/dev/fd/0"):
            for option, result in (("-o", "out/part-r-00000"), ("--output-file", "out")):
                with self.subTest(f"{name} {option}"), folder() as space:
                    for content in (b"1\n", b"2\n"):
                        space.output(option, "out", "--overwrite", name, piped=space.write("rows", content))
                    self.assertEqual(space.read(result), b"2\n")

    def test_redirected_input_is_not_overwritten(self):
        with folder() as space:
            space.output("in.csv", "-o", "out")
            with (space.path / "out/part-r-00000").open() as part:
                command = [harness.KEYFOLD, "run", "-o", "out", "--overwrite", "-"]
                done = subprocess.run(command, cwd=space.path, stdin=part, capture_output=True, text=True)
            self.assertEqual(done.returncode, 2)
            self.assertIn("would replace the input", done.stderr)

    def test_a_replaced_file_keeps_its_mode(self):
        for mode in (0o600, 0o640, 0o444, 0o664):
            with folder() as space:
                paths = [space.path / space.write(name, b"") for name in ("out", "rejects", "stats.json")]
                for path in paths:
                    path.chmod(mode)
                space.output("in.csv", "--output-file=out", "--overwrite", "--on-bad-row=skip", "--rejects=rejects")
                self.assertEqual([mode_of(path) for path in paths], [mode] * 3)

    def test_a_replaced_directory_keeps_its_modes(self):
        with folder() as space:
            space.output("in.csv", "-o", "out", "--sort-by=k", "--partitions=2")
            modes = {"": 0o750, "part-r-00000": 0o640, "part-r-00001": 0o600}
            for name, mode in modes.items():
                (space.path / "out" / name).chmod(mode)
            space.output("in.csv", "-o", "out", "--sort-by=k", "--partitions=3", "--overwrite")
            modes["part-r-00002"] = 0o600
            self.assertEqual({name: mode_of(space.path / "out" / name) for name in modes}, modes)

    def test_a_replaced_file_keeps_its_group(self):
        groups = {1} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
        if not groups:
            self.skipTest("the user is in one group only")
        with folder() as space:
            path = space.path / space.write("out", b"")
            os.chown(path, -1, min(groups))
            space.output("in.csv", "--output-file=out", "--overwrite")
            self.assertEqual(path.stat().st_gid, min(groups))

    def test_an_address_is_no_local_path(self):
        jobs = ["run {}", "run {}/*.csv", "plan --work-dir {} in.csv", "plan --work-dir work in.csv -o {}"]
        options = ("-o", "--output-file", "--stats", "--on-bad-row skip --rejects")
        jobs += [f"run in.csv {option} {{}}" for option in options]
        with folder() as space:
            for address in ("nosuch://bucket/out", "No+Such3://bucket", "nosuch:/user/out"):
                for job in jobs:
                    command = [harness.KEYFOLD, *job.format(address).split()]
                    done = subprocess.run(command, cwd=space.path, capture_output=True, text=True)
                    self.assertEqual(done.returncode, 2, command)
                    self.assertIn(f"{address.partition(':')[0]}:// addresses", done.stderr)
                    self.assertEqual(os.listdir(space.path), ["in.csv"])

    def test_a_local_path_may_hold_a_colon(self):
        with folder() as space:
            for name in ("./nosuch://bucket", "a:b", "12:/out"):
                space.output("in.csv", "--sort-by=k", "-o", name)
                self.assertEqual(space.output(name), space.read(f"{name}/part-r-00000"))


if __name__ == "__main__":
    harness.main()
