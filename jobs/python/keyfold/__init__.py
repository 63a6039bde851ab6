"""Sorts, groups and reduces files and data frames, on a GPU or on the CPU. See `run`."""

from keyfold.program import Error
from keyfold.running import run

__all__ = ["Error", "run"]
