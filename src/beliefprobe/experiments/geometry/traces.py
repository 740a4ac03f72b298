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
CENTROIDS = 4
"""The wrong and the correct one, and then the two of shuffled labels."""


@dataclass(frozen=True)
class Traces:
    """States of single tokens. NaN is a token that a text lacks; None is what does not apply."""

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
    """Of states within the question to the centroids at the prompt's end."""

    def save(self, folder: Path) -> None:
        """Writes the arrays that are present."""
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        with writing(folder / FILE) as draft:
            np.savez(draft, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path) -> "Traces":
        """Reads what `save` wrote."""
        with np.load(folder / FILE) as arrays:
            return cls(**arrays)
