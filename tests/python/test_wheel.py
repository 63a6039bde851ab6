"""What the installed wheel holds."""

import importlib.metadata
import subprocess
from pathlib import Path

import keyfold

ROOT = Path(__file__).parents[2]
PACKAGE = Path(keyfold.__file__).parent


def printed_by(*command):
    return subprocess.check_output(command, text=True)


def test_the_command_runs_the_main_job_and_a_parquet_job(tmp_path):
    job = ["keyfold", "run", "--job", "max-temperature", ROOT / "jobs/samples/temperatures"]
    assert printed_by(*job) == "1900\t40.0\n1902\t26.0\n1901\t17.0\n"
    printed_by(*job, "--output-format", "parquet", "-o", tmp_path / "out")
    assert printed_by("keyfold", "run", "--select", "sum(c2) as total", tmp_path / "out") == "total\n83.0\n"


def test_it_has_one_version():
    assert printed_by("keyfold", "--version").split()[1] == importlib.metadata.version("keyfold")


def test_it_needs_only_the_systems_own_libraries():
    system = ("libc.", "libm.", "libdl.", "librt.", "libpthread.", "libgcc_s.", "libstdc++.", "libz.")
    for binary in [PACKAGE / "bin/keyfold", *PACKAGE.glob("lib/keyfold/libkeyfold_*.so")]:
        found = [line.split()[:3:2] for line in printed_by("ldd", binary).splitlines() if "=>" in line]
        assert [name for name, path in found if not name.startswith(system) and not path.startswith(str(PACKAGE))] == []


def test_it_has_the_notices_of_what_it_bundles():
    assert "LGPL" in (PACKAGE / "notices/libgmp-dev.txt").read_text()
    assert "Apache Arrow" in (PACKAGE / "lib/keyfold/arrow-notices/NOTICE.txt").read_text()


def test_the_spark_launcher_asks_for_its_extra():
    done = subprocess.run(["keyfold-spark", "--help"], capture_output=True, text=True)
    assert (done.returncode, "keyfold[spark]" in done.stderr) == (2, True)
