"""Scores sentences from the states that a user's own `generate` call computes anyway."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from beliefprobe.detection.scorer import Scorer
from beliefprobe.detection.sentences import Decode, starts_a_sentence
from beliefprobe.errors import InputError
from beliefprobe.lm.hooks import visiting

Report = Callable[[int, str, float], None]
"""Takes the row, the sentence and its score."""
# With these, a forward pass is not one new token for each row. Each has its harmless values.
UNSUPPORTED = {
    "num_beams": (None, 1),
    "use_cache": (None, True),
    "guidance_scale": (None, 1),
    **dict.fromkeys(["assistant_model", "prompt_lookup_num_tokens", "inputs_embeds"], (None,)),
    **dict.fromkeys(["past_key_values", "prefill_chunk_size", "assistant_early_exit"], (None,)),
}


@dataclass
class _Row:
    states: dict[str, np.ndarray]
    """By position, each (layer, hidden)."""
    total: Any = 0.0
    length: int = 0
    sentence: list[int] = field(default_factory=list)
    ended: bool = False


class _Call:
    """One call of `generate`."""

    def __init__(
        self, scorer: Scorer, decode: Decode, report: Report, stops: set[int], mask: Tensor | None
    ) -> None:
        self.scorer, self.decode, self.report = scorer, decode, report
        self.stops, self.mask = stops, mask
        self.layers = sorted({layer for _, layer in scorer.views})
        self.reads_response = any(name.startswith("response") for name, _ in scorer.views)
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
        on_one_device = [each.to(self.seen[0].device) for each in self.seen]
        states, self.seen = torch.stack(on_one_device, -2).float().cpu().numpy(), []
        if not self.rows:
            self.rows = [_Row({"prompt_end": end, "prompt_mean": mean}) for end, mean in states]
            if not self.reads_response:
                self.end()
            return
        tokens = (args[0] if args else kwargs["input_ids"])[:, -1].tolist()
        for number, (row, token) in enumerate(zip(self.rows, tokens, strict=True)):
            if token in self.stops:
                self._end(number)
            elif not row.ended:
                if starts_a_sentence(self.decode, row.sentence, token):
                    self._score(number)
                row.states["response_end"], row.total = states[number], row.total + states[number]
                row.length += 1
                row.sentence.append(token)

    def end(self) -> None:
        for number in range(len(self.rows)):
            self._end(number)

    def _end(self, number: int) -> None:
        row = self.rows[number]
        if not row.ended and (row.length or not self.reads_response):
            self._score(number)
        row.ended = True

    def _score(self, number: int) -> None:
        row = self.rows[number]
        states = row.states | {"response_mean": row.total / max(1, row.length)}
        views = [states[name][self.layers.index(layer)] for name, layer in self.scorer.views]
        self.report(number, self.decode(row.sentence), float(self.scorer(np.stack(views)[None])[0]))
        row.sentence = []


@contextmanager
def watching(
    model: Any, blocks: nn.ModuleList, scorer: Scorer, decode: Decode, report: Report
) -> Iterator[None]:
    generate, own = model.generate, vars(model).get("generate")

    def watched(*args: Any, **kwargs: Any) -> Any:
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
        stops = {int(t) for each in ends if each is not None for t in torch.as_tensor(each).ravel()}
        call = _Call(scorer, decode, report, stops, mask)
        with (
            visiting(blocks, call.layers, call.visit),
            model.register_forward_hook(call.after_pass, with_kwargs=True),
        ):
            output = generate(*args, **kwargs)
        call.end()
        return output

    model.generate = watched
    try:
        yield
    finally:
        del model.generate
        if own:
            model.generate = own
