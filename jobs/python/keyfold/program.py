"""The keyfold program that this package holds."""

import subprocess
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin" / "keyfold"
BAD_JOB = 2


class Error(Exception):
    """A job failed. `status` is the command's: 1 for bad data, 2 for a wrong job, 3 when the machine failed."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message


def printed_by(*arguments: str) -> str | None:
    """None if the command fails."""
    done = subprocess.run([PROGRAM, *arguments], capture_output=True, text=True)
    return done.stdout if done.returncode == 0 else None
