"""Sparse autoencoders in the files that SAELens saves."""

import json

import torch
from safetensors.torch import save_file

HOOK = "blocks.2.hook_resid_post"


def write_sae(folder, width, config=None, weights=None):
    """By default it reconstructs exactly: features i and width + i are the two signs of input i."""
    both = torch.cat([torch.eye(width), -torch.eye(width)])
    exact = {"W_enc": both.T, "W_dec": both, "b_enc": torch.zeros(2 * width)}
    tensors = exact | {"b_dec": torch.zeros(width)} | (weights or {})
    save_file(
        {name: each.clone().contiguous() for name, each in tensors.items() if each is not None},
        folder / "sae_weights.safetensors",
    )
    default = {"architecture": "standard", "metadata": {"hook_name": HOOK}}
    (folder / "cfg.json").write_text(json.dumps(default if config is None else config))
    return tensors
