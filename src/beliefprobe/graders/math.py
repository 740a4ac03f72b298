"""Symbolic equality of a response's final expression and the reference, by Math-Verify."""

import re
from typing import Any

from math_verify import ExprExtractionConfig, LatexExtractionConfig, parse, verify

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade, Unusable, scalar_text
from beliefprobe.graders.responses import last_boxed, marked_answers, sentences, without_run_on

_BOXES_FIRST = [LatexExtractionConfig(boxed_match_priority=0), ExprExtractionConfig()]
_DELIMITER = re.compile(r"(?<!\\)(?:\$|\\[(\[])")
_FULL_STOP = re.compile(r"(?:(?<=[.!?])|(?<=\.\$)|(?<=\$\$)|(?<=\\\]))\s+(?=[A-Z*#])")
# Such as `6 * sqrt(11) centimeters.`, of which Math-Verify would read the 6.
_TYPED_ROOT = re.compile(r"(?=.*sqrt\()((?:sqrt(?=\()|[-+*/^(). \d])+)[a-zA-Z .]*")
_COMMAND = re.compile(r"\\(?:text|mbox|begin|end)\{[^{}]*\}|\\[a-zA-Z]+")


def read_reference(reference: Any, prompt: str) -> str:
    text = scalar_text(reference)
    if not text.strip("$ "):
        raise Unusable("it needs a LaTeX answer, or a solution with \\boxed{}")
    if last_boxed(text):
        return _final_passage(text)
    return text if _DELIMITER.search(text) else _boxed(text)


def grade(case: Case, settings: GraderSettings) -> Grade:
    expected = _parse(read_reference(case.reference, case.prompt), settings)
    if not expected:
        raise Unusable("Math-Verify finds no expression in the reference")
    found = _parse(_final_passage(without_run_on(case.response, case.prompt)), settings)
    if not found:
        return Grade(False, None, "no final expression")
    answer = str(found[-1])
    if verify(expected, found, timeout_seconds=settings.seconds):
        return Grade(True, answer, "equals the reference")
    return Grade(False, answer, "not shown to equal the reference")


def _parse(text: str, settings: GraderSettings) -> list[Any]:
    return parse(text, _BOXES_FIRST, parsing_timeout=settings.seconds)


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
