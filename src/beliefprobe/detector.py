"""The Python API of an exported detector."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from beliefprobe.core.blocks import MAX_ROWS
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.core.positions import Layout
from beliefprobe.data.records import Record
from beliefprobe.detection import fingerprint
from beliefprobe.detection.inputs import as_record, as_records
from beliefprobe.detection.live import Listener, following
from beliefprobe.detection.model import DetectorModel
from beliefprobe.detection.promise import in_force
from beliefprobe.detection.row_format import RowFormat
from beliefprobe.detection.saved import load_detector
from beliefprobe.detection.score_texts import score_layouts, score_sentences
from beliefprobe.detection.sentences import Sentence
from beliefprobe.detection.watching import watching
from beliefprobe.lm.model import find_blocks, find_decoder

Prompt = str | Mapping[str, Any]
"""A prompt, or a row by column name where the detector reads more, such as a context."""
OnSentence = Callable[[Sentence], Any]


class DetectorWarning(UserWarning):
    """The detector in use is one that its report does not support."""


class Detector:
    """A fitted detector, which scores how likely a model's answers are to be correct.

    Get one from `Detector.load`. Threads may share it. Its model loads when first needed.
    """

    def __init__(self, folder: Path, model: str | Path | None, dataset: str | None) -> None:
        card, self._scorer, arrays = load_detector(folder)
        self.card = in_force(card)
        self.threshold: float = self.card["threshold"]["threshold"]
        moved_to = str(Path(model).expanduser()) if model else None
        self._model = DetectorModel(self.card, arrays["witness"], moved_to)
        self.row_format = RowFormat(
            _choose_template(self.card["wordings"], dataset), self.card["when"]
        )

    @classmethod
    def load(
        cls, folder: str | Path, model: str | Path | None = None, dataset: str | None = None
    ) -> "Detector":
        """Opens a detector's folder.

        `model` is where the same model lies now. `dataset` picks the prompt template, for a
        detector that was fitted on a combined set.
        """
        return cls(Path(folder).expanduser(), model, dataset)

    @property
    def caveat(self) -> str:
        """Says why the report does not support this detector; empty if it does."""
        return "" if self.card["status"] == "ok" else f"This detector is {self.card['status']}."

    def score(self, prompts: Any, responses: Any = None) -> np.ndarray:
        """Returns the probability that each answer is, or will be, correct; NaN for a blank one.

        `prompts` is one prompt or row, a sequence of them, or a table. `responses` pair with them
        by position, and replace any that the rows hold.
        """
        self._warn()
        records = as_records(self.row_format, prompts, responses)
        return np.fromiter(self.score_records(records), float)

    def flag(self, p_correct: Any) -> Any:
        """Returns True where an answer should not be let through."""
        return ~(np.asarray(p_correct, float) >= self.threshold)

    def sentences(self, prompt: Prompt, response: str) -> list[Sentence]:
        """Scores a finished response at the end of each of its sentences."""
        self._warn()
        layout = self._layout(as_record(self.row_format, prompt, response))
        if self._lacks_an_answer(layout):
            return [self._sentence(0, "", np.nan)]
        with self._model.running() as lm:
            scored = score_sentences(lm, self._scorer, layout, self._model.encoder.decode)
        return [self._sentence(0, text, score) for _, text, score in scored]

    def prompt_ids(self, prompt: Prompt) -> list[int]:
        """Returns the tokens to generate from, with the training rows' prompt template."""
        layout = self._layout(as_record(self.row_format, prompt, ""))
        return list(layout.token_ids[: layout.prompt_length])

    def watch(
        self, model: Any, on_sentence: OnSentence | None = None
    ) -> AbstractContextManager[list[Sentence]]:
        """Fills the list, and calls `on_sentence`, while `model.generate` runs inside the block.

        That includes threads and thread pools' tasks that start in the block, and no others.
        """
        self._warn()
        # An adapter's wrapper hands `generate` on to the model inside it.
        model = model.get_base_model() if hasattr(model, "get_base_model") else model
        return self._watching(model, on_sentence)

    def score_records(self, records: Sequence[Record]) -> Iterator[float]:
        """Yields each record's score. Every row is checked before the model is loaded."""
        return self._scores([self._layout(record) for record in records])

    def _scores(self, layouts: list[Layout]) -> Iterator[float]:
        for start in range(0, len(layouts), MAX_ROWS):
            batch = layouts[start : start + MAX_ROWS]
            with self._model.running() as lm:
                scores = score_layouts(lm, self._scorer, batch).tolist()
            for layout, score in zip(batch, scores, strict=True):
                yield np.nan if self._lacks_an_answer(layout) else score

    @contextmanager
    def _watching(self, model: Any, on_sentence: OnSentence | None) -> Iterator[list[Sentence]]:
        sentences: list[Sentence] = []

        def report(row: int, text: str, score: float) -> None:
            sentences.append(sentence := self._sentence(row, text, score))
            if on_sentence:
                on_sentence(sentence)

        config = model.config.get_text_config()
        blocks = find_blocks(find_decoder(model), config)
        self._model.check(config, partial(fingerprint.hooked, model, blocks))
        listener = Listener(self._scorer, self.row_format.after, self._model.encoder.decode, report)
        with watching(model, partial(following, model, blocks, listener)):
            yield sentences

    def _layout(self, record: Record) -> Layout:
        return self._model.layout(self.row_format, record)

    def _lacks_an_answer(self, layout: Layout) -> bool:
        return self.row_format.after and not layout.response_length

    def _sentence(self, row: int, text: str, score: float) -> Sentence:
        return Sentence(text, score, bool(self.flag(score)), row)

    def _warn(self) -> None:
        if self.caveat:
            warnings.warn(f"{self.caveat} {self.card['promise']}", DetectorWarning, stacklevel=3)


def _choose_template(templates: dict[str, Any], dataset: str | None) -> dict[str, Any]:
    first = next(iter(templates.values()))
    if dataset is None and all(template == first for template in templates.values()):
        return first
    if dataset not in templates:
        hint = suggest(dataset or "", templates)
        raise InputError(f"Name the `dataset` whose prompt template the new rows follow. {hint}")
    return templates[dataset]
