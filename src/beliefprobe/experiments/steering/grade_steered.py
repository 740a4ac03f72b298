"""Joins the steered answers, grades them, and marks refusals and degenerate text."""

import re

import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.experiments.steering.specs import GradeSteeredSpec
from beliefprobe.graders.phrases import words
from beliefprobe.graders.responses import sentences, without_thinking
from beliefprobe.graders.text import refuses
from beliefprobe.pipeline import grade

_LOOP = re.compile(r"(.{1,120}?)\1{3,}", re.DOTALL)
MIN_LOOP_CHARACTERS = 20


def check(job: Job, spec: GradeSteeredSpec) -> None:
    """Refuses what the grading of unsteered answers would refuse."""
    grade.check(job, spec)


def run(job: Job, spec: GradeSteeredSpec) -> None:
    files = sorted(spec.answers.folder.glob("[0-9]*.parquet"), key=lambda file: int(file.stem))
    if not files:
        return
    trials = pd.concat(map(pd.read_parquet, files), ignore_index=True)
    # Most arms leave most texts as they were, and grading may mean running programs.
    distinct = trials[["row", "answer"]].drop_duplicates(ignore_index=True)
    distinct["graded_correct"] = grade.grade_answers(job, spec, distinct).correct
    distinct["refusal"] = distinct.answer.map(is_refusal)
    distinct["degenerate"] = distinct.answer.map(is_degenerate)
    job.save("graded", trials.merge(distinct, how="left"))


def is_refusal(text: str) -> bool:
    """Whether the first sentence after any thinking declines to answer."""
    return any(refuses(words(first)) for first in sentences(without_thinking(text))[:1])


def is_degenerate(text: str) -> bool:
    """Whether it is blank, or at least half of it is one piece repeated four times or more."""
    longest_loop = max((len(loop[0]) for loop in _LOOP.finditer(text)), default=0)
    return not text.strip() or longest_loop >= max(MIN_LOOP_CHARACTERS, len(text) / 2)
