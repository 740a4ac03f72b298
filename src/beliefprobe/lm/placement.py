"""Puts a model's weights on GPUs, whole or not at all: nothing is offloaded to the CPU or disk."""

import logging
import os
from itertools import accumulate
from typing import Any

import torch

from beliefprobe.core.errors import InputError
from beliefprobe.core.gpus import GPUS_VARIABLE, WEIGHTS_SHARE_OF_A_GPU, usable_gpus

REMEDY = (
    "Use a 16-bit `dtype`, a quantised checkpoint, or more GPUs. On a cluster, check the "
    "profile's `gpu_memory_gb`; to run on the CPU, set CUDA_VISIBLE_DEVICES to an empty value."
)


def placement(weight_bytes: int) -> dict[str, Any]:
    """Returns the options of `from_pretrained` that put this many bytes on the usable GPUs."""
    free = [torch.cuda.mem_get_info(number)[0] for number in range(usable_gpus())]
    if GPUS_VARIABLE not in os.environ:
        free = _enough_gpus(free, weight_bytes)
    if not free:
        return {"device_map": "cpu"}
    if weight_bytes > sum(free):
        raise InputError(
            f"The model's weights take {weight_bytes / 2**30:.1f} GiB, and the job's GPUs have "
            f"{sum(free) / 2**30:.1f} GiB free. {REMEDY}"
        )
    if len(free) == 1:
        return {"device_map": {"": 0}}
    return {"device_map": "balanced", "max_memory": dict(enumerate(free))}


def check_not_offloaded(model: Any) -> None:
    """Refuses a model of which some parts are on GPUs and others found no room there."""
    places = getattr(model, "hf_device_map", {})
    offloaded = [name for name, place in places.items() if place in ("cpu", "disk")]
    if offloaded and set(places.values()) != {"cpu"}:
        raise InputError(f"The job's GPUs have no room for the model's {offloaded[0]}. {REMEDY}")


def _enough_gpus(free: list[int], weight_bytes: int) -> list[int]:
    """Outside the workflow no GPU was promised, so a model takes what it needs, or the CPU."""
    for count, room in enumerate(accumulate(free), 1):
        if weight_bytes <= WEIGHTS_SHARE_OF_A_GPU * room:
            return free[:count]
    if free:
        logging.getLogger(__name__).warning("The model is too large for the GPUs: using the CPU.")
    return []
