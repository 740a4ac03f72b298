"""What planning must know of a model, and whether it can run, without reading its weights."""

from typing import Any

from beliefprobe.core.errors import InputError
from beliefprobe.lm.adapter import base_of
from beliefprobe.lm.checkpoint import auto_class, build, context_length, read_config
from beliefprobe.lm.choose_path import miniature_check
from beliefprobe.lm.quantisation import check_quantisation, stays_quantised
from beliefprobe.lm.source import fetch_config, stored_bytes


def describe(source: str, revision: str | None) -> dict[str, Any]:
    """Gives the model's shape and size, and refuses a model that could not be studied."""
    folder, commit = fetch_config(source, revision)
    if base := base_of(folder):
        try:
            return describe(*base) | {"revision": None}
        except InputError as error:
            raise InputError(f"The base of the adapter {source}: {error}") from error
    try:
        config = read_config(folder)
        auto_class(config)
        check_quantisation(config)
        miniature_check(config)
        quantised = stays_quantised(config)
        parameters = build(config, "meta").num_parameters()
    except InputError as error:
        raise InputError(f"The model '{source}': {error}") from error
    except ImportError as error:
        reason = " ".join(str(error).split())
        raise InputError(f"The model '{source}' needs another package. {reason}") from error
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(f"transformers cannot load '{source}': {reason}") from error
    text = config.get_text_config()
    return {
        "revision": commit,
        "architecture": config.model_type,
        "layers": text.num_hidden_layers,
        "width": text.hidden_size,
        "context": context_length(config),
        "parameters": parameters,
        "quantised_bytes": stored_bytes(source, commit) if quantised else None,
    }
