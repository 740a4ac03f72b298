"""How chat models lay out a response: thinking text, boxes, answer markers and sentences."""

import re

from beliefprobe.core.thinking import STYLES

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
    """Returns what follows the thinking.

    Its opening tag may be in the prompt, and a thought that is never closed is cut.
    """
    for style in STYLES:
        response = style.answer(response)
    return response


def without_run_on(response: str, prompt: str) -> str:
    """Cuts a response where a base model starts a question of its own, in the prompt's style."""
    for marker in set(_QUESTION_MARKER.findall(prompt)):
        response = response.strip().partition(f"\n{marker}")[0]
    return response


def last_boxed(text: str) -> str | None:
    """Returns the content of the last complete `\\boxed{}` that holds anything."""
    boxes = list(_BOX.finditer(text))
    closing = _closing_braces(text, boxes[0].start()) if boxes else {}
    for box in reversed(boxes):
        if content := box[1] or text[box.end() : closing.get(box.end(), 0)].strip():
            return content
    return None


def _closing_braces(text: str, start: int) -> dict[int, int]:
    """Where each group ends, by where its content starts."""
    opened, closing = [], {}
    for brace in _BRACE.finditer(text, start):
        if brace[0] == "{":
            opened.append(brace.end())
        elif brace[0] == "}" and opened:
            closing[opened.pop()] = brace.start()
    return closing


def marked_answers(text: str) -> list[str]:
    """Lists what follows each marker such as 'The answer is', from the last marker to the first."""
    _, *after_markers = _ANSWER_MARKER.split(text)
    return [part.partition("</answer>")[0].strip() for part in reversed(after_markers)]


def sentences(text: str) -> list[str]:
    """Splits a text at the ends of sentences and of lines."""
    return [part.strip() for part in _SENTENCE_BREAK.split(text) if part.strip()]
