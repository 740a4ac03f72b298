"""A loaded model that answers tokenised prompts under a study's decoding settings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from beliefprobe.config.model import Sampling
from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.decode import generate
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.load import load_model
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.stages.layouts import Record, layout_of
from beliefprobe.stages.weights import model_folder


class Answerer:
    def __init__(self, work: Path, settings: dict[str, Any]) -> None:
        folder = model_folder(work, settings["model"])
        self.lm, self.encoder = (
            load_model(folder, settings["dtype"]),
            Encoder(load_tokenizer(folder), {}),
        )
        sampling = dict(settings["sampling"] or {})
        self.seed, self.max_new_tokens = sampling.pop("seed", None), settings["max_new_tokens"]
        self.decoding = Decoding(
            self.lm.stop_tokens | {self.encoder.tokenizer.eos_token_id} - {None},
            Sampling(**sampling) if sampling else None,
            self.encoder.stop_finder(settings["stop"], settings["raw"]),
        )

    def answer(
        self, prompts: Sequence[Record], interventions: Sequence[Intervention | None] | None = None
    ) -> Iterator[tuple[int, Record]]:
        """Yields each prompt's number and its record with the answer, as they end."""
        changes = interventions or [None] * len(prompts)
        requests = list(map(self._request, prompts, changes))
        for index, answer in generate(self.lm, requests, self.decoding):
            prompt = layout_of(prompts[index])
            layout = self.encoder.with_response(prompt, answer.tokens, answer.stop_token)
            written = {"answer": self.encoder.decode(answer.tokens), "cut_off": answer.cut_off}
            yield index, prompts[index] | vars(layout) | written

    def _request(self, prompt: Record, intervention: Intervention | None) -> Request:
        tokens, limit = prompt["token_ids"], self.max_new_tokens
        if self.lm.context:
            limit = min(limit, self.lm.context - len(tokens))
        return Request(
            tokens, limit, f"{self.seed}:{prompt['row']}:{prompt['sample']}", intervention
        )
