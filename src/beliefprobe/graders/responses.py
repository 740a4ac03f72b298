"""How chat models lay out a response: thinking text, boxes, answer markers and sentences."""

import re

from beliefprobe.thinking import STYLES

_ANSWER_MARKER = re.compile(
    r"(?<!incorrect )(?<!wrong )\b(?:answer(?: to (?:the|this|your) \w+)?"
    r"[\s*_]*(?:(?:is|would be|should be)\b(?! (?:in)?correct| not\b)(?:[ *_]*:[*_]*)?|[:=][*_]*)"
    r"|final answer[*_ ]*\n)|<answer>",
    re.IGNORECASE,
)
_QUESTION_MARKER = re.compile(r"^(?:Q|Question|Problem):", re.MULTILINE)
_BOX = re.compile(r"\\(?:boxed|fbox)\s*(?:\{|(?<=\s)([^\s$]+))")
_BRACE = re.compile(r"\\.|[{}]")
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|(?<=[.!?]\*\*)\s+|\n")


def without_thinking(response: str) -> str:
    """What follows the thinking, whose opening tag may be in the prompt; unclosed, it is cut."""
    for style in STYLES:
        response = style.answer(response)
    return response


def without_run_on(response: str, prompt: str) -> str:
    """The response up to where a base model starts a question of its own, in the prompt's style."""
    for marker in set(_QUESTION_MARKER.findall(prompt)):
        response = response.strip().partition(f"\n{marker}")[0]
    return response


def last_boxed(text: str) -> str | None:
    """The content of the last complete `\\boxed{}` that holds anything."""
    for box in reversed(list(_BOX.finditer(text))):
        if content := box[1] or _until_closed(text, box.end()):
            return content
    return None


def _until_closed(text: str, start: int) -> str | None:
    depth = 1
    for brace in _BRACE.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            return text[start : brace.start()].strip()
    return None


def marked_answers(text: str) -> list[str]:
    """What follows each marker such as 'The answer is', up to the next one; the last is first."""
    parts = _ANSWER_MARKER.split(text)[:0:-1]
    return [part.partition("</answer>")[0].strip() for part in parts]


def sentences(text: str) -> list[str]:
    return [part.strip() for part in _SENTENCE_BREAK.split(text) if part.strip()]
