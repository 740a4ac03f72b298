"""What a checkpoint's config.json says, before any weight is read."""

from pathlib import Path
from typing import Any

import torch
from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForImageTextToText,
    PreTrainedConfig,
)

from beliefprobe.core.errors import InputError
from beliefprobe.lm.hub_code import no_hub_code


def read_config(folder: Path) -> PreTrainedConfig:
    """Reads config.json, without the kernels that it may ask for."""
    if not (folder / "config.json").is_file():
        raise InputError(f"The model folder {folder} has no config.json.")
    stated, _ = PreTrainedConfig.get_config_dict(folder)
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    except ValueError as error:
        if "auto_map" not in stated:
            raise
        raise InputError(
            f"A {stated.get('model_type')} model needs code of its own from the hub, which "
            "beliefprobe never runs. Use a release of it that transformers supports natively."
        ) from error
    config._attn_implementation = config._experts_implementation = None
    return config


def auto_class(config: PreTrainedConfig) -> Any:
    """Returns the class that loads this model with its output head.

    A multimodal model reads text only.
    """
    reads_both_ways = any(name.endswith("ForMaskedLM") for name in config.architectures or ())
    if not (config.is_encoder_decoder or reads_both_ways):
        if type(config) in MODEL_FOR_CAUSAL_LM_MAPPING:
            return AutoModelForCausalLM
        if type(config) in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            return AutoModelForImageTextToText
    raise InputError(f"A {config.model_type} model is not a decoder-only model.")


def build(config: PreTrainedConfig, device: str = "cpu", **options: Any) -> Any:
    """Makes a model of this shape with untrained weights. On `meta` they take no memory."""
    with no_hub_code(), torch.device(device):
        return auto_class(config).from_config(config, trust_remote_code=False, **options)


def context_length(config: PreTrainedConfig) -> int | None:
    """Returns the most tokens that the model reads, if its config says."""
    text = config.get_text_config()
    stated = (getattr(text, name, None) for name in ("max_position_embeddings", "max_seq_len"))
    return next((length for length in stated if length and length > 0), None)


def rope_switch_length(config: PreTrainedConfig) -> int | None:
    """Returns the length past which LongRoPE changes frequencies, for a whole batch at once."""
    rope = getattr(config.get_text_config(), "rope_parameters", None) or {}
    by_layer_type = [rope] if "rope_type" in rope else filter(None, rope.values())
    switching = (kind for kind in by_layer_type if kind["rope_type"] == "longrope")
    return next((kind["original_max_position_embeddings"] for kind in switching), None)


def column_scaling_length(config: PreTrainedConfig) -> int | None:
    """Returns the length from which attention is scaled by a token's column, padding included."""
    text = config.get_text_config()
    return text.floor_scale if getattr(text, "attn_temperature_tuning", False) else None
