"""Swaps a model's modules for faster ones that compute the same function on a CPU."""

import torch
from torch import Tensor, nn
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

TYPICAL_ROWS = 128


class PackedLinear(nn.Module):
    """A linear layer whose weight is laid out for oneDNN once, not again in every product."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.contiguous(), TYPICAL_ROWS)
        self.bias = bias

    def forward(self, inputs: Tensor) -> Tensor:
        """Applies the layer."""
        return torch.ops.mkldnn._linear_pointwise(inputs, self.packed, self.bias, "none", [], "")


def speed_up_for_cpu(model: nn.Module, to_decode: bool) -> None:
    """Swaps in fused GELU and, where this CPU gains from it, packed linear layers."""
    # With many rows at once, torch's default product is the faster one unless there is AVX-512.
    wanted = ("AVX2", "AVX512") if to_decode else ("AVX512",)
    packing = torch.backends.cpu.get_cpu_capability() in wanted
    for parent in [module for module in model.modules() if any(module.children())]:
        for name, child in list(parent.named_children()):
            if type(child) is NewGELUActivation:
                setattr(parent, name, nn.GELU(approximate="tanh"))
            elif packing and type(child) is nn.Linear and _can_pack(child.weight):
                setattr(parent, name, PackedLinear(child.weight, child.bias))
            elif packing and type(child) is Conv1D and _can_pack(child.weight):
                setattr(parent, name, PackedLinear(child.weight.T, child.bias))


def _can_pack(weight: Tensor) -> bool:
    return torch.backends.mkldnn.is_available() and (
        weight.dtype == torch.float32
        or (weight.dtype == torch.bfloat16 and torch.ops.mkldnn._is_mkldnn_bf16_supported())
    )
