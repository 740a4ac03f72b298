"""A detector's folder: `detector.json` and `detector.safetensors`."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from beliefprobe.core.atomic import read_json, write_json, writing
from beliefprobe.core.errors import InputError
from beliefprobe.detection.scorer import Scorer
from beliefprobe.probes.base import Scaler

FORMAT_VERSION = 1
CARD, ARRAYS = "detector.json", "detector.safetensors"
Card = dict[str, Any]


def save_detector(folder: Path, card: Card, scorer: Scorer | None = None, **more: Any) -> None:
    """Writes a detector's card and arrays.

    Without a scorer, the card's `status` says why there is none.
    """
    if scorer:
        card = card | {"views": scorer.views, "gamma": scorer.gamma, "bias": scorer.bias}
        arrays = vars(scorer.scaler) | {"support": scorer.support, "weights": scorer.weights} | more
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        with writing(folder / ARRAYS) as draft:
            draft.write_bytes(save(contiguous))
    write_json(folder / CARD, {"format_version": FORMAT_VERSION} | card)


def load_detector(folder: Path) -> tuple[Card, Scorer, dict[str, np.ndarray]]:
    """Reads a detector's card, its scorer and all of its arrays."""
    try:
        card = read_json(folder / CARD)
        if card["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder} was saved by a later beliefprobe. Upgrade this one.")
        if card["status"] != "ok" and "views" not in card:
            raise InputError(f"{folder} holds no detector ({card['status']}).")
        arrays = load_file(folder / ARRAYS)
        views = [(position, layer) for position, layer in card["views"]]
        scaler = Scaler(arrays["mean"], arrays["scale"])
        support, weights = arrays["support"], arrays["weights"]
        return card, Scorer(views, scaler, card["gamma"], support, weights, card["bias"]), arrays
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise InputError(
            f"{folder} is not a whole detector folder, such as results/<model>/<dataset>/detector "
            f"({type(error).__name__}: {error})."
        ) from error
