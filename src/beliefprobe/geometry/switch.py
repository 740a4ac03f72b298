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
    token: int
    """The first column after the step that best fits the mean lead."""
    before: Estimate
    after: Estimate
    """Of each text's median lead on that side, widened for the number of steps tried."""
    sharpness: float
    """The share of the rise that falls between the two tokens at the step."""

    @property
    def found(self) -> bool:
        return bool(self.before.high < 0 < self.after.low)


def find_switch(lead: Float[np.ndarray, "text token"]) -> Switch | None:
    """`lead` is the fit to the second subspace less that to the first, and NaN outside a text.

    None where too few texts or tokens are left to tell.
    """
    tokens = np.flatnonzero(np.isfinite(lead).sum(0) >= MIN_TEXTS)
    steps = range(MIN_TOKENS, len(tokens) - MIN_TOKENS + 1)
    if not steps:
        return None
    lead = lead[:, tokens]
    curve = np.nanmean(lead, 0)
    rises = {step: curve[step:].mean() - curve[:step].mean() for step in steps}
    step = max(steps, key=lambda step: rises[step] * np.sqrt(step * (len(curve) - step)))
    before, after = (
        mean_interval(np.nanmedian(side[np.isfinite(side).any(1)], 1), 1 - (1 - LEVEL) / len(steps))
        for side in (lead[:, :step], lead[:, step:])
    )
    sharpness = (curve[step] - curve[step - 1]) / rises[step] if rises[step] > 0 else np.nan
    return Switch(int(tokens[step]), before, after, float(sharpness))
