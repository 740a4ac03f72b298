"""Grades each response, whether the model wrote it or the data came with it."""

import json
from typing import Any

import pandas as pd

from beliefprobe.core.errors import InputError
from beliefprobe.engine.job import Job
from beliefprobe.graders.base import Case
from beliefprobe.graders.run import check_ready, grade_all
from beliefprobe.pipeline.layouts import FILE
from beliefprobe.pipeline.specs import GradeSpec, GradingSpec


def check(job: Job, spec: GradingSpec) -> None:
    """Refuses references that the grader cannot use, and a grader that cannot run here."""
    rows = pd.read_parquet(spec.table / "rows.parquet")
    try:
        check_ready(spec.grader, rows.origin.tolist(), rows.prompt.tolist(), _references(rows))
    except InputError as error:
        raise InputError(f"Data set '{job.label}': {error}") from error


def run(job: Job, spec: GradeSpec) -> None:
    texts = pd.read_parquet(spec.tokens / FILE, columns=["row", "answer"])
    job.save("grades", grade_answers(job, spec, texts))


def grade_answers(job: Job, spec: GradingSpec, texts: pd.DataFrame) -> pd.DataFrame:
    """Grades `texts`, which has `row`, and `answer` unless the row has its own response."""
    rows = pd.read_parquet(spec.table / "rows.parquet").iloc[texts.row]
    responses = texts.answer if texts.answer.notna().all() else rows.response
    cases = list(map(Case, rows.prompt, responses, _references(rows)))
    grades = job.progress(grade_all(spec.grader, cases, job.threads), len(cases))
    return pd.DataFrame(map(vars, grades), columns=["correct", "answer", "reason"])


def _references(rows: pd.DataFrame) -> list[Any]:
    return [json.loads(text) if isinstance(text, str) else None for text in rows.reference]
