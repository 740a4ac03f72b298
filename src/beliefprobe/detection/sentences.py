"""Where a response's sentences end, decided one token at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from beliefprobe.detection.blank import is_blank

Decode = Callable[[Sequence[int]], str]
TOKENS_LOOKED_AT = 8
STOP = re.compile(r"""[.!?]["'”)\]*]*$""")
FULL_WIDTH_STOPS = ("\u3002", "\uff01", "\uff1f")
NOTHING_BUT_A_LIST_NUMBER = re.compile(r"\W*(\d+\.)?\W*")


@dataclass(frozen=True)
class Sentence:
    """One sentence of a response, with the detector's score and flag at its end."""

    text: str
    p_correct: float
    """Of the response up to this sentence's end; NaN while that is blank."""
    flag: bool
    row: int = 0
    """In the batch that was generated."""


def starts_a_sentence(decode: Decode, sentence: Sequence[int], token: int) -> bool:
    """Says whether `token` opens a new sentence.

    It takes the next token to tell, as `3.` may go on as `3.5`.
    """
    tail = sentence[-TOKENS_LOOKED_AT:]
    before = decode(tail)
    says_nothing = NOTHING_BUT_A_LIST_NUMBER.fullmatch(before) or is_blank(before)
    if len(tail) == len(sentence) and says_nothing:
        return False
    following = decode([*tail, token])[len(before) :]
    stopped = following[:1].isspace() and bool(STOP.search(before))
    return stopped or following[:1] == "\n" or before.endswith(("\n", *FULL_WIDTH_STOPS))


def sentence_spans(decode: Decode, tokens: Sequence[int]) -> list[tuple[int, int]]:
    """Returns the start and stop of each sentence among the tokens."""
    starts = [0]
    for index in range(1, len(tokens)):
        if starts_a_sentence(decode, tokens[starts[-1] : index], tokens[index]):
            starts.append(index)
    return list(zip(starts, [*starts[1:], len(tokens)], strict=True)) if len(tokens) else []
