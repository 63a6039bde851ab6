"""Runs a keyfold job on an Apache Spark cluster. Spark carries task numbers; the rows stay in keyfold."""

from keyfold_spark.driver import run
from keyfold_spark.errors import KeyfoldError

__all__ = ["KeyfoldError", "run"]
