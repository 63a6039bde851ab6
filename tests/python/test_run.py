"""`keyfold.run`, with the tables of four libraries."""

import doctest
import os
import pickle
import re
import signal
import subprocess
import sys
from pathlib import Path

import duckdb
import keyfold
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROOT = Path(__file__).parents[2]
VISITS = {"user": ["bob", "ann", "a name of many bytes", "ann", None], "time": [1, 2, 3, 4, 5]}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame, pl.DataFrame, lambda data: duckdb.from_arrow(pa.table(data))])
def test_each_librarys_table(make):
    table = keyfold.run(make(VISITS), group_by="user", sort_by="time:desc", top=1)
    assert table.to_pydict() == {"user": ["a name of many bytes", "ann", "bob", None], "time": [3, 4, 1, 5]}


def test_lists_flags_stages_and_a_joined_table():
    table = keyfold.run(
        pl.DataFrame(VISITS),
        join=pd.DataFrame({"user": pd.Categorical(["ann", "bob"]), "plan": ["paid", "free"]}),
        on="user",
        where=["time > 0", "time < 9"],
        group_by=["plan", "user"],
        select=["plan", "count() as n"],
        unique=False,
        limit=None,
        then=[{"sort_by": "n:desc"}, {"limit": 1}],
    )
    assert table.to_pylist() == [{"plan": "paid", "n": 2}]


def test_several_joins_and_one_after_a_stage():
    plans = pa.table({"user": ["ann", "bob"], "plan": ["paid", "free"]})
    fees = pa.table({"plan": ["paid", "free"], "fee": [5, 0]})
    table = keyfold.run(
        pa.table(VISITS),
        join=[{"on": "user", "input": plans}, {"input": fees, "on": "plan"}],
        group_by="plan",
        select="plan,max(fee) as fee",
        then=[{"on": "plan", "join_type": "semi", "join_where": "fee > 0", "then_join": fees}],
    )
    assert table.to_pylist() == [{"plan": "paid", "fee": 5}]


def test_paths_in_and_statistics_out():
    Path("-a;b.csv").write_text("k\n2\n1\n")
    assert keyfold.run([Path("-a;b.csv"), "*.csv"], header=False, select="count() as n")["n"].to_pylist() == [6]
    assert keyfold.run("*.csv", sort_by="k", output="out")["rows_written"] == 2
    Path("job.toml").write_text('sort-by = "k"\noutput-file = "sorted"\n')
    assert keyfold.run("*.csv", job="job.toml")["rows_read"] == 2
    assert Path("sorted").read_text() == Path("out/part-r-00000").read_text() == "k\n1\n2\n"


def test_a_table_is_added_to_in_sized_buckets():
    options = dict(sort_by="time", partitioner="spark", partitions=1, file_size="1M", row_group_size=2)
    for _ in range(2):
        keyfold.run(pa.table(VISITS), **options, output="out", output_format="parquet", append=True)
    files = Path("out").glob("part-t-*-c00000_00000.parquet")
    assert [pq.read_metadata(file).num_row_groups for file in files] == [3, 3]
    assert keyfold.run("out")["time"].to_pylist() == VISITS["time"] * 2


def test_nested_columns_come_back_and_have_parts():
    table = pa.table({"user": [{"name": "bob"}, {"name": "ann"}], "tags": [["a", None], None]})
    assert keyfold.run(table, sort_by="user.name") == table.take([1, 0])
    assert keyfold.run(table, select=["tags[1] as tag"])["tag"].to_pylist() == ["a", None]


def test_no_rows_keep_their_columns():
    assert keyfold.run(pa.table(VISITS).slice(0, 0), sort_by="time").schema == pa.table(VISITS).schema


def test_a_failure_has_its_message_and_status():
    Path("a").write_text("v\n1\nx\n")
    with pytest.raises(keyfold.Error, match='^a:3: column "v"') as raised:
        keyfold.run("a", select="sum(v)")
    assert pickle.loads(pickle.dumps(raised.value)).status == 1
    with pytest.raises(keyfold.Error, match='did you mean "time"') as raised:
        keyfold.run(pa.table({"time": range(10**6)}), sort_by="tme")
    assert raised.value.status == 2


def test_notes_reach_the_user(capsys):
    Path("a").write_text("v\n1\nx\n")
    keyfold.run("a", select="sum(v)", on_bad_row="skip")
    assert "skipped 1 bad row" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"groupby": "user"}, "did you mean 'group_by'"),
        ({"then": [{"limt": 1}]}, "did you mean 'limit'"),
        ({"then": {"limit": 1}}, "list with a dict"),
        ({"unique": "yes"}, "True or False"),
        ({"top": [1, 2]}, "not list"),
        ({"reducer": "cat"}, "needs output"),
    ],
)
def test_a_wrong_keyword(options, words):
    with pytest.raises(keyfold.Error, match=words):
        keyfold.run(pa.table(VISITS), **options)


def test_a_table_that_fails_halfway_publishes_nothing():
    def batches():
        yield from pa.table(VISITS).to_batches()
        raise ValueError("the source broke")

    with pytest.raises(Exception, match="the source broke"):
        keyfold.run(pa.RecordBatchReader.from_batches(pa.table(VISITS).schema, batches()), output="out")
    assert os.listdir() == []


def test_the_input_is_never_copied():
    script = """
import resource, keyfold, polars as pl, pyarrow as pa
frame = pl.select(k=pl.int_range(4_000_000)).with_columns(text=pl.format("some text that is not inlined {}", "k"))
keyfold.run(frame.head(9999), select="count()")
before = pa.default_memory_pool().max_memory()
assert keyfold.run(frame, select="count_distinct(k % 7) as n,max(text)", memory_limit="64M")["n"][0].as_py() == 7
print((pa.default_memory_pool().max_memory() - before) / frame.estimated_size())
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 0.1


@pytest.mark.parametrize("place", ["", ", output='out'"])
def test_ctrl_c_ends_the_job(place):
    Path("a").write_text("1\n")
    os.mkfifo("alive")
    script = f"import keyfold; keyfold.run('a', mapper='(echo; sleep 1000) > alive'{place})"
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as python, open("alive") as alive:
        alive.readline()
        python.send_signal(signal.SIGINT)
        assert alive.read() == ""
        assert b"KeyboardInterrupt" in python.stderr.read()
    assert sorted(os.listdir()) == ["a", "alive"]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_examples_in_the_manual(page):
    blocks = re.findall(r"^```pycon\n(.*?)^```$", (ROOT / page).read_text(), re.MULTILINE | re.DOTALL)
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest("\n".join(blocks), {}, page, page, 0))
    assert (result.failed, result.attempted > 0) == (0, True)
