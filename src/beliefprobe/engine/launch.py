"""Runs work in a process of its own, without paying for its imports each time.

Importing torch and transformers takes longer than many a job. Python's fork server imports them
once. CUDA does not survive a fork, so GPU jobs, like cluster jobs, start a new interpreter.
"""

import multiprocessing
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

from beliefprobe.core.gpus import GPUS_VARIABLE
from beliefprobe.engine.local_gpus import claim
from beliefprobe.engine.machine import Machine

THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
# Never beliefprobe's own stages: a job checks that its code on disk is what its key names.
PRELOADED = [
    "snakemake.cli",
    "transformers.modeling_utils",
    "transformers.models.auto.modeling_auto",
    "transformers.models.auto.tokenization_auto",
    "transformers.generation.utils",
    "sklearn.svm",
    "pandas",
    "pyarrow.parquet",
    "zarr",
    "matplotlib.figure",
]
# Starting a process polls all others, and a status that two threads read is 255 for the second.
_children = threading.Lock()


def job_environment(threads: int) -> dict[str, str]:
    return dict.fromkeys(THREAD_VARIABLES, str(threads)) | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}


def start_anew(
    script: Path, arguments: tuple, work: Path, machine: Machine, threads: int, gpus: int
) -> int:
    """Runs `script` in a new interpreter that has `gpus` GPUs, and returns its exit status."""
    command = list(map(str, [sys.executable, script, *arguments]))
    environment = os.environ | job_environment(threads) | {GPUS_VARIABLE: str(gpus)}
    local = machine.local_gpus
    with claim(work, local, gpus if local else 0) as devices:
        if local:
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(devices)
        return subprocess.run(command, env=environment).returncode


def forked(function: Callable[..., Any], *arguments: Any, threads: int | None = None) -> int:
    """The exit status, which is what `function` returns."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    process = context.Process(target=_enter, args=(function, arguments, threads))
    with _children:
        process.start()
    wait([process.sentinel])
    with _children:
        process.join()
        return process.exitcode or 0


def _enter(function: Callable[..., Any], arguments: tuple, threads: int | None) -> None:
    if threads:
        import torch
        from threadpoolctl import threadpool_limits
        from transformers.utils.logging import disable_progress_bar

        os.environ.update(job_environment(threads))
        threadpool_limits(threads)
        torch.set_num_threads(threads)
        disable_progress_bar()
    sys.exit(function(*arguments))
