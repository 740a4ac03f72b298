"""Scores sentences from the states that a user's own `generate` call computes anyway."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from beliefprobe.core.errors import InputError
from beliefprobe.detection.blank import is_blank
from beliefprobe.detection.scorer import Scorer
from beliefprobe.detection.sentences import Decode, starts_a_sentence
from beliefprobe.lm.hooks import hook_thread, visiting

# With these, a forward pass is not one new token for each row. Each has its harmless values.
UNSUPPORTED = {
    "num_beams": (None, 1),
    "use_cache": (None, True),
    "guidance_scale": (None, 1),
    **dict.fromkeys(["assistant_model", "prompt_lookup_num_tokens", "inputs_embeds"], (None,)),
    **dict.fromkeys(["past_key_values", "prefill_chunk_size", "assistant_early_exit"], (None,)),
}


@dataclass(frozen=True)
class Listener:
    """What scores the sentences of a `generate` call, and where the scores go."""

    scorer: Scorer
    reads_response: bool
    decode: Decode
    report: Callable[[int, str, float], None]
    """Takes the row, the sentence and its score."""


@dataclass
class _Row:
    states: dict[str, np.ndarray]
    """By position, each (layer, hidden)."""
    total: Any = 0.0
    length: int = 0
    sentence: list[int] = field(default_factory=list)
    blank: bool = True
    ended: bool = False


class _Call:
    """One call of `generate`."""

    def __init__(self, listener: Listener, stops: set[int], mask: Tensor | None) -> None:
        self.listener, self.stops, self.mask = listener, stops, mask
        self.layers = sorted({layer for _, layer in listener.scorer.views})
        self.seen: list[Tensor] = []
        self.rows: list[_Row] = []

    def visit(self, _: int, states: Tensor) -> None:
        if self.rows:
            self.seen.append(states[:, -1])
            return
        mask = torch.ones(states.shape[:2]) if self.mask is None else self.mask
        weights = mask.to(states.device).repeat_interleave(len(states) // len(mask), 0).float()
        kept = states.float().masked_fill(weights[..., None] == 0, 0)
        self.seen.append(torch.stack([kept[:, -1], kept.sum(1) / weights.sum(1)[:, None]], 1))

    def after_pass(self, _: nn.Module, args: tuple, kwargs: dict[str, Any], __: Any) -> None:
        on_one_device = [states.to(self.seen[0].device) for states in self.seen]
        states, self.seen = torch.stack(on_one_device, -2).float().cpu().numpy(), []
        if not self.rows:
            self.rows = [_Row({"prompt_end": end, "prompt_mean": mean}) for end, mean in states]
            if not self.listener.reads_response:
                self.end()
            return
        tokens = (args[0] if args else kwargs["input_ids"])[:, -1].tolist()
        for number, (row, token) in enumerate(zip(self.rows, tokens, strict=True)):
            if token in self.stops:
                self._end(number)
            elif not row.ended:
                if starts_a_sentence(self.listener.decode, row.sentence, token):
                    self._score(number)
                row.states["response_end"], row.total = states[number], row.total + states[number]
                row.length += 1
                row.sentence.append(token)

    def end(self) -> None:
        for number in range(len(self.rows)):
            self._end(number)

    def _end(self, number: int) -> None:
        row = self.rows[number]
        if not row.ended:
            self._score(number)
        row.ended = True

    def _score(self, number: int) -> None:
        row, scorer = self.rows[number], self.listener.scorer
        text, row.sentence = self.listener.decode(row.sentence), []
        row.blank = row.blank and is_blank(text)
        if row.blank and self.listener.reads_response:
            self.listener.report(number, text, np.nan)
            return
        states = row.states | {"response_mean": row.total / max(1, row.length)}
        views = [states[name][self.layers.index(layer)] for name, layer in scorer.views]
        self.listener.report(number, text, float(scorer(np.stack(views)[None])[0]))


@contextmanager
def following(
    model: Any, blocks: nn.ModuleList, listener: Listener, args: tuple, kwargs: dict[str, Any]
) -> Iterator[None]:
    """Scores what this thread's call of `model.generate(*args, **kwargs)` writes in the block."""
    configs = [*args[1:2], kwargs.get("generation_config"), model.generation_config]

    def option(name: str) -> Any:
        values = [kwargs.get(name), *(getattr(config, name, None) for config in configs)]
        return next((value for value in values if value is not None), None)

    for name, harmless in UNSUPPORTED.items():
        value = option(name)
        if not (isinstance(value, int | float | None) and value in harmless):
            raise InputError(f"A detector cannot follow `generate` with `{name}` set so.")
    if (mask := kwargs.get("attention_mask")) is not None and not mask[:, -1].all():
        raise InputError("Pad prompts on the left: set the tokenizer's `padding_side`.")
    ends = (option(name) for name in ("eos_token_id", "pad_token_id"))
    stops = {
        int(token) for ids in ends if ids is not None for token in torch.as_tensor(ids).ravel()
    }
    call = _Call(listener, stops, mask)
    with (
        visiting(blocks, call.layers, call.visit),
        hook_thread(model.register_forward_hook, call.after_pass, with_kwargs=True),
    ):
        yield
    if not call.rows:
        raise InputError("A detector cannot follow a `generate` that runs the model elsewhere.")
    call.end()
