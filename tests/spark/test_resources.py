"""A task's share of its node's memory and GPUs. These tests start no Spark."""

import os
import shlex

import pytest
from keyfold_spark.spark import reservation
from keyfold_spark.task import gpu_environment, limits_here, resource_arguments
from pyspark import SparkConf

NODE = (16, 64 << 30)
STANDALONE = {"master": "spark://head:7077", "executor.memoryOverhead": "16G"}


def conf_of(settings):
    return SparkConf(loadDefaults=False).setAll([(f"spark.{name}", value) for name, value in settings.items()])


def test_spark_reserves_no_memory_outside_containers():
    assert reservation(conf_of({"master": "local"})) == (None, False)


@pytest.mark.parametrize(
    ("settings", "mib"),
    [
        ({"master": "yarn"}, 288),
        ({"master": "yarn", "executor.memoryOverhead": "2048"}, 1536),
        ({"master": "local", "executor.memoryOverhead": "16G", "executor.cores": "8", "task.cpus": "2"}, 3072),
        (STANDALONE, 768),
        (STANDALONE | {"task.cpus": "4"}, 3072),
        (STANDALONE | {"executor.cores": "2"}, 6144),
        (STANDALONE | {"master": "local[*]"}, 768),
        (STANDALONE | {"master": "local[4,2]"}, 3072),
        (STANDALONE | {"master": "local-cluster[2,3,1024]"}, 4096),
    ],
)
def test_tasks_share_the_memory_that_spark_reserved(settings, mib):
    arguments = resource_arguments(int(settings.get("task.cpus", 1)), {"threads"}, reservation(conf_of(settings)), NODE)
    assert arguments == [f"--memory-limit={mib << 20}"]


@pytest.mark.parametrize(
    ("settings", "limits", "threads", "mib"),
    [
        ({"master": "local"}, NODE, 1, 2048),
        ({"master": "local"}, (2, 1 << 30), 1, 256),
        ({"master": "local", "task.cpus": "4"}, (2, 1 << 30), 2, 512),
        ({"master": "yarn", "executor.memoryOverhead": "16G"}, (2, 1 << 30), 1, 768),
    ],
)
def test_a_task_stays_within_its_container(settings, limits, threads, mib):
    arguments = resource_arguments(int(settings.get("task.cpus", 1)), set(), reservation(conf_of(settings)), limits)
    assert arguments == [f"--threads={threads}", f"--memory-limit={mib << 20}"]


def test_the_limits_are_those_of_the_process(folder):
    confined = folder.path / "confined"
    confined.write_text(f'#!/bin/sh\nexec taskset -c {min(os.sched_getaffinity(0))} {shlex.quote(folder.keyfold)} "$@"')
    confined.chmod(0o755)
    cores, memory_bytes = limits_here(str(confined))
    assert cores == 1 and 0 < memory_bytes <= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.parametrize(
    ("inherited", "addresses", "devices"),
    [
        ("2,3", ["1"], "3"),
        ("1,0", ["0", "1"], "1,0"),
        ("GPU-a, GPU-b", ["1"], "GPU-b"),
        ("2,3", ["3"], "3"),
        ("2,3", ["GPU-a"], "GPU-a"),
        ("2,3", ["5"], ""),
        ("", ["0"], ""),
    ],
)
def test_addresses_count_within_the_executors_gpus(inherited, addresses, devices):
    assert gpu_environment(addresses, {"CUDA_VISIBLE_DEVICES": inherited}) == {"CUDA_VISIBLE_DEVICES": devices}


def test_addresses_count_in_bus_order_on_a_whole_node():
    assert gpu_environment(["1", "3"], {}) == {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": "1,3"}
