"""Where a model's files are, and what its config.json says before any weight is read."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import huggingface_hub as hub
import torch
from huggingface_hub import errors as hub_errors
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedConfig

from beliefprobe.errors import InputError
from beliefprobe.lm.adapter import Base, base_of

SMALL_FILES = ["*.json", "*.txt", "*.model", "*.jinja", "*.tiktoken"]
# Exports in subfolders, and Mistral's second copy of its weights.
UNWANTED_FILES = ["*/*", "consolidated*"]


def describe(source: str, revision: str | None) -> dict[str, Any]:
    """The facts that planning needs, from config.json alone."""
    with _explained(source):
        if Path(source).is_dir():
            folder, commit = Path(source), None
        else:
            folder = Path(hub.hf_hub_download(source, "config.json", revision=revision)).parent
            commit = folder.name
        if base := base_of(folder):
            _check_adapter(source, base)
        if not (folder / "config.json").is_file():
            raise InputError(f"The model folder {source} has no config.json.")
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if config.is_encoder_decoder or _reads_both_ways(config):
            raise InputError(f"'{source}' ({config.model_type}) is not a decoder-only model.")
        with torch.device("meta"):
            skeleton = AutoModelForCausalLM.from_config(config)
    text = config.get_text_config()
    return {
        "revision": commit,
        "architecture": config.model_type,
        "layers": text.num_hidden_layers,
        "width": text.hidden_size,
        "context": context_length(config),
        "parameters": skeleton.num_parameters(),
    }


def context_length(config: PreTrainedConfig) -> int | None:
    text = config.get_text_config()
    stated = (getattr(text, name, None) for name in ("max_position_embeddings", "max_seq_len"))
    return next((length for length in stated if length and length > 0), None)


def fetch(source: str, revision: str | None) -> Path:
    """The folder that holds the model's weights and tokenizer, downloaded if need be."""
    if Path(source).is_dir():
        if base := base_of(Path(source)):
            fetch(*base)
        return Path(source).resolve()
    with _explained(source):
        for weights in ("*.safetensors", "pytorch_model*.bin"):
            folder = hub.snapshot_download(
                source,
                revision=revision,
                allow_patterns=[*SMALL_FILES, weights],
                ignore_patterns=UNWANTED_FILES,
            )
            if has_weights(Path(folder)):
                break
    return Path(folder)


def base_folder(base: Base) -> Path:
    """Where `fetch` has put an adapter's base model. It needs no network."""
    if Path(base.source).is_dir():
        return Path(base.source)
    found = hub.try_to_load_from_cache(base.source, "config.json", revision=base.revision)
    if not isinstance(found, str):
        raise InputError(f"'{base.source}' is not on this machine. On a cluster, share HF_HOME.")
    return Path(found).parent


def has_weights(folder: Path) -> bool:
    return any(folder.glob("*.safetensors")) or any(folder.glob("pytorch_model*.bin"))


def _check_adapter(source: str, base: Base) -> None:
    if not Path(source).is_dir():
        raise InputError(f"'{source}' is an adapter. Download it, and give its folder.")
    if not Path(source, "config.json").is_file():
        raise InputError(
            f"The adapter {source} has no config.json. Copy that file and the tokenizer's files "
            f"into it from its base model, '{base.source}'."
        )
    try:
        describe(*base)
    except InputError as error:
        raise InputError(f"The base of the adapter {source}: {error}") from error


def _reads_both_ways(config: PreTrainedConfig) -> bool:
    return any(name.endswith("ForMaskedLM") for name in config.architectures or ())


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
        raise InputError(f"transformers cannot load '{source}': {reason}") from error
