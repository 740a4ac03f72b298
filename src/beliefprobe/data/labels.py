"""From a label cell to 1 (correct), 0 (wrong) or None (unlabelled)."""

import hashlib
import json
from collections.abc import Sequence

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.errors import InputError
from beliefprobe.data.records import Record, column_key, keyword

SYNONYMS = {
    **dict.fromkeys(("1", "1.0", "true", "t", "y"), "yes"),
    **dict.fromkeys(("0", "0.0", "false", "f", "n"), "no"),
}
YES_OR_NO = {"yes": True, "no": False, "": None}


def label_word(text: str) -> str:
    """Spells a typed label in one way, so that `TRUE` and `1` are both `yes`."""
    word = keyword(text)
    return SYNONYMS.get(word, word)


def row_key(label_column: str | None, texts: Sequence[str | None]) -> str:
    """Names a row by what a label is about, wherever the row stands in its file.

    The column is part of it, as two data sets may judge different things of the same text.
    """
    content = json.dumps([column_key(label_column or ""), *texts]).encode()
    # The prefix stops a spreadsheet from reading it as a number.
    return f"row-{hashlib.sha256(content).hexdigest()[:16]}"


def answer_key(key: str, response: str) -> str:
    """Names one of the model's own answers to a row."""
    return f"{key}.{hashlib.sha256(response.encode()).hexdigest()[:16]}"


class Labels:
    """A data set's label column, and what each word in it means."""

    def __init__(self, settings: DatasetSettings) -> None:
        self.yes_is_correct = "correct" in settings.roles
        self.column = settings.roles.get("correct") or settings.roles.get("wrong")
        given: dict[str, bool | None] = {}
        for word, meaning in settings.values.items():
            if given.setdefault(label_word(word), meaning) != meaning:
                raise InputError(f"`values` gives '{word}' and a word like it opposite meanings.")
        self.meanings = YES_OR_NO | given

    def of(self, record: Record) -> int | None:
        """Returns a record's label, and refuses an unknown word."""
        if self.column is None:
            return None
        cell = record.text(self.column)
        if label_word(cell) not in self.meanings:
            raise record.fault(
                f"unknown label '{cell[:60]}' in '{self.column}'. Use 1/0, true/false or yes/no, "
                "leave it empty, or map it to true, false or null under `values`."
            )
        return self.meaning(label_word(cell))

    def meaning(self, word: str) -> int | None:
        """Gives the label for one of the words in `meanings`."""
        is_yes = self.meanings[word]
        return None if is_yes is None else int(is_yes == self.yes_is_correct)
