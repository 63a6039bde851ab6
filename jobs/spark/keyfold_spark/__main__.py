"""The file to give spark-submit."""

import sys

from keyfold_spark.cli import main

if __name__ == "__main__":
    sys.exit(main())
