"""The file that the trace job leaves: a few tokens of a sample of texts, at one layer."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from beliefprobe.core.atomic import writing

FILE = "traces.npz"
SAMPLED_TOKENS = 8
QUESTION_SHARES = tuple(range(10, 101, 10))
"""In percent. The prompt's last token, which follows the template's closing words, comes after."""


@dataclass(frozen=True)
class Traces:
    """NaN stands for a token that a text lacks; None for what does not apply."""

    places: Int[np.ndarray, " text"]
    """Among the sample's rows."""
    prompt: Float[np.ndarray, "text window hidden"] | None = None
    """Its last tokens."""
    response: Float[np.ndarray, "text window hidden"] | None = None
    """Its first tokens."""
    copied: Float[np.ndarray, "text window hidden"] | None = None
    """Those of another problem's response, read after this prompt."""
    sampled: Float[np.ndarray, "text token hidden"] | None = None
    """From anywhere in the response, in a random order."""
    cosines: Float[np.ndarray, "text layer share centroid"] | None = None
    """To the wrong and the correct centroid, then to the two of shuffled labels."""

    def save(self, folder: Path) -> None:
        arrays = {name: each for name, each in vars(self).items() if each is not None}
        with writing(folder / FILE) as draft:
            np.savez(draft, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path) -> "Traces":
        with np.load(folder / FILE) as arrays:
            return cls(**arrays)
