"""A language model with a linear head on the mean state of one layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from jaxtyping import Float
from safetensors.torch import load_file, save_file
from torch import Tensor

from beliefprobe.core.atomic import writing
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.model import LanguageModel

HEAD = "head.safetensors"


@dataclass(frozen=True)
class Head:
    """A linear head: score = unit ((state - centre) / scale · weight + bias).

    States and scores are standardised, so that no learning rate depends on their units.
    """

    layer: int
    centre: Float[Tensor, " hidden"]
    scale: Float[Tensor, " hidden"]
    weight: Float[Tensor, " hidden"]
    bias: Float[Tensor, ""]
    unit: Float[Tensor, ""]

    def __call__(self, states: Float[Tensor, "text hidden"]) -> Float[Tensor, " text"]:
        standard = (states.cpu() - self.centre) / self.scale
        return self.unit * ((standard * self.weight).sum(-1) + self.bias)

    def save(self, folder: Path) -> None:
        """Writes the head into `folder`."""
        tensors = {name: torch.as_tensor(value).detach() for name, value in vars(self).items()}
        with writing(folder / HEAD) as draft:
            save_file(tensors, draft)

    @classmethod
    def load(cls, folder: Path) -> "Head":
        """Reads the head that `save` wrote into `folder`."""
        tensors = load_file(folder / HEAD)
        return cls(int(tensors.pop("layer")), **tensors)


def predictions(
    lm: LanguageModel, head: Head, texts: Sequence[Text]
) -> Iterator[tuple[int, float]]:
    """Yields each text's number and predicted score, in the order in which they are computed."""
    for row, states in capture(lm, texts, [head.layer]):
        yield row, head(torch.from_numpy(states[0])).item()


def predict(lm: LanguageModel, head: Head, texts: Sequence[Text]) -> Float[np.ndarray, " text"]:
    """Returns the predicted scores in the order of `texts`."""
    return np.array([score for _, score in sorted(predictions(lm, head, texts))], dtype=float)
