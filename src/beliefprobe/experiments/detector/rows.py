"""Single rows worth a look: confident errors, rows to label next, and the classes in 3-D."""

import numpy as np
import pandas as pd

from beliefprobe.core.store import Store
from beliefprobe.detection.scorer import View
from beliefprobe.probes.base import Scaler
from beliefprobe.probes.cv_split import CVSplit
from beliefprobe.probes.pls_space import fit_pls

MAX_ERRORS_LISTED, MAX_ROWS_TO_LABEL, MAX_POINTS_SHOWN = 10, 100, 400
AXES = ["x", "y", "z"]


def confident_errors(examples: pd.DataFrame) -> pd.DataFrame:
    """Lists the wrong answers with the highest held-out scores."""
    errors = examples[examples.label == 0].nlargest(MAX_ERRORS_LISTED, "p_held_out")
    return errors[["id", "prompt", "response", "p_held_out"]]


def worth_labelling(examples: pd.DataFrame) -> pd.DataFrame:
    """Lists the unlabelled rows that the detector is least sure of, one from each group."""
    rows = examples[examples.label.isna() & examples.p_correct.notna() & ~examples.cut_off]
    ordered = rows.sort_values("p_correct", key=lambda scores: (scores - 0.5).abs(), kind="stable")
    return ordered.drop_duplicates("group").head(MAX_ROWS_TO_LABEL)


def class_view(store: Store, split: CVSplit, view: View) -> pd.DataFrame:
    """Places the rows of every second fold in three PLS components fitted on the other folds.

    PLS pulls apart the classes of its training rows even in noise, so those are not shown.
    """
    position, layer = view
    states = store.read(position, layer)
    held_out = np.isin(split.folds, split.judged_folds[1::2])
    training = split.labelled & ~held_out
    candidates = np.flatnonzero(split.labelled & held_out)
    shown = np.random.default_rng(0).permutation(candidates)[:MAX_POINTS_SHOWN]

    features = states[training]
    scaler = Scaler.fit_in_place(features)
    rotations = fit_pls(features, split.correct[training], len(AXES)).rotations
    points = pd.DataFrame(scaler.apply(states[shown]) @ rotations.T)
    # States of low rank give fewer components.
    points = points.reindex(columns=range(len(AXES)), fill_value=0.0).set_axis(AXES, axis=1)
    return points.assign(label=split.correct[shown].astype(int), position=position, layer=layer)
