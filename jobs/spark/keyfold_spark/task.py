"""What runs on an executor: one keyfold process for each Spark task.

This module travels with the tasks, so that nodes need not install the package. It may import no other part of it.
"""

import ctypes
import json
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence

from pyspark import TaskContext

Failure = tuple[int, str]  # An exit status and a message.
# The bytes that Spark holds for a task, if any, and whether all the tasks on the node's cores must share them.
Reservation = tuple[int | None, bool]
# The cores and the bytes of memory of a node, or of the container that the executor runs in.
Limits = tuple[int, int]

_FINAL_STATUSES = (1, 2, 5)  # Bad data, a wrong job and a Streaming job's wrong path: a retry would fail again.
_MACHINE_FAILED = 3
_RETRY_MARK = "keyfold task failed: "
_PR_SET_PDEATHSIG = 1
_SMALLEST_MEMORY_BYTES = 16 << 20


def _stop_with_this_process() -> Callable[[], None]:
    """Spark ends a task by sending SIGKILL to its Python worker, so only the kernel can tell the child."""
    prctl, parent = ctypes.CDLL(None).prctl, os.getpid()

    def in_child() -> None:
        prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM))
        if os.getppid() != parent:
            os._exit(_MACHINE_FAILED)

    return in_child


def resource_arguments(cores: int, stated: set[str], reservation: Reservation, limits: Limits) -> list[str]:
    """The options that keep a task of `cores` to its share of the limits."""
    all_cores, all_bytes = limits
    cores = min(cores, all_cores)
    memory_bytes, is_for_whole_node = reservation
    if memory_bytes is None:
        # Half is left to the JVMs and the page cache.
        memory_bytes = all_bytes // 2 * cores // all_cores
    elif is_for_whole_node:
        memory_bytes //= all_cores // cores
    memory_bytes = min(memory_bytes, all_bytes * 3 // 4)
    share = {"threads": cores, "memory-limit": max(memory_bytes, _SMALLEST_MEMORY_BYTES)}
    return [f"--{name}={value}" for name, value in share.items() if name not in stated]


def gpu_environment(addresses: Sequence[str], inherited: Mapping[str, str]) -> dict[str, str]:
    """The environment in which a process sees just the GPUs that Spark assigned."""
    if "CUDA_VISIBLE_DEVICES" not in inherited:
        # Spark's addresses come from nvidia-smi, which counts in bus order.
        return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", **inherited, "CUDA_VISIBLE_DEVICES": ",".join(addresses)}
    # The executor was given only some of the node's GPUs, and Spark numbers those from 0. Any other address is a
    # device's own name or number.
    visible = [device.strip() for device in inherited["CUDA_VISIBLE_DEVICES"].split(",")]
    by_address = {str(number): device for number, device in enumerate(visible)}
    devices = [by_address.get(address, address) for address in addresses]
    allowed = [device for device in devices if device in visible or not device.isdigit()]
    return {**inherited, "CUDA_VISIBLE_DEVICES": ",".join(allowed)}


def _environment(context: TaskContext, stated: set[str]) -> dict[str, str]:
    if gpus := context.resources().get("gpu"):
        return gpu_environment(gpus.addresses, os.environ)
    # A GPU that Spark did not assign may be another task's.
    return {**os.environ} if "backend" in stated else {**os.environ, "CUDA_VISIBLE_DEVICES": ""}


class _Failed(Exception):
    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def _execute(command: list[str], environment: dict[str, str]) -> str:
    """Returns what it printed."""
    try:
        done = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=environment,
            preexec_fn=_stop_with_this_process(),
        )
    except OSError as error:
        message = f"keyfold-spark: cannot run {command[0]} on {os.uname().nodename}: {error.strerror}\n"
        raise _Failed((_MACHINE_FAILED, message)) from error
    sys.stderr.write(done.stderr.decode(errors="replace"))  # For the executor's log.
    if done.returncode:
        raise _Failed(failure_of(done.returncode, os.fsdecode(done.stderr)))
    return done.stdout.decode(errors="replace")


def limits_here(keyfold: str) -> Limits:
    """Python's own counts are those of the whole machine, whatever its cgroups allow."""
    limits = dict(line.split() for line in _execute([keyfold, "limits"], {**os.environ}).splitlines())
    return int(limits["cores"]), int(limits["memory_bytes"])


def failure_of(returncode: int, message: str) -> Failure:
    """Any end of a keyfold process but its own statuses counts as the machine's failure."""
    if returncode in (*_FINAL_STATUSES, _MACHINE_FAILED):
        return returncode, message
    end = f"signal {-returncode}" if returncode < 0 else f"status {returncode}"
    return _MACHINE_FAILED, f"{message}keyfold-spark: keyfold ended with {end}\n"


def run_task(command: list[str], stated: set[str], reservation: Reservation, number: int) -> Failure | None:
    """Raises a failure that Spark should retry, and returns one that it should not."""
    context = TaskContext.get()
    assert context is not None
    try:
        resources = resource_arguments(max(1, context.cpus()), stated, reservation, limits_here(command[0]))
        _execute([*command, "--task", str(number), *resources], _environment(context, stated))
    except _Failed as error:
        if error.failure[0] in _FINAL_STATUSES:
            return error.failure
        raise RuntimeError(_RETRY_MARK + json.dumps(error.failure)) from None
    return None


def failure_in(spark_message: str) -> Failure | None:
    """Finds what run_task raised, in the traceback that Spark reports after the last retry."""
    found = re.search(_RETRY_MARK + r'(\[\d+, ".*"\])', spark_message)
    if not found:
        return None
    status, message = json.loads(found[1])
    return status, message
