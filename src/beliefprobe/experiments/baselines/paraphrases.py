"""Whether rewording an answer moves its state, and the probe's score, less than its truth does."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.baselines import classifiers
from beliefprobe.experiments.baselines.paraphrase_templates import reworded
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate, with_interval
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import columns, jackknife

COLUMNS = [
    *("method", "auc_original", *with_interval("auc", "change", "lead", "ratio")),
    "ratio_shuffled",
]
SHUFFLES = 20


def paraphrases(
    data: ProbedData, saved: Mapping[str, np.ndarray], wordings: Sequence[str], seed: int
) -> pd.DataFrame:
    """`saved` is the file of paraphrases' states; it is empty where the rows were too few."""
    original = data.split.take(saved["rows"]) if saved else data.split
    if original.status != "ok":
        return tabulate([{"method": "probe"} | count_columns(original)], COLUMNS)
    rows, count = saved["rows"], len(data.examples)
    repeated = rows.repeat(len(wordings))
    states = dict(zip(saved["layers"].tolist(), saved["states"], strict=True))
    responses = data.examples.response.iloc[rows]
    texts = [text for response in responses for text in reworded(response, wordings)]
    parts = [data.examples, data.examples.iloc[repeated].assign(response=texts)]

    # All are trained on the answers as they were given, and only score the paraphrases.
    places = np.concatenate([np.arange(count), repeated])
    training = data.split.take(places).only(np.arange(len(places)) < count)
    scores = {
        "probe": data.scores(
            classifiers.score,
            classifiers.PROBE,
            training,
            lambda layer: np.concatenate([data.states(layer), states[layer]]),
        )[0],
    }
    controls = control_probes(pd.concat(parts), data.position)
    scores |= {name: validate(*control, training).scores for name, control in controls.items()}
    after = {name: data.split.take(repeated).auc(s[count:]) for name, s in scores.items()}
    table: dict[str, Row] = {}
    for method, each in scores.items():
        before = original.auc(each[rows])
        table[method] = {"method": method, "auc_original": before.value} | count_columns(original)
        table[method] |= columns("auc", after[method].interval())
        table[method] |= columns("change", after[method].minus(before))
        if method in controls:
            table[method] |= columns("lead", after["probe"].minus(after[method]))

    layer = data.usual_layer
    others = states[layer].reshape(len(rows), len(wordings), -1)
    together = np.concatenate([data.states(layer)[rows, None], others], 1)
    table["probe"] |= variance_ratio(together, original, seed)
    return tabulate(list(table.values()), COLUMNS)


def variance_ratio(
    states: Float[np.ndarray, "answer wording hidden"], split: CVSplit, seed: int
) -> Row:
    """The squared distance between the class means, over the variance within an answer."""
    flat = states.reshape(-1, states.shape[-1]).astype(np.float64)
    Scaler.fit_in_place(flat)
    means, within = flat.reshape(states.shape).mean(1), flat.reshape(states.shape).var(1).sum(1)
    if not within.any():
        return {}

    def ratio(each: CVSplit) -> float:
        gap = means[each.correct].mean(0) - means[each.labels == 0].mean(0)
        return float(gap @ gap / within[each.labelled].mean())

    left_out = [ratio(split.only(split.folds != fold)) for fold in split.fold_numbers]
    shuffled = np.mean([ratio(split.shuffled(seed + draw)) for draw in range(SHUFFLES)])
    # In logarithms, so that the interval stays positive.
    interval = jackknife(np.log(ratio(split)), np.log(left_out)).transformed(np.exp)
    return columns("ratio", interval) | {"ratio_shuffled": shuffled}
