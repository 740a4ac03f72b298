"""Compares a response's final number with the reference, which plays no part in choosing it."""

import re
from fractions import Fraction
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade, Unusable
from beliefprobe.graders.numerals import NUMERAL, normalise_numbers, value, words_to_digits
from beliefprobe.graders.responses import last_boxed, marked_answers, sentences, without_run_on

Numeral = re.Match[str]

FLOAT_NOISE = Fraction(1, 10**12)

# "#### 2. Add them" is a Markdown heading, so the hashes count only before a lone number.
_CLOSING_LINE = re.compile(r"####(?= ?\S+ ?$)(.+)|^ ?A:(.+)(?=\s*\Z)", re.MULTILINE)
_ENUMERATION = re.compile(r"^[ #*]*\d+[.)] (?=\S)|\bstep \d+", re.MULTILINE | re.IGNORECASE)
_CHECK = re.compile(
    r"\W*(?:(?:(?:let's|let me|let us|to|we can|you can) )?(?:double.)?(?:check|verify)"
    r"|verification|explanation)",
    re.IGNORECASE,
)
_REMARK = re.compile(
    r"^(?!.*=).*\b(?:let me know|feel free|hope (?:this|that)|if you (?:have|need|want|would))\b"
    r"|\?\W*$|^\W*note\b|^\([^()=]*\)\W*$|^(?:that|this|it)\b[^=]*\d \w+ than\b",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    r"\([^()]*\)|\b(?:because|since|after|not|or about)\b(?:[^,;]|,\d)*"
    r"|\b(?:out of|of the) \d\S*|\bwhich is \S+ \w+ than\b.*",
    re.IGNORECASE,
)
_BOLD = re.compile(r"\*\*(?=\S)(.+?)\*\*")
_OPERATOR_BEFORE = re.compile(r"[\w)%] ?[-+*/^] ?\(?$|\d x ?$|\b(?:plus|minus|times|by) $")
_OPERATOR_AFTER = re.compile(r"%?\)? ?(?:[-+*/^x] ?\(?-?\.?\d|[+*/] ?$| -$|(?:plus|minus) \d)")
_RESULT_CUE = re.compile(
    r"(?:^|:|\b(?:is|are|be|equals?|gets?|gives?|leav\w+|left with|ha[sd]|have|total of))\W*$",
    re.IGNORECASE,
)
_CONCLUSION = re.compile(r"\W*(?:so|therefore|thus|hence|in total|finally)\b", re.IGNORECASE)


def read_reference(reference: Any, prompt: str) -> Fraction:
    """Returns the reference's one number, or the one that a worked solution ends with."""
    if isinstance(reference, str | int | float):
        text = normalise_numbers(str(reference))
        numerals = list(NUMERAL.finditer(_closing_line(text) or last_boxed(text) or text))
        if len(numerals) == 1:
            return value(numerals[0])
    raise Unusable("it needs one number, or a solution that ends with '#### 72' or 'A: 72'")


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Grades the final number as correct within the relative `tolerance` of the reference."""
    expected = read_reference(case.reference, case.prompt)
    numeral = final_number(case.response, case.prompt)
    if numeral is None:
        return Grade(False, None, "no final number")
    allowed = abs(expected) * Fraction(settings.tolerance)
    if expected.denominator > 1:
        allowed += abs(expected) * FLOAT_NOISE
    if abs(value(numeral) - expected) <= allowed:
        return Grade(True, numeral[0], "equals the reference")
    return Grade(False, numeral[0], "differs from the reference")


def final_number(response: str, prompt: str) -> Numeral | None:
    """Finds the number that the response marks as its answer, or else concludes with."""
    text = normalise_numbers(without_run_on(response, prompt))
    question = normalise_numbers(prompt)
    if numerals := _candidates(last_boxed(text) or _closing_line(text) or "", set()):
        return numerals[0]
    for passage in marked_answers(text):
        if numeral := _opening_number(passage) or _concluding_number(passage, question):
            return numeral
    return _concluding_number(text, question) or _concluding_number(words_to_digits(text), question)


def _closing_line(text: str) -> str | None:
    lines = _CLOSING_LINE.findall(text)
    return "".join(lines[-1]) if lines else None


def _opening_number(passage: str) -> Numeral | None:
    """The number straight after an answer marker, unless a calculation or a list starts there."""
    first = "".join(sentences(_without_enumeration(passage))[:1])
    numerals = _results(first)
    return numerals[0] if numerals and not re.search(r"\w", _before(numerals[0])) else None


def _without_enumeration(text: str) -> str:
    # A lone "85. That is the sum" is an answer, not a list.
    if len(_ENUMERATION.findall(text)) == 1 and text.lstrip()[:1].isdigit():
        return text
    return _ENUMERATION.sub("", text)


def _concluding_number(text: str, question: str) -> Numeral | None:
    """The last result, passing over checks, remarks and restatements of the question."""
    given = {value(numeral) for numeral in NUMERAL.finditer(question)}
    answer = restated = None
    checking = False
    for sentence in sentences(_without_enumeration(text)):
        concludes = bool(_CONCLUSION.match(sentence))
        checking = bool(answer and _CHECK.match(sentence)) or (checking and not concludes)
        numerals = _candidates(sentence, given)
        if checking or not numerals:
            continue
        last = numerals[-1]
        cued = concludes or bool(_RESULT_CUE.search(_before(last)))
        if answer and _REMARK.search(sentence):
            continue
        if value(last) not in given or (cued and sentence not in question):
            answer = last
        else:
            restated = last
    return answer or restated


def _candidates(sentence: str, given: set[Fraction]) -> list[Numeral]:
    """The numbers in a sentence that could be its result, by the strongest cue that applies."""
    _, equals, outcome = sentence.rpartition("=")
    bold = [numeral for span in _BOLD.findall(outcome) for numeral in _results(span)]
    if len(bold) == 1:
        return bold
    numerals = _results(_ASIDE.sub(" ", outcome)) or _results(outcome)
    cued = [numeral for numeral in numerals if _RESULT_CUE.search(_before(numeral))]
    new = [numeral for numeral in numerals if value(numeral) not in given]
    new_and_cued = [numeral for numeral in cued if value(numeral) not in given]
    if equals:
        return numerals[:1] + new_and_cued or _results(sentence.partition("=")[0])
    return new_and_cued or new or cued or numerals


def _results(text: str) -> list[Numeral]:
    """The numbers that are not operands of a calculation."""
    return [
        numeral
        for numeral in NUMERAL.finditer(text)
        if not _OPERATOR_BEFORE.search(_before(numeral))
        and not _OPERATOR_AFTER.match(text, numeral.end())
    ]


def _before(numeral: Numeral) -> str:
    # A short window keeps a line of thousands of numbers linear.
    return numeral.string[max(numeral.start() - 20, 0) : numeral.start()]
