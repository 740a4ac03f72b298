"""A loaded language model, its parts, and the path by which it is run."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import nn
from transformers import GenerationConfig, PreTrainedConfig

from beliefprobe.core.errors import InputError
from beliefprobe.lm import attention
from beliefprobe.lm.checkpoint import context_length
from beliefprobe.lm.memory import BatchSize

TOKENS_PER_PASS = {"cpu": 1024, "cuda": 8192}


@dataclass(frozen=True)
class ComputePath:
    """How texts are batched.

    `packed` is the fast path: prefix trees, with our own attention and decode loop. The other two
    are the safe path, which is transformers' own code on `padded` batches or, where even padding
    changes a result, on batches of `equal` length.
    """

    batches: str
    reason: str = ""
    """A sentence that says why this path was chosen."""

    @property
    def name(self) -> str:
        """`fast` or `safe`, as users are told."""
        return "fast" if self.batches == "packed" else "safe"


@dataclass
class LanguageModel:
    """A transformers model, with the parts that are hooked and the way it is batched."""

    model: Any
    config: PreTrainedConfig
    """The text model's config."""
    decoder: nn.Module
    """The text model without its output head."""
    blocks: nn.ModuleList
    stop_tokens: frozenset[int]
    context: int | None
    native_attention: str
    """The attention function that transformers runs this model with."""
    path: ComputePath = field(default_factory=lambda: ComputePath("equal"))
    batch: BatchSize = field(default_factory=BatchSize)

    @classmethod
    def of(cls, model: Any) -> "LanguageModel":
        """Wraps a transformers model, which is frozen and loses its generation settings."""
        model.requires_grad_(False)
        stop = model.generation_config.eos_token_id
        # A checkpoint's own repetition penalty or temperature must not reach `generate`.
        model.generation_config = GenerationConfig()
        config, decoder = model.config.get_text_config(), find_decoder(model)
        return cls(
            model=model,
            config=config,
            decoder=decoder,
            blocks=find_blocks(decoder, config),
            stop_tokens=frozenset([stop] if isinstance(stop, int) else stop or ()),
            context=context_length(config),
            native_attention=config._attn_implementation,
        )

    def take(self, path: ComputePath) -> None:
        """Runs the model by `path` from now on."""
        self.path = path
        self.config._attn_implementation = attention.NAME if self.packed else self.native_attention

    @property
    def packed(self) -> bool:
        """Whether the model runs on the fast path."""
        return self.path.batches == "packed"

    @property
    def device(self) -> torch.device:
        """Where token ids go. Later blocks may be on other GPUs."""
        return self.model.get_input_embeddings().weight.device

    @property
    def dtype(self) -> torch.dtype:
        """The dtype of the embeddings, and so of the residual stream."""
        return self.model.get_input_embeddings().weight.dtype

    @property
    def block_devices(self) -> list[torch.device]:
        """The device of each block."""
        return [next(block.parameters(), self).device for block in self.blocks]

    @property
    def token_budget(self) -> int:
        """How many tokens one forward pass may take at the present batch size."""
        return max(1, int(TOKENS_PER_PASS[self.device.type] * self.batch.share))


def find_decoder(model: Any) -> nn.Module:
    """Finds the text model without its output head."""
    decoder = model.get_decoder()
    head = model.get_output_embeddings()
    # For some families, such as Llama 4, transformers returns a part that still has the head.
    while head is not None and head in decoder.children():
        decoder = max((part for part in decoder.children() if part is not head), key=_module_count)
    return decoder


def find_blocks(decoder: nn.Module, config: PreTrainedConfig) -> nn.ModuleList:
    """Finds the list of transformer blocks."""
    lists = (
        (name.count("."), module)
        for name, module in decoder.named_modules()
        if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers
    )
    _, shallowest = min(lists, key=lambda found: found[0], default=(0, None))
    if shallowest is None:
        raise InputError(f"A {config.model_type} model has no list of blocks to read from.")
    return shallowest


def _module_count(module: nn.Module) -> int:
    return sum(1 for _ in module.modules())
