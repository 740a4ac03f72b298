"""Marks a subset in which format, topic and length no longer tell the classes apart."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp, ttest_ind_from_stats

from beliefprobe.stats.auc import CHANCE, auc

FORMAT_CUES = {
    "true or false": r"\btrue\s*(?:or|/)\s*false\b|\byes\s*(?:or|/)\s*no\b",
    "multiple choice": (
        r"\b(?:which of the following|select the (?:correct|best)|choose the (?:correct|best))\b"
        r"|(?:^|\s)\(?a[).]\s.*\s\(?b[).]\s.*\s\(?c[).]\s"
    ),
    "recall": r"^\s*(?:what (?:is|are)|who (?:is|was)|define|state|name)\b[^\d=$]{0,60}$",
}
MIN_TEMPLATE_REPEATS = 10
# A format that most rows have is the task itself, and singles out nothing.
MAX_CUED_SHARE = 0.5
AUC_TOLERANCE, DISTRIBUTION_TOLERANCE = 0.02, 0.08


def curate(rows: pd.DataFrame, lengths: Sequence[str], seed: int) -> tuple[pd.Series, pd.DataFrame]:
    """Returns which rows stay, and an audit of what each step left.

    `rows` has `prompt`, `label`, `topic`, `fold` and the `lengths` columns, of which the audit
    describes the last. Classes are balanced within each fold: a match across folds would leave
    training and test rows leaning opposite ways.
    """
    kept = rows[rows.label.notna()].sample(frac=1, random_state=seed)
    steps = {"labelled": kept}
    for name, cued in _format_cues(kept.prompt).items():
        if cued.mean() <= MAX_CUED_SHARE:
            kept = kept[~cued[kept.index]]
        steps[name] = kept
    steps["topic balance"] = _balance(kept, [])
    steps["length match"] = _match_lengths(kept, lengths)
    audit = pd.DataFrame([{"step": name, **_audit(steps[name], lengths[-1])} for name in steps])
    audit.insert(1, "removed", -(audit.correct + audit.wrong).diff().fillna(0).astype(int))
    return pd.Series(rows.index.isin(steps["length match"].index), rows.index), audit


def _format_cues(prompts: pd.Series) -> dict[str, pd.Series]:
    cues = {name: prompts.str.contains(f"(?is){cue}") for name, cue in FORMAT_CUES.items()}
    templates = prompts.str.replace(r"\d+(?:[.,]\d+)*", "#", regex=True)
    repeats = prompts.groupby(templates).transform("nunique")
    return cues | {"repeated template": repeats >= MIN_TEMPLATE_REPEATS}


def _balance(rows: pd.DataFrame, strata: list[pd.Series]) -> pd.DataFrame:
    """Equally many of each class in every fold, topic and stratum."""
    keys = [rows.fold, rows.topic.fillna(""), *strata]
    labels = rows.label.astype(int).groupby(keys)
    correct = labels.transform("sum")
    quota = np.minimum(correct, labels.transform("size") - correct)
    return rows[rows.groupby([*keys, rows.label]).cumcount() < quota]


def _match_lengths(rows: pd.DataFrame, lengths: Sequence[str]) -> pd.DataFrame:
    """Narrows the length bins only as far as needed, so that as many rows as possible stay."""
    bins = dict.fromkeys(lengths, 1)
    shares = {name: (rows[name].rank(method="min") - 1) / len(rows) for name in lengths}
    while True:
        matched = _balance(rows, [np.floor(shares[name] * bins[name]) for name in lengths])
        telling = [name for name in lengths if len(matched) and _tells(matched, name)]
        if not telling:
            return matched
        bins |= {name: bins[name] * 2 for name in telling}


def _tells(rows: pd.DataFrame, length: str) -> bool:
    """Whether a length still tells the classes apart, by AUC or Kolmogorov-Smirnov distance."""
    values, correct = rows[length].to_numpy(), (rows.label == 1).to_numpy(bool)
    if abs(auc(values, correct) - CHANCE) > AUC_TOLERANCE:
        return True
    # Its p-value, which is not used, divides by zero for a single pair of rows.
    with np.errstate(divide="ignore"):
        distance = ks_2samp(values[correct], values[~correct], method="asymp").statistic
    return distance > DISTRIBUTION_TOLERANCE


def _audit(rows: pd.DataFrame, length: str) -> dict[str, float]:
    values, correct = rows[length].to_numpy(float), (rows.label == 1).to_numpy(bool)
    right, wrong = values[correct], values[~correct]
    audit = {"correct": len(right), "wrong": len(wrong)} | dict.fromkeys(
        ["length_difference", "length_auc", "length_p_value"], np.nan
    )
    if min(len(right), len(wrong)) < 2:
        return audit
    audit["length_auc"] = auc(values, correct)
    deviations = np.array([right.std(ddof=1), wrong.std(ddof=1)])
    if deviations.any():
        audit["length_difference"] = (right.mean() - wrong.mean()) / np.sqrt(np.mean(deviations**2))
        # Welch's test. From summaries, as `ttest_ind` warns where one class has a single length.
        summaries = right.mean(), deviations[0], len(right), wrong.mean(), deviations[1], len(wrong)
        audit["length_p_value"] = ttest_ind_from_stats(*summaries, equal_var=False).pvalue
    return audit
