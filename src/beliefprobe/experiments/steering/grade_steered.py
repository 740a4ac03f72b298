"""Joins the steered answers, grades them, and marks refusals and degenerate text."""

import re
from pathlib import Path

import pandas as pd

from beliefprobe.engine.job import Job
from beliefprobe.graders.phrases import words
from beliefprobe.graders.responses import sentences, without_thinking
from beliefprobe.graders.text import refuses
from beliefprobe.pipeline import grade

_LOOP = re.compile(r"(.{1,120}?)\1{3,}", re.DOTALL)
SHORTEST_LOOP = 20


def check(work: Path, stage: str, marker: str) -> None:
    grade.check(work, stage, marker)


def run(job: Job) -> None:
    files = sorted(job.inputs["answers"].glob("[0-9]*.parquet"), key=lambda file: int(file.stem))
    if not files:
        return
    trials = pd.concat(map(pd.read_parquet, files), ignore_index=True)
    # Most arms leave most texts as they were, and grading may mean running programs.
    distinct = trials[["row", "answer"]].drop_duplicates(ignore_index=True)
    distinct["graded_correct"] = grade.grade_answers(job, distinct).correct
    distinct["refusal"] = distinct.answer.map(is_refusal)
    distinct["degenerate"] = distinct.answer.map(is_degenerate)
    job.save("graded", trials.merge(distinct, how="left"))


def is_refusal(text: str) -> bool:
    return any(refuses(words(first)) for first in sentences(without_thinking(text))[:1])


def is_degenerate(text: str) -> bool:
    """Blank, or for at least half its length one piece repeated four times or more."""
    loops = (len(loop[0]) for loop in _LOOP.finditer(text))
    return not text.strip() or max(loops, default=0) >= max(SHORTEST_LOOP, len(text) / 2)
