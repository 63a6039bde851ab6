"""The installed keyfold-spark command, alone and under spark-submit."""

import os
import subprocess
import time
from pathlib import Path

import pytest

JOB = ["--group-by", "name", "--select", "name,sum(n)", "--partitions", "3", "--split-size", "8", "sales.csv"]


@pytest.fixture(autouse=True)
def sales(folder, private_settings, monkeypatch):
    Path("sales.csv").write_text("name,n\npear,1\nfig,2\npear,3\nplum,4\n")
    Path("spark-defaults.conf").write_text("".join(f"{name} {value}\n" for name, value in private_settings.items()))
    monkeypatch.setenv("SPARK_CONF_DIR", os.getcwd())


def launch(folder, *arguments, launcher=("keyfold-spark",)):
    command = [*launcher, "--keyfold", folder.watched, "--work-dir=work", *arguments]
    return subprocess.run(command, capture_output=True, timeout=300)


def test_standard_output_holds_only_the_result(folder):
    done = launch(folder, "--master", "local[2]", "--reduce-tasks", "2", "--threads", "3", *JOB)
    assert (done.returncode, done.stdout) == (0, folder.on_one_machine(*JOB).stdout), done.stderr
    (call,) = folder.calls("reduce 1")
    assert [word.partition("=")[0] for word in call["arguments"][5:]] == ["--memory-limit"]
    assert call["gpus"] == ""
    assert not Path("work").exists()


def test_the_launchers_options_may_stand_in_a_later_stage(folder):
    job = [*JOB, "--then", "--sort-by", "2:desc", "--limit", "2"]
    done = launch(folder, *job, "--master", "local[2]", "--reduce-tasks", "2")
    assert (done.returncode, done.stdout) == (0, folder.on_one_machine(*job).stdout), done.stderr
    assert [len(folder.calls(name)) for name in ("map 1", "map 2")] == [2, 0]


def test_spark_submit(folder):
    script = subprocess.check_output(["keyfold-spark", "--script"], text=True).strip()
    submit = ["spark-submit", "--master", "local[2]", "--conf", "spark.task.cpus=2", script]
    done = launch(folder, *JOB, "-o", "out", launcher=submit)
    assert done.returncode == 0, done.stdout + done.stderr
    folder.on_one_machine(*JOB, "-o", "expected")
    assert folder.files("out") == folder.files("expected")
    assert "--threads=2" in folder.calls("map 0")[0]["arguments"]


def test_sigterm_stops_the_job_and_clears_its_directory(folder):
    folder.set_faults({"map 0": "hang"})
    command = ["keyfold-spark", "--keyfold", folder.watched, "--work-dir=work", "--master=local", *JOB]
    with subprocess.Popen(command) as launcher:
        while launcher.poll() is None and not folder.log("hung"):
            time.sleep(0.05)
        launcher.terminate()
        assert launcher.wait(60) == 143
    assert not Path("work").exists()


def test_a_wrong_job_is_refused_in_the_words_of_keyfold(folder):
    job = ["--sort-by", "nmae", "sales.csv"]
    done = launch(folder, *job)
    assert (done.returncode, done.stderr) == (2, folder.on_one_machine(*job).stderr)


def test_a_work_directory_in_use_is_left_alone(folder):
    Path("work").mkdir()
    Path("work/plan").write_text("another job's")
    done = launch(folder, *JOB)
    assert done.returncode == 2 and b"not empty" in done.stderr
    assert folder.files("work") == {"plan": b"another job's"}


@pytest.mark.parametrize(("extra", "named"), [(["--master"], b"--master"), (["--keyfold", "./none"], b"./none")])
def test_a_wrong_launcher_option_is_named(folder, extra, named):
    done = launch(folder, *JOB, *extra)
    assert done.returncode == 2 and done.stderr.startswith(b"keyfold-spark: ") and named in done.stderr
