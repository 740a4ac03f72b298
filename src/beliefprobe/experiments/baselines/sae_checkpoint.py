"""Checks a user's SAE against its model, from `cfg.json` and the weights' header alone."""

import json
import re
from pathlib import Path
from typing import Any

from beliefprobe.config.layers import choose_layers
from beliefprobe.core.errors import InputError, suggest
from beliefprobe.engine.keys import folder_fingerprint
from beliefprobe.experiments.baselines.settings import SaeSettings
from beliefprobe.experiments.baselines.specs import SaeCheckpoint, SaeEncoding
from beliefprobe.pipeline.model_facts import ModelFacts

CONFIG, WEIGHTS = "cfg.json", "sae_weights.safetensors"
VECTORS = {
    "standard": ["b_enc"],
    "topk": ["b_enc"],
    "jumprelu": ["b_enc", "threshold"],
    "gated": ["b_gate", "b_mag", "r_mag"],
}
NORMALISATIONS = ["none", "constant_norm_rescale", "layer_norm"]
# TransformerLens' names of the residual stream, and transformers' names of a block.
HOOK = re.compile(
    r"blocks\.(?P<lens_block>\d+)\.hook_resid_(?P<side>pre|post)"
    r"|(?:\w+\.)*(?:layers|h)\.(?P<block>\d+)"
)


def describe_sae(
    given: SaeSettings, model: str, facts: ModelFacts, stored: list[int]
) -> SaeCheckpoint:
    """Checks an SAE against the model and its stored layers, and returns what a job needs of it."""
    key, folder = f"baselines.sae.{model}", given.path.expanduser()
    try:
        config = _read_config(folder / CONFIG)
        encoding = _encoding(config)
        _check_weights(folder / WEIGHTS, encoding, facts.width)
        layer = _hooked_layer(config) if given.layer is None else given.layer
    except InputError as error:
        raise InputError(f"{key}: {error}") from None
    choose_layers([layer], facts.layers, key, model)
    if layer not in stored:
        raise InputError(f"{key}: the SAE reads layer {layer}, so add that to `layers`.")
    return SaeCheckpoint(
        encoding=encoding,
        layer=layer,
        weights_file=str((folder / WEIGHTS).absolute()),
        content=folder_fingerprint(folder),
    )


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{path}: {error.strerror}. `path` is a folder with {CONFIG} and {WEIGHTS}."
        ) from None
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold one JSON object.")
    # SAELens 6 moved the hook's name under `metadata`, and `k` to the top.
    return (config.get("activation_fn_kwargs") or {}) | config | (config.get("metadata") or {})


def _encoding(config: dict[str, Any]) -> SaeEncoding:
    kind = config.get("architecture", "standard")
    activation = config.get("activation_fn_str") or config.get("activation_fn") or "relu"
    if kind not in VECTORS:
        raise InputError(f"the architecture '{kind}' is unknown. {suggest(str(kind), VECTORS)}")
    if activation not in ("relu", "topk"):
        raise InputError(f"the activation '{activation}' is neither relu nor topk.")
    kind = "topk" if activation == "topk" else kind
    if (normalisation := config.get("normalize_activations") or "none") not in NORMALISATIONS:
        raise InputError(
            f"`normalize_activations` is {normalisation}, whose factor is not in the files. Fold "
            "it into the weights with SAELens' `fold_activation_norm_scaling_factor`."
        )
    k = config.get("k")
    return SaeEncoding(
        architecture=kind,
        # A `k` that is no whole number counts as missing, which `_check_weights` refuses.
        k=k if kind == "topk" and type(k) is int else None,
        normalize_activations=normalisation,
        apply_b_dec_to_input=bool(config.get("apply_b_dec_to_input", True)),
        rescale_acts_by_decoder_norm=bool(config.get("rescale_acts_by_decoder_norm")),
    )


def _check_weights(path: Path, encoding: SaeEncoding, width: int) -> None:
    from safetensors import SafetensorError, safe_open

    try:
        file = safe_open(path, "numpy")
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path} is not a readable safetensors file ({error}).") from None
    names, vectors = file.keys(), VECTORS[encoding.architecture]
    shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
    count = (shapes.get("W_enc") or (0,))[-1]
    wanted = {"W_enc": (width, count), "W_dec": (count, width), "b_dec": (width,)}
    for name, shape in (wanted | dict.fromkeys(vectors, (count,))).items():
        if name not in shapes:
            raise InputError(f"{path} has no '{name}'. Save the SAE for inference.")
        if shapes[name] != shape:
            raise InputError(
                f"'{name}' has shape {shapes[name]}, and a model of width {width} needs {shape}."
            )
    if encoding.architecture == "topk" and not 0 < (encoding.k or 0) <= count:
        raise InputError(f"a top-k SAE needs a `k` from 1 to {count} in its {CONFIG}.")


def _hooked_layer(config: dict[str, Any]) -> int:
    hook = config.get("hook_name") or config.get("hook_point")
    if not (found := HOOK.fullmatch(str(hook))):
        raise InputError(
            f"its hook, {hook}, is not known to be the residual stream between blocks, which is "
            "all that is stored. If it is, give `layer`."
        )
    block = int(found["lens_block"] or found["block"])
    # What enters a block is what the one before it put out.
    return block - 1 if found["side"] == "pre" else block
