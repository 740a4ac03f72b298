"""A detector's own tokenizer and model, loaded when first needed and shared safely by threads."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any

from beliefprobe.core.positions import Layout
from beliefprobe.data.records import Record
from beliefprobe.detection import fingerprint
from beliefprobe.detection.blank import blank_test, special_texts
from beliefprobe.detection.row_format import RowFormat
from beliefprobe.detection.saved import Card
from beliefprobe.lm.load import load_model
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.source import fetch
from beliefprobe.lm.tokens import Encoder, load_tokenizer

# While it loads a model, transformers changes torch's defaults for the whole process.
_LOADING = Lock()


class _OpenThoughtEncoder(Encoder):
    """Leaves a response inside a thought that the chat template opens.

    Some saved detectors were fitted on such tokens, as their fingerprint shows.
    """

    def encode(self, *row: Any, **options: Any) -> Layout:
        question, messages, text, response = row
        if text is not None or response is None:
            return super().encode(*row, **options)
        tokens = self.continuation(self.chat.render(messages), response)
        return self.with_response(super().encode(question, messages, None, None), tokens, None)


class DetectorModel:
    """The model that a detector was fitted on, checked against its fingerprint when it loads."""

    def __init__(self, card: Card, expected: fingerprint.States, moved_to: str | None) -> None:
        """`expected` is the fingerprint that the detector saved."""
        self.card, self.expected, self.moved_to = card, expected, moved_to
        # Some rotary embeddings keep state between passes, and a batch is sized to the whole GPU.
        self._running = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a copy, as in another process, load for itself."""
        return DetectorModel, (self.card, self.expected, self.moved_to)

    def layout(self, row_format: RowFormat, record: Record) -> Layout:
        """Tokenises a row as the training rows were."""
        return row_format.layout(
            record, self.encoder, self.card["model"]["context"], self._is_blank
        )

    @contextmanager
    def running(self) -> Iterator[LanguageModel]:
        """Lends the model to one thread at a time."""
        with self._running:
            yield self._lm

    def check(self, config: Any, states: Callable[[list[int], int], fingerprint.States]) -> None:
        """Refuses a model that is not the detector's."""
        fingerprint.check(self.card, self.expected, config, states)

    @cached_property
    def _folder(self) -> Path:
        saved = self.card["model"]["source"], self.card["model"]["revision"]
        return fetch(self.moved_to, None) if self.moved_to else fetch(*saved)

    @cached_property
    def encoder(self) -> Encoder:
        """The encoder that tokenises as the detector was fitted. Another tokenizer is refused."""
        about, folder = self.card["model"], self._folder
        with _LOADING:
            tokenizer = load_tokenizer(folder)
        for kind in (Encoder, _OpenThoughtEncoder):
            encoder = kind(tokenizer, about["chat_template_kwargs"])
            if fingerprint.fixed_tokens(encoder) == self.card["witness"]["tokens"]:
                return encoder
        raise fingerprint.refusal(about, "another tokenizer or chat template")

    @cached_property
    def _is_blank(self) -> Callable[[str], bool]:
        return blank_test(special_texts(self.encoder.tokenizer))

    @cached_property
    def _lm(self) -> LanguageModel:
        about, folder = self.card["model"], self._folder
        fast_path = about.get("fast_path", True)
        with _LOADING:
            lm = load_model(folder, about["dtype"], to_decode=False, fast_path=fast_path)
        self.check(lm.config, partial(fingerprint.captured, lm))
        return lm
