"""Fetches and checks the entailment model before any job runs."""

from pathlib import Path

from beliefprobe.core.atomic import write_json
from beliefprobe.core.errors import InputError
from beliefprobe.engine.keys import folder_fingerprint
from beliefprobe.lm.entailment import entailment_label
from beliefprobe.lm.source import fetch, has_weights


def resolve(work: Path, folder: str, source: str) -> None:
    """Fetches the model, and writes where it lies to `facts.json` in the work folder's `folder`."""
    try:
        files = fetch(source, None)
        entailment_label(files)
        if not has_weights(files):
            raise InputError("it has no safetensors or PyTorch weights.")
    except InputError as error:
        raise InputError(f"baselines.nli: '{source}' is not usable: {error}") from error
    # A hub model's folder is named after its commit.
    content = folder_fingerprint(files) if Path(source).is_dir() else None
    write_json(work / folder / "facts.json", {"folder": str(files), "content": content})
