"""Turns chosen final states into logits, so that no pass needs logits for all of its tokens."""

from typing import Any

import torch
from jaxtyping import Float
from torch import Tensor

from beliefprobe.lm.model import LanguageModel


def logits_of(
    lm: LanguageModel, output: Any, states: Float[Tensor, "token hidden"]
) -> Float[Tensor, "token vocabulary"]:
    """Computes logits for `states`, which were taken from the decoder's `output`.

    Many families scale or cap their logits after the head, each under its own name. So the model's
    own forward pass runs, with a decoder that hands back these states at once.
    """
    output.last_hidden_state = states[None]
    unread = torch.zeros(1, len(states), dtype=torch.long, device=lm.device)
    # On several GPUs, accelerate has put a `forward` of its own on the module.
    attributes = vars(lm.decoder)
    hooked = attributes.get("forward")
    attributes["forward"] = lambda *_, **__: output
    try:
        return lm.model(input_ids=unread, use_cache=False).logits[0]
    finally:
        del attributes["forward"]
        if hooked:
            attributes["forward"] = hooked
