"""Each token's fit to the assessment and the execution basis, both made from other folds.

The assessment basis holds the states at the prompts' ends, and the execution basis those of tokens
in the responses.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.geometry.names import NO_RESPONSES
from beliefprobe.experiments.geometry.pieces import Pieces, no_estimate
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.geometry.gram import Points
from beliefprobe.geometry.subspaces import Subspace, principal_subspace, random_subspace
from beliefprobe.geometry.switch import MIN_TEXTS, find_switch
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.stats.intervals import UNKNOWN, Estimate, columns, columns_with_null, mean_interval

MAX_BASIS_ROWS = 600
VARIANTS = ("uncentred", "equal_rank", "centred")
Basis = tuple[str, str]
"""A variant, and `assessment`, `execution` or `random`."""
Fits = dict[Basis, Float[np.ndarray, "text token"]]
"""Along a window of the prompt, one of its response, and then one of the copied response."""


def measure_trajectories(data: ProbedData, traces: Traces) -> Pieces:
    """Follows each basis's fit across the response's start, and looks for a switch of basis."""
    if traces.prompt is None or traces.sampled is None:
        return no_estimate(NO_RESPONSES, "trajectory", "switch")
    window = traces.prompt.shape[1]
    fits, ranks = _fit_held_out(data, traces, traces.sampled)
    prompt, response, copied = np.split(np.arange(3 * window), 3)
    with_response, with_copy = np.append(prompt, response), np.append(prompt, copied)

    curves = []
    for (variant, basis), fit in fits.items():
        key = {"layer": data.usual_layer, "variant": variant, "basis": basis}
        by_token = fit[:, with_response].T, fit[:, with_copy].T
        for token, real, null in zip(range(-window, window), *by_token, strict=True):
            if (texts := int(np.isfinite(real).sum())) >= MIN_TEXTS:
                means = columns_with_null(_mean(real), _mean(null))
                curves.append(key | {"token": token} | means | {"n": texts})

    switches = []
    for variant in VARIANTS:
        difference = fits[variant, "execution"] - fits[variant, "assessment"]
        sizes = {f"{basis}_rank": ranks[variant, basis] for basis in ("assessment", "execution")}
        for kind, tokens in (("own", with_response), ("copied", with_copy)):
            key = {"layer": data.usual_layer, "variant": variant, "response": kind}
            switches.append(key | sizes | _switch(difference[:, tokens], window))
    return {"trajectory": pd.DataFrame(curves), "switch": pd.DataFrame(switches)}


def _fit_held_out(
    data: ProbedData, traces: Traces, sampled: np.ndarray
) -> tuple[Fits, dict[Basis, int]]:
    """Returns the fits, and each basis's mean rank over the folds."""
    windows = [part for part in (traces.prompt, traces.response, traces.copied) if part is not None]
    length, width = sum(window.shape[1] for window in windows), sampled.shape[2]
    prompt_ends, rng = data.states(data.usual_layer, "prompt_end"), data.rng()
    fits: Fits = defaultdict(lambda: np.full((len(traces.places), length), np.nan))
    ranks = defaultdict(list)
    for held_out in data.split.test_rows().values():
        if not (test := held_out[traces.places]).any():
            continue
        # Every text's first draw comes before any text's second, so long ones do not dominate.
        tokens = sampled.swapaxes(0, 1)[:, ~test].reshape(-1, width)
        subspaces = _subspaces(prompt_ends[~held_out], tokens[np.isfinite(tokens[:, 0])], rng)
        states = np.concatenate([window[test] for window in windows], axis=1).reshape(-1, width)
        for basis, subspace in subspaces.items():
            fits[basis][test] = subspace.share_of(states).reshape(-1, length)
            ranks[basis].append(len(subspace.axes))
    return fits, {basis: round(np.mean(by_fold)) for basis, by_fold in ranks.items()}


def _subspaces(
    prompt_ends: Points, tokens: Points, rng: np.random.Generator
) -> dict[Basis, Subspace]:
    centred = [principal_subspace(points[:MAX_BASIS_ROWS]) for points in (prompt_ends, tokens)]
    uncentred = [subspace.uncentred() for subspace in centred]
    lower_rank, higher_rank = sorted(len(subspace.axes) for subspace in uncentred)
    equal_rank = [subspace.leading(lower_rank) for subspace in uncentred]
    random = random_subspace(higher_rank, prompt_ends.shape[1], rng)
    subspaces = {}
    pairs = (uncentred, equal_rank, centred)
    for variant, (assessment, execution) in zip(VARIANTS, pairs, strict=True):
        rank = max(len(assessment.axes), len(execution.axes))
        subspaces[variant, "assessment"] = assessment
        subspaces[variant, "execution"] = execution
        subspaces[variant, "random"] = Subspace(random.axes[:rank], execution.origin)
    return subspaces


def _mean(fits: np.ndarray) -> Estimate:
    present = fits[np.isfinite(fits)]
    return mean_interval(present) if len(present) >= MIN_TEXTS else UNKNOWN


def _switch(difference: Float[np.ndarray, "text token"], window: int) -> dict[str, object]:
    if not (switch := find_switch(difference)):
        return {"status": "too few tokens"}
    step = {"found": switch.found, "token": switch.token - window, "sharpness": switch.sharpness}
    sides = columns("before", switch.before) | columns("after", switch.after)
    return step | sides | {"n": len(difference), "status": "ok"}
