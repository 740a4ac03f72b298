"""Reads a checkpoint's weights, and puts an adapter on top of them."""

from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open

from beliefprobe.core.errors import InputError
from beliefprobe.lm import adapter
from beliefprobe.lm.checkpoint import auto_class, build, read_config
from beliefprobe.lm.hub_code import no_hub_code
from beliefprobe.lm.placement import REMEDY, check_not_offloaded, placement
from beliefprobe.lm.quantisation import check_quantisation, stays_quantised, widen_on_loading
from beliefprobe.lm.source import base_folder, weight_files


def load_weights(folder: Path, dtype: str, merge: bool = True) -> Any:
    """Loads the transformers model in `folder`. With `merge`, an adapter is added into its base."""
    with no_hub_code():
        if base := adapter.base_of(folder):
            return _adapt(load_weights(base_folder(base), dtype), folder, merge)
        return _load_checkpoint(folder, getattr(torch, dtype))


def _load_checkpoint(folder: Path, dtype: torch.dtype) -> Any:
    config = read_config(folder)
    check_quantisation(config)
    widen_on_loading(config)
    if stays_quantised(config):
        size = sum(file.stat().st_size for file in weight_files(folder))
    else:
        size = build(read_config(folder), "meta").num_parameters() * dtype.itemsize
    # SDPA drops a soft cap on attention scores without a word.
    capped = getattr(config.get_text_config(), "attn_logit_softcapping", None)
    try:
        model, report = auto_class(config).from_pretrained(
            folder,
            config=config,
            dtype=dtype,
            attn_implementation="eager" if capped else None,
            use_kernels=False,
            trust_remote_code=False,
            output_loading_info=True,
            **placement(size),
        )
    except torch.OutOfMemoryError as error:
        raise InputError(f"The model's weights do not fit on the job's GPUs. {REMEDY}") from error
    check_not_offloaded(model)
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model


def _adapt(base: Any, folder: Path, merge: bool) -> Any:
    # Imported here, as it takes seconds and most models need none of it.
    from peft import PeftModel

    if vocabulary := _saved_vocabulary(folder, base):
        base.resize_token_embeddings(vocabulary, mean_resizing=False)
    try:
        adapted: Any = PeftModel.from_pretrained(
            base, folder, torch_device="cpu", strict_adapter_check="error"
        )
    except (RuntimeError, ValueError) as error:
        raise InputError(
            f"The adapter {folder} does not fit its base model: {str(error)[:300]}"
        ) from error
    # Added to quantised weights, an adapter's small change would be rounded away.
    if merge and not getattr(base, "is_quantized", False):
        return adapted.merge_and_unload()
    return adapted.get_base_model()


def _saved_vocabulary(folder: Path, base: Any) -> int | None:
    """The number of tokens, if the adapter brings embeddings for another number than its base's."""
    embeddings = base.get_input_embeddings()
    name = next(name for name, module in base.named_modules() if module is embeddings)
    with safe_open(folder / adapter.WEIGHTS, "pt") as saved:
        keys = saved.keys()
        whole = (key for key in keys if key.replace(".base_layer", "").endswith(f"{name}.weight"))
        rows = next((saved.get_slice(key).get_shape()[0] for key in whole), None)
    return None if rows == len(embeddings.weight) else rows
