"""Jobs on a real Spark cluster give the bytes and the messages of `keyfold run`."""

import gzip
import random
import signal
import threading
import time
from pathlib import Path

import pytest
from pyspark.sql import SparkSession

SAMPLES = Path(__file__).resolve().parents[2] / "jobs" / "samples"
SORT = ["--sort-by", "user,time:desc", "--partitions", 2]


def write_events(rows=3000, last_row=""):
    """Returns arguments that read the file in three map tasks. Most keys are tied."""
    rng = random.Random(1)
    lines = (
        f"{rng.randrange(40)},{rng.randrange(9)},{rng.gauss(0, 1) * 10 ** rng.randint(-9, 18):e}\n" for _ in range(rows)
    )
    size = Path("events.csv").write_text("user,time,amount\n" + "".join(lines) + last_row)
    return ["--split-size", size // 3 + 100, "events.csv"]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("job", "sample"), [("max-temperature", "temperatures"), ("fruit-totals", "fruit"), ("fruit-by-size", "fruit")]
)
def test_built_in_job(cluster, folder, job, sample):
    folder.check_same_output(cluster, "--job", job, "--split-size", 40, SAMPLES / sample)


def test_ncdc_job(cluster, folder):
    rng = random.Random(2)
    records = (
        f"{'0' * 15}{rng.randint(1901, 1905)}{'9' * 68}{rng.randint(-300, 400):+05}{rng.choice('0129')}\n"
        for _ in range(300)
    )
    Path("ncdc.txt").write_text("".join(records))
    folder.check_same_output(cluster, "--job", "ncdc-max-temperature", "--split-size", "10K", "ncdc.txt")


@pytest.mark.parametrize(
    "job",
    [
        pytest.param(SORT, id="whole rows with ties"),
        pytest.param(["--group-by", "user", "--select", "user,sum(amount),mean(amount)"], id="float sums"),
        pytest.param([*SORT, "--partitioner", "range", "--partitions", 4], id="range partitions"),
    ],
)
def test_same_bytes(cluster, folder, job):
    folder.check_same_output(cluster, *job, *write_events())
    assert folder.calls("map 2")


def test_spark_and_keyfold_read_each_others_folders(cluster, folder):
    Path("in.csv").write_text("day,who,v\n2024-03-02,../x:1,1\n2024-03-01,ann,0.25\n,,3\n")
    folder.on_spark(cluster, "--partition-dirs", "day,who", "--output-format", "parquet", "in.csv", "-o", "out")
    table = SparkSession(cluster).read.parquet(str(Path("out").absolute()))
    assert table.schema.simpleString() == "struct<v:decimal(18,2),day:date,who:string>"
    rows = [",".join(map(str, row)) for row in table.orderBy("v").collect()]
    assert rows == ["0.25,2024-03-01,ann", "1.00,2024-03-02,../x:1", "3.00,None,None"]
    table.write.partitionBy("who").parquet(str(Path("back").absolute()))
    back = folder.on_one_machine("--hive-partitioning", "--sort-by", "v", "back")
    assert back.stdout == b"v,day,who\n0.25,2024-03-01,ann\n1.00,2024-03-02,../x:1\n3.00,,\n"


def test_a_join(cluster, folder):
    Path("plans.csv").write_text("user,since,fee\n" + "".join(f"{fee % 31},{fee % 7},{fee}\n" for fee in range(300)))
    join = ["--join", "plans.csv", "--on", "user", "--asof", "time=since", "--join-type", "left"]
    folder.check_same_output(cluster, *join, *write_events())
    assert folder.calls("map 2")


def test_two_stages(cluster, folder):
    first = ["--group-by", "user,time", "--select", "user,time,sum(amount) as total", "--partitions", 3]
    last = ["--group-by", "time", "--select", "time,first(user),sum(total)", "--partitions", 2]
    folder.check_same_output(cluster, *first, "--then", *last, *write_events())
    assert len(folder.calls("map 2")) == 2 and folder.calls("reduce 1")


def test_a_job_file_with_stages_keeps_a_limit_stated_in_the_last(cluster, folder):
    Path("job.toml").write_text("""
        group-by = "user"
        select = "user,count() as views"
        partitions = 2

        [[then]]
        order-by = "views:desc"
        limit = 20
        memory-limit = "100M"
    """)
    folder.check_same_output(cluster, "--job", "job.toml", *write_events())
    assert folder.calls("reduce 0")[0]["arguments"][5:] == ["--threads=1"]


def test_a_failure_in_a_later_stage_is_reported_as_on_one_machine(cluster, folder):
    job = [*SORT, "--then", "--select", "time%(user-7)", *write_events()]
    assert folder.failure(cluster, *job) == (1, folder.on_one_machine(*job).stderr.decode())


def test_widening_runs_the_map_tasks_again(cluster, folder):
    folder.check_same_output(
        cluster, "--group-by", "user", "--select", "user,sum(time)", *write_events(last_row="1,0.25,0\n")
    )
    assert len(folder.calls("map 0")) == 2


def test_tasks_killed_midway_are_retried(cluster, folder):
    folder.set_faults({"map 1": "kill worker", "reduce 0": "kill"})
    folder.check_same_output(cluster, *SORT, *write_events(600_000))
    assert folder.log("kills") == [{"name": name, "status": -signal.SIGKILL} for name in ("map 1", "reduce 0")]
    assert [len(folder.calls(name)) for name in ("map 0", "map 1", "reduce 0")] == [1, 2, 2]


def test_a_task_gets_its_share_and_its_gpu(cluster, folder):
    Path("job.toml").write_text('sort-by = "user"\nmemory-limit = "100M"\n')
    folder.check_same_output(cluster, "--job", "job.toml", *write_events())
    (call,) = folder.calls("map 1")
    assert call["arguments"] == ["map", "--work-dir", str(folder.path.resolve() / "work"), "--task", "1", "--threads=1"]
    assert call["gpus"] == "77"


def test_a_bad_row_is_named_as_on_one_machine(cluster, folder):
    job = [*SORT, *write_events(last_row="1,soon,0\n")]
    status, message = folder.failure(cluster, *job)
    assert (status, message) == (1, folder.on_one_machine(*job).stderr.decode())
    assert "events.csv:3002:" in message


def test_bad_data_in_a_task_is_not_retried(cluster, folder):
    write_events(200_000)
    Path("events.csv.gz").write_bytes(gzip.compress(Path("events.csv").read_bytes(), 1)[:-100])
    job = [*SORT, "events.csv.gz"]
    assert folder.failure(cluster, *job) == (1, folder.on_one_machine(*job).stderr.decode())
    assert len(folder.calls("map 0")) == 1


def test_a_machine_failure_is_retried_and_then_reported(cluster, folder):
    folder.set_faults({"reduce 0": "disk always full"})
    status, message = folder.failure(cluster, "--sort-by", "user", *write_events())
    assert status == 3
    assert message.startswith("keyfold: ") and "File too large" in message and message.count("\n") == 1
    assert len(folder.calls("reduce 0")) == 3


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def test_cancelling_ends_the_running_keyfold(cluster, folder):
    def cancel():
        wait_until(lambda: folder.log("hung"))
        cluster.cancelAllJobs()

    write_events()
    folder.set_faults({"map 0": "hang"})
    threading.Thread(target=cancel).start()
    status, message = folder.failure(cluster, *SORT, "events.csv")
    assert status == 3 and "cancelled" in message
    wait_until(lambda: not is_running(*folder.log("hung")))
