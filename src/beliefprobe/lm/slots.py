"""How many rows can be decoded at once, from the memory that their keys and values take."""

import torch

from beliefprobe.lm.model import LanguageModel

MAX_SLOTS = {"cpu": 256, "cuda": 512}
CPU_CACHE_BYTES = 4 * 2**30
# The rest is left for a pass's activations and logits.
GPU_CACHE_SHARE = 0.8


def slots_that_fit(lm: LanguageModel, columns: int, dtype: torch.dtype) -> int:
    """Counts the rows whose cache, of `columns` tokens in `dtype`, fits on every device."""
    needed: dict[torch.device, int] = {}
    for layer, device in enumerate(lm.block_devices):
        needed[device] = needed.get(device, 0) + _cache_width(lm, layer) * columns * dtype.itemsize
    fitting = min(_room(device) / size for device, size in needed.items())
    return max(1, int(min(fitting, MAX_SLOTS[lm.device.type]) * lm.batch.share))


def _cache_width(lm: LanguageModel, layer: int) -> int:
    """The numbers in one token's keys and values. A layer without attention counts as one with."""
    config = lm.config.per_layer_config[layer]
    heads = getattr(config, "num_attention_heads", None) or 1
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    stated = (getattr(config, name, None) for name in ("qk_head_dim", "head_dim"))
    return 2 * key_heads * next(filter(None, stated), config.hidden_size // heads)


def _room(device: torch.device) -> float:
    if device.type != "cuda":
        return CPU_CACHE_BYTES
    torch.cuda.empty_cache()
    return GPU_CACHE_SHARE * torch.cuda.mem_get_info(device)[0]
