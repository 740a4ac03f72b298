"""A loaded model that answers tokenised prompts under a study's decoding settings."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from beliefprobe.engine.job import Job
from beliefprobe.lm.answer import Decoding, Request
from beliefprobe.lm.decode import generate
from beliefprobe.lm.intervene import Intervention
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.pipeline.job_model import load_job_model
from beliefprobe.pipeline.layouts import Record, layout_of
from beliefprobe.pipeline.specs import DecodingFields, ModelFields
from beliefprobe.pipeline.weights import model_folder

BLOCKS_AT_ONCE = 16
Block = tuple[list[Any], list[Any]]
"""Prompts, and the intervention of each or None."""


class Answerer:
    """Answers prompts in blocks, or all at once."""

    def __init__(self, job: Job, model: ModelFields, decoding: DecodingFields) -> None:
        self.lm = load_job_model(job, model, to_decode=True)
        self.encoder = Encoder(load_tokenizer(model_folder(job.work, model.identity)), {})
        self.seed, self.max_new_tokens = decoding.seed, decoding.max_new_tokens
        self.decoding = Decoding(
            self.lm.stop_tokens | {self.encoder.tokenizer.eos_token_id} - {None},
            decoding.sampling,
            self.encoder.stop_finder(decoding.stop, decoding.raw),
        )

    def answer_blocks(
        self, job: Job, blocks: list[int], read: Callable[[int], Block], rows: int
    ) -> Iterator[tuple[int, list[Record]]]:
        """Yields each block as it ends. Its freed slots go to the next, so none waits on a tail."""

        def answers() -> Iterator[tuple[int, list[Record]] | None]:
            for start in range(0, len(blocks), BLOCKS_AT_ONCE):
                given = {block: read(block) for block in blocks[start : start + BLOCKS_AT_ONCE]}
                places = [
                    (b, row) for b, (prompts, _) in given.items() for row in range(len(prompts))
                ]
                prompts, changes = ([given[b][side][row] for b, row in places] for side in (0, 1))
                done: dict[int, dict[int, Record]] = {block: {} for block in given}
                for index, record in self.answer(prompts, changes, [b for b, _ in places]):
                    block, row = places[index]
                    records = done[block]
                    records[row] = record
                    whole = len(records) == len(given[block][0])
                    yield (block, [records[n] for n in range(len(records))]) if whole else None

        return filter(None, job.progress(answers(), rows))

    def answer(
        self,
        prompts: Sequence[Record],
        interventions: Sequence[Intervention | None] | None = None,
        turns: Sequence[int] | None = None,
    ) -> Iterator[tuple[int, Record]]:
        """Yields each prompt's number and its record with the answer, as they end."""
        changes = interventions or [None] * len(prompts)
        requests = list(map(self._request, prompts, changes, turns or [0] * len(prompts)))
        for index, answer in generate(self.lm, requests, self.decoding):
            prompt = layout_of(prompts[index])
            layout = self.encoder.with_response(prompt, answer.tokens, answer.stop_token)
            written = {"answer": self.encoder.decode(answer.tokens), "cut_off": answer.cut_off}
            yield index, prompts[index] | vars(layout) | written

    def _request(self, prompt: Record, intervention: Intervention | None, turn: int) -> Request:
        tokens, limit = prompt["token_ids"], self.max_new_tokens
        if self.lm.context:
            limit = min(limit, self.lm.context - len(tokens))
        seed = f"{self.seed}:{prompt['row']}:{prompt['sample']}"
        return Request(tokens, limit, seed, intervention, turn)
