"""A small random model with a checkpoint's architecture, on which to try the fast path in float32.

It keeps the layers, their kinds and the head size. Every other size shrinks to `SMALL`, whatever
its name, so that a short text runs past any window, chunk or threshold that the real model has.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import torch
from transformers import PreTrainedConfig, logging

from beliefprobe.lm.checkpoint import build
from beliefprobe.lm.model import LanguageModel

SMALL, VOCABULARY, CONTEXT, HEADS = 16, 128, 48, 2
FREE_WIDTH = 64
MAX_PARAMETERS = 10**8
# These numbers must agree with others that stay: indices of layers, and parts of a head.
KEPT = re.compile(r"layers|layer_(ids?|idx|indices)|head_dim|rotary_dim|section|factor$|scalar")
# Random attention scores are small, so a cap must be small to show.
CAP = re.compile(r"softcap|clip")


def miniature(config: PreTrainedConfig) -> LanguageModel | None:
    """Builds the miniature, or returns None for a config that does not survive shrinking."""
    for candidate in _whole_then_text(config):
        # Each family checks its config in its own way, and any failure means only "no evidence".
        with suppress(Exception), _quiet(), torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            if build(_shrunken(candidate), "meta").num_parameters() <= MAX_PARAMETERS:
                model = build(
                    _shrunken(candidate), dtype=torch.float32, attn_implementation="eager"
                )
                return LanguageModel.of(_randomised(model.eval()))
    return None


@contextmanager
def _quiet() -> Iterator[None]:
    """Warnings about the miniature's odd sizes would be taken to be about the user's model."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)


def _whole_then_text(config: PreTrainedConfig) -> Iterator[PreTrainedConfig]:
    yield config
    if (text := config.get_text_config()) is not config:
        yield text


def _shrunken(config: PreTrainedConfig) -> PreTrainedConfig:
    return type(config).from_dict(_small_settings(config))


def _small_settings(config: PreTrainedConfig) -> dict[str, Any]:
    real = config.to_dict()
    real.pop("quantization_config", None)
    small = {name: _shrink(name, value) for name, value in real.items()}
    for name in config.sub_configs:
        if isinstance(part := getattr(config, name, None), PreTrainedConfig):
            small[name] = _small_settings(part)
    width, heads = (
        config.attribute_map.get(name, name) for name in ("hidden_size", "num_attention_heads")
    )
    if isinstance(real.get(width), int) and isinstance(real.get(heads), int):
        small[heads] = min(HEADS, real[heads])
        head_size, rest = divmod(real[width], real[heads])
        # Some families need the width to be the sum of the heads; the others show that they do not.
        is_sum = not rest and real.get("head_dim") in (None, head_size)
        small[width] = small[heads] * head_size if is_sum else FREE_WIDTH
        if real.get("num_key_value_heads") == real[heads]:
            small["num_key_value_heads"] = small[heads]
    layers = config.attribute_map.get("num_hidden_layers", "num_hidden_layers")
    context = config.attribute_map.get("max_position_embeddings", "max_position_embeddings")
    fixed = {layers: real.get(layers), context: CONTEXT, "max_seq_len": CONTEXT}
    return small | {name: value for name, value in fixed.items() if name in real}


def _shrink(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shrink(str(key), item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shrink(name, item) for item in value]
    if isinstance(value, bool) or not isinstance(value, int | float) or KEPT.search(name):
        return value
    if CAP.search(name):
        return min(value, type(value)(1))
    if "vocab_size" in name:
        return VOCABULARY
    if name.endswith(("key_value_heads", "kv_heads")):
        return 1
    if name.endswith("_heads"):
        return min(value, HEADS)
    return min(value, SMALL) if isinstance(value, int) else value


@torch.no_grad()
def _randomised(model: Any) -> Any:
    """Weights at which every part matters, and rounding errors do not grow from layer to layer."""
    for weight in model.parameters():
        if weight.ndim > 1:
            bound = (3 / weight.shape[-1]) ** 0.5
            weight.uniform_(-bound, bound)
        else:
            weight.uniform_(0.2, 0.5)
    return model
