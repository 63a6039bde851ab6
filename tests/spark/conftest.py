"""One Spark cluster of two executors for all the tests. KEYFOLD names the binary."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import keyfold_spark
import pytest
from pyspark import SparkConf, SparkContext

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
import s3_server  # noqa: E402

KEYFOLD = os.path.abspath(os.environ["KEYFOLD"])
os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
# These JVMs live too briefly to repay the optimising compiler.
os.environ["JAVA_TOOL_OPTIONS"] = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"


@pytest.fixture(scope="session")
def private_settings():
    """Keeps Spark on the loopback address."""
    return {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false"}


@pytest.fixture(scope="session")
def s3():
    """A client of the tests' own server. Its keys and address are in the environment, which the executors inherit."""
    with s3_server.seaweedfs() as (_, client):
        yield client


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, private_settings, s3):
    # Spark only hands out a GPU's address, so there need be no such device.
    discovery = tmp_path_factory.mktemp("spark") / "find-gpus"
    discovery.write_text("""#!/bin/sh\necho '{"name": "gpu", "addresses": ["77"]}'\n""")
    discovery.chmod(0o755)
    settings = private_settings | {
        "spark.task.maxFailures": "3",
        "spark.python.task.killTimeout": "100ms",
        "spark.worker.resource.gpu.discoveryScript": str(discovery),
        **{f"spark.{level}.resource.gpu.amount": "1" for level in ("worker", "executor", "task")},
    }
    with SparkContext("local-cluster[2,1,1024]", "tests", conf=SparkConf().setAll(settings.items())) as context:
        yield context


class Folder:
    """The current directory of one test, in which a job runs both ways."""

    def __init__(self, path):
        self.path = path
        self.keyfold = KEYFOLD
        self.watched = path / "watched-keyfold"
        script = Path(__file__).with_name("watched_keyfold.py")
        watching = shlex.join(map(str, [sys.executable, "-S", script, path, KEYFOLD]))
        self.watched.write_text(
            f'#!/bin/sh\n[ "$1" != limits ] || exec {shlex.quote(KEYFOLD)} limits\nexec {watching} "$@"'
        )
        self.watched.chmod(0o755)
        self.set_faults({})

    def set_faults(self, faults):
        (self.path / "faults.json").write_text(json.dumps(faults))

    def log(self, name):
        file = self.path / name
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    def calls(self, name):
        return [call for call in self.log("calls") if call["name"] == name]

    def files(self, directory):
        return {path.name: path.read_bytes() for path in (self.path / directory).iterdir()}

    def on_one_machine(self, *arguments):
        return subprocess.run([KEYFOLD, "run", *map(str, arguments)], capture_output=True)

    def on_spark(self, cluster, *arguments):
        keyfold_spark.run(["--keyfold", "./watched-keyfold", "--work-dir", "work", *map(str, arguments)], cluster)

    def check_same_output(self, cluster, *arguments):
        assert self.on_one_machine(*arguments, "-o", "expected").returncode == 0
        self.on_spark(cluster, *arguments, "-o", "out")
        assert self.files("out") == self.files("expected")
        assert any(self.files("out").values())
        assert not (self.path / "work").exists()

    def failure(self, cluster, *arguments):
        """The status and message of a job that must fail, leaving nothing behind."""
        with pytest.raises(keyfold_spark.KeyfoldError) as raised:
            self.on_spark(cluster, *arguments, "-o", "out")
        assert not (self.path / "out").exists()
        assert not (self.path / "work").exists()
        return raised.value.status, raised.value.message


@pytest.fixture
def folder(tmp_path, monkeypatch):
    path = tmp_path / "a folder; $(with) 'odd' characters"
    path.mkdir()
    monkeypatch.chdir(path)
    return Folder(path)
