"""The last token's state at every layer of GPT-2, in float32."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.load import load_model
from beliefprobe.lm.source import fetch
from benchmarks import inputs
from benchmarks.case import Case, require

MODEL = "openai-community/gpt2"


def _case(texts: list[str], source: str) -> Case:
    folder = fetch(MODEL, None)
    tokenizer = AutoTokenizer.from_pretrained(folder, pad_token="<|endoftext|>")
    tokens = tokenizer(texts).input_ids
    lm = load_model(folder, "float32", to_decode=False)
    layers = list(range(len(lm.blocks)))
    model = AutoModel.from_pretrained(folder, dtype=torch.float32).to(lm.device)

    def ours() -> np.ndarray:
        wanted = [Text(each, np.array([(len(each) - 1, len(each))])) for each in tokens]
        found = dict(capture(lm, wanted, layers))
        return np.stack([found[row][0] for row in range(len(tokens))])

    peers = {
        f"transformers, sorted, batch {size}": partial(_sorted, model, tokenizer, tokens, size)
        for size in (16, 64)
    }
    return Case(f"{len(texts)} {source} texts", ours, peers, _agreement)


@torch.inference_mode()
def _sorted(model: Any, tokenizer: Any, tokens: list[list[int]], size: int) -> np.ndarray:
    order = np.argsort([len(each) for each in tokens])
    found = np.empty((len(tokens), model.config.n_layer, model.config.n_embd), np.float32)
    for rows in np.split(order, range(size, len(order), size)):
        batch = tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
        batch = batch.to(model.device)
        states = model(**batch, output_hidden_states=True, use_cache=False).hidden_states[1:]
        last = (range(len(rows)), batch.attention_mask.sum(1) - 1)
        found[rows] = torch.stack([layer[last] for layer in states], 1).cpu().numpy()
    return found


def _agreement(ours: np.ndarray, peer: np.ndarray) -> str:
    # The peer's last layer has been through the final norm.
    errors = np.linalg.norm(ours - peer, axis=-1) / np.linalg.norm(peer, axis=-1)
    return require(errors[:, :-1].max() < 1e-4, f"relative error {errors[:, :-1].max():.0e}")


def shared() -> Iterator[Case]:
    source, texts = inputs.answered_questions(60)
    yield _case(texts, source)


def plain() -> Iterator[Case]:
    yield _case(inputs.unrelated_texts(96), "unrelated")


CASES = {"extract_shared": shared, "extract_plain": plain}
