"""Whether a paraphrase moves an answer's state, and the probe's score, less than its truth does."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Float

from beliefprobe.experiments.baselines import classifiers
from beliefprobe.experiments.baselines.paraphrase_templates import paraphrase
from beliefprobe.experiments.baselines.tables import PARAPHRASES
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData, States
from beliefprobe.pipeline.result_rows import Row, count_columns, tabulate
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import columns, jackknife

SHUFFLES = 20


def measure_paraphrases(
    data: ProbedData, saved: Mapping[str, np.ndarray], templates: Sequence[str], seed: int
) -> pd.DataFrame:
    """Builds the table `paraphrases`.

    `saved` is the file of the paraphrases' states, and is empty where the rows were too few.
    """
    originals = data.split.take(saved["rows"]) if saved else data.split
    if originals.status != "ok":
        return tabulate([{"method": "probe"} | count_columns(originals)], PARAPHRASES)
    rows = saved["rows"]
    states = dict(zip(saved["layers"].tolist(), saved["states"], strict=True))
    scores = _score_with_paraphrases(data, rows, templates, states)

    paraphrases, first_paraphrase = data.split.take(rows.repeat(len(templates))), len(data.examples)
    after = {method: paraphrases.auc(scores[method][first_paraphrase:]) for method in scores}
    table: dict[str, Row] = {}
    for method in scores:
        before = originals.auc(scores[method][rows])
        table[method] = {"method": method, "auc_original": before.value} | count_columns(originals)
        table[method] |= columns("auc", after[method].interval())
        table[method] |= columns("change", after[method].minus(before))
        if method != "probe":
            table[method] |= columns("lead", after["probe"].minus(after[method]))

    layer = data.usual_layer
    by_answer = states[layer].reshape(len(rows), len(templates), -1)
    with_original = np.concatenate([data.states(layer)[rows, None], by_answer], axis=1)
    table["probe"] |= _variance_ratio(with_original, originals, seed)
    return tabulate(list(table.values()), PARAPHRASES)


def _score_with_paraphrases(
    data: ProbedData, rows: np.ndarray, templates: Sequence[str], states: Mapping[int, States]
) -> dict[str, np.ndarray]:
    """Scores all answers and then the paraphrases of `rows`, by methods trained on answers only."""
    answers, paraphrased = np.arange(len(data.examples)), rows.repeat(len(templates))
    places = np.concatenate([answers, paraphrased])
    split = data.split.take(places).only(np.arange(len(places)) < len(answers))

    def read(layer: int) -> States:
        return np.concatenate([data.states(layer), states[layer]])

    scores = {"probe": data.scores(classifiers.score, classifiers.PROBE, split, read)[0]}
    responses = data.examples.response.iloc[rows]
    texts = [text for response in responses for text in paraphrase(response, templates)]
    examples = pd.concat([data.examples, data.examples.iloc[paraphrased].assign(response=texts)])
    for name, control in control_probes(examples, data.position).items():
        scores[name] = validate(*control, split).scores
    return scores


def _variance_ratio(
    states: Float[np.ndarray, "answer version hidden"], split: CVSplit, seed: int
) -> Row:
    """Divides the squared distance between the class means by the variance within an answer."""
    flat = states.reshape(-1, states.shape[-1]).astype(np.float64)
    Scaler.fit_in_place(flat)
    standardised = flat.reshape(states.shape)
    means, within = standardised.mean(axis=1), standardised.var(axis=1).sum(axis=1)
    if not within.any():
        return {}

    def ratio(answers: CVSplit) -> float:
        gap = means[answers.correct].mean(0) - means[answers.labels == 0].mean(0)
        return float(gap @ gap / within[answers.labelled].mean())

    left_out = [ratio(split.only(split.folds != fold)) for fold in split.fold_numbers]
    shuffled = np.mean([ratio(split.shuffled(seed + draw)) for draw in range(SHUFFLES)])
    # In logarithms, so that the interval stays positive.
    interval = jackknife(np.log(ratio(split)), np.log(left_out)).transformed(np.exp)
    return columns("ratio", interval) | {"ratio_shuffled": shuffled}
