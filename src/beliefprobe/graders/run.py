"""Checks a data set against its grader, and grades its responses."""

import importlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, cast

from beliefprobe.config.grader import GraderSettings
from beliefprobe.errors import InputError
from beliefprobe.graders.base import Case, Grade, Grader, Unusable
from beliefprobe.graders.responses import without_thinking
from beliefprobe.graders.user_function import UserFunction


def check_ready(
    settings: GraderSettings, ids: Sequence[str], prompts: Sequence[str], references: Sequence[Any]
) -> None:
    """Raises now what would otherwise stop the grading after hours of generation."""
    grader = _load(settings)
    for row, prompt, reference in zip(ids, prompts, references, strict=True):
        try:
            grader.read_reference(reference, prompt)
        except Unusable as error:
            raise InputError(f"Row '{row}': {_explain(error, settings, reference)}") from error
    if check_setup := getattr(grader, "check_setup", None):
        check_setup(settings)


def grade_all(settings: GraderSettings, cases: Sequence[Case], workers: int) -> Iterator[Grade]:
    """Each case's grade, in order. Call it on the main thread, where time-outs by signal work."""
    grader = _load(settings)

    def grade(case: Case) -> Grade:
        response = without_thinking(case.response)
        if response != case.response and not response.strip():
            return Grade(False, None, "no answer outside the thinking")
        try:
            return grader.grade(replace(case, response=response), settings)
        except Unusable as error:
            raise InputError(_explain(error, settings, case.reference)) from error

    if getattr(grader, "WAITS_ON_PROCESSES", False):
        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(grade, cases)
    else:
        yield from map(grade, cases)


def _load(settings: GraderSettings) -> Grader:
    if settings.module is None:
        return UserFunction(settings.name)
    return cast(Grader, importlib.import_module(settings.module))


def _explain(error: Unusable, settings: GraderSettings, reference: Any) -> str:
    return (
        f"the '{settings.name}' grader cannot use this problem: {error}. "
        f"The reference is {reference!r:.200}."
    )
