"""The Python API of an exported detector."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from beliefprobe.data.records import Record
from beliefprobe.detection import witness
from beliefprobe.detection.live import watching
from beliefprobe.detection.reading import score_layouts, score_sentences
from beliefprobe.detection.saved import load_detector
from beliefprobe.detection.sentences import Sentence
from beliefprobe.detection.wording import Reader
from beliefprobe.errors import InputError, suggest
from beliefprobe.lm.load import LanguageModel, find_blocks, load_model
from beliefprobe.lm.source import fetch
from beliefprobe.lm.tokens import Encoder, load_tokenizer
from beliefprobe.positions import Layout

Prompt = str | Mapping[str, Any]
"""A prompt, or a row by column name where the detector reads more, such as a context."""


class Detector:
    """Get one from `Detector.load`. The model is loaded when it is first needed."""

    def __init__(self, folder: Path, model: str | Path | None, dataset: str | None) -> None:
        self.card, self._scorer, arrays = load_detector(folder)
        self.threshold: float = self.card["threshold"]["threshold"]
        self._model, self._witness = self.card["model"], arrays["witness"]
        own = self._model["source"], self._model["revision"]
        self._source = (str(Path(model).expanduser()), None) if model else own
        self.reader = Reader(_choose(self.card["wordings"], dataset), self.card["when"])

    @classmethod
    def load(
        cls, folder: str | Path, model: str | Path | None = None, dataset: str | None = None
    ) -> "Detector":
        """`model` is where the same model lies now. `dataset` picks a combined set's wording."""
        return cls(Path(folder).expanduser(), model, dataset)

    def score(
        self, prompts: Prompt | Iterable[Prompt], responses: str | Iterable[str] | None = None
    ) -> np.ndarray:
        """The probability that each answer is, or will be, correct; NaN for an empty response."""
        prompts = [prompts] if isinstance(prompts, str | Mapping) else list(prompts)
        answers: list[Any] = [None] * len(prompts)
        if responses is not None:
            answers = [responses] if isinstance(responses, str) else list(responses)
        if len(answers) != len(prompts):
            raise InputError(f"There are {len(prompts)} prompts and {len(answers)} responses.")
        records = list(map(_record, prompts, answers, range(1, len(prompts) + 1)))
        return np.fromiter(self.score_records(records), float)

    def flag(self, p_correct: Any) -> Any:
        """True where an answer should not be let through."""
        return ~(np.asarray(p_correct) >= self.threshold)

    def sentences(self, prompt: Prompt, response: str) -> list[Sentence]:
        """The score of a finished response at the end of each of its sentences."""
        layout = self._layout(_record(prompt, response))
        scored = score_sentences(self._lm, self._scorer, layout, self._encoder.decode)
        return [self._sentence(0, text, score) for _, text, score in scored]

    def prompt_ids(self, prompt: Prompt) -> list[int]:
        """The tokens to generate from, worded as the training prompts were."""
        layout = self._layout(_record(prompt, ""))
        return list(layout.token_ids[: layout.prompt_length])

    @contextmanager
    def watch(
        self, model: Any, on_sentence: Callable[[Sentence], Any] | None = None
    ) -> Iterator[list[Sentence]]:
        """Fills the list, and calls `on_sentence`, while `model.generate` runs inside the block."""
        sentences: list[Sentence] = []

        def report(row: int, text: str, score: float) -> None:
            sentences.append(self._sentence(row, text, score))
            if on_sentence:
                on_sentence(sentences[-1])

        # An adapter's wrapper hands `generate` on to the model inside it.
        model = model.get_base_model() if hasattr(model, "get_base_model") else model
        config = model.config.get_text_config()
        blocks = find_blocks(model.get_decoder(), config)
        self._check(config, lambda *asked: witness.hooked(model, blocks, *asked))
        with watching(model, blocks, self._scorer, self._encoder.decode, report):
            yield sentences

    def score_records(self, records: Sequence[Record]) -> Iterator[float]:
        """Every row is checked before the model is loaded."""
        layouts = [self._layout(record) for record in records]
        return score_layouts(self._lm, self._scorer, layouts)

    def _layout(self, record: Record) -> Layout:
        return self.reader.layout(record, self._encoder, self._model["context"])

    def _sentence(self, row: int, text: str, score: float) -> Sentence:
        return Sentence(text, score, bool(self.flag(score)), row)

    @cached_property
    def _folder(self) -> Path:
        return fetch(*self._source)

    @cached_property
    def _encoder(self) -> Encoder:
        encoder = Encoder(load_tokenizer(self._folder), self._model["chat_template_kwargs"])
        if witness.witness_tokens(encoder) != self.card["witness"]["tokens"]:
            raise witness.refusal(self._model, "another tokenizer or chat template")
        return encoder

    @cached_property
    def _lm(self) -> LanguageModel:
        lm = load_model(self._folder, self._model["dtype"], to_decode=False)
        self._check(lm.config, lambda *asked: witness.captured(lm, *asked))
        return lm

    def _check(self, config: Any, states: Callable[[list[int], int], np.ndarray]) -> None:
        own, asked = self._model, self.card["witness"]
        shape = config.num_hidden_layers, config.hidden_size
        if shape != (own["layers"], own["width"]) or max(asked["tokens"]) >= config.vocab_size:
            raise witness.refusal(own, "another shape")
        distance = witness.distance(states(asked["tokens"], asked["layer"]), self._witness)
        if not distance <= witness.TOLERANCE:
            raise witness.refusal(own, f"activations that differ by {distance:.0%}")


def _record(prompt: Prompt, response: str | None, number: int = 1) -> Record:
    cells = dict(prompt) if isinstance(prompt, Mapping) else {"prompt": prompt}
    return Record(f"Row {number}", cells | ({} if response is None else {"response": response}))


def _choose(wordings: dict[str, Any], dataset: str | None) -> dict[str, Any]:
    first = next(iter(wordings.values()))
    if dataset is None and all(each == first for each in wordings.values()):
        return first
    if dataset not in wordings:
        hint = suggest(dataset or "", wordings)
        raise InputError(f"Name the `dataset` whose wording the new rows follow. {hint}")
    return wordings[dataset]
