"""Checks a data set against its grader, and grades its responses."""

import importlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, cast

from beliefprobe.config.grader import GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.graders.base import WALL_SECONDS_PER_SECOND, Case, Grade, Grader, Unusable
from beliefprobe.graders.responses import without_thinking
from beliefprobe.graders.user_function import UserFunction
from beliefprobe.graders.worker import Limits, Stopped, Worker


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
    """Yields each case's grade, in order."""
    if settings.module is None:
        yield from _grade_by_users_function(settings, cases)
        return
    grader = _load(settings)
    if getattr(grader, "MAY_RUN_AWAY", False):
        yield from map(partial(_grade_within_limits, settings), cases)
    elif getattr(grader, "WAITS_ON_PROCESSES", False):
        with ThreadPoolExecutor(workers) as pool:
            yield from pool.map(_prepare(settings), cases)
    else:
        yield from map(_prepare(settings), cases)


def _grade_by_users_function(settings: GraderSettings, cases: Sequence[Case]) -> Iterator[Grade]:
    """It may wait on a server or hold a model, so only wall time is limited, and gives no label."""
    worker = Worker(partial(_prepare, settings), Limits(settings.seconds))
    for case in cases:
        try:
            yield worker.call(case)
        except Stopped as error:
            raise InputError(
                f"{settings.name} gave no verdict on the response {case.response!r:.200}: {error}. "
                "Mend the function, or raise the grader's `seconds` if it needs longer."
            ) from error


def _grade_within_limits(settings: GraderSettings, case: Case) -> Grade:
    try:
        return cast(Grade, _limited_worker(settings).call(case))
    except Stopped:
        limits = f"{settings.seconds} seconds and {settings.memory_mb} MB"
        return Grade(False, None, f"not shown to equal the reference within {limits}")


@lru_cache(maxsize=1)
def _limited_worker(settings: GraderSettings) -> Worker:
    """Kept between calls, since it takes a second to start."""
    seconds = settings.seconds
    limits = Limits(WALL_SECONDS_PER_SECOND * seconds, seconds, settings.memory_mb)
    return Worker(partial(_prepare, settings), limits)


def _prepare(settings: GraderSettings) -> Callable[[Case], Grade]:
    """Loads a grader, and gives the function that grades one case with it."""
    grader = _load(settings)
    if warm_up := getattr(grader, "warm_up", None):
        warm_up(settings)

    def grade(case: Case) -> Grade:
        response = without_thinking(case.response)
        if response != case.response and not response.strip():
            return Grade(False, None, "no answer outside the thinking")
        try:
            return grader.grade(replace(case, response=response), settings)
        except Unusable as error:
            raise InputError(_explain(error, settings, case.reference)) from error

    return grade


def _load(settings: GraderSettings) -> Grader:
    if settings.module is None:
        return UserFunction(settings.name)
    return cast(Grader, importlib.import_module(settings.module))


def _explain(error: Unusable, settings: GraderSettings, reference: Any) -> str:
    return (
        f"the '{settings.name}' grader cannot use this problem: {error}. "
        f"The reference is {reference!r:.200}."
    )
