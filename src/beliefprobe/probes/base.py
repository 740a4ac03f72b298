"""What a probe is given, and what it returns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Int

Setting = dict[str, Any]
Scores = Float[np.ndarray, "setting row"]


@dataclass(frozen=True)
class Training:
    """The rows that a probe is fitted on, and what the fit may use."""

    features: Any
    """(row, feature); a copy that the probe may overwrite."""
    labels: Bool[np.ndarray, " row"]
    groups: Int[np.ndarray, " row"]
    seed: int = 0
    threads: int = 1
    gpu: bool = False


Probe = Callable[[Training, Any, Sequence[Setting]], Scores]
"""Fits each setting on the training rows and scores the test rows; higher means correct."""


def settings_of(grid: dict[str, list[Any]]) -> list[Setting]:
    """Lists every combination of a grid's values."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def paths_along(key: str, settings: Sequence[Setting]) -> Iterator[list[int]]:
    """Groups settings that differ only in `key`, rising in it, so that fits can warm-start."""
    runs: dict[tuple, list[int]] = {}
    for index in sorted(range(len(settings)), key=lambda index: settings[index][key]):
        others = tuple(value for name, value in settings[index].items() if name != key)
        runs.setdefault(others, []).append(index)
    return iter(runs.values())


@dataclass(frozen=True)
class Scaler:
    """Each feature's mean and standard deviation in the training rows."""

    mean: Float[np.ndarray, " feature"]
    scale: Float[np.ndarray, " feature"]

    @classmethod
    def fit_in_place(cls, features: Float[np.ndarray, "row feature"]) -> "Scaler":
        """Standardises `features` in place, and returns the scaler that does the same."""
        mean = features.mean(0, dtype=np.float64).astype(features.dtype)
        features -= mean
        deviation = np.sqrt(np.einsum("rf,rf->f", features, features) / len(features))
        # What is left of a constant feature is rounding noise, which must not be magnified.
        varies = deviation > 1e-6 * np.abs(mean)
        scale = np.where(varies, deviation, np.inf).astype(features.dtype)
        features /= scale
        return cls(mean, scale)

    def apply(self, features: np.ndarray) -> np.ndarray:
        """Returns a standardised copy of other rows."""
        return (features - self.mean) / self.scale

    def to_raw(self, weights: np.ndarray, biases: np.ndarray) -> "Linear":
        """Converts linear functions of standardised activations to ones of raw activations."""
        return Linear(weights / self.scale, biases, self.mean)


@dataclass(frozen=True)
class Linear:
    """Scores (x - centre) · weight + bias; each weight is a normal in raw activation space."""

    weights: Float[np.ndarray, "setting feature"]
    biases: Float[np.ndarray, " setting"]
    centre: Float[np.ndarray, " feature"]

    def __call__(self, features: np.ndarray) -> Scores:
        centred = features - self.centre
        return self.weights.astype(centred.dtype) @ centred.T + self.biases[:, None]


def scoring(fit: Callable[[Training, Sequence[Setting]], Linear]) -> Probe:
    """Turns a function that fits a linear model into a probe."""
    return lambda training, test, settings: fit(training, settings)(test)
