"""The GPUs that this process may use. A job that was given some never falls back to the CPU."""

import os
import warnings

from beliefprobe.core.errors import InputError

GPUS_VARIABLE = "BELIEFPROBE_GPUS"
"""How many GPUs the launcher gave a job. Outside the workflow it is not set."""
# Beside the weights, a card holds the key-value cache and one pass's activations.
WEIGHTS_SHARE_OF_A_GPU = 0.75


def usable_gpus() -> int:
    """Counts the GPUs to use: those that the job was given, or else all that torch can see."""
    # Imported here, as the launcher needs only the variable's name.
    import torch

    given = os.environ.get(GPUS_VARIABLE)
    if given == "0":
        return 0
    # torch explains a driver that is too old in a warning, and then reports no GPU.
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        seen = torch.cuda.device_count() if torch.cuda.is_available() else 0
    if given is None:
        return seen
    if seen < int(given):
        cause = _cause(torch.__version__, torch.version.cuda, [str(w.message) for w in caught])
        raise InputError(f"This job was given {given} GPU(s), and torch can use {seen}. {cause}")
    return int(given)


def _cause(version: str, cuda: str | None, torch_said: list[str]) -> str:
    if cuda is None:
        return (
            f"torch {version} is built without CUDA. Install a CUDA build of torch, or set "
            "CUDA_VISIBLE_DEVICES to an empty value to run on the CPU."
        )
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    return " ".join(
        [
            *torch_said,
            f"torch {version} is built for CUDA {cuda}: `nvidia-smi` must show that CUDA version "
            "or a later one. If it does not, install a build of torch for an older CUDA.",
            "" if visible is None else f"CUDA_VISIBLE_DEVICES is '{visible}'.",
        ]
    ).strip()
