"""Turns new rows into prompts and tokens, exactly as a detector's training rows were."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any

from beliefprobe.config.dataset import Columns, DatasetSettings, Shot
from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import Layout
from beliefprobe.data.chats import read_chat
from beliefprobe.data.prompt_template import PromptTemplate, default_message
from beliefprobe.data.records import Record, as_structure
from beliefprobe.data.rows import RowMaker
from beliefprobe.lm.tokens import Encoder

READ_ROLES = ("prompt", "messages", "context", "response")


def describe_template(settings: DatasetSettings, when: str) -> dict[str, Any]:
    """Returns the prompt template that a detector saves: no path, label or grader."""
    parsed, template = PromptTemplate(settings), settings.template
    columns = {
        role: column
        for role, column in settings.roles.items()
        if role in READ_ROLES or role in parsed.names
    }
    if settings.generates and when == "after" and "prompt" in columns:
        columns["response"] = "response"
    if settings.generates and template and not parsed.names_response:
        template += "{response}"
    return {
        "columns": columns,
        "system": settings.system,
        "few_shot": [shot.model_dump() for shot in settings.few_shot],
        "message": settings.message or default_message(settings),
        "template": template,
        "own_answers": settings.generates,
        "has_response": settings.has_response,
        "preset": settings.preset,
        "answers": settings.answers,
    }


class RowFormat:
    """The columns that a detector reads from a row, and the prompt template that they fill."""

    def __init__(self, template: dict[str, Any], when: str) -> None:
        self.template, self.after = template, when == "after"
        self.maker = RowMaker(
            DatasetSettings.model_construct(
                columns=Columns(**template["columns"]),
                few_shot=[Shot(**shot) for shot in template["few_shot"]],
                answers=None if self.after else "generate",
                **{key: template[key] for key in ("system", "message", "template")},
            )
        )
        named = {name: name for name in self.maker.named_columns()}
        self.aliases = named | {column: role for role, column in template["columns"].items()}
        """Each column that is read, and the name of its role, which serves too."""
        self.optional = set() if self.after else {template["columns"].get("response")}
        self.prompt_role = "messages" if "messages" in template["columns"] else "prompt"

    def lacking(self, record: Record) -> list[str]:
        """Lists the columns that are needed and that the record lacks."""
        return [
            column
            for column, role in self.aliases.items()
            if not (record.has(column) or record.has(role) or column in self.optional)
        ]

    def name_in(self, record: Record, role: str) -> str:
        """Returns the name under which a record holds a role: the training data's, if it has it."""
        column = self.template["columns"][role]
        return role if record.has(role) and not record.has(column) else column

    def with_response(self, record: Record, response: Any) -> Record:
        """Puts a response in place of any that the record holds."""
        if column := self.template["columns"].get("response"):
            return Record(record.origin, record.cells | {column: response})
        if not (self.after and self.prompt_role == "messages"):
            return record
        record.need(column := self.name_in(record, "messages"))
        reply = {"role": "assistant", "content": "" if response is None else response}
        turns = [*read_chat(record, column)[0], reply]
        return Record(record.origin, record.cells | {column: turns})

    def layout(
        self, record: Record, encoder: Encoder, context: int | None, is_blank: Callable[[str], bool]
    ) -> Layout:
        """Tokenises a row. A blank response gets no tokens."""
        for column in self.lacking(record):
            record.need(column)
        renamed = {
            column: record.get(role)
            for column, role in self.aliases.items()
            if not record.has(column)
        }
        row = self.maker.row("", Record(record.origin, record.cells | renamed))
        asked = row["prompt"], as_structure(row["messages"]), row["text"]
        encode = partial(encoder.encode, *asked, fields=json.loads(row["fields"]))
        response = row["response"] if self.after and not is_blank(row["response"]) else None
        # A given response, even an empty one, follows an empty thought. The model's own did not.
        if response is None and self.template["has_response"]:
            response = ""
        try:
            if response and self.template["own_answers"] and row["text"] is not None:
                # The model went straight on from the template, with no space between.
                tokens = encoder.continuation(row["text"], response)
                layout = encoder.with_response(encode(None), tokens, None)
            else:
                layout = encode(response)
        except InputError as error:
            raise record.fault(str(error)) from error
        if context and (length := len(layout.token_ids)) > context:
            raise record.fault(f"it has {length} tokens, and the model's context holds {context}.")
        return layout
