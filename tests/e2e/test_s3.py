"""s3:// inputs and outputs, against a real server on 127.0.0.1. `make test-s3` installs it, and runs this."""

import concurrent.futures
import gzip
import os
import random
import shlex
import shutil
import subprocess
import unittest

import harness
import s3_server
from s3_server import BUCKET, SECRET
from test_cluster import Cluster

LARGE = b"k,v\n" + b"".join(b"%d,%s\n" % (i * 7919 % 400_000, b"%x" % (i * i) * 6) for i in range(400_000))


class S3(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.port, cls.client = cls.enterClassContext(s3_server.seaweedfs())

    def setUp(self):
        self.space = harness.Workspace()
        self.addCleanup(shutil.rmtree, self.space.path)
        self.prefix = self._testMethodName + "/"

    def run_job(self, arguments, status=0, port=None, **variables):
        """In the arguments, ~ is this test's own prefix."""
        command = [harness.KEYFOLD, "run", *shlex.split(arguments.replace("~", f"s3://{BUCKET}/{self.prefix}"))]
        environment = s3_server.environment(port or self.port) | variables
        done = subprocess.run(
            command, cwd=self.space.path, env=environment, capture_output=True, timeout=harness.TIMEOUT_S
        )
        done.stderr = done.stderr.decode()
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(environment["AWS_SECRET_ACCESS_KEY"], done.stderr)
        self.assertTrue(all(line.startswith("keyfold: ") for line in done.stderr.splitlines()), done.stderr)
        return done

    def put(self, key, content):
        self.client.put_object(Bucket=BUCKET, Key=self.prefix + key, Body=content)

    def objects(self, start):
        listed = self.client.list_objects_v2(Bucket=BUCKET, Prefix=self.prefix + start).get("Contents", [])
        keys = [one["Key"] for one in listed if not one["Key"].endswith("/")]
        return {
            key.removeprefix(self.prefix + start): self.client.get_object(Bucket=BUCKET, Key=key)["Body"].read()
            for key in keys
        }

    def test_large_files_both_ways(self):
        self.put("in.csv", LARGE)
        self.put("in.csv.gz", gzip.compress(LARGE, 1))
        want = self.run_job(f"--sort-by k {self.space.write('in.csv', LARGE)}").stdout
        self.assertGreater(len(want), 20 << 20)  # Several parts of an upload.
        self.run_job("--sort-by k ~in.csv -o ~text --memory-limit 64M")
        self.assertEqual(self.objects("text/"), {"_SUCCESS": b"", "part-r-00000": want})
        self.run_job("--sort-by k --types v:text ~in.csv.gz --output-file ~one.parquet")
        self.run_job("--sort-by k --types v:text in.csv --output-file one.parquet")
        self.assertEqual(self.objects("one."), {"parquet": self.space.read("one.parquet")})
        harness.assert_same_bytes(self.run_job("~one.parquet --threads 4").stdout, want)

    def test_more_keys_than_one_listing_gives(self):
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: self.put(f"in/{i:04}", b"%d\n" % i), range(1100)))
        self.assertEqual(self.run_job("~in").stdout, b"".join(b"%d\n" % i for i in range(1100)))
        self.assertEqual(self.run_job("'~i?/{0,1}09[89]'").stdout, b"98\n99\n1098\n1099\n")

    def test_odd_key_names(self):
        names = sorted(["a b", "100%25", "a+b", "é", "q?x=1&y", "#", "[1]", "x@y:z"], key=str.encode)
        for number, name in enumerate(names):
            self.put(f"in/{name}", b"%d\n" % number)
        self.put("in/_hidden", b"9\n")
        self.put("in/empty", b"")
        self.assertEqual(self.run_job("~in/").stdout, b"0\n1\n2\n3\n4\n5\n6\n7\n")
        for number, name in enumerate(names):
            self.assertEqual(self.run_job(shlex.quote(f"~in/{name}")).stdout, b"%d\n" % number)
        table = "k,v\n" + "".join(f"{name},{number}\n" for number, name in enumerate(names))
        self.run_job(f"--partition-dirs k --output-format parquet {self.space.write('a', table.encode())} -o ~out")
        self.assertEqual(self.run_job("--hive-partitioning --sort-by v --select k,v ~out").stdout.decode(), table)

    def test_overwrite_follows_the_rules_of_a_disk(self):
        self.space.write("a", b"1\n2\n")
        self.run_job("--sort-by 1 --partitions 3 a -o ~out")
        earlier = self.objects("out/")
        self.assertIn("already exists", self.run_job("a -o ~out", status=2).stderr)
        self.assertIn("replace the input", self.run_job("~out -o ~out --overwrite", status=2).stderr)
        self.run_job("--min-rows 9 a -o ~out --overwrite", status=1)
        self.assertEqual(self.objects("out/"), earlier)
        self.put("outer", b"kept")
        self.run_job("a -o ~out/ --overwrite")
        self.assertEqual(self.objects("out"), {"/_SUCCESS": b"", "/part-r-00000": b"1\n2\n", "er": b"kept"})
        self.put("out/notes", b"mine")
        self.assertIn("notes", self.run_job("a -o ~out --overwrite", status=2).stderr)

    def test_a_failed_job_aborts_its_upload_and_says_what_remains(self):
        self.space.write("a", LARGE)
        self.run_job("--limit 1 a -o ~out")
        done = self.run_job("--reducer 'cat; exit 1' a -o ~out --overwrite", status=1)
        self.assertIn("has no _SUCCESS", done.stderr)
        self.assertEqual(self.objects("out/"), {"part-r-00000": b"k,v\n"})
        self.assertEqual(self.client.list_multipart_uploads(Bucket=BUCKET, Prefix=self.prefix).get("Uploads", []), [])

    def test_a_server_that_stops_in_mid_job(self):
        self.put("in.csv", LARGE)
        self.space.write("a", LARGE)
        self.run_job("--header a --output-file ~in.parquet")
        for job, most_bytes in {
            "~in.csv -o out": 20 << 20,
            "~in.parquet -o out": 2 << 20,
            "a -o ~out": 15 << 20,
        }.items():
            with self.subTest(job), s3_server.dying_relay(self.port, most_bytes) as port:
                self.assertIn(f"s3://{BUCKET}/{self.prefix}", self.run_job(job, status=3, port=port).stderr)
        self.assertEqual((self.objects("out/"), (self.space.path / "out").exists()), ({}, False))

    def test_an_object_that_is_replaced_while_it_is_read(self):
        self.put("in.csv", LARGE)
        os.mkfifo(self.space.path / "gate")

        def replace_it():
            with open(self.space.path / "gate", "wb") as gate:
                self.put("in.csv", LARGE + b"1,a\n")
                gate.write(b"k,v\n")

        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            pool.submit(replace_it)
            self.assertIn("changed", self.run_job("--select 'sum(k)' ~in.csv gate", status=3).stderr)

    def test_what_cannot_be_reached(self):
        self.put("in", b"1\n")
        self.assertIn("credentials", self.run_job("~in", status=2, AWS_SECRET_ACCESS_KEY="wrong-secret").stderr)
        self.assertIn("no such object", self.run_job("~none", status=2).stderr)
        self.assertIn("absent", self.run_job("s3://absent/in", status=2).stderr)
        self.run_job(f"s3://key:{SECRET}@{BUCKET}/in", status=2)
        self.run_job("~in", status=3, port=s3_server.free_ports(1)[0])

    def test_a_cluster_job_keeps_no_secret(self):
        self.space.write("a", LARGE)
        self.run_job("--header a --output-file ~in.parquet")
        place = f"s3://{BUCKET}/{self.prefix}"
        cluster = Cluster(random.Random(0), self.space)
        job = ["--sort-by", "k", "--partitions", 2, "--split-size", "1M", f"{place}in.parquet"]
        self.assertTrue(cluster.plan_and_map(*job, "-o", f"{place}out") and cluster.tasks(), cluster.notes)
        self.assertGreater(cluster.map_rounds[0], 1)
        self.assertFalse(
            any(SECRET.encode() in path.read_bytes() for path in self.space.path.rglob("*") if path.is_file())
        )
        self.assertTrue(cluster.step("commit"), cluster.notes)
        self.run_job(shlex.join(map(str, job)) + " -o ~alone")
        self.assertEqual(self.objects("out/"), self.objects("alone/"))


if __name__ == "__main__":
    harness.main()
