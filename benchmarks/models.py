"""The model that a case runs: a small real one on a CPU, or random weights in a paper's shape."""

import os
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig

from beliefprobe.lm.load import load_model
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.source import fetch
from benchmarks.meters import matmul_rate

GPT2, SMOLLM2 = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"
SIZES = ("num_hidden_layers", "hidden_size", "intermediate_size", "num_attention_heads")
SHAPES = {"llama-3.1-8b": (32, 4096, 14336, 32), "llama-3.2-1b": (16, 2048, 8192, 32)}
ON_GPU = torch.cuda.is_available()
SHAPE = os.environ.get("BELIEFPROBE_SHAPE", "llama-3.1-8b" if ON_GPU else "")
DTYPE = os.environ.get("BELIEFPROBE_DTYPE", "bfloat16" if ON_GPU else "float32")
SCALE = 4 if ON_GPU else 1
"""A GPU needs more rows, and larger batches, to be busy."""
_scratch = TemporaryDirectory()


@cache
def random_model(*sizes: int, **more: int) -> Path:
    """With SmolLM2's tokenizer and chat template."""
    tokenizer = AutoTokenizer.from_pretrained(fetch(SMOLLM2, None))
    ids = {"eos_token_id": tokenizer.eos_token_id, "pad_token_id": tokenizer.pad_token_id}
    usual = {"num_key_value_heads": 8, "vocab_size": 128_256, "max_position_embeddings": 8192}
    config = LlamaConfig(**dict(zip(SIZES, sizes, strict=True)), **usual | more, **ids)
    folder = Path(_scratch.name, "x".join(map(str, sizes)))
    torch.manual_seed(0)
    with torch.device("cuda" if ON_GPU else "cpu"):
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@dataclass(frozen=True)
class Sides:
    """One model, loaded by us and by transformers."""

    name: str
    folder: Path
    lm: LanguageModel
    model: Any
    tokenizer: Any

    def matmul_seconds(self, tokens: int, with_logits: int = 0) -> float:
        blocks = self.model.get_submodule(
            "transformer.h" if self.name == "gpt2" else "model.layers"
        )
        weights = sum(each.numel() for each in blocks.parameters())
        head = self.model.lm_head.weight.numel()
        return 2 * (weights * tokens + head * with_logits) / matmul_rate(self.lm.dtype)


@lru_cache(1)
def load(source: str, to_decode: bool) -> Sides:
    folder = random_model(*SHAPES[SHAPE]) if SHAPE else fetch(source, None)
    lm = load_model(folder, DTYPE, to_decode)
    model = AutoModelForCausalLM.from_pretrained(folder, dtype=lm.dtype).to(lm.device)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return Sides(SHAPE or source.partition("/")[2], folder, lm, model, tokenizer)
