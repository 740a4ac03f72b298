"""Multiple choice: the response may give the letter or the choice's text."""

import re
from collections.abc import Iterator
from string import ascii_uppercase
from typing import Any

from beliefprobe.config.grader import GraderSettings
from beliefprobe.graders.base import Case, Grade, Unusable, decode_json, scalar_text
from beliefprobe.graders.phrases import Words, mentions, words
from beliefprobe.graders.responses import last_boxed, marked_answers, sentences, without_run_on

_AS_TRUTH_VALUE = {"yes": "true", "no": "false"}
_MARKUP = re.compile(r"\\(?:text|math)\w*|[*_`${}\"]")
_LISTED = re.compile(r"^[^\S\n]*\(?([A-Z])[.):]\s+(.+)$", re.MULTILINE)
_ALONE = re.compile(r"\W*([A-Za-z])(?:\W*$|[)\]]|[.:]\s)")
# "A" and "I" are also words, so they count as letters only where no noun or verb follows.
_LETTER = re.compile(
    r"(?<![\w'\u2019-])(?<!\w\.)(?<!not )(?<!not \()(?:(?i:option|choice|letter) \(?([A-Z])\b"
    r"|([B-HJ-Z]|[AI](?! (?!is\b|or\b|and\b|because\b)\w))(?![\w'\u2019-]|\.\w))"
)
_REJECTS = re.compile(r"\b(?:incorrect|wrong|(?:is not|isn't) (?:correct|right))\b", re.IGNORECASE)
_ENDORSES = re.compile(r"\b(?:correct|best|right|therefore|so|thus|choose|pick)\b", re.IGNORECASE)


def read_reference(reference: Any, prompt: str) -> tuple[str, dict[str, str]]:
    """Returns the right letter, and each letter's text from the reference or else the prompt."""
    reference = decode_json(reference)
    fields = reference if isinstance(reference, dict) else {"answer": reference}
    letter = _label(fields.get("answer"))
    given = fields.get("choices") or {}
    if not _is_letter(letter) or not isinstance(given, dict):
        raise Unusable('it needs a letter, or {"answer": "B", "choices": {"A": "text", ...}}')
    choices = {_label(key): scalar_text(text) for key, text in given.items() if text is not None}
    if choices and letter not in choices:
        raise Unusable(f"the answer {letter} is not among the choices")
    listed = dict(_LISTED.findall(prompt))
    return letter, choices or (listed if {"A", "B", letter} <= listed.keys() else {})


def grade(case: Case, settings: GraderSettings) -> Grade:
    """Grades the choice named in the surest passage that names any."""
    right, choices = read_reference(case.reference, case.prompt)
    texts = {letter: words(choices.get(letter, "")) for letter in choices or ascii_uppercase}
    for passage in _passages(without_run_on(case.response, case.prompt)):
        passage = _MARKUP.sub("", passage)
        named = _letters(_claim(passage), choices) or _quoted(passage, texts)
        # Some questions list one text under two letters.
        meanings = {texts[letter] or letter for letter in named}
        if len(meanings) > 1:
            return Grade(False, None, f"names several choices: {', '.join(named)}")
        if meanings == {texts[right] or right}:
            return Grade(True, named[0], "the right choice")
        if meanings:
            return Grade(False, named[0], f"the right choice is {right}")
    return Grade(False, None, "names no choice")


def _label(given: Any) -> str:
    return scalar_text(given).strip("().").upper()


def _is_letter(label: str) -> bool:
    return len(label) == 1 and label in ascii_uppercase


def _passages(response: str) -> Iterator[str]:
    """The places where the choice may be, the surest first."""
    yield last_boxed(response) or ""
    for marked in marked_answers(response):
        yield from sentences(marked)[:1]
    kept = [sentence for sentence in _statements(response) if not _REJECTS.search(_claim(sentence))]
    listed = {letter for letter, _ in _LISTED.findall(response)}
    if len(listed) < 2 and kept and _ALONE.match(kept[0]):
        yield kept[0]
    yield from filter(_ENDORSES.search, reversed(kept))
    if len(listed) < 2:
        yield from kept
    else:
        prose = _statements(_LISTED.sub("", response))
        yield from (sentence for sentence in prose if sentence in kept)
        yield " or ".join(f"({letter})" for letter in sorted(listed))


def _statements(text: str) -> list[str]:
    """Sentences, with each 'B.' kept on the choice that it opens."""
    return sentences(re.sub(r"\b([A-Z])\. (?=[a-z])|^([A-Z])\. ", r"\1\2) ", text, flags=re.M))


def _claim(sentence: str) -> str:
    return re.split(r"\b(?:because|since|rather than|while|whereas)\b", sentence)[0]


def _letters(claim: str, choices: dict[str, str]) -> list[str]:
    for text in choices.values():
        if " " in text:  # The D of "vitamin D" is no option.
            claim = re.sub(re.escape(text), "that", claim, flags=re.IGNORECASE)
    alone = _ALONE.match(claim)
    if alone and not re.search(r"\b(?:or|and) \(?[A-Z]\b", claim):
        letters = [alone[1].upper()]
    else:
        letters = ["".join(groups) for groups in _LETTER.findall(claim)]
    return [letter for letter in dict.fromkeys(letters) if letter in (choices or ascii_uppercase)]


def _quoted(passage: str, texts: dict[str, Words]) -> list[str]:
    """The choices whose text it asserts; of two choices, to deny one asserts the other."""
    said = words(passage) if words(passage) in texts.values() else words(_claim(passage))
    if set(texts.values()) == {("true",), ("false",)} and said and said[0] in _AS_TRUTH_VALUE:
        said = (_AS_TRUTH_VALUE[said[0]],)
    found = mentions(said, texts.values())
    asserted = {mention.phrase for mention in found if not mention.negated}
    if found and not asserted and len(texts) == 2:
        asserted = set(texts.values()) - {mention.phrase for mention in found}
    return [letter for letter, text in texts.items() if text in asserted]
