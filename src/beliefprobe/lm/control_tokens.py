"""Keeps a control token that is spelt in a user's text from becoming that token.

`escape` puts a break inside each such spelling, so that neither the chat template nor the
tokenizer knows it. `tokenise` drops the breaks once the true control tokens have been matched.
transformers' `split_special_tokens` cannot do this: it holds for the whole text, misses tokens
that are not flagged special, and changes the tokenizer for every thread.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from tokenizers import AddedToken, Tokenizer, normalizers

from beliefprobe.core.positions import Span

BREAK = "\ue000break\ue000"
BRACKETED = re.compile(r"<.+>|\[.+\]")
# Gemma has tokens for these, and they were text in its training data.
HTML_TAG = re.compile(
    r"</?(?:table|caption|thead|tbody|tfoot|tr|th|td|h[1-6]|blockquote|strong|em|b|i|u|s|sub|sup"
    r"|code|a|html|body|img|span|ul|ol|li|div|iframe|footer|p|br|pre)>"
)
PUNCTUATED = re.compile(r"[^\w\s]\w")


class ControlTokens:
    """A tokenizer's control tokens, and the means to tokenise their spellings as plain text."""

    def __init__(self, tokenizer: Any, chat_template: str) -> None:
        self.tokenizer = tokenizer
        self.added: dict[int, Any] = tokenizer.added_tokens_decoder
        self.ids = frozenset(
            number for number, token in self.added.items() if _is_control(token, chat_template)
        )
        self._spellings = {self.added[number].content for number in self.ids}
        self._lengths = sorted(set(map(len, self._spellings)))
        # One branch for each spelling would be slow, since a tokenizer may have thousands.
        starts = sorted({spelling[:2] for spelling in self._spellings if len(spelling) > 1})
        branches = [f"{re.escape(start[0])}(?={re.escape(start[1])})" for start in starts]
        self._start = re.compile("|".join(branches) or "(?!)")

    def escape(self, text: str, within: Sequence[Span] | None = None) -> str:
        """Breaks each spelling of a control token, or only those that reach into these spans."""
        spans = [(0, len(text))] if within is None else within

        def broken(match: re.Match[str]) -> str:
            at = match.start()
            spelt = (text[at : at + length] for length in self._lengths)
            stop = at + max((len(word) for word in spelt if word in self._spellings), default=0)
            is_users = any(max(at, start) < min(stop, end) for start, end in spans)
            return match[0] + BREAK * is_users

        return self._start.sub(broken, text)

    def escape_but(self, text: str, marks: Iterable[str]) -> str:
        """Breaks each spelling of a control token outside these marks."""
        parts = re.split(f"({'|'.join(map(re.escape, marks))})", text)
        parts[::2] = map(self.escape, parts[::2])
        return "".join(parts)

    def tokenise(self, text: str, with_offsets: bool = False) -> tuple[list[int], list[Span]]:
        """Returns an escaped text's ids and, if asked for and known, their character spans."""
        options = {"add_special_tokens": False, "verbose": False}
        if not self.tokenizer.is_fast:
            pieces = self.tokenizer(text.split(BREAK), **options).input_ids
            return [token for piece in pieces for token in piece], []
        if BREAK in text:
            return self._tokenise_broken(text)
        encoded = self.tokenizer(text, return_offsets_mapping=with_offsets, **options)
        return encoded.input_ids, encoded.get("offset_mapping", [])

    def _tokenise_broken(self, text: str) -> tuple[list[int], list[Span]]:
        dropper, model_ids = self._break_dropper
        encoded = dropper.encode(text, add_special_tokens=False)
        ids: list[int] = []
        offsets: list[Span] = []
        for number, (start, stop) in zip(encoded.ids, encoded.offsets, strict=True):
            tokens = [model_ids.get(number, number)]
            # A vocabulary that holds the spelling as a piece can reach it from plain text too.
            if tokens[0] in self.ids and BREAK in text[start:stop]:
                letters = text[start:stop].replace(BREAK, "").strip()
                tokens = [
                    piece.id for letter in letters for piece in dropper.model.tokenize(letter)
                ]
            ids += tokens
            offsets += [(start, stop)] * len(tokens)
        return ids, offsets

    @cached_property
    def _break_dropper(self) -> tuple[Tokenizer, dict[int, int]]:
        """A tokenizer on the same vocabulary that drops breaks, and the model's ids for its own."""
        backend = self.tokenizer.backend_tokenizer
        dropper = Tokenizer(backend.model)
        steps = [normalizers.Replace(BREAK, ""), backend.normalizer]
        dropper.normalizer = normalizers.Sequence([step for step in steps if step is not None])
        dropper.pre_tokenizer = backend.pre_tokenizer
        dropper.add_tokens(
            [
                AddedToken(
                    token.content,
                    single_word=token.single_word,
                    lstrip=token.lstrip,
                    rstrip=token.rstrip,
                    normalized=token.normalized and number not in self.ids,
                )
                for number, token in self.added.items()
            ]
        )
        renumbered: dict[Any, int] = {
            dropper.token_to_id(token.content): number for number, token in self.added.items()
        }
        return dropper, renumbered


def _is_control(token: Any, chat_template: str) -> bool:
    """Many are not flagged special, such as <tool_call>. Other added tokens are ordinary text."""
    spelling = token.content
    if token.special or (spelling in chat_template and PUNCTUATED.search(spelling)):
        return True
    return bool(BRACKETED.fullmatch(spelling)) and not HTML_TAG.fullmatch(spelling)
