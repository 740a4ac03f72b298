from contextlib import nullcontext

import numpy as np
import pytest
import standin_gpus
import torch
from torch.nn.functional import scaled_dot_product_attention

from beliefprobe.lm.attention import Heads
from beliefprobe.lm.cache import Cache
from beliefprobe.lm.tree import pack

KEY_HEADS, GROUP, DIM, LENGTH = 2, 6, 128, 60


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize("prefix", [0, 40])
@pytest.mark.parametrize("key_bias", [0, 30, 300])
def test_a_bfloat16_step_with_large_keys_is_as_exact_as_sdpa(key_bias, prefix, device):
    """Qwen2's key projection has a bias in the hundreds, which all of a text's keys share."""
    torch.manual_seed(0)
    query = torch.randn(KEY_HEADS, GROUP, LENGTH, DIM).bfloat16()
    key = (torch.randn(KEY_HEADS, LENGTH, DIM) + key_bias * torch.randn(DIM)).bfloat16()
    value = torch.randn(KEY_HEADS, LENGTH, DIM).bfloat16()

    def heads(tokens):
        parts = (part[..., tokens, :].to(device) for part in (query, key, value))
        return Heads(*parts, scaling=DIM**-0.5, window=None, softcap=None, sinks=None)

    with torch.inference_mode(), standin_gpus.gpus(1) if device == "cuda" else nullcontext():
        cache = Cache(1, prefix, LENGTH, torch.device(device))
        [tree] = pack([np.arange(LENGTH - 1)], LENGTH)
        cache.prefill(tree, first_slot=0)(heads(slice(-1)))
        ours = cache.step(np.array([LENGTH - 1]))(heads(slice(-1, None))).cpu()

    def sdpa(dtype):
        parts = (part[None].to(dtype) for part in (query[:, :, -1], key, value))
        return scaled_dot_product_attention(*parts)

    def error(found):
        return float((found.double() - sdpa(torch.float64)).norm() / sdpa(torch.float64).norm())

    assert ours.dtype == torch.bfloat16
    assert error(ours) < 1.25 * error(sdpa(torch.bfloat16)) < 0.005
