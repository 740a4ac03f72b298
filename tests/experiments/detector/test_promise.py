"""The threshold and promise for planted held-out scores, on the rows of a finished study."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from beliefprobe.engine.job import Job, load_spec
from beliefprobe.experiments.detector import assess_detector


@pytest.fixture
def assessed(complete, tmp_path):
    """A function that assesses again, with scores that know each label but no cut-off."""
    work = shutil.copytree(complete.results / ".work", tmp_path / "work")
    stages = [str(folder.relative_to(work)) for folder in (work / "assess_detector").iterdir()]
    specs = {stage: load_spec(work, stage) for stage in stages}

    def run(name, edit=lambda examples: examples):
        job, spec = next(
            (Job(work, stage), spec)
            for stage, spec in specs.items()
            if spec.name == name and is_generated(spec)
        )
        path = spec.examples / "examples.parquet"
        edit(pd.read_parquet(path)).to_parquet(path)
        examples = pd.read_parquet(path)
        planted = np.where(examples.label.fillna(1) == 1, 0.9, 0.1)
        path = spec.fitted / "scores.parquet"
        pd.read_parquet(path).assign(p_correct=planted, p_held_out=planted).to_parquet(path)
        assess_detector.run(job, spec)
        card = json.loads((job.folder / "card.json").read_text())
        return examples, card, pd.read_csv(job.folder / "scores.csv")

    return run


def is_generated(spec):
    return pd.read_parquet(spec.examples / "examples.parquet").generated.all()


def test_the_promise_counts_cut_off_answers(assessed):
    examples, card, scores = assessed("detector")
    right, cut_off = (examples.label == 1).sum(), examples.cut_off.sum()
    assert cut_off > right
    assert (~scores.flag).sum() == right + cut_off
    assert card["threshold"]["error_rate"] == pytest.approx(cut_off / (right + cut_off))
    assert card["threshold"]["coverage"] == pytest.approx((right + cut_off) / len(examples))
    assert card["threshold"]["error_bound"] > card["threshold"]["error_rate"]
    assert "are wrong or cut off" in card["promise"]


def test_the_workflow_flags_blank_answers_and_counts_them_as_flagged(assessed):
    def blank_two(examples):
        examples.loc[examples.index[examples.cut_off][:2], "response"] = ["\n", "</s>"]
        return examples

    examples, card, scores = assessed("detector_after", blank_two)
    blank = examples.response.str.strip().isin(["", "</s>"])
    assert scores.flag.tolist() == (blank | (examples.label.fillna(1) == 0)).tolist()
    assert scores.p_correct.isna().tolist() == blank.tolist()
    assert card["threshold"]["coverage"] == pytest.approx(1 - scores.flag.mean())
