"""Loads a model, and decides whether it may take the packed fast path."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import AutoConfig, AutoModelForCausalLM, GenerationConfig, PreTrainedConfig

from beliefprobe.errors import InputError
from beliefprobe.lm import attention, kernels
from beliefprobe.lm.adapter import base_of
from beliefprobe.lm.source import base_folder, context_length

# Packing fails silently where a model is not a plain transformer, so each entry has a test.
PACKED_ARCHITECTURES = frozenset(
    {"gpt2", "llama", "mistral", "qwen2", "qwen3", "gemma2", "gemma3_text", "gemma3"}
)
# The other kinds of rotary embedding depend on the longest text in the batch.
STATIC_ROPE_TYPES = frozenset({"default", "linear", "llama3", "yarn"})
TOKENS_A_PASS = {"cpu": 1024, "cuda": 8192}


@dataclass
class LanguageModel:
    model: Any
    config: PreTrainedConfig
    """The text model's config."""
    decoder: nn.Module
    """The model without its output head."""
    blocks: nn.ModuleList
    packed: bool
    stop_tokens: frozenset[int]
    context: int | None
    batch_share: float = 1.0
    """Of the usual batch size; halved when memory runs out."""

    @property
    def device(self) -> torch.device:
        return next(self.decoder.parameters()).device

    @property
    def dtype(self) -> torch.dtype:
        return next(self.decoder.parameters()).dtype

    @property
    def token_budget(self) -> int:
        return max(1, int(TOKENS_A_PASS[self.device.type] * self.batch_share))


def load_model(
    folder: Path | str, dtype: str, to_decode: bool = True, to_train: bool = False
) -> LanguageModel:
    """`folder` holds a model, or a LoRA adapter that names its base."""
    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    text_config = config.get_text_config()
    capped = getattr(text_config, "attn_logit_softcapping", None)
    # Packed attention applies a soft cap in place, which leaves no gradient; SDPA drops it.
    packed = can_pack(config) and not (capped and to_train)
    implementation = attention.NAME if packed else "eager" if capped else None
    # Added to 16-bit weights, much of an adapter's small change would be rounded away.
    apart = bool(base_of(Path(folder))) and dtype != "float32" and not to_train
    model = _load_weights(Path(folder), dtype, implementation, merge=not apart)
    model.requires_grad_(False)
    stop = model.generation_config.eos_token_id
    # A checkpoint's own repetition penalty or temperature must not reach `generate`.
    model.generation_config = GenerationConfig()
    decoder = model.get_decoder()
    if packed and not (torch.cuda.is_available() or to_train or apart):
        kernels.speed_up_for_cpu(model, to_decode)
    return LanguageModel(
        model=model,
        config=text_config,
        decoder=decoder,
        blocks=find_blocks(decoder, text_config),
        packed=packed,
        stop_tokens=frozenset([stop] if isinstance(stop, int) else stop or ()),
        context=context_length(config),
    )


def _load_weights(folder: Path, dtype: str, implementation: str | None, merge: bool = True) -> Any:
    if base := base_of(folder):
        # Imported here, as it takes seconds and most models need none of it.
        from peft import PeftModel

        under = _load_weights(base_folder(base), dtype, implementation)
        adapted: Any = PeftModel.from_pretrained(under, folder)
        return adapted.merge_and_unload() if merge else adapted.get_base_model()
    loaded: Any = AutoModelForCausalLM.from_pretrained(
        folder,
        dtype=getattr(torch, dtype),
        device_map="auto" if torch.cuda.is_available() else "cpu",
        attn_implementation=implementation,
        output_loading_info=True,
    )
    model, report = loaded
    if missing := sorted(report["missing_keys"]):
        raise InputError(f"{folder} lacks {len(missing)} of its weights, such as {missing[0]}.")
    return model


def can_pack(config: PreTrainedConfig) -> bool:
    text = config.get_text_config()
    rope = getattr(text, "rope_parameters", None) or {}
    ropes = [rope] if "rope_type" in rope else [kind for kind in rope.values() if kind]
    return (
        config.model_type in PACKED_ARCHITECTURES
        and all(kind["rope_type"] in STATIC_ROPE_TYPES for kind in ropes)
        and not getattr(text, "use_bidirectional_attention", False)
    )


def find_blocks(decoder: nn.Module, config: PreTrainedConfig) -> nn.ModuleList:
    lists = (
        (name.count("."), module)
        for name, module in decoder.named_modules()
        if isinstance(module, nn.ModuleList) and len(module) == config.num_hidden_layers
    )
    _, shallowest = min(lists, key=lambda found: found[0], default=(0, None))
    if shallowest is None:
        raise InputError(f"A {config.model_type} model has no list of blocks to read from.")
    return shallowest
