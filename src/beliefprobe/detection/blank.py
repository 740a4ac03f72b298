"""Tells an answer that says nothing. A detector has no score for one, and flags it."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from beliefprobe.core.thinking import STYLES

THINKING_MARKS = {mark for style in STYLES for mark in style.marks}
# White space, control characters, and the marks of width, direction and byte order.
INVISIBLE = r"[\s\x00-\x1f\x7f-\x9f\xad\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufeff]"


def special_texts(tokenizer: Any) -> set[str]:
    """Lists how a tokenizer's special tokens are spelled."""
    added = tokenizer.added_tokens_decoder.values()
    return {*tokenizer.all_special_tokens, *(token.content for token in added if token.special)}


def blank_test(special: Iterable[str]) -> Callable[[str], bool]:
    """Makes a test for texts that hold only these, thinking marks and invisible characters."""
    longest_first = sorted(THINKING_MARKS.union(special), key=len, reverse=True)
    pattern = re.compile(f"(?:{'|'.join([*map(re.escape, longest_first), INVISIBLE])})*+")
    return lambda text: pattern.fullmatch(text) is not None


is_blank = blank_test(())
"""The test for decoded tokens, from which the special ones are gone."""
