"""Which quantised checkpoints can run here, and whether their weights stay small in memory."""

from copy import deepcopy
from typing import Any

from transformers import PreTrainedConfig
from transformers.quantizers.auto import AutoHfQuantizer

from beliefprobe.core.errors import InputError
from beliefprobe.lm.hub_code import no_hub_code

# Run by packages that the user installs.
KEPT_SMALL = ("bitsandbytes", "awq", "gptq")
# transformers runs these with kernels from the hub, or else widens them to the model's `dtype`.
WIDENED = ("mxfp4", "fp8", "compressed-tensors")


def stays_quantised(config: PreTrainedConfig) -> bool:
    """Says whether the weights keep their quantised size in memory."""
    return _method(config) in KEPT_SMALL


def widen_on_loading(config: PreTrainedConfig) -> None:
    """Changes `config` so that the weights are dequantised, if its method is one of `WIDENED`."""
    if _method(config) in WIDENED:
        _settings(config)["dequantize"] = True


def check_quantisation(config: PreTrainedConfig) -> None:
    """Refuses a method that is not supported, or whose package is not installed."""
    if not (method := _method(config)):
        return
    if method not in KEPT_SMALL + WIDENED:
        raise InputError(
            f"It is quantised with {method}, which cannot be run. Use its unquantised release, or "
            f"one made with {', '.join(KEPT_SMALL + WIDENED)}."
        )
    config = deepcopy(config)
    widen_on_loading(config)
    try:
        with no_hub_code():
            quantiser = AutoHfQuantizer.from_config(_settings(config), pre_quantized=True)
            quantiser.validate_environment(device_map=None)
    except (ImportError, RuntimeError, ValueError) as error:
        needed = "optimum gptqmodel" if method == "gptq" else method.replace("awq", "gptqmodel")
        raise InputError(
            f"It is quantised with {method}, and transformers says: {error} Run "
            f"`pip install {needed}`, or use its unquantised release."
        ) from error


def _settings(config: PreTrainedConfig) -> dict[str, Any]:
    holders = (config, config.get_text_config())
    stated = (getattr(holder, "quantization_config", None) for holder in holders)
    return next(filter(None, stated), {})


def _method(config: PreTrainedConfig) -> str | None:
    settings = _settings(config)
    if settings.get("load_in_4bit") or settings.get("load_in_8bit"):
        return "bitsandbytes"
    # MLX's checkpoints, for one, name no method.
    return settings.get("quant_method", "an unnamed method") if settings else None
