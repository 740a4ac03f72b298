"""A sparse autoencoder, from the files that SAELens saves."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from jaxtyping import Float
from safetensors.torch import load_file
from scipy import sparse
from torch import Tensor

ACTIVATIONS_AT_ONCE = 2**24
LAYER_NORM_EPSILON = 1e-5


class Autoencoder:
    def __init__(self, about: Mapping[str, Any]) -> None:
        """`about` is what planning made of `cfg.json`."""
        self.about = about
        self.weights = {name: t.float() for name, t in load_file(Path(about["file"])).items()}
        rescaled = about["rescale_acts_by_decoder_norm"]
        self.gains = self.weights["W_dec"].norm(dim=1) if rescaled else torch.ones(1)

    def read(self, states: Float[np.ndarray, "row hidden"]) -> tuple[sparse.csr_array, float]:
        """The features, and the share of the states' variance that they reconstruct."""
        inputs = self._normalised(torch.from_numpy(states).float())
        pieces, error = [], 0.0
        for some in inputs.split(max(1, ACTIVATIONS_AT_ONCE // len(self.weights["W_dec"]))):
            features = self._encode(some)
            rebuilt = features / self.gains @ self.weights["W_dec"] + self.weights["b_dec"]
            error += float((rebuilt - some).square().sum())
            pieces.append(sparse.csr_array(features.numpy()))
        spread = float((inputs - inputs.mean(0)).square().sum())
        return sparse.vstack(pieces, "csr"), 1 - error / spread if spread else 0.0

    def _normalised(self, states: Tensor) -> Tensor:
        if self.about["normalize_activations"] == "constant_norm_rescale":
            return states * states.shape[1] ** 0.5 / states.norm(dim=1, keepdim=True)
        if self.about["normalize_activations"] == "layer_norm":
            centred = states - states.mean(1, keepdim=True)
            return centred / (centred.std(1, keepdim=True) + LAYER_NORM_EPSILON)
        return states

    def _encode(self, inputs: Tensor) -> Tensor:
        weights, kind = self.weights, self.about["architecture"]
        drive = (inputs - weights["b_dec"] * self.about["apply_b_dec_to_input"]) @ weights["W_enc"]
        if kind == "gated":
            sizes = (drive * weights["r_mag"].exp() + weights["b_mag"]).relu()
            return sizes * (drive + weights["b_gate"] > 0)
        drive = (drive + weights["b_enc"]) * self.gains
        if kind == "topk":
            drive = torch.zeros_like(drive).scatter_(1, *drive.topk(self.about["k"])[::-1])
        elif kind == "jumprelu":
            drive = drive * (drive > weights["threshold"])
        return drive.relu()
