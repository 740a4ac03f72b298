"""A data set's settings in, its table of rows out."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.errors import InputError
from beliefprobe.data.chats import Turn, read_chat
from beliefprobe.data.folds import link_rows
from beliefprobe.data.labels import Labels, row_key
from beliefprobe.data.prompt_template import PromptTemplate
from beliefprobe.data.records import Record, as_text, keyword
from beliefprobe.data.scores import read_scores
from beliefprobe.data.sources import read_records

# `object` keeps None as None, where pandas' string type would make it NaN.
COLUMNS = {
    "id": "str",
    "origin": "str",
    "prompt": "str",
    "messages": "str",
    "text": "object",
    "fields": "str",
    "response": "object",
    "reference": "object",
    "label": "Int8",
    "group": "object",
    "topic": "object",
    "source": "object",
    "context": "str",
    "key": "str",
    "linked_group": "str",
    "overlapping": "bool",
}
# For the other graders a cell such as [1, 2] is text: an interval, say.
STRUCTURED_REFERENCES = {"choice", "text", "knights_knaves", "code"}

Row = dict[str, Any]


def load_rows(name: str, settings: DatasetSettings, seed: int) -> pd.DataFrame:
    """Reads, checks, groups and samples a data set, and returns a table with `COLUMNS`."""
    try:
        maker = RowMaker(settings)
        records = read_records(settings, maker.named_columns(), seed)
        rows = [maker.row(row_id, record) for row_id, record in records]
        _check_ids(rows)
        if settings.scored:
            cells = [(row["origin"], row["score"]) for row in rows]
            for row, score in zip(rows, read_scores(settings.roles["score"], cells), strict=True):
                row["score"] = score
    except InputError as error:
        raise InputError(f"Data set '{name}': {error}") from error
    linked = link_rows(
        [row["prompt"] for row in rows],
        [row["group"] for row in rows],
        [row["context"] for row in rows],
    )
    for row, group, overlapping in zip(rows, *linked, strict=True):
        row |= {"linked_group": group, "overlapping": overlapping}
    if settings.limit and len(rows) > settings.limit:
        rows = _sample_groups(rows, settings.limit, seed)
    columns = COLUMNS | ({"score": "float64"} if settings.scored else {})
    return pd.DataFrame(rows, columns=list(columns), dtype=object).astype(columns)


class RowMaker:
    """Turns records into rows, by one data set's settings."""

    def __init__(self, settings: DatasetSettings) -> None:
        self.settings = settings
        self.roles = settings.roles
        self.grader = settings.effective_grader
        self.labels = Labels(settings)
        self.prompt_template = PromptTemplate(settings)
        self.spellings: dict[tuple[str, str], str] = {}

    def named_columns(self) -> dict[str, str]:
        """Returns each column that must exist, with the setting that names it."""
        settings = self.settings
        key = "`template`" if settings.template else "`message`"
        fields = [
            name for name in self.prompt_template.names if name not in (*self.roles, "prompt")
        ]
        named = {}
        for role, column in self.roles.items():
            if getattr(settings.columns, role):
                named[column] = f"`columns.{role}`"
            elif role != "topic":
                named[column] = f"the preset '{settings.preset}'"
        return named | {name: key for name in fields if name not in named}

    def row(self, row_id: str, record: Record) -> Row:
        """Makes one record's row, without the columns that depend on other rows."""
        earlier, prompt, response = self._exchange(record)

        def lookup(name: str) -> str:
            return prompt if name == "prompt" else record.passages(self.roles.get(name, name))

        context = [*earlier, *self._cells_shown(record)]
        row = {
            "id": row_id,
            "origin": record.origin,
            "prompt": prompt,
            "messages": as_text(self.prompt_template.messages(earlier, lookup)),
            "text": self.prompt_template.text(lookup),
            "fields": json.dumps(self.prompt_template.fields(lookup)),
            "response": response,
            "reference": self._reference(record),
            "label": self.labels.of(record),
            "score": record.text(self.roles["score"]) if "score" in self.roles else None,
            "group": self._name(record, "group"),
            "topic": self._name(record, "topic"),
            "source": self._name(record, "source"),
            "context": as_text(context),
        }
        record.check_characters("".join(cell for cell in row.values() if isinstance(cell, str)))
        texts = [prompt, *sorted(part["content"] for part in context), response]
        return row | {"key": row_key(self.labels.column, texts)}

    def _cells_shown(self, record: Record) -> Iterator[Turn]:
        """Each passage of the context, and of the other cells that the prompt template names."""
        context = self.roles.get("context")
        names = [name for name in self.prompt_template.names if name != "prompt"]
        columns = [context, *(self.roles.get(name, name) for name in names)]
        for column in filter(None, dict.fromkeys(columns)):
            cell = record.structure(column)
            passages = cell if isinstance(cell, list) else [record.get(column)]
            role = "context" if column == context else "field"
            yield from ({"role": role, "content": text} for text in map(as_text, passages) if text)

    def _exchange(self, record: Record) -> tuple[list[Turn], str, str | None]:
        """The turns before the prompt, the prompt, and the response."""
        column = self.roles.get("messages") or self.roles["prompt"]
        if "messages" in self.roles:
            (*earlier, last), reply = read_chat(record, column)
            prompt = last["content"]
        else:
            earlier, prompt, reply = [], record.text(column), None
        if not prompt.strip():
            raise record.fault(f"the prompt '{column}' is empty. Fill it in, or remove the row.")
        if not self.settings.has_response:
            return earlier, prompt, None
        if "response" in self.roles:
            return earlier, prompt, record.text(self.roles["response"])
        if reply is None:
            raise record.fault(
                f"'{column}' does not end in an assistant turn. Name a `response` column, or set "
                "`answers: generate` with a grader to have the model answer."
            )
        return earlier, prompt, reply

    def _reference(self, record: Record) -> str | None:
        if "reference" not in self.roles:
            return None
        value = record.get(self.roles["reference"])
        if self.grader and self.grader.name in STRUCTURED_REFERENCES:
            value = record.structure(self.roles["reference"])
        if not isinstance(value, list | dict):
            value = as_text(value).strip()
        if value:
            return json.dumps(value, ensure_ascii=False, default=str)
        if self.grader:
            raise record.fault(
                f"the reference '{self.roles['reference']}' is empty, so the row cannot be "
                "graded. Fill it in, or remove the row."
            )
        return None

    def _name(self, record: Record, role: str) -> str | None:
        """The first spelling seen, since `Doc 1` and `doc 1` apart could leak across folds."""
        name = record.text(self.roles[role]).strip() if role in self.roles else ""
        return self.spellings.setdefault((role, keyword(name)), name) if name else None


def _check_ids(rows: list[Row]) -> None:
    first: dict[str, Row] = {}
    for row in rows:
        if (earlier := first.setdefault(row["id"], row)) is not row:
            raise InputError(
                f"{row['origin']}: the id '{row['id']}' is also that of {earlier['origin']}. "
                "Make the ids unique, or name that column as `group` in place of `id`."
            )


def _sample_groups(rows: list[Row], limit: int, seed: int) -> list[Row]:
    """Whole groups in a seeded order while they fit; the smallest if none does."""
    groups = [row["linked_group"] for row in rows]
    sizes = Counter(groups)
    order = sorted(sizes, key=lambda group: hashlib.sha256(f"{seed}:{group}".encode()).digest())
    chosen, room = set(), limit
    for group in order:
        if sizes[group] <= room:
            chosen.add(group)
            room -= sizes[group]
    chosen = chosen or {min(order, key=sizes.__getitem__)}
    return [row for row, group in zip(rows, groups, strict=True) if group in chosen]
