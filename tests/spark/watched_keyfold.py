"""Stands in for keyfold: logs each call, and brings about the fault that a test asked for, once.

Usage: watched_keyfold.py FOLDER KEYFOLD ARGUMENT...
FOLDER/faults.json maps a task, such as "map 1", to a fault.
"""

import json
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

folder, command = Path(sys.argv[1]), sys.argv[2:]
step = command[1]
number = int(command[command.index("--task") + 1]) if "--task" in command else None
name = step if number is None else f"{step} {number}"


def log(file, record):
    with open(folder / file, "a") as lines:
        lines.write(json.dumps(record) + "\n")


def kill_midway(with_worker):
    """Kills keyfold once it has begun its result, and perhaps the Spark worker that runs it."""
    work_dir = Path(command[command.index("--work-dir") + 1])
    process = subprocess.Popen(command, preexec_fn=lambda: os.nice(19))
    while process.poll() is None and not any(work_dir.glob(f"rounds/*/{step}-{number:05}/*")):
        pass
    process.kill()
    log("kills", {"name": name, "status": process.wait()})
    if with_worker:
        os.kill(os.getppid(), signal.SIGKILL)
    os.kill(os.getpid(), signal.SIGKILL)


def kill_executor():
    """Kills the nearest JVM above this process while keyfold runs. Spark starts another."""
    pid = os.getpid()
    while b"CoarseGrainedExecutorBackend" not in Path(f"/proc/{pid}/cmdline").read_bytes():
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
    process = subprocess.Popen(command)
    os.kill(pid, signal.SIGKILL)
    log("kills", {"name": name, "executor": pid})
    sys.exit(process.wait())


log("calls", {"name": name, "arguments": command[1:], "gpus": os.environ.get("CUDA_VISIBLE_DEVICES")})
fault = json.loads((folder / "faults.json").read_text()).get(name)
if fault == "disk always full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
elif fault and not (folder / name).exists():
    (folder / name).touch()
    if fault == "hang":
        log("hung", os.getpid())
        time.sleep(120)
    if fault == "kill executor":
        kill_executor()
    kill_midway(with_worker=fault == "kill worker")
os.execv(command[0], command)
