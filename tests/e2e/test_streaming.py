"""`keyfold streaming` against what Hadoop wrote, and against a slow model; and the end of a job's commands."""

import gzip
import json
import os
import select
import shlex
import shutil
import signal
import subprocess

import harness
import reference_streaming
from reference_streaming import KeyRange

LIB = "org.apache.hadoop.mapred.lib."
WORDS = b"a b ab abc axe 7 07 7.0 -7 -0 0 .5 -.5 -1.25 -1.2 -2 1e3 +5 2. 10 9x \xc3\xa9 \xff \xe2\x82 \xf0\x9f\x98\x80"
LONG_NUMBERS = [sign + b"9" * digits + end for sign in (b"", b"-") for digits in (18, 19, 25) for end in (b"", b".5")]


def streaming(space, *arguments):
    command = [harness.KEYFOLD, "streaming", *map(str, arguments), "--backend", harness.BACKEND]
    space.commands.append(shlex.join(command))
    return subprocess.run(command, cwd=space.path, capture_output=True, text=True, timeout=harness.TIMEOUT_S)


def texts_in(folder):
    return {
        path.name: gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in folder.iterdir()
    }


def random_ranges(rng):
    def one():
        last = rng.choice([None, (rng.randint(1, 4), 0), (rng.randint(1, 3), rng.choice([0, 0, 2]))])
        return KeyRange((rng.randint(1, 3), rng.choice([1, 1, 1, 2])), last, rng.choice(["", "n", "r", "nr"]))

    return [one() for _ in range(rng.randrange(3))]


def random_file(rng, separators):
    words = rng.sample([b"", b"", *WORDS.split(), *LONG_NUMBERS], rng.choice([4, 30]))

    def line():
        fields = [rng.choice(words) + rng.choice(separators) for _ in range(rng.randrange(5))]
        return b"".join(fields) + rng.choice(words) + rng.choice([b"\n", b"\n", b"\r\n", b"\r"])

    return b"".join(line() for _ in range(rng.choice([0, 3, 400]))) + rng.choice([b"", b"last"])


class Streaming(harness.SeededTest):
    def test_jobs_that_hadoop_ran(self):
        folders = sorted((harness.TESTS / "hadoop" / "streaming").iterdir())
        self.assertTrue(folders)
        for folder in folders:
            with self.subTest(folder.name), harness.workspace() as space:
                shutil.copytree(folder, space.path, dirs_exist_ok=True)
                done = streaming(space, *(folder / "args").read_text().splitlines())
                if (folder / "fails").exists():
                    self.assertEqual((done.returncode, (space.path / "out").exists()), (1, False))
                    continue
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(texts_in(space.path / "out"), texts_in(folder / "expected"))
                for counter in folder.glob("counters"):
                    for _, name, total in (line.split("\t") for line in counter.read_text().splitlines()):
                        self.assertIn(f"\t\t{name}={total}\n", done.stderr)

    def test_random_keys(self):
        def check(rng, space):
            pair_separator, separator = rng.choice(["\t", ",", "::"]), rng.choice(["\t", ","])
            files = [random_file(rng, [pair_separator.encode(), separator.encode()]) for _ in range(rng.randint(1, 3))]
            key_fields, partitions = rng.randint(1, 4), rng.choice([1, 2, 7])
            order, hashed = random_ranges(rng), rng.choice([None, random_ranges(rng)])
            properties = {
                "stream.map.output.field.separator": pair_separator,
                "stream.num.map.output.key.fields": key_fields,
                "map.output.key.field.separator": separator,
                "stream.reduce.input.field.separator": "|",
                "stream.reduce.output.field.separator": "|",
                "mapred.textoutputformat.separator": "=>",
                "mapred.output.key.comparator.class": LIB + "KeyFieldBasedComparator",
                "mapred.text.key.comparator.options": " ".join(map(str, order)),
                "mapred.text.key.partitioner.options": " ".join(map(str, hashed or [])),
            }
            arguments = [f"-D{name}={value}" for name, value in properties.items()]
            arguments += ["-input", *(space.write(f"in{i}", content) for i, content in enumerate(files))]
            arguments += ["-output", "out", "-mapper", "cat", "-numReduceTasks", partitions, "--stats", "stats.json"]
            arguments += ["-partitioner", LIB + "KeyFieldBasedPartitioner"] * (hashed is not None)
            arguments += rng.choice([[], ["-reducer", "cat"]]) + rng.choice([[], ["-combiner", "cat"]])
            arguments += rng.choice([[], ["--run-size", "2K", "--split-size", 300], ["--threads", 3]])
            done = streaming(space, *arguments)
            self.assertEqual(done.returncode, 0, done.stderr)
            parts = reference_streaming.parts(
                files, pair_separator.encode(), key_fields, separator.encode(), order, hashed, partitions
            )
            for number, pairs in enumerate(parts):
                want = b"".join(key + b"=>" + value + b"\n" for key, value in pairs)
                harness.assert_same_bytes(space.read(f"out/part-{number:05}"), want, f"part {number}")
            stats = json.loads(space.read("stats.json"))
            self.assertEqual([stats["rows_read"], stats["rows_written"]], [sum(map(len, parts))] * 2)

        self.for_each_seed(150, check)

    def test_commands_end_with_the_job(self):
        """A command's child holds a pipe open for as long as it lives."""
        waits = "(echo started; sleep 1000) > alive & wait"
        jobs = [["run", "--mapper", waits, "in", "-o", "out"], ["run", "--reducer", waits, "in", "-o", "out"]]
        jobs.append(["streaming", "-input", "in", "-output", "out", "-mapper", f"sh -c '{waits}'"])
        for job, stop in ((job, stop) for job in jobs for stop in (signal.SIGTERM, signal.SIGKILL)):
            with self.subTest(f"{job[:2]} {stop.name}"), harness.workspace() as space:
                space.write("in", b"1\n")
                os.mkfifo(space.path / "alive")
                with subprocess.Popen([harness.KEYFOLD, *job], cwd=space.path) as process:
                    with open(space.path / "alive", "rb", buffering=0) as alive:
                        self.assertEqual(alive.readline(), b"started\n")
                        process.send_signal(stop)
                        self.assertTrue(select.select([alive], [], [], harness.TIMEOUT_S)[0])
                        self.assertEqual(alive.read(), b"")
                    self.assertEqual(process.wait(), -stop)
                self.assertFalse((space.path / "out").exists())


if __name__ == "__main__":
    harness.main()
