"""Which tokens each named position reads."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

Span = tuple[int, int]
NOWHERE: Span = (0, 0)


@dataclass(frozen=True)
class Layout:
    """A text's tokens, and where its parts lie among them. An index of -1 is a missing part."""

    token_ids: Sequence[int]
    """The prompt, the response, then the end-of-sequence token if it is read."""
    prompt_length: int
    question_start: int
    question_length: int
    user_end: int
    response_length: int = 0
    thinking_end: int = -1

    @property
    def response_stop(self) -> int:
        """The index after the response's last token."""
        return self.prompt_length + self.response_length


def _token(index: int, exists: bool = True) -> Span:
    return (index, index + 1) if exists and index >= 0 else NOWHERE


def _into_question(share: float) -> Callable[[Layout], Span]:
    return lambda text: _token(
        text.question_start + ceil(share * text.question_length) - 1, text.question_length > 0
    )


def _scored_text(text: Layout) -> Span:
    """Without the very first token, whose state is so large that it would swamp the mean."""
    if text.response_length:
        return (text.prompt_length, text.response_stop)
    stop = (text.question_start + text.question_length) or text.prompt_length
    return (min(max(text.question_start, 1), stop - 1), stop)


SCORED = "text_mean"
"""The position of scored data sets, and of no others unless it is asked for by name."""
POSITIONS: dict[str, Callable[[Layout], Span]] = {
    "question_10": _into_question(0.1),
    "question_50": _into_question(0.5),
    "question_end": _into_question(1),
    "user_end": lambda text: _token(text.user_end),
    "prompt_end": lambda text: _token(text.prompt_length - 1),
    "prompt_mean": lambda text: (0, text.prompt_length),
    "thinking_end": lambda text: _token(text.thinking_end),
    "response_end": lambda text: _token(text.response_stop - 1, text.response_length > 0),
    "response_mean": lambda text: (text.prompt_length, text.response_stop),
    "response_eos": lambda text: _token(
        text.response_stop, len(text.token_ids) > text.response_stop
    ),
    SCORED: _scored_text,
}
ALWAYS_READ = ("prompt_end", "prompt_mean", "response_end", "response_mean")
