"""Tables on their way to and from the program, as Arrow streams through pipes."""

import os
import threading
from typing import IO, Any

import pyarrow as pa  # type: ignore[import-untyped]

BYTES_AT_ONCE = 2 << 20
# A slice of these would carry the text of all its array.
PLAIN_TYPES = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


class Feeder(threading.Thread):
    """Writes a table to a pipe, a slice at a time, so that neither side holds a copy of it."""

    def __init__(self, table: Any) -> None:
        super().__init__(daemon=True)
        self.batches = pa.RecordBatchReader.from_stream(table)
        self.failure: BaseException | None = None
        read_end, write_end = os.pipe()
        self.read_end, self.write_end = open(read_end, "rb"), open(write_end, "wb", buffering=0)  # noqa: SIM115

    def run(self) -> None:
        # Only a stream that is closed gets its end mark, and the program fails on one that has none.
        with self.write_end:
            try:
                self.write_stream()
            except BrokenPipeError:
                pass  # The program has ended, and says why.
            except BaseException as failure:
                self.failure = failure

    def write_stream(self) -> None:
        schema = pa.schema(field.with_type(PLAIN_TYPES.get(field.type, field.type)) for field in self.batches.schema)
        writer = pa.ipc.new_stream(self.write_end, schema)
        for batch in self.batches:
            step = max(1, batch.num_rows * BYTES_AT_ONCE // max(batch.get_total_buffer_size(), 1))
            for start in range(0, batch.num_rows, max(step, 1024)):
                writer.write_batch(batch.slice(start, max(step, 1024)).cast(schema))
        writer.close()


def read_table(stream: IO[bytes]) -> Any:
    """None when the stream is empty or cut short, as that of a job that failed is."""
    try:
        return pa.ipc.open_stream(stream).read_all()
    except (pa.ArrowInvalid, OSError):
        return None
