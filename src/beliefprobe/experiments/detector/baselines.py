"""Paired differences between a detector and other methods that read the same text."""

import numpy as np
import pandas as pd

from beliefprobe.core.controls import CONTROLS
from beliefprobe.experiments.detector.specs import POSITIONS, AssessDetectorSpec
from beliefprobe.pipeline.controls import COLUMNS_READ, control_probes
from beliefprobe.pipeline.subsets import read_examples
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.nested import validate
from beliefprobe.stats.multiple import holm


def compare_with_baselines(
    spec: AssessDetectorSpec, examples: pd.DataFrame, split: CVSplit
) -> pd.DataFrame:
    """Compares the detector's AUC with those of the paper's detector, the controls and probes."""
    detector = split.auc(examples.p_held_out.to_numpy())
    baselines = {"pls_centroid": examples.pls_centroid.to_numpy()}
    baselines |= _control_scores(spec, split)
    for probe, selection in spec.probes:
        baselines[probe] = pd.read_parquet(selection / "scores.parquet")["all"].to_numpy()
    rows = []
    for name, scores in baselines.items():
        baseline = split.auc(scores)
        difference = detector.minus(baseline)
        rows.append(
            {
                "against": name,
                "rival_auc": baseline.value,
                "auc_difference": difference.value,
                "low": difference.low,
                "high": difference.high,
                "p_value": detector.p_value_against(baseline),
            }
        )
    table = pd.DataFrame(rows)
    return table.assign(p_holm=holm(table.p_value))


def _control_scores(spec: AssessDetectorSpec, split: CVSplit) -> dict[str, np.ndarray]:
    """Takes the study's text controls, or fits them where the detector reads other text."""
    if spec.controls:
        saved = pd.read_parquet(spec.controls / "scores.parquet")
        present = [name for name in CONTROLS if f"all/{name}" in saved]
        return {name: saved[f"all/{name}"].to_numpy() for name in present}
    texts = read_examples(spec.examples.folder, *COLUMNS_READ)
    controls = control_probes(texts, POSITIONS[spec.when][0])
    return {name: validate(*control, split).scores for name, control in controls.items()}
