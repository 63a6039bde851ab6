"""The inputs: what to ask the generator for, and the columns that come back. Standard library only."""

import gzip
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path


@dataclass(frozen=True)
class Type:
    """One column type, as each tool declares it. A peer gets the type that it is fastest with."""

    keyfold: str
    duckdb: str
    polars: str
    clickhouse: str
    datafusion: str


INT32 = Type("int", "INTEGER", "Int32", "Int32", "INTEGER")
INT64 = Type("int", "BIGINT", "Int64", "Int64", "BIGINT")
FLOAT = Type("float", "DOUBLE", "Float64", "Float64", "DOUBLE")
TENTHS = Type("decimal(1)", "DOUBLE", "Float64", "Float64", "DOUBLE")
CENTS = Type("decimal(2)", "DECIMAL(9,2)", "Float64", "Float64", "DOUBLE")
MONEY = replace(CENTS, duckdb="DECIMAL(15,2)")
TEXT = Type("text", "VARCHAR", "String", "String", "VARCHAR")
DATE = Type("date", "DATE", "Date", "Date32", "DATE")
TIMESTAMP = Type("timestamp", "TIMESTAMP", "String", "DateTime", "TIMESTAMP")

_TPCH_ROWS = {"lineitem": 6_000_000, "supplier": 10_000}  # At scale 1.


@dataclass(frozen=True)
class Dataset:
    name: str  # The generator's DATASET, or a table of TPC-H.
    rows: int
    columns: dict[str, Type]  # Empty when every tool is to infer the types.
    delimiter: str = ","
    header: bool = False
    gzipped: bool = False
    format: str = "txt"  # Or parquet or jsonl, as DuckDB writes them by default.
    nesting: str = ""  # For Parquet: DuckDB's SELECT list that makes its columns from those above.

    def scaled(self, factor: float) -> "Dataset":
        return replace(self, rows=max(1, round(self.rows * factor)))

    @property
    def declaration(self) -> str:
        return ",".join(f"{name}:{kind.keyfold}" for name, kind in self.columns.items())

    def keyfold_arguments(self) -> list[str]:
        """The options that describe this input to `keyfold run`."""
        declared = self.declaration
        if self.format != "txt":
            return []
        if not declared:
            return ["--no-output-header"]
        if self.header:
            return ["-d", self.delimiter, "--types", declared, "--no-output-header"]
        return ["-d", self.delimiter, "--columns", declared]

    def duckdb_text(self, path: Path) -> str:
        """How DuckDB reads this input as text."""
        reading = f"header = {self.header}"
        if self.columns:
            reading += f", delim = '{self.delimiter}', quote = '\"', escape = '\"', columns = {self.duckdb_columns}"
            reading += ", auto_detect = false"
        return f"FROM read_csv('{path}', {reading})"

    @property
    def duckdb_columns(self) -> dict[str, str]:
        return {name: kind.duckdb for name, kind in self.columns.items()}

    def generate(self, generator: Path, directory: Path) -> Path:
        """Returns this input's file in `directory`, writing it unless it is there already."""
        stem = f"{self.name}{'-nested' if self.nesting else ''}-{self.rows}"
        path = directory / f"{stem}.{self.format}{'.gz' if self.gzipped else ''}"
        if path.exists():
            return path
        print(f"generating {path}", file=sys.stderr)
        directory.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".unfinished")
        if self.format != "txt":
            plain = replace(self, format="txt", nesting="").generate(generator, directory)
            rows = f"SELECT {self.nesting or '*'} {self.duckdb_text(plain)}"
            kind = self.format.removesuffix("l")
            sql = f"SET enable_progress_bar = false; COPY ({rows}) TO '{unfinished}' (FORMAT {kind})"
            subprocess.run([sys.executable, "-c", f"import duckdb; duckdb.execute({sql!r})"], check=True)
        elif self.gzipped:
            plain = replace(self, gzipped=False).generate(generator, directory)
            with plain.open("rb") as source, gzip.GzipFile(unfinished, "wb", compresslevel=6, mtime=0) as target:
                shutil.copyfileobj(source, target)
        else:
            with unfinished.open("wb") as output:
                subprocess.run(self._generating(generator), stdout=output, check=True)
        return unfinished.rename(path)

    def _generating(self, generator: Path) -> list[str]:
        if self.name not in _TPCH_ROWS:
            return [str(generator.absolute()), self.name, str(self.rows)]
        program, scale = Path(sys.executable).with_name("tpchgen-cli"), self.rows / _TPCH_ROWS[self.name]
        return [str(program), "csv", "--stdout", "--tables", self.name, "--scale-factor", str(scale)]


TEMPERATURES = Dataset("temperatures", 50_000_000, {"year": INT32, "temp": FLOAT}, delimiter="~")
FRUIT = Dataset("fruit", 30_000_000, {"name": TEXT, "size": TEXT, "count": INT32}, delimiter=" ")
STATIONS = Dataset("stations", 30_000_000, {"station": TEXT, "temp": TENTHS}, delimiter=";")
EVENTS = Dataset("events", 20_000_000, {"user": INT32, "time": INT64, "amount": CENTS})
URLS = Dataset("urls", 10_000_000, {"url": TEXT, "n": INT32})

SKEWED_EVENTS = replace(EVENTS, name="skewed-events", rows=10_000_000)
SORTED_EVENTS = replace(EVENTS, name="sorted-events", rows=10_000_000)
REVERSED_EVENTS = replace(EVENTS, name="reversed-events", rows=10_000_000)
GZIPPED_STATIONS = replace(STATIONS, rows=10_000_000, gzipped=True)
SALES = Dataset("sales", 10_000_000, {}, header=True)
QUOTED_ORDERS = Dataset(
    "quoted-orders", 5_000_000, {"id": INT32, "city": TEXT, "product": TEXT, "amount": CENTS, "note": TEXT}, header=True
)
TIMED_VALUES = Dataset("timed-values", 20_000_000, {"id": INT32, "time": TIMESTAMP, "value": CENTS})
TIMED_RATES = Dataset("timed-rates", 2_000_000, {"id": INT32, "since": TIMESTAMP, "rate": CENTS})
KEYED_VALUES = Dataset("keyed-values", 50_000_000, {"k": INT32, "v": INT32})
KEY_REGIONS = Dataset("key-regions", 100, {"k": INT32, "region": INT32})
GROUP_BY = Dataset(
    "group-by",
    10_000_000,
    dict.fromkeys(["id1", "id2", "id3"], TEXT)
    | dict.fromkeys(["id4", "id5", "id6", "v1", "v2"], INT32)
    | {"v3": FLOAT},
    header=True,
)
MEASUREMENTS = Dataset("measurements", 6_000_000, {"id": TEXT, "site": INT32, "v": FLOAT})
FLOAT_COLUMNS = Dataset("float-columns", 1_000_000, {"k": INT32} | {f"v{n}": FLOAT for n in range(8)})
FAR_FLOATS = Dataset("far-floats", 2_000_000, {"k": INT32, "v": FLOAT})
WORDS = Dataset("words", 5_000_000, {"g": INT32, "w": TEXT})
PAGE_VIEWS = Dataset("page-views", 2_000_000, {"url": TEXT, "v": INT32})
_WIDE_FIELDS = {"product": TEXT, "quantity": INT32, "price": CENTS, "day": TEXT, "code": INT32}
WIDE = Dataset(
    "wide", 2_000_000, {f"{name}{n}": kind for n in range(1, 7) for name, kind in _WIDE_FIELDS.items()}, header=True
)
VISITS = Dataset(
    "visits",
    4_000_000,
    {"id": INT64, "visitor": INT64, "session": TEXT, "time": TIMESTAMP}
    | dict.fromkeys(["page", "referrer", "agent"], TEXT)
    | {"amount": CENTS, "millis": INT32},
)
LINEITEM = Dataset(
    "lineitem",
    _TPCH_ROWS["lineitem"],
    dict.fromkeys(["l_orderkey", "l_partkey", "l_suppkey", "l_linenumber"], INT64)
    | dict.fromkeys(["l_quantity", "l_extendedprice", "l_discount", "l_tax"], MONEY)
    | dict.fromkeys(["l_returnflag", "l_linestatus"], TEXT)
    | dict.fromkeys(["l_shipdate", "l_commitdate", "l_receiptdate"], DATE)
    | dict.fromkeys(["l_shipinstruct", "l_shipmode", "l_comment"], TEXT),
    header=True,
)
SUPPLIER = Dataset(
    "supplier",
    _TPCH_ROWS["supplier"],
    {"s_suppkey": INT64, "s_name": TEXT, "s_address": TEXT, "s_nationkey": INT32}
    | {"s_phone": TEXT, "s_acctbal": MONEY, "s_comment": TEXT},
    header=True,
)
