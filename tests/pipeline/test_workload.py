import errno
import fcntl
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from beliefprobe.core.errors import InputError
from beliefprobe.engine.local_gpus import claim
from beliefprobe.engine.machine import Machine, find_machine
from beliefprobe.pipeline.model_facts import ModelFacts
from beliefprobe.pipeline.workload import Workload

CLUSTER = Machine(cores=4, gpus=3, gpu_memory_gb=48, gpu_type="a6000")


def workload(billions):
    model = ModelFacts("m", None, "m", "llama", 32, 4096, 8192, int(billions * 1e9))
    return Workload(CLUSTER, model, "bfloat16", rows=3000, given_tokens=300_000, new_tokens=512)


def test_gpus_and_shards_follow_the_models_size():
    assert [(each.gpus, each.shards) for each in map(workload, (8, 23.6))] == [(1, 3), (2, 1)]
    assert CLUSTER.gres(workload(23.6).generating().gpus) == "gpu:a6000:2"
    with pytest.raises(InputError, match="needs 4 GPUs"):
        workload(70).generating()


def test_concurrent_jobs_never_share_a_local_gpu_even_without_flock(tmp_path, monkeypatch):
    monkeypatch.setattr(fcntl, "flock", Mock(side_effect=OSError(errno.ENOSYS, "no flock")))
    in_use, most, lock = set(), [0], threading.Lock()

    def job(count):
        with claim(tmp_path, ["0", "1", "2"], count) as devices:
            with lock:
                assert len(devices) == count
                assert in_use.isdisjoint(devices)
                in_use.update(devices)
                most[0] = max(most[0], len(in_use))
            time.sleep(0.2)
            in_use.difference_update(devices)

    with ThreadPoolExecutor(5) as pool:
        list(pool.map(job, [1, 2, 1, 2, 1]))
    assert most[0] > 1


def test_local_gpus_come_from_the_driver_and_the_users_choice(tmp_path, monkeypatch):
    (tool := tmp_path / "nvidia-smi").write_text(
        "#!/bin/sh\nprintf 'GPU-a, 49140\\nGPU-b, 49140\\n'"
    )
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert find_machine(2, {}).local_gpus == ["GPU-a", "GPU-b"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert find_machine(2, {}).local_gpus == ["1"]
