"""A sparse autoencoder, from the files that SAELens saves."""

from typing import NamedTuple

import numpy as np
import torch
from jaxtyping import Float
from safetensors.torch import load_file
from scipy import sparse
from torch import Tensor

from beliefprobe.experiments.baselines.specs import SaeCheckpoint

ACTIVATIONS_AT_ONCE = 2**24
LAYER_NORM_EPSILON = 1e-5


class Encoded(NamedTuple):
    """Each row's features, and the share of the states' variance that they reconstruct."""

    features: sparse.csr_array
    reconstructed: float


class Autoencoder:
    """A standard, gated, JumpReLU or top-k sparse autoencoder, as SAELens runs it."""

    def __init__(self, checkpoint: SaeCheckpoint) -> None:
        self.encoding = checkpoint.encoding
        saved = load_file(checkpoint.weights_file)
        self.weights = {name: tensor.float() for name, tensor in saved.items()}
        rescaled = self.encoding.rescale_acts_by_decoder_norm
        self.gains = self.weights["W_dec"].norm(dim=1) if rescaled else torch.ones(1)

    def encode(self, states: Float[np.ndarray, "row hidden"]) -> Encoded:
        """Encodes the states in batches, and measures how well they are reconstructed."""
        inputs = self._normalised(torch.from_numpy(states).float())
        pieces, error = [], 0.0
        for batch in inputs.split(max(1, ACTIVATIONS_AT_ONCE // len(self.weights["W_dec"]))):
            features = self._features(batch)
            rebuilt = features / self.gains @ self.weights["W_dec"] + self.weights["b_dec"]
            error += float((rebuilt - batch).square().sum())
            pieces.append(sparse.csr_array(features.numpy()))
        spread = float((inputs - inputs.mean(0)).square().sum())
        return Encoded(sparse.vstack(pieces, "csr"), 1 - error / spread if spread else 0.0)

    def _normalised(self, states: Tensor) -> Tensor:
        if self.encoding.normalize_activations == "constant_norm_rescale":
            return states * states.shape[1] ** 0.5 / states.norm(dim=1, keepdim=True)
        if self.encoding.normalize_activations == "layer_norm":
            centred = states - states.mean(1, keepdim=True)
            return centred / (centred.std(1, keepdim=True) + LAYER_NORM_EPSILON)
        return states

    def _features(self, inputs: Tensor) -> Tensor:
        weights, encoding = self.weights, self.encoding
        if encoding.apply_b_dec_to_input:
            inputs = inputs - weights["b_dec"]
        projected = inputs @ weights["W_enc"]
        if encoding.architecture == "gated":
            magnitudes = (projected * weights["r_mag"].exp() + weights["b_mag"]).relu()
            return magnitudes * (projected + weights["b_gate"] > 0)
        activations = (projected + weights["b_enc"]) * self.gains
        if encoding.k:
            largest = activations.topk(encoding.k)
            activations = torch.zeros_like(activations).scatter_(1, largest.indices, largest.values)
        elif encoding.architecture == "jumprelu":
            activations = activations * (activations > weights["threshold"])
        return activations.relu()
