"""Whether a folder is a LoRA adapter, and of which model. Planning asks too, so it stays light."""

from pathlib import Path
from typing import NamedTuple

from beliefprobe.core.atomic import read_json
from beliefprobe.core.errors import InputError

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


class Base(NamedTuple):
    """The model that an adapter adapts: its folder or hub name, and its revision."""

    source: str
    revision: str | None


def base_of(folder: Path) -> Base | None:
    """Returns the base of the adapter in `folder`, or None if the folder holds a whole model."""
    if not (path := folder / CONFIG).is_file():
        return None
    try:
        config = read_json(path)
    except ValueError as error:
        raise InputError(f"{path} is not JSON: {error}.") from None
    if not (isinstance(config, dict) and config.get("peft_type") == "LORA"):
        raise InputError(f"{path}: only LoRA adapters can be read. Merge this one into its base.")
    source = config.get("base_model_name_or_path")
    if not source or Path(source).resolve() == folder.resolve():
        raise InputError(f"{path}: `base_model_name_or_path` must name the model that it adapts.")
    if not (folder / WEIGHTS).is_file():
        raise InputError(f"The adapter {folder} has no {WEIGHTS}.")
    return Base(source, config.get("revision"))
