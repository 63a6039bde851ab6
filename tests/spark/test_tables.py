"""Spark reads back the Parquet and ORC that keyfold sorted, with the same types and values, and joins its buckets."""

import pytest
from pyspark.sql import SparkSession

ROWS = """
SELECT id, tinyint(id) AS tiny, float(id / 3) AS single, decimal(id * 1.25) AS exact, id > 2 AS truth,
       'é' || id AS word, binary('b' || id) AS bytes, make_dt_interval(id, 1) AS span,
       date(day) AS day, timestamp(moment) AS moment, timestamp_ntz '2024-03-10 02:30:00.5' AS clock
FROM VALUES (3, '0001-01-01', '2024-03-01 02:30:00.000001'), (1, '1582-10-04', '1969-12-31 12:00:00'),
            (4, '1500-03-01', '{early}'), (2, '2024-02-29', NULL) AS t(id, day, moment)
"""


@pytest.fixture(scope="module")
def spark(cluster, tmp_path_factory):
    session = SparkSession(cluster, options={"spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse"))})
    session.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")
    return session


def types_and_values(frame):
    return frame.dtypes, frame.selectExpr(*(f"string({name})" for name in frame.columns)).collect()


def sort(folder, *arguments):
    done = folder.on_one_machine("--sort-by", "id", "in", "-o", "out", "--overwrite", *arguments)
    assert done.returncode == 0, done.stderr
    return str(folder.path / "out")


@pytest.mark.parametrize(
    ("kind", "stored_as", "calendar"),
    [("parquet", "INT96", "CORRECTED"), ("parquet", "INT96", "LEGACY"), ("parquet", "TIMESTAMP_MICROS", "LEGACY")]
    + [("orc", "INT96", "CORRECTED")],
)
def test_a_sort_changes_no_type_and_no_value(spark, folder, kind, stored_as, calendar):
    spark.conf.set("spark.sql.parquet.outputTimestampType", stored_as)
    for times in ("datetime", "int96"):
        spark.conf.set(f"spark.sql.parquet.{times}RebaseModeInWrite", calendar)
    rows = spark.sql(ROWS.format(early="0001-01-01 00:00:00" if kind == "parquet" else "1901-01-01 00:00:00"))
    rows.write.format(kind).save(str(folder.path / "in"))
    assert types_and_values(spark.read.format(kind).load(sort(folder))) == types_and_values(rows.orderBy("id"))


@pytest.mark.parametrize(("kind", "other"), [("parquet", "orc"), ("orc", "parquet")])
def test_times_cross_between_the_formats(spark, folder, kind, other):
    # Spark keeps ORC's timestamps on the clock of its JVM, and not on the session's.
    zone = spark._jvm.java.util.TimeZone.getDefault().getID()
    spark.conf.set("spark.sql.session.timeZone", zone)
    rows = spark.sql(ROWS.format(early="1901-01-01 00:00:00")).select("id", "day", "moment")
    rows.write.format(kind).save(str(folder.path / "in"))
    got = spark.read.format(other).load(sort(folder, "--output-format", other))
    assert types_and_values(got)[1] == types_and_values(rows.orderBy("id"))[1]
    spark.conf.set("spark.sql.session.timeZone", "America/Los_Angeles")


NESTED_ROWS = """
SELECT id,
       if(id % 5 = 0, NULL, named_struct('name', 'é' || id, 'address', if(id % 3 = 0, NULL, named_struct(
           'zip', int(id), 'since', timestamp_seconds(id * 9999), 'rent', decimal(id * 1.25))))) AS user,
       if(id % 7 = 0, NULL, slice(array('a', NULL, string(id)), 1, int(id % 4))) AS tags,
       if(id % 4 = 0, map(), map('k', array(id, NULL), 'z', NULL)) AS attrs,
       array(array(int(id)), array(), NULL) AS grid,
       array(named_struct('n', id), NULL) AS items,
       array(id, 1) AS never_null, array(named_struct('n', id)) AS never_null_items
FROM (SELECT id * 37 % 101 AS id FROM range(0, 101, 1, 2))
"""


@pytest.mark.parametrize(("kind", "is_legacy"), [("parquet", False), ("parquet", True), ("orc", False)])
def test_a_sort_changes_nothing_nested(spark, folder, kind, is_legacy):
    spark.conf.set("spark.sql.parquet.writeLegacyFormat", is_legacy)
    rows = spark.sql(NESTED_ROWS)
    rows.write.format(kind).save(str(folder.path / "in"))
    spark.conf.unset("spark.sql.parquet.writeLegacyFormat")
    assert types_and_values(spark.read.format(kind).load(sort(folder))) == types_and_values(rows.orderBy("id"))


@pytest.mark.parametrize("keys", ["small", "word,exact,moment"])
def test_buckets_join_sparks_own_without_a_shuffle(spark, folder, keys):
    names = keys.split(",")
    rows = spark.range(0, 600, 1, 1).selectExpr(
        "id",
        "nullif(int(id % 200 - 100), 7) AS small",
        "nullif('é' || id % 200, 'é7') AS word",
        "cast(id % 200 / 8 - 9 AS decimal(30, 3)) AS exact",
        "timestamp_seconds(id % 200 * 9999) AS moment",
    )
    rows.write.parquet(str(folder.path / "in"))
    buckets = sort(folder, "--partition-by", keys, "--sort-by", keys, "--partitioner", "spark", "--partitions", 3)
    settings = {"spark.sql.autoBroadcastJoinThreshold": "-1", "spark.sql.adaptive.enabled": "false"}
    try:
        for name, value in settings.items():
            spark.conf.set(name, value)
        rows.write.bucketBy(3, names).sortBy(names).saveAsTable("sparks", path=str(folder.path / "sparks"))
        spark.sql(
            f"CREATE TABLE keyfolds ({rows.schema.toDDL()}) USING parquet"
            f' CLUSTERED BY ({keys}) SORTED BY ({keys}) INTO 3 BUCKETS LOCATION "{buckets}"'
        )
        joined = spark.sql(f"SELECT sparks.id, keyfolds.id FROM sparks JOIN keyfolds USING ({keys})")
        plan = joined._jdf.queryExecution().executedPlan().toString()
        assert "SortMergeJoin" in plan and "Exchange" not in plan, plan
        null_at = 107 if keys == "small" else 7
        want = [(one, other) for one in range(600) for other in range(one % 200, 600, 200) if one % 200 != null_at]
        assert sorted(map(tuple, joined.collect())) == want
    finally:
        for name in settings:
            spark.conf.unset(name)
        for table in ("sparks", "keyfolds"):
            spark.sql(f"DROP TABLE IF EXISTS {table}")
