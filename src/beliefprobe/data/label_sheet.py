"""The sheets that hold users' typed labels: `to_label.csv` and `typed_labels.csv`."""

import codecs
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from beliefprobe.core.errors import InputError
from beliefprobe.data.files import read_file
from beliefprobe.data.labels import YES_OR_NO, Labels, label_word
from beliefprobe.data.records import Record, column_key

if TYPE_CHECKING:
    import pandas as pd

KEPT_COLUMNS = ["dataset", "id", "correct", "prompt", "context", "response", "notes", "key"]
KNOWN_COLUMNS = {*KEPT_COLUMNS, "p_correct", "wrong"}
KEY = re.compile(r"row-[0-9a-f]{16}(\.[0-9a-f]{16})?")
VERDICTS = {"correct": 1, "right": 1, "wrong": 0, "incorrect": 0}


@dataclass(frozen=True)
class Entry:
    """A row of a sheet in which a label or a note was typed."""

    origin: str
    key: str
    label: int | None
    cells: dict[str, str]
    """The text of each of `KEPT_COLUMNS`."""


def label_sheet(examples: "pd.DataFrame") -> "pd.DataFrame":
    """Lays out examples to be labelled, with all that a reader needs to judge them."""
    contexts = [
        "\n\n".join(part["content"] for part in json.loads(context)) for context in examples.context
    ]
    columns = ["id", "correct", "prompt", "context", "response", "p_correct", "key"]
    return examples.assign(correct="", context=contexts)[columns]


def read_sheet(path: Path, vocabularies: Sequence[Labels] = ()) -> list[Entry]:
    """Reads what was typed, however a spreadsheet saved it.

    `vocabularies` add the data set's own label column, and the words of its `values`.
    """
    known = KNOWN_COLUMNS | set(map(column_key, _dataset_columns(vocabularies)))
    records = read_file(path, known, encoding=_encoding(path.read_bytes()))
    added = [_added_cells(record, known) for record in records]
    for column in zip(*added, strict=True):
        _refuse_stray_labels(path, column[0][0], {text for _, text in column}, vocabularies)
    entries = (
        _entry(record, [text for _, text in cells], vocabularies)
        for record, cells in zip(records, added, strict=True)
    )
    return [entry for entry in entries if entry]


def _dataset_columns(vocabularies: Sequence[Labels]) -> list[str]:
    columns = dict.fromkeys(labels.column for labels in vocabularies)
    return [column for column in columns if column and column_key(column) not in KNOWN_COLUMNS]


def _added_cells(record: Record, known: set[str]) -> list[tuple[str, str]]:
    """The name and text of each cell in a column that the user added; several may lack a name."""
    cells = record.written()
    # pandas saves its index as a first column without a name.
    has_index = column_key(cells[0][0]) in ("", "unnamed:_0")
    return [
        (name, cell.strip()) for name, cell in cells[has_index:] if column_key(name) not in known
    ]


def _encoding(content: bytes) -> str:
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for encoding in ("utf-8-sig", "cp1252"):
        with suppress(UnicodeDecodeError):
            content.decode(encoding)
            return encoding
    # Any bytes decode as this. Keys are ASCII, so the wrong code page costs no label.
    return "latin-1"


def _entry(record: Record, added: list[str], vocabularies: Sequence[Labels]) -> Entry | None:
    label = _label(record, vocabularies)
    noted = ["notes"]
    if label is None:
        # A word such as `partial`, which `values` leaves unlabelled, is still the user's work.
        noted += ["correct", "wrong", *_dataset_columns(vocabularies)]
    notes = "; ".join(filter(None, [*(record.text(name).strip() for name in noted), *added]))
    if label is None and not notes:
        return None
    key = record.text("key").strip().lower()
    if not KEY.fullmatch(key):
        raise record.fault(
            "its `key`, which says what row the label is for, is missing or was changed. Restore "
            "it, or move what you typed to your data file and clear it here."
        )
    cells = {name: record.text(name) for name in KEPT_COLUMNS}
    typed = {"correct": {1: "yes", 0: "no", None: ""}[label], "notes": notes, "key": key}
    return Entry(record.origin, key, label, cells | typed)


def _label(record: Record, vocabularies: Sequence[Labels]) -> int | None:
    labels: set[int | None] = set()
    for column, if_yes in (("correct", 1), ("wrong", 0)):
        meanings = _meanings(record.text(column), if_yes, vocabularies)
        if not meanings:
            raise record.fault(
                f"unknown label '{record.text(column)[:60]}' in '{column}'. Use yes/no, "
                "true/false or 1/0, or leave it empty."
            )
        labels |= meanings
    dataset_columns = _dataset_columns(vocabularies)
    labels |= {words.of(record) for words in vocabularies if words.column in dataset_columns}
    labels.discard(None)
    if len(labels) > 1:
        raise record.fault("it is labelled both correct and wrong. Keep one label, in 'correct'.")
    return labels.pop() if labels else None


def _meanings(cell: str, if_yes: int, vocabularies: Sequence[Labels]) -> set[int | None]:
    """The labels that a word can stand for; none if it is unknown."""
    word = label_word(cell)
    if word in YES_OR_NO:
        is_yes = YES_OR_NO[word]
        return {None if is_yes is None else int(is_yes == if_yes)}
    if word in VERDICTS:
        return {VERDICTS[word]}
    return {labels.meaning(word) for labels in vocabularies if word in labels.meanings}


def _refuse_stray_labels(
    path: Path, column: str, cells: set[str], vocabularies: Sequence[Labels]
) -> None:
    """Labels in a column of another name would be taken for notes, and would not count."""
    if any(cells) and all(_meanings(cell, 1, vocabularies) for cell in cells):
        raise InputError(
            f"{path}: the column '{column}' holds labels, but does not say whether a yes is a "
            "correct answer. Move them to 'correct'."
        )
