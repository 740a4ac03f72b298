"""Pins a model to a commit or to its files' content, and tells jobs where those files are."""

from pathlib import Path

from beliefprobe.core.atomic import read_json, write_json
from beliefprobe.core.errors import InputError
from beliefprobe.engine.keys import digest, file_digest, folder_files, folder_fingerprint
from beliefprobe.lm.adapter import base_of
from beliefprobe.lm.describe import describe
from beliefprobe.lm.source import fetch, fetch_config, has_weights


def resolve(work: Path, folder: str, source: str, revision: str | None) -> None:
    """Saves the facts that planning needs of a model."""
    facts = describe(source, revision)
    identity = _identity(source, facts["revision"])
    write_json(work / folder / "facts.json", facts | {"source": source, "identity": identity})


def locate(work: Path, source: str, revision: str | None, identity: str) -> None:
    """Downloads the model if need be, and notes where its files are."""
    note = _note(work, identity)
    if revision and note.exists() and has_weights(Path(read_json(note)["folder"])):
        return
    folder = fetch(source, revision)
    if not has_weights(folder):
        raise InputError(f"The model '{source}' has no safetensors or PyTorch weights.")
    fingerprint = None if revision else folder_fingerprint(folder)
    write_json(note, {"folder": str(folder), "fingerprint": fingerprint})


def model_folder(work: Path, identity: str) -> Path:
    """Returns the folder that `locate` noted, unless it has changed since."""
    note = read_json(_note(work, identity))
    folder = Path(note["folder"])
    if not folder.is_dir():
        raise InputError(f"{folder} is not on this machine. On a cluster, share HF_HOME.")
    if note["fingerprint"] not in (None, folder_fingerprint(folder)):
        raise InputError(f"{folder} changed during the run. Start the run again.")
    return folder


def _identity(source: str, commit: str | None) -> str:
    if commit:
        return digest(commit)
    files = (path for path in folder_files(Path(source)) if path.suffix != ".md")
    content = {path.name: file_digest(path) for path in files}
    if base := base_of(Path(source)):
        content["/base"] = _identity(base.source, fetch_config(*base)[1])
    return digest(content)


def _note(work: Path, identity: str) -> Path:
    return work / "model" / identity / "location.json"
