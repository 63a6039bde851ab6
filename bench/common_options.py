"""The options that the benchmarks of a cluster share. Standard library only."""

import argparse
from pathlib import Path


def parser_with_paths(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--keyfold", type=Path, default="build/keyfold", metavar="FILE", help="default: %(default)s")
    add("--generator", type=Path, default="build/bench/keyfold-generate", metavar="FILE", help="default: %(default)s")
    add("--data", type=Path, default="build/bench/data", metavar="DIR", help="where inputs are kept: %(default)s")
    add("--scale", type=float, default=1, metavar="FACTOR", help="multiplies the rows of the input")
    return parser
