"""Where a model's files are: in a folder, on the hub, or in the hub's cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors as hub_errors

from beliefprobe.core.errors import InputError
from beliefprobe.lm import adapter
from beliefprobe.lm.adapter import Base, base_of

WEIGHT_FILES = ["*.safetensors", "pytorch_model*.bin"]
SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken"]
# Exports in subfolders, and Mistral's second copy of its weights.
UNWANTED_FILES = ["*/*", "consolidated*"]


def fetch_config(source: str, revision: str | None) -> tuple[Path, str | None]:
    """Returns the folder that holds the model's config.json, and its hub commit if it has one."""
    if Path(source).is_dir():
        return Path(source), None
    with _explained(source):
        try:
            folder = Path(hub.hf_hub_download(source, "config.json", revision=revision)).parent
        except hub_errors.RemoteEntryNotFoundError:
            folder = Path(hub.hf_hub_download(source, adapter.CONFIG, revision=revision)).parent
    if base_of(folder):
        raise InputError(
            f"'{source}' is an adapter. Download it with `hf download {source} --local-dir DIR`, "
            "and give that folder."
        )
    return folder, folder.name


def stored_bytes(source: str, revision: str | None) -> int:
    """Returns the size of the model's weight files, which need not have been downloaded."""
    folder, commit = fetch_config(source, revision)
    if not commit or has_weights(folder):
        return sum(file.stat().st_size for file in weight_files(folder))
    with _explained(source):
        sizes = (
            sum(file.file_size for file in _download(source, commit, [pattern], dry_run=True))
            for pattern in WEIGHT_FILES
        )
        return next(filter(None, sizes), 0)


def fetch(source: str, revision: str | None) -> Path:
    """Returns the folder that holds the model's weights and tokenizer, downloaded if need be."""
    if Path(source).is_dir():
        if base := base_of(Path(source)):
            fetch(*base)
        return Path(source).resolve()
    with _explained(source):
        for pattern in WEIGHT_FILES:
            folder = _download(source, revision, [*SMALL_FILES, pattern])
            if has_weights(Path(folder)):
                break
    return Path(folder)


def base_folder(base: Base) -> Path:
    """Returns where `fetch` has put an adapter's base model. It needs no network."""
    if Path(base.source).is_dir():
        return Path(base.source)
    found = hub.try_to_load_from_cache(base.source, "config.json", revision=base.revision)
    if not isinstance(found, str):
        raise InputError(f"'{base.source}' is not on this machine. On a cluster, share HF_HOME.")
    return Path(found).parent


def checkpoint_folder(folder: Path) -> Path:
    """Returns the folder itself, or for an adapter that of the model under it."""
    base = base_of(folder)
    return checkpoint_folder(base_folder(base)) if base else folder


def tokenizer_folder(folder: Path) -> Path:
    """Returns the folder itself, or for an adapter that brings no tokenizer that of its base."""
    base = base_of(folder)
    brings_one = any(folder.glob("tokenizer*"))
    return tokenizer_folder(base_folder(base)) if base and not brings_one else folder


def weight_files(folder: Path) -> list[Path]:
    """Lists the files that transformers would read the weights from."""
    kinds = (
        [file for file in folder.glob(pattern) if not file.match(UNWANTED_FILES[-1])]
        for pattern in WEIGHT_FILES
    )
    return next(filter(None, kinds), [])


def has_weights(folder: Path) -> bool:
    """Says whether the folder holds weights that transformers can read."""
    return bool(weight_files(folder))


def _download(source: str, revision: str | None, patterns: list[str], **options: Any) -> Any:
    return hub.snapshot_download(
        source,
        revision=revision,
        allow_patterns=patterns,
        ignore_patterns=UNWANTED_FILES,
        **options,
    )


@contextmanager
def _explained(source: str) -> Iterator[None]:
    try:
        yield
    except hub_errors.GatedRepoError as error:
        raise InputError(
            f"The model '{source}' is gated. Accept its licence at "
            f"https://huggingface.co/{source}, then run `hf auth login` or set HF_TOKEN."
        ) from error
    except hub_errors.RevisionNotFoundError as error:
        raise InputError(f"The model '{source}' has no such `revision`.") from error
    except (
        hub_errors.HFValidationError,
        hub_errors.HfHubHTTPError,
        hub_errors.EntryNotFoundError,
    ) as error:
        raise InputError(
            f"The model '{source}' is neither a local folder nor a hub model that can be read from "
            "here. Check its spelling and the network; a private or gated model needs "
            "`hf auth login`."
        ) from error
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"The model '{source}' cannot be read: {reason}") from error
