"""The commands that installing the package puts on PATH."""

import importlib.util
import os
import sys

from keyfold.program import BAD_JOB, PROGRAM


def keyfold() -> None:
    os.execv(PROGRAM, ["keyfold", *sys.argv[1:]])


def keyfold_spark() -> None:
    if importlib.util.find_spec("pyspark") is None:
        print("keyfold-spark needs Spark: pip install 'keyfold[spark]'", file=sys.stderr)
        sys.exit(BAD_JOB)
    os.environ["PATH"] = f"{PROGRAM.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
    os.execv(sys.executable, [sys.executable, "-m", "keyfold_spark", *sys.argv[1:]])
