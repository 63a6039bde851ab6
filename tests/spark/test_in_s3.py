"""Jobs on Spark whose input, work directory and output are all in S3, some with an executor killed under them."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import keyfold_spark
import pytest
from s3_server import BUCKET
from test_jobs import write_events


class Prefix:
    """One test's part of the bucket."""

    def __init__(self, client, name):
        self.client, self.key = client, f"{name}/"

    def __truediv__(self, name):
        return f"s3://{BUCKET}/{self.key}{name}"

    def upload(self, name):
        self.client.put_object(Bucket=BUCKET, Key=self.key + name, Body=Path(name).read_bytes())
        return self / name

    def files(self, directory):
        start = f"{self.key}{directory}/"
        listed = self.client.list_objects_v2(Bucket=BUCKET, Prefix=start).get("Contents", [])
        keys = [one["Key"] for one in listed if not one["Key"].endswith("/")]
        return {key.removeprefix(start): self.client.get_object(Bucket=BUCKET, Key=key)["Body"].read() for key in keys}

    def run(self, cluster, *arguments):
        keyfold_spark.run(
            ["--keyfold", "./watched-keyfold", "--work-dir", self / "work", *map(str, arguments)], cluster
        )


@pytest.fixture
def prefix(s3, request):
    return Prefix(s3, request.node.name)


def write_texts(prefix):
    """Returns a directory of three files in S3, which are in `texts` too."""
    rng = random.Random(3)
    Path("texts").mkdir()
    for name in ("texts/a", "texts/b", "texts/c"):
        Path(name).write_text("".join(f"w{rng.randrange(50)} w{rng.randrange(20)} Común\n" for _ in range(300)))
        prefix.upload(name)
    return prefix / "texts"


def test_two_joins_and_two_stages_outlive_an_executor(cluster, folder, prefix):
    *split_size, events = write_events()
    Path("plans.csv").write_text("user,plan\n" + "".join(f"{user},{user % 7}\n" for user in range(5, 50)))
    Path("fees.csv").write_text("plan,fee\n" + "".join(f"{plan},{plan}.50\n" for plan in range(6)))
    # A full join sorts, and the other is looked up.
    job = ["--join", prefix.upload("plans.csv"), "--on", "user", "--join-type", "full"]
    job += ["--join", prefix.upload("fees.csv"), "--on", "plan"]
    job += ["--group-by", "user,time", "--select", "user,time,sum(amount*fee) as total"]
    job += ["--then", "--sort-by", "total:desc", *split_size, prefix.upload(events)]
    assert folder.on_one_machine(*job, "-o", "expected").returncode == 0
    folder.set_faults({"map 1": "kill executor"})
    prefix.run(cluster, *job, "--reduce-tasks", 3, "-o", prefix / "out")
    assert prefix.files("out") == folder.files("expected")
    assert prefix.files("out")["part-r-00000"].count(b"\n") > 200
    assert [kill["name"] for kill in folder.log("kills")] == ["map 1"]
    assert [len(folder.calls(name)) for name in ("settle", "map 1", "reduce 2")] == [3, 4, 1]
    assert prefix.files("work") == {}


def test_a_streaming_job_outlives_an_executor(cluster, folder, prefix):
    job = ["streaming", "-input", write_texts(prefix), "-mapper", "tr ' ' '\\n'", "-reducer", "uniq -c"]
    job += ["-numReduceTasks", "3", "-output"]
    subprocess.run([folder.keyfold, *job, "expected"], check=True)
    folder.set_faults({"reduce 1": "kill executor"})
    prefix.run(cluster, *job, prefix / "out")
    assert prefix.files("out") == folder.files("expected")
    assert any(" 900 Común\t\n" in part.decode() for part in prefix.files("out").values())
    assert len(folder.calls("reduce 1")) == 2
    assert prefix.files("work") == {}
    with pytest.raises(keyfold_spark.KeyfoldError, match="already exists") as raised:
        prefix.run(cluster, *job, prefix / "out")
    assert raised.value.status == 5


def test_mrjobs_two_steps(cluster, folder, prefix, capfd):
    script = Path(shutil.copy(Path(__file__).with_name("most_used_word.py"), ".")).name
    source = write_texts(prefix)
    want = subprocess.check_output([sys.executable, script, "--runner=inline", "--no-conf", "--quiet", "texts"])

    def task(step, role):
        """As mrjob gives it to Hadoop."""
        return [f"-{role}", f"'{sys.executable}' {script} --step-num={step} --{role}"]

    first = [*task(0, "mapper"), *task(0, "combiner"), *task(0, "reducer"), "-numReduceTasks", 2]
    prefix.run(cluster, "streaming", "-files", script, "-input", source, "-output", prefix / "counts", *first)
    assert "\tinput\n\t\tlines=900\n" in capfd.readouterr().err
    second = ["-mapper", "cat", *task(1, "reducer")]
    prefix.run(cluster, "streaming", "-files", script, "-input", prefix / "counts", "-output", prefix / "out", *second)
    assert prefix.files("out") == {"_SUCCESS": b"", "part-00000": want}
    assert want.startswith(b"900\t")


def test_a_job_that_fails_leaves_nothing(cluster, folder, prefix):
    *split_size, events = write_events(last_row="1,soon,0\n")
    with pytest.raises(keyfold_spark.KeyfoldError, match=r"events\.csv:3002:"):
        prefix.run(cluster, "--sort-by", "time", *split_size, prefix.upload(events), "-o", prefix / "out")
    assert prefix.files("work") == prefix.files("out") == {}
