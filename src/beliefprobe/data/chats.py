"""A cell that holds a conversation."""

from typing import Any

from beliefprobe.data.records import Record, as_text

Turn = dict[str, str]

SHAREGPT_ROLES = {"human": "user", "gpt": "assistant"}


def read_chat(record: Record, column: str) -> tuple[list[Turn], str | None]:
    """Returns the turns up to the last user turn, and the assistant's reply if there is one."""
    cell = record.structure(column)
    if not (cell and isinstance(cell, list) and all(isinstance(turn, dict) for turn in cell)):
        raise record.fault(
            f"'{column}' must be a list of turns, each with a role and a content. "
            "Give plain text as `prompt` in `columns`."
        )
    turns = [_turn(record, column, turn) for turn in cell]
    record.bounded(column, "".join(turn["content"] for turn in turns))
    reply = turns.pop()["content"] if turns[-1]["role"] == "assistant" else None
    if not turns or turns[-1]["role"] != "user":
        raise record.fault(f"'{column}' must end in a user turn, or in the one reply to it.")
    return turns, reply


def _turn(record: Record, column: str, turn: dict[str, Any]) -> Turn:
    role = as_text(turn.get("role") or turn.get("from")).strip().lower()
    content = turn.get("content", turn.get("value"))
    parts = content if isinstance(content, list) else [content]
    texts = [part.get("text") if isinstance(part, dict) else part for part in parts]
    if not role or None in texts or turn.get("tool_calls"):
        raise record.fault(
            f"a turn of '{column}' lacks a role or a text. Images and tool calls cannot be read: "
            "write them out as text, or remove the row."
        )
    return {"role": SHAREGPT_ROLES.get(role, role), "content": "\n".join(map(as_text, texts))}
