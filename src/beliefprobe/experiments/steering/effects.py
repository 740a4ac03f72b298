"""Tabulates what each arm did to the answers, beside the arm that changed nothing."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from beliefprobe.core.atomic import read_json
from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.specs import EffectsSpec
from beliefprobe.experiments.steering.tables import effect_tables
from beliefprobe.experiments.steering.verdicts import Contrast, judge
from beliefprobe.pipeline.subsets import read_examples

BASELINE = 0
"""The number of the arm that changes nothing."""
TEXT_COLUMNS = [
    *("id", "fold", "protocol", "direction", "control", "layer", "tokens", "start_class", "alpha"),
    *("prompt", "answer", "correct", "change", "refusal", "degenerate", "cut_off"),
    *("belief", "later_belief"),
]
TrialsByArm = dict[Any, pd.DataFrame]
"""By the arm's number, and each indexed by example."""
Described = tuple[dict[str, Any], Contrast]
"""The columns that say which arm a row is about, and the trials that it compares."""


def run(job: Job, spec: EffectsSpec) -> None:
    tables, status = effect_tables(spec.table_name), read_json(spec.arms / "status.json")
    if status != "ok":
        no_estimate = {"n": 0, "verdict": "inconclusive", "status": status}
        job.save_table(tables.changes, pd.DataFrame([no_estimate]))
        job.save_table(tables.swings, pd.DataFrame())
        job.save_table(tables.floor, pd.DataFrame())
        write_csv(job.folder / "texts.csv", pd.DataFrame(columns=TEXT_COLUMNS))
        return
    arms, trials = pd.read_parquet(spec.arms / "arms.parquet"), _read_trials(spec)
    by_arm = {arm: rows.set_index("example") for arm, rows in trials.groupby("arm")}
    # Arms and swings are judged together, as one family for Holm's correction.
    described = [*_against_baseline(arms, by_arm), *_swings(arms, by_arm)]
    judged = judge([contrast for _, contrast in described], spec.margin)
    table = pd.DataFrame([about for about, _ in described]).join(judged).assign(status="ok")
    is_swing = table.protocol == "swing"
    job.save_table(tables.changes, table[~is_swing].drop(columns="alpha_before", errors="ignore"))
    job.save_table(tables.swings, table[is_swing].drop(columns=["protocol", "start_class"]))
    job.save_table(tables.floor, _rounding_floor(by_arm[BASELINE]))
    write_csv(job.folder / "texts.csv", _texts(arms, trials, by_arm[BASELINE]))


def _read_trials(spec: EffectsSpec) -> pd.DataFrame:
    examples = read_examples(spec.examples.folder, "id", "prompt", "response")
    trials = pd.read_parquet(spec.grades / "graded.parquet")
    trials = trials.join(examples[["id", "prompt", "response", "label", "group"]], on="example")
    whole = ~(trials.cut_off | trials.degenerate)
    return trials.assign(correct=trials.graded_correct & whole, intact=whole & ~trials.refusal)


def _against_baseline(arms: pd.DataFrame, by_arm: TrialsByArm) -> Iterator[Described]:
    for number, after in by_arm.items():
        arm, before = arms.iloc[number], by_arm[BASELINE].loc[after.index]
        setting = (arm.protocol, arm.tokens, arm.start_class, str(arm.alpha))
        is_control = arm.control > 0 or number == BASELINE
        yield dict(arm), Contrast(before, after, setting, is_control)


def _swings(arms: pd.DataFrame, by_arm: TrialsByArm) -> Iterator[Described]:
    """Compares the two ends of each dose-response curve that has strengths of both signs."""
    for _, curve in arms[arms.protocol == "dose"].groupby(["direction", "control"], sort=False):
        low, high = curve.alpha.idxmin(), curve.alpha.idxmax()
        if arms.alpha[low] < 0 < arms.alpha[high]:
            about = dict(arms.iloc[high]) | {"protocol": "swing", "alpha_before": arms.alpha[low]}
            yield about, Contrast(by_arm[low], by_arm[high], "swing", arms.control[high] > 0)


def _rounding_floor(baseline: pd.DataFrame) -> pd.DataFrame:
    """Counts how far another batch alone moves the answers from the stored ones."""
    correct = baseline.graded_correct & ~baseline.cut_off
    was_correct = baseline.label.fillna(0) == 1
    floor = {
        "n": len(baseline),
        "texts_changed": (baseline.answer != baseline.response).sum(),
        "grades_changed": (correct != was_correct).sum(),
    }
    return pd.DataFrame([floor])


def _texts(arms: pd.DataFrame, trials: pd.DataFrame, baseline: pd.DataFrame) -> pd.DataFrame:
    change = trials.correct.astype(int) - trials.example.map(baseline.correct).astype(int)
    return trials.join(arms, on="arm").assign(change=change)[TEXT_COLUMNS]
