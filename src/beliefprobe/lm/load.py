"""Loads a model, and sets it on the fastest path that gives transformers' own results."""

from pathlib import Path

from beliefprobe.lm import kernels
from beliefprobe.lm.adapter import base_of
from beliefprobe.lm.checkpoint import read_config
from beliefprobe.lm.choose_path import choose_path, cpu_kernels_agree, miniature_check
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.source import checkpoint_folder
from beliefprobe.lm.weights import load_weights


def load_model(
    folder: Path | str,
    dtype: str,
    to_decode: bool = True,
    to_train: bool = False,
    fast_path: bool = True,
    check: bool = False,
) -> LanguageModel:
    """Loads the model in `folder`, or the LoRA adapter there on top of its base.

    `check` compares the model itself with transformers even on a CPU, as is always done on a GPU.
    """
    folder = Path(folder)
    small = miniature_check(read_config(checkpoint_folder(folder)))
    # Added to 16-bit weights, much of an adapter's small change would be rounded away.
    apart = bool(base_of(folder)) and dtype != "float32" and not to_train
    lm = LanguageModel.of(load_weights(folder, dtype, merge=not apart))
    on_gpu, quantised = lm.device.type != "cpu", getattr(lm.model, "is_quantized", False)
    like_miniature = small is not None and type(small.lm.model) is type(lm.model)
    check = check or on_gpu or quantised or not like_miniature
    lm.take(choose_path(lm, small, fast_path, check))
    may_swap = fast_path and like_miniature and not (on_gpu or quantised or to_train or apart)
    if may_swap and small and cpu_kernels_agree(small, lm.path, to_decode):
        kernels.speed_up_for_cpu(lm.model, to_decode)
    return lm
