"""Finds phrases in text, whatever their case, accents, articles and punctuation."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

Words = tuple[str, ...]

NEGATIONS = frozenset({"not", "never", "neither", "nor"})
_ARTICLES = frozenset({"a", "an", "the"})
# Chinese and Japanese have no spaces, so each character stands as a word.
_WORD = re.compile(r"(?:(?<!\w)-)?\d+(?:\.\d+)?(?!\w)|[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+[+#]*")


@dataclass(frozen=True)
class Mention:
    """One occurrence of a phrase among a text's words."""

    phrase: Words
    start: int
    negated: bool

    @property
    def end(self) -> int:
        """The index of the first word after it."""
        return self.start + len(self.phrase)


def words(text: str) -> Words:
    """Splits a text into words, without case, accents, articles or punctuation."""
    text = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.casefold()))
    text = re.sub(r"\bcan(?:not|['\u2019]t)\b", "can not", text)
    text = re.sub(r"n['\u2019]t\b", " not", text)
    text = re.sub(r"(?<=\d),(?=\d{3})|['\u2019]s\b|(?<=\b[a-z])\.(?=[a-z]\b)", "", text)
    found = _WORD.findall(text) or text.split()
    return tuple(word for word in found if word not in _ARTICLES) or tuple(found)


def mentions(text: Words, phrases: Iterable[Words]) -> list[Mention]:
    """Finds, in order, each occurrence of a phrase that is not inside a longer one."""
    occurrences = [
        Mention(phrase, start, start > 0 and text[start - 1] in NEGATIONS)
        for phrase in set(phrases)
        for start in range(len(text))
        if phrase and text[start : start + len(phrase)] == phrase
    ]
    outermost: list[Mention] = []
    for mention in sorted(occurrences, key=lambda mention: (mention.start, -mention.end)):
        if not outermost or mention.end > outermost[-1].end:
            outermost.append(mention)
    return outermost
