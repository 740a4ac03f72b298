"""Greedy answers from SmolLM2-135M-Instruct, in float32."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.decode import generate
from beliefprobe.lm.load import LanguageModel, load_model
from beliefprobe.lm.source import fetch
from benchmarks import inputs
from benchmarks.case import Case, require

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
NEW_TOKENS = 96
Answers = list[list[int]]


@dataclass(frozen=True)
class Sides:
    """One model, loaded by us and by transformers."""

    lm: LanguageModel
    model: Any
    tokenizer: Any

    @classmethod
    def load(cls) -> "Sides":
        folder = fetch(MODEL, None)
        lm = load_model(folder, "float32")
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32).to(lm.device)
        return cls(lm, model, AutoTokenizer.from_pretrained(folder, padding_side="left"))

    def prompts(self, count: int) -> list[list[int]]:
        chats = [[{"role": "user", "content": each}] for each in inputs.questions(count)]
        return self.tokenizer.apply_chat_template(chats, add_generation_prompt=True).input_ids

    def ours(self, requests: list[Request]) -> Answers:
        found = dict(generate(self.lm, requests, Decoding(self.lm.stop_tokens)))
        return [found[row].tokens for row in range(len(requests))]

    def peer(self, prompts: list[list[int]], size: int, new_tokens: int = NEW_TOKENS) -> Answers:
        order, found = np.argsort([len(each) for each in prompts]), {}
        for rows in np.split(order, range(size, len(order), size)):
            batch = self.tokenizer.pad(
                {"input_ids": [prompts[r] for r in rows]}, return_tensors="pt"
            )
            batch = batch.to(self.model.device)
            output = self.model.generate(**batch, max_new_tokens=new_tokens, do_sample=False)
            for row, tokens in zip(
                rows, output[:, batch.input_ids.shape[1] :].tolist(), strict=True
            ):
                found[row] = [token for token in tokens if token not in self.lm.stop_tokens]
        return [found[row] for row in range(len(prompts))]


def same_texts(ours: Answers, peer: Answers) -> str:
    same = sum(a == b for a, b in zip(ours, peer, strict=True))
    return require(same >= 0.98 * len(ours), f"{same} of {len(ours)} texts equal")


def answering() -> Iterator[Case]:
    sides = Sides.load()
    for count, sizes in ((128, (64, 128)), (16, (8, 16))):
        prompts = sides.prompts(count)
        ours = partial(sides.ours, [Request(prompt, NEW_TOKENS) for prompt in prompts])
        peers = {f"generate, sorted, batch {n}": partial(sides.peer, prompts, n) for n in sizes}
        yield Case(f"{count} prompts x {NEW_TOKENS} tokens", ours, peers, same_texts)


CASES = {"generate": answering}
