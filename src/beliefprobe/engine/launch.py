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
from tempfile import TemporaryDirectory
from typing import Any

from beliefprobe.core.gpus import GPUS_VARIABLE
from beliefprobe.core.home import HOME
from beliefprobe.engine.graph import Resources
from beliefprobe.engine.keys import PACKAGE
from beliefprobe.engine.local_gpus import claim
from beliefprobe.engine.machine import Machine

JOB_SCRIPT = HOME / "workflow" / "scripts" / "job.py"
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
    """Returns the variables that hold a job's libraries to its threads."""
    return dict.fromkeys(THREAD_VARIABLES, str(threads)) | {"HF_HUB_DISABLE_PROGRESS_BARS": "1"}


def start_anew(
    arguments: tuple, work: Path, machine: Machine, resources: Resources, conda_env: str | None
) -> int:
    """Runs a job in a new interpreter with its GPUs, and returns its exit status."""
    python, gpus = Path(conda_env, "bin", "python") if conda_env else sys.executable, resources.gpus
    command = list(map(str, [python, JOB_SCRIPT, *arguments]))
    environment = os.environ | job_environment(resources.threads) | {GPUS_VARIABLE: str(gpus)}
    local = machine.local_gpus
    with claim(work, local, gpus if local else 0) as devices, TemporaryDirectory() as code:
        if conda_env:
            # The environment has the libraries, and gets this very beliefprobe and nothing else.
            Path(code, PACKAGE.name).symlink_to(PACKAGE)
            paths = [code, *filter(None, [os.environ.get("PYTHONPATH")])]
            environment["PYTHONPATH"] = os.pathsep.join(paths)
        if local:
            environment["CUDA_VISIBLE_DEVICES"] = ",".join(devices)
        return subprocess.run(command, env=environment).returncode


def forked(function: Callable[..., Any], *arguments: Any, threads: int | None = None) -> int:
    """Calls `function` in a fork of the server, and returns its result as an exit status."""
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
