"""Each baseline beside the 8-D PLS logistic probe that has read as much of the text as it has."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from beliefprobe.experiments.baselines import classifiers, unsupervised
from beliefprobe.experiments.baselines.outputs import SEMANTIC_ENTROPY
from beliefprobe.experiments.baselines.tables import BASELINES
from beliefprobe.pipeline.controls import control_probes
from beliefprobe.pipeline.probed_data import ProbedData
from beliefprobe.pipeline.result_rows import Row, auc_columns, count_columns, tabulate
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.intervals import columns
from beliefprobe.stats.multiple import holm


def compare_with_probe(
    primary: ProbedData, at_response: ProbedData, outputs: pd.DataFrame
) -> pd.DataFrame:
    """Builds the table `baselines`.

    `at_response` is `primary` itself unless that is read before the model answers.
    """
    rows = list(_state_rows(primary))
    if SEMANTIC_ENTROPY in outputs:
        rows += _output_rows(primary, outputs[[SEMANTIC_ENTROPY]], "sampling")
    single_pass = outputs.drop(columns=SEMANTIC_ENTROPY, errors="ignore")
    if len(single_pass.columns):
        rows += _output_rows(at_response, single_pass, "output")
    table = tabulate(rows, BASELINES)
    p_values = table.p_value.dropna()
    return table.assign(p_holm=pd.Series(holm(p_values), p_values.index))


def _state_rows(data: ProbedData) -> Iterator[Row]:
    split = data.split
    families = {
        "classifier": (classifiers.score, list(classifiers.CLASSIFIERS)),
        "unsupervised": (unsupervised.score, list(unsupervised.MEASURES)),
    }
    scores: dict[str, np.ndarray] = {}
    for family, (probe, methods) in families.items():
        if split.status == "ok":
            settings = [{"method": method} for method in methods]
            scores.update(zip(methods, data.scores(probe, settings), strict=True))
        for method in methods:
            if split.status != "ok":
                estimates = count_columns(split)
            elif method == "logistic":
                estimates = auc_columns(split, scores[method])
            else:
                estimates = _beside_probe(split, scores[method], scores["logistic"])
            yield {"position": data.position, "method": method, "family": family} | estimates


def _output_rows(data: ProbedData, outputs: pd.DataFrame, family: str) -> Iterator[Row]:
    split, about = data.split, {"position": data.position, "family": family}
    if split.status != "ok":
        yield from (about | {"method": method} | count_columns(split) for method in outputs)
        return
    probe_scores = data.scores(classifiers.score, classifiers.PROBE)[0]
    for method, column in outputs.loc[data.examples.index].items():
        row = {"method": method, "tied": column.value_counts(normalize=True).max()}
        yield about | row | _beside_probe(split, column.to_numpy(), probe_scores)
    if family == "output":
        # The probe learns from labels and the outputs do not, so labels alone may put it ahead.
        for method, control in control_probes(data.examples, data.position).items():
            estimates = _beside_probe(split, validate(*control, split).scores, probe_scores)
            yield about | {"method": method, "family": "text"} | estimates


def _beside_probe(split: CVSplit, scores: np.ndarray, probe_scores: np.ndarray) -> Row:
    """Compares a baseline with the probe, on the rows that the baseline scores."""
    split = split.only(~np.isnan(scores))
    if split.status != "ok":
        return count_columns(split)
    probe, baseline = split.auc(probe_scores), split.auc(scores)
    return (
        auc_columns(split, scores)
        | columns("probe_auc", probe.interval())
        | columns("lead", probe.minus(baseline))
        | {"p_value": probe.p_value_against(baseline)}
    )
