"""Whether texts leave one subspace for another, and at which token."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from beliefprobe.stats.intervals import LEVEL, Estimate, mean_interval

MIN_TEXTS = 10
# One token is no phase, and the last of a prompt fits the basis made from it by construction.
MIN_TOKENS = 3


@dataclass(frozen=True)
class Switch:
    """The step in the difference between two subspaces' fits, along the tokens."""

    token: int
    """The first column after the step that best fits the mean difference."""
    before: Estimate
    after: Estimate
    """Of each text's median difference on that side, widened for the number of steps tried."""
    sharpness: float
    """The share of the rise that falls between the two tokens at the step."""

    @property
    def found(self) -> bool:
        """Says whether the difference is clearly negative before the step and positive after."""
        return bool(self.before.high < 0 < self.after.low)


def find_switch(difference: Float[np.ndarray, "text token"]) -> Switch | None:
    """Finds the step in the fit to the second subspace less that to the first.

    `difference` is NaN outside a text.

    The result is None where too few texts or tokens are left to tell.
    """
    tokens = np.flatnonzero(np.isfinite(difference).sum(0) >= MIN_TEXTS)
    steps = range(MIN_TOKENS, len(tokens) - MIN_TOKENS + 1)
    if not steps:
        return None
    difference = difference[:, tokens]
    curve = np.nanmean(difference, 0)
    rises = {step: curve[step:].mean() - curve[:step].mean() for step in steps}
    step = max(steps, key=lambda step: rises[step] * np.sqrt(step * (len(curve) - step)))
    level = 1 - (1 - LEVEL) / len(steps)
    before, after = (
        mean_interval(_medians(side), level) for side in np.split(difference, [step], axis=1)
    )
    sharpness = (curve[step] - curve[step - 1]) / rises[step] if rises[step] > 0 else np.nan
    return Switch(int(tokens[step]), before, after, float(sharpness))


def _medians(difference: Float[np.ndarray, "text token"]) -> Float[np.ndarray, " text"]:
    """Of the texts that have a token here."""
    present = np.isfinite(difference).any(1)
    return np.nanmedian(difference[present], 1)
