"""Grades each response, whether the model wrote it or the data came with it."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.engine.job import Job
from beliefprobe.graders.base import Case
from beliefprobe.graders.run import check_ready, grade_all
from beliefprobe.pipeline.layouts import FILE


def check(work: Path, stage: str, marker: str) -> None:
    job = Job.of(work, stage)
    rows = pd.read_parquet(job.inputs["table"] / "rows.parquet")
    grader = GraderSettings.model_validate(job.settings["grader"])
    try:
        check_ready(grader, rows.origin.tolist(), rows.prompt.tolist(), _references(rows))
    except InputError as error:
        raise InputError(f"Data set '{Path(marker).stem}': {error}") from error


def run(job: Job) -> None:
    texts = pd.read_parquet(job.inputs["tokens"] / FILE, columns=["row", "answer"])
    job.save("grades", grade_answers(job, texts))


def grade_answers(job: Job, texts: pd.DataFrame) -> pd.DataFrame:
    """`texts` has `row`, and `answer` unless the row has its own response."""
    rows = pd.read_parquet(job.inputs["table"] / "rows.parquet").iloc[texts.row]
    responses = texts.answer if texts.answer.notna().all() else rows.response
    cases = list(map(Case, rows.prompt, responses, _references(rows)))
    grader = GraderSettings.model_validate(job.settings["grader"])
    grades = job.progress(grade_all(grader, cases, job.threads), len(cases))
    return pd.DataFrame(map(vars, grades), columns=["correct", "answer", "reason"])


def _references(rows: pd.DataFrame) -> list[Any]:
    return [json.loads(text) if isinstance(text, str) else None for text in rows.reference]
