"""Times each family's decoding against a Llama of its size: `python -m benchmarks.families`."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from transformers import AutoConfig, logging

from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.checkpoint import build
from beliefprobe.lm.decode import generate
from beliefprobe.lm.load import load_model
from benchmarks.models import DTYPE

LAYERS, WIDTH, HEADS, VOCABULARY, PROMPTS, ROUNDS = 6, 512, 8, 8192, 48, 2
SHAPE = {
    "num_hidden_layers": LAYERS,
    "hidden_size": WIDTH,
    "num_attention_heads": HEADS,
    "vocab_size": VOCABULARY,
    **dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 0),
}
GATED = {"intermediate_size": 1376, "num_key_value_heads": HEADS, "head_dim": WIDTH // HEADS}
EXPERTS = GATED | {"intermediate_size": 176, "num_local_experts": 8, "num_experts_per_tok": 2}
LONG_ROPE = {"rope_type": "longrope", "short_factor": [1.0] * 32, "long_factor": [2.0] * 32}
FAMILIES: dict[str, dict[str, Any]] = {
    "llama": GATED,
    "gpt2": {},
    "gpt_neox": {"intermediate_size": 4 * WIDTH},
    "phi": {"intermediate_size": 4 * WIDTH},
    "olmo2": GATED,
    "qwen3": GATED,
    "gemma2": GATED,
    "gemma4_text": GATED | {"global_head_dim": 64, "hidden_size_per_layer_input": 0},
    "mixtral": EXPERTS,
    "qwen3_moe": EXPERTS | {"moe_intermediate_size": 176},
    "gpt_oss": EXPERTS,
    "llama4_text": EXPERTS | {"num_experts_per_tok": 1},
    "phi3": GATED | {"max_position_embeddings": 131072, "rope_parameters": LONG_ROPE},
    "gpt_neo": {"num_layers": LAYERS, "attention_types": [[["global", "local"], LAYERS // 2]]},
    "mpt": {},
    "bloom": {},
}


def requests() -> list[Request]:
    """Prompts of 20 to 300 tokens, and answers of 16 to 96."""
    random = np.random.default_rng(0)
    lengths = zip(random.integers(20, 300, PROMPTS), random.integers(16, 96, PROMPTS), strict=True)
    return [Request(random.integers(1, VOCABULARY, n).tolist(), int(new)) for n, new in lengths]


def decoding_seconds(family: str) -> tuple[str, int, float]:
    """Returns the family's path, its number of parameters, and its best time."""
    torch.manual_seed(0)
    model = build(AutoConfig.for_model(family, **SHAPE, **FAMILIES[family]))
    with TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        lm, times = load_model(Path(folder), DTYPE), []
        for _ in range(ROUNDS):
            began = time.perf_counter()
            list(generate(lm, requests(), Decoding(frozenset())))
            times.append(time.perf_counter() - began)
    return lm.path.name, model.num_parameters(), min(times)


if __name__ == "__main__":
    logging.disable_progress_bar()
    # The first model in a process is a tenth slower, which would flatter the others.
    decoding_seconds("llama")
    found = {name: decoding_seconds(name) for name in ["llama", *(sys.argv[1:] or FAMILIES)]}
    for name, (path, parameters, seconds) in found.items():
        ratio = seconds / found["llama"][-1]
        print(f"{name}: {parameters / 1e6:.0f}M, {path}, {seconds:.1f} s, {ratio:.2f}x")
