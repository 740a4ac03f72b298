"""Reads a data set once, and keeps its rows under names that depend on their content alone."""

import hashlib
from pathlib import Path
from typing import Any

import pandas as pd

from beliefprobe.config.dataset import DatasetSettings
from beliefprobe.core.atomic import write_json, writing
from beliefprobe.core.errors import InputError
from beliefprobe.data.rows import load_rows
from beliefprobe.engine.keys import file_digest
from beliefprobe.engine.receipts import write_receipt

READ_BY_THE_MODEL = ["prompt", "messages", "text", "fields", "response"]


def resolve(
    work: Path, folder: str, name: str, settings: dict[str, Any], seed: int, files: dict[str, str]
) -> None:
    """Reads the data set, and saves its rows and the facts that planning needs."""
    rows = load_rows(name, DatasetSettings.model_validate(settings), seed)
    for path, content in files.items():
        if file_digest(Path(path).expanduser()) != content:
            raise InputError(f"{path} changed while it was read. Start the run again.")
    texts = rows.text.fillna(rows.messages) + rows.response.fillna("")
    facts = {
        "rows": len(rows),
        "groups": rows.linked_group.nunique(),
        "characters": int(texts.str.len().sum()),
        "texts": _keep(work, rows[READ_BY_THE_MODEL]),
        "table": _keep(work, rows),
        "files": files,
    }
    write_json(work / folder / "facts.json", facts)


def _keep(work: Path, rows: pd.DataFrame) -> str:
    content = hashlib.sha256()
    for row in rows.itertuples(index=False, name=None):
        content.update(ascii(row).encode())
    folder = f"rows/{content.hexdigest()[:16]}"
    with writing(work / folder / "rows.parquet") as draft:
        rows.to_parquet(draft, index=False)
    write_receipt(work / folder)
    return folder
