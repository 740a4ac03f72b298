"""Symbolic equality of a response's final expression and the reference, by Math-Verify."""

import logging
import re
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade, Unusable, scalar_text
from beliefprobe.graders.responses import last_boxed, marked_answers, sentences, without_run_on

MAY_RUN_AWAY = True

_DELIMITER = re.compile(r"(?<!\\)(?:\$|\\[(\[])")
_FULL_STOP = re.compile(r"(?:(?<=[.!?])|(?<=\.\$)|(?<=\$\$)|(?<=\\\]))\s+(?=[A-Z*#])")
# Such as `6 * sqrt(11) centimeters.`, of which Math-Verify would read the 6.
_TYPED_ROOT = re.compile(r"(?=.*sqrt\()((?:sqrt(?=\()|[-+*/^(). \d])+)[a-zA-Z .]*")
_COMMAND = re.compile(r"\\(?:text|mbox|begin|end)\{[^{}]*\}|\\[a-zA-Z]+")


def read_reference(reference: Any, prompt: str) -> str:
    """Returns the reference as LaTeX within delimiters, as Math-Verify reads it."""
    text = scalar_text(reference)
    if not text.strip("$ "):
        raise Unusable("it needs a LaTeX answer, or a solution with \\boxed{}")
    if last_boxed(text):
        return _final_passage(text)
    return text if _DELIMITER.search(text) else _boxed(text)


def warm_up(settings: GraderSettings) -> None:
    """Loads SymPy and the LaTeX parser, so that no response pays for it."""
    # Math-Verify warns that its own time-outs, which are alarms, are off.
    logging.getLogger("math_verify").setLevel(logging.ERROR)
    grade(Case("", r"\boxed{\frac{x}{2}}", r"\sqrt{x} + 1"), settings)


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Grades the final expression as correct if Math-Verify shows that it equals the reference."""
    from math_verify import verify

    expected = _parse(read_reference(case.reference, case.prompt))
    if not expected:
        raise Unusable("Math-Verify finds no expression in the reference")
    found = _parse(_final_passage(without_run_on(case.response, case.prompt)))
    if not found:
        return Grade(False, None, "no final expression")
    answer = str(found[-1])
    if verify(expected, found, timeout_seconds=None):
        return Grade(True, answer, "equals the reference")
    return Grade(False, answer, "not shown to equal the reference")


def _parse(text: str) -> list[Any]:
    # Only the process that compares needs SymPy, which is slow to load.
    from math_verify import ExprExtractionConfig, LatexExtractionConfig, parse

    boxes_first = [LatexExtractionConfig(boxed_match_priority=0), ExprExtractionConfig()]
    return parse(text, boxes_first, parsing_timeout=None)


def _final_passage(response: str) -> str:
    if last_boxed(response):
        # Math-Verify joins boxes into a set, which is right only within one sentence.
        return next(filter(last_boxed, reversed(_FULL_STOP.split(response))), response)
    marked = next(filter(None, marked_answers(response)), None)
    passage = re.sub(r"\*\*(.+?)\*\*", r"\1", marked or response).strip()
    if marked and not passage.startswith(("$$", "\\[")):
        passage = "".join(sentences(passage)[:1])
    if typed := _TYPED_ROOT.fullmatch(passage):
        return _boxed(re.sub(r"sqrt\(([^()]*)\)", r"\\sqrt{\1}", typed[1]))
    is_prose = re.search(r"[a-zA-Z]{3}", _COMMAND.sub("", passage)) and " " in passage
    if is_prose or "\n" in passage or _DELIMITER.search(passage) or not passage:
        return passage
    return _boxed(passage.rstrip("."))


def _boxed(latex: str) -> str:
    # Math-Verify reads LaTeX only inside delimiters.
    return f"$\\boxed{{{latex}}}$"
