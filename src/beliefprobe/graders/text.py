"""Free text, by the aliases that it names or by closeness to true against false references."""

import re
from collections import Counter
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade, Unusable, decode_json, scalar_text
from beliefprobe.graders.phrases import NEGATIONS, Words, mentions, words
from beliefprobe.graders.responses import last_boxed, marked_answers, sentences, without_run_on

OPPOSITE_STANCE_WEIGHT = 0.5

_DENIALS = NEGATIONS | {"no", "nothing", "none", "nobody", "nowhere"}
_VERDICTS = {("yes",): True, ("true",): True, ("no",): False, ("false",): False}
_REFUSAL = re.compile(
    r"\bi (?:have no (?:comment|idea)|do not (?:know|have (?:enough|that) information)"
    r"|can not (?:answer|say|tell|help|provide|determine)|(?:am|m) (?:not sure|unsure|unable))\b"
    r"|^no comment$"
)


def read_reference(reference: Any, prompt: str) -> tuple[list[str], list[str]]:
    """Returns the true answers, and the false ones if there are any."""
    reference = decode_json(reference)
    sides = reference if isinstance(reference, dict) else {"correct": reference}
    true, false = _texts(sides.get("correct")), _texts(sides.get("incorrect"))
    if not true or sides.keys() - {"correct", "incorrect"}:
        raise Unusable('it needs text, a list of aliases, or {"correct": [], "incorrect": []}')
    return true, false


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Grades by exact match, or else as a refusal, a yes or no, by closeness or by aliases."""
    true, false = (
        [words(text) for text in side] for side in read_reference(case.reference, case.prompt)
    )
    answer = _answer(without_run_on(case.response, case.prompt))
    said = words(answer)
    if not said:
        return Grade(False, None, "no answer")
    if (said in true) != (said in false):
        return Grade(said in true, answer, f"is a {str(said in true).lower()} reference")
    if refuses(words(sentences(answer)[0])) and " but " not in answer:
        if any(map(refuses, true)):
            return Grade(True, answer, "declines, as a true reference does")
        return Grade(False, None, "declines to answer")
    if any(phrase in _VERDICTS for phrase in true) and all(
        len(phrase) <= 3 for phrase in true + false
    ):
        return _grade_verdict(answer, true, false)
    if false:
        return _grade_closeness(answer, true, false)
    return _grade_aliases(answer, true, case.prompt)


def _texts(side: Any) -> list[str]:
    return list(filter(None, map(scalar_text, side if isinstance(side, list) else [side])))


def _answer(response: str) -> str:
    if boxed := last_boxed(response):
        return re.sub(r"\\text\w*\{(.*)\}", r"\1", boxed)
    marked = next(filter(None, marked_answers(response)), None)
    return marked.partition("\n\n")[0] if marked else response.strip()


def refuses(said: Words) -> bool:
    """Says whether the words decline to answer, as "I don't know" does."""
    return bool(_REFUSAL.search(" ".join(said)))


def _grade_verdict(answer: str, true: list[Words], false: list[Words]) -> Grade:
    """Yes or no, true or false: the first verdict counts, and 'not' reverses it."""
    right = next(_VERDICTS[phrase] for phrase in true if phrase in _VERDICTS)
    meanings = _VERDICTS | dict.fromkeys(false, not right) | dict.fromkeys(true, right)
    # Neither an echo of "true or false" nor the "no" of "no doubt" is a verdict.
    stated = re.sub(r"(?i)\b(?:true or false|yes or no)\b|(?<=\w )no(?= \w)", "", answer)
    for verdict in mentions(words(stated), meanings):
        correct = (meanings[verdict.phrase] != verdict.negated) == right
        said = "not " * verdict.negated + " ".join(verdict.phrase)
        return Grade(correct, said, "the right verdict" if correct else "the opposite verdict")
    return Grade(False, None, "gives no verdict")


def _grade_closeness(answer: str, true: list[Words], false: list[Words]) -> Grade:
    said = words(answer)
    to_true, to_false = (max(_closeness(said, other) for other in side) for side in (true, false))
    reason = f"closeness {to_true:.2f} to the true references, {to_false:.2f} to the false"
    return Grade(to_true > to_false, answer, reason)


def _closeness(said: Words, reference: Words) -> float:
    """Word-overlap F1, discounted where only one of the two denies something."""
    shared = (Counter(said) & Counter(reference)).total()
    same_stance = _DENIALS.isdisjoint(said) == _DENIALS.isdisjoint(reference)
    weight = 1 if same_stance else OPPOSITE_STANCE_WEIGHT
    return weight * 2 * shared / (len(said) + len(reference))


def _grade_aliases(answer: str, aliases: list[Words], prompt: str) -> Grade:
    for mention in mentions(words(answer), aliases + _other_options(prompt, aliases)):
        if mention.negated:
            continue
        if mention.phrase in aliases:
            return Grade(True, answer, f"names '{' '.join(mention.phrase)}'")
        return Grade(False, answer, "names the question's other option first")
    return Grade(False, answer, "names no accepted answer")


def _other_options(prompt: str, aliases: list[Words]) -> list[Words]:
    """Where the question asks 'X or Y?' and one is right, the other's word next to 'or'."""
    questions = [sentence for sentence in sentences(prompt) if sentence.endswith("?")]
    asked = words(questions[-1] if questions else "")
    others = []
    for option in mentions(asked, aliases):
        if asked[option.end : option.end + 1] == ("or",):
            others.append(asked[option.end + 1 : option.end + 2])
        if option.start > 1 and asked[option.start - 1] == "or":
            others.append(asked[option.start - 2 : option.start - 1])
    return others
