"""A task's share of its node's memory and GPUs. These tests start no Spark."""

import os

import pytest
from keyfold_spark.spark import reservation
from keyfold_spark.task import gpu_environment, resource_arguments
from pyspark import SparkConf

NODE_CORES = 16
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
def test_tasks_share_the_memory_that_spark_reserved(settings, mib, monkeypatch):
    monkeypatch.setattr(os, "cpu_count", lambda: NODE_CORES)
    arguments = resource_arguments(int(settings.get("task.cpus", 1)), {"threads"}, reservation(conf_of(settings)))
    assert arguments == [f"--memory-limit={mib << 20}"]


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
