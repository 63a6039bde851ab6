"""A job's failure, in keyfold's terms."""

BAD_JOB = 2
MACHINE_FAILED = 3


class KeyfoldError(Exception):
    """`status` is an exit status of `keyfold run`, and `message` is what belongs on standard error."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(status, message)
        self.status = status
        self.message = message

    def __str__(self) -> str:
        return self.message


def launcher_error(status: int, text: str) -> KeyfoldError:
    return KeyfoldError(status, f"keyfold-spark: {text}\n")
