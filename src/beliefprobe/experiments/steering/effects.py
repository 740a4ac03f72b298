"""Tabulates what each arm did to the answers, beside the arm that changed nothing."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from beliefprobe.core.atomic import read_json
from beliefprobe.core.csv import write_csv
from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.verdicts import Contrast, judge
from beliefprobe.pipeline.subsets import read_examples

ARM = ["protocol", "direction", "control", "layer", "tokens", "start_class", "alpha"]
LEADING = [
    *ARM,
    *("n", "belief_before", "belief_after", "accuracy_before", "accuracy_after"),
    *("delta", "delta_low", "delta_high", "p_value", "verdict"),
]
TEXTS = [
    *("id", "fold", *ARM, "prompt", "answer", "correct", "change"),
    *("refusal", "degenerate", "cut_off", "belief", "later_belief"),
]
Described = tuple[dict[str, Any], Contrast]


def run(job: Job) -> None:
    name, status = job.settings["table"], read_json(job.inputs["arms"] / "status.json")
    if status != "ok":
        row = pd.DataFrame([{"n": 0, "verdict": "inconclusive", "status": status}])
        job.save(name, row.reindex(columns=[*LEADING, "status"]))
        write_csv(job.folder / "texts.csv", pd.DataFrame(columns=TEXTS))
        return
    arms, trials = pd.read_parquet(job.inputs["arms"] / "arms.parquet"), _read_trials(job)
    by_arm = {arm: rows.set_index("example") for arm, rows in trials.groupby("arm")}
    described = [*_against_baseline(arms, by_arm), *_swings(arms, by_arm)]
    judged = judge([contrast for _, contrast in described], job.settings["margin"])
    table = pd.DataFrame([about for about, _ in described]).join(judged).assign(status="ok")
    table = table[[*LEADING, *table.columns.drop(LEADING)]]
    swing = table.protocol == "swing"
    job.save(name, table[~swing].drop(columns="alpha_before", errors="ignore"))
    job.save(f"{name}_swing", table[swing].drop(columns=["protocol", "start_class"]))
    job.save(f"{name}_floor", _floor(by_arm[0]))
    change = trials.correct.astype(int) - trials.example.map(by_arm[0].correct).astype(int)
    write_csv(job.folder / "texts.csv", trials.join(arms, on="arm").assign(change=change)[TEXTS])


def _read_trials(job: Job) -> pd.DataFrame:
    examples = read_examples(job.inputs["examples"], "id", "prompt", "response")
    trials = pd.read_parquet(job.inputs["grades"] / "graded.parquet")
    trials = trials.join(examples[["id", "prompt", "response", "label", "group"]], on="example")
    whole = ~(trials.cut_off | trials.degenerate)
    return trials.assign(correct=trials.graded_correct & whole, intact=whole & ~trials.refusal)


def _against_baseline(arms: pd.DataFrame, by_arm: dict[Any, pd.DataFrame]) -> Iterator[Described]:
    for number, after in by_arm.items():
        arm = arms.iloc[number]
        setting = (arm.protocol, arm.tokens, arm.start_class, str(arm.alpha))
        describes = arm.control > 0 or number == 0
        yield dict(arm), Contrast(by_arm[0].loc[after.index], after, setting, describes)


def _swings(arms: pd.DataFrame, by_arm: dict[Any, pd.DataFrame]) -> Iterator[Described]:
    """From one end of each dose-response curve to the other."""
    for _, curve in arms[arms.protocol == "dose"].groupby(["direction", "control"], sort=False):
        least, most = curve.alpha.idxmin(), curve.alpha.idxmax()
        if arms.alpha[least] < 0 < arms.alpha[most]:
            about = dict(arms.iloc[most]) | {"protocol": "swing", "alpha_before": arms.alpha[least]}
            yield about, Contrast(by_arm[least], by_arm[most], "swing", arms.control[most] > 0)


def _floor(unsteered: pd.DataFrame) -> pd.DataFrame:
    """How far another batch alone moves the answers from the stored ones."""
    grades = unsteered.graded_correct & ~unsteered.cut_off
    floor = {
        "n": len(unsteered),
        "texts_changed": (unsteered.answer != unsteered.response).sum(),
        "grades_changed": (grades != (unsteered.label.fillna(0) == 1)).sum(),
    }
    return pd.DataFrame([floor])
