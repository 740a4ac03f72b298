"""Checks the NVIDIA driver, the cards, and the libraries that use them."""

import json
import os
import shutil
import subprocess
from collections.abc import Iterable

from beliefprobe.core.errors import InputError
from beliefprobe.core.gpus import usable_gpus

# Error correction and the driver take up to 8% of the memory that a card is sold with.
MIN_SHARE_OF_STATED_MEMORY = 0.9
TORCH_REMEDY = "Install a build of torch that suits this driver and card, in a new environment."
XGBOOST_REMEDY = (
    "Install the xgboost that is built for torch's CUDA version, or remove the probe's `gpu: true`."
)


def check_nccl(packages: Iterable[str]) -> str:
    """Fails if several of the installed `packages` provide the NCCL library that torch loads."""
    names = {package.lower().replace("_", "-") for package in packages}
    nccl = sorted(name for name in names if name.startswith("nvidia-nccl-"))
    # A CPU build of torch, which brings no cuDNN, does not load it.
    if len(nccl) > 1 and any(name.startswith("nvidia-cudnn-") for name in names):
        raise InputError(
            f"{' and '.join(nccl)} write the same library file, so torch may load the wrong one. "
            "Install into a new environment, with torch and xgboost built for one CUDA version."
        )
    return "No two packages overwrite torch's NCCL library."


def check_driver(gpus: int) -> str:
    """Fails unless torch can use the `gpus` cards that this process was given."""
    import torch

    driver = f"Driver {_driver_version() or 'of unknown version'}"
    try:
        usable_gpus()
    except InputError as error:
        raise InputError(f"{driver}. {error}") from None
    return f"{driver} serves {gpus} GPU(s) to torch {torch.__version__}."


def check_no_gpu_is_missed() -> str:
    """Fails if this machine has a driver that does not work, as a run would then use the CPU."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") is not None
    if shutil.which("nvidia-smi") and not hidden and not _driver_version():
        raise InputError(
            "`nvidia-smi` finds no working driver, so a run here would use the CPU. Repair the "
            "driver (after an update, reboot), or set CUDA_VISIBLE_DEVICES to an empty value."
        )
    return "There is no GPU to use, so models run on the CPU."


def check_card(number: int, stated_gb: float, dtypes: Iterable[str]) -> str:
    """Checks a card's memory, a matrix product on it, and a copy to it from the first card."""
    import torch

    name, total_gb = torch.cuda.get_device_name(number), torch.cuda.mem_get_info(number)[1] / 2**30
    if total_gb < MIN_SHARE_OF_STATED_MEMORY * stated_gb:
        raise InputError(
            f"{name} has {total_gb:.1f} GB, and the profile says {stated_gb:g}. Correct its "
            "`gpu_memory_gb`, or name the cards that you mean in `gpu_type`."
        )
    # Sums of 64 products of -1, 0 and 1 are exact in every dtype.
    matrix = torch.randint(-1, 2, (64, 64), generator=torch.Generator().manual_seed(0)).float()
    for dtype in dtypes:
        on_card = matrix.to(f"cuda:{number}", getattr(torch, dtype))
        if not torch.equal((on_card @ on_card).float().cpu(), matrix @ matrix):
            raise InputError(f"{name} multiplies {dtype} wrongly. Report it to the administrators.")
    if not torch.equal(matrix.to("cuda:0").to(f"cuda:{number}").cpu(), matrix):
        raise InputError(
            f"A copy from card 0 to this {name} arrives changed. Ask the administrators to turn "
            "off the IOMMU or PCI access control, which break copies between cards."
        )
    return f"{name} has {total_gb:.1f} GB and multiplies correctly."


def check_xgboost() -> str:
    """Fails unless xgboost trains on the GPU. Where it cannot, it uses the CPU with a warning."""
    import numpy as np
    import xgboost

    labels = np.arange(8) % 2
    booster = xgboost.train({"device": "cuda"}, xgboost.DMatrix(labels[:, None], labels), 1)
    if json.loads(booster.save_config())["learner"]["generic_param"]["device"] == "cpu":
        raise InputError(f"xgboost cannot use the GPU. {XGBOOST_REMEDY}")
    return f"xgboost {xgboost.__version__} trains on the GPU."


def _driver_version() -> str | None:
    if not shutil.which("nvidia-smi"):
        return None
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=60)
    return None if answer.returncode else answer.stdout.partition("\n")[0].strip()
