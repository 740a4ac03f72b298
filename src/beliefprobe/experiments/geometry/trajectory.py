"""Each token's fit to the assessment and the execution basis, both made from other folds."""

from collections import defaultdict

import numpy as np
import pandas as pd

from beliefprobe.experiments.geometry.names import NO_RESPONSES
from beliefprobe.experiments.geometry.samples import Tables, no_estimate
from beliefprobe.experiments.geometry.traces import Traces
from beliefprobe.geometry.gram import Points
from beliefprobe.geometry.subspaces import Subspace, principal_subspace, random_subspace
from beliefprobe.geometry.switch import MIN_TEXTS, find_switch
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.stats.intervals import UNKNOWN, Estimate, columns, columns_with_null, mean_interval

MAX_BASIS_ROWS = 600
VARIANTS = ("uncentred", "equal_rank", "centred")
Fits = dict[tuple[str, str], np.ndarray]
"""By variant and basis, shaped (text, token): the prompt, its response, then the copied one."""


def trajectories(data: ProbedData, traces: Traces) -> Tables:
    if traces.prompt is None or traces.sampled is None:
        return no_estimate(NO_RESPONSES, "trajectory", "switch")
    window = traces.prompt.shape[1]
    fits, ranks = _fit_held_out(data, traces, traces.sampled)
    own, copied = np.arange(2 * window), np.r_[:window, 2 * window : 3 * window]
    curves, switches = [], []
    for (variant, basis), fit in fits.items():
        whose = {"layer": data.usual_layer, "variant": variant, "basis": basis}
        for token, first, second in zip(range(-window, window), own, copied, strict=True):
            if (texts := int(np.isfinite(fit[:, first]).sum())) >= MIN_TEXTS:
                means = columns_with_null(_mean(fit[:, first]), _mean(fit[:, second]))
                curves.append(whose | {"token": token} | means | {"n": texts})
    for variant in VARIANTS:
        lead = fits[variant, "execution"] - fits[variant, "assessment"]
        sizes = {f"{basis}_rank": ranks[variant, basis] for basis in ("assessment", "execution")}
        for response, tokens in (("own", own), ("copied", copied)):
            whose = {"layer": data.usual_layer, "variant": variant, "response": response}
            switches.append(whose | sizes | _switch(lead[:, tokens], window))
    return {"trajectory": pd.DataFrame(curves), "switch": pd.DataFrame(switches)}


def _fit_held_out(
    data: ProbedData, traces: Traces, sampled: np.ndarray
) -> tuple[Fits, dict[tuple[str, str], int]]:
    parts = [each for each in (traces.prompt, traces.response, traces.copied) if each is not None]
    shape = len(traces.places), sum(part.shape[1] for part in parts)
    beliefs, rng = data.states(data.usual_layer, "prompt_end"), data.rng()
    fits: Fits = defaultdict(lambda: np.full(shape, np.nan))
    ranks = defaultdict(list)
    for held_out in data.split.test_rows().values():
        if not (test := held_out[traces.places]).any():
            continue
        # Every text's first draw comes before any text's second, so long ones do not dominate.
        tokens = sampled.swapaxes(0, 1)[:, ~test].reshape(-1, sampled.shape[2])
        bases = _bases(beliefs[~held_out], tokens[np.isfinite(tokens[:, 0])], rng)
        states = np.concatenate([part[test] for part in parts], 1).reshape(-1, sampled.shape[2])
        for key, basis in bases.items():
            fits[key][test] = basis.share_of(states).reshape(-1, shape[1])
            ranks[key].append(len(basis.axes))
    return fits, {key: round(np.mean(each)) for key, each in ranks.items()}


def _bases(
    beliefs: Points, tokens: Points, rng: np.random.Generator
) -> dict[tuple[str, str], Subspace]:
    centred = [principal_subspace(each[:MAX_BASIS_ROWS]) for each in (beliefs, tokens)]
    uncentred = [each.uncentred() for each in centred]
    least, most = sorted(len(each.axes) for each in uncentred)
    random = random_subspace(most, beliefs.shape[1], rng)
    found = {}
    pairs = (uncentred, [each.leading(least) for each in uncentred], centred)
    for variant, (assessment, execution) in zip(VARIANTS, pairs, strict=True):
        rank = max(len(assessment.axes), len(execution.axes))
        found[variant, "assessment"], found[variant, "execution"] = assessment, execution
        found[variant, "random"] = Subspace(random.axes[:rank], execution.origin)
    return found


def _mean(fits: np.ndarray) -> Estimate:
    present = fits[np.isfinite(fits)]
    return mean_interval(present) if len(present) >= MIN_TEXTS else UNKNOWN


def _switch(lead: np.ndarray, window: int) -> dict[str, object]:
    if not (switch := find_switch(lead)):
        return {"status": "too few tokens"}
    step = {"found": switch.found, "token": switch.token - window, "sharpness": switch.sharpness}
    sides = columns("before", switch.before) | columns("after", switch.after)
    return step | sides | {"n": len(lead), "status": "ok"}
