"""Finds the text that several inputs share: a context, a conversation, a question or a passage."""

import json
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from hashlib import blake2b

NO_CONTEXT = "[]"
# Shorter text recurs by chance: "Why?", or "Express your answer as a common fraction."
MIN_WORDS_PER_LINE, MIN_WORDS_PER_PASSAGE = 5, 20
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|[\u3002\uff01\uff1f]")
# Operators, brackets and the marks inside a number carry meaning, so they stay.
PUNCTUATION = re.compile(
    r"[?!;\"'`\u00a1\u00ab\u00bb\u00bf\u060c\u061f\u0964\u2014\u2018-\u201f\u3001\u3002]"
    r"|[.,:](?!\d)|(?<=[^\W\d])[.,:]|-(?<=[^\W\d]{2}-)(?=[^\W\d]{2})"
)
# Chinese and Japanese have no spaces, so each character counts as a word.
TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+|\S")


class Kind(IntEnum):
    """What sort of text two inputs share.

    In the order in which links are made, where not all of them can be.
    """

    CONVERSATION = 0
    CONTEXT = 1
    FIELD = 2
    QUESTION = 3
    PASSAGE = 4


@dataclass(frozen=True)
class Overlap:
    """A text that several inputs share."""

    kind: Kind
    holders: tuple[int, ...]
    """The inputs that have the text."""
    is_subject: bool
    """Whether the text is what they are about, rather than an instruction or a placeholder."""


@dataclass(frozen=True, slots=True)
class Piece:
    """A run of words, reduced to its hash and its length."""

    digest: bytes
    words: int

    @classmethod
    def of(cls, words: Sequence[str]) -> "Piece":
        """Hashes a run of words."""
        return cls(blake2b(" ".join(words).encode(), digest_size=8).digest(), len(words))

    @classmethod
    def joining(cls, pieces: Sequence["Piece"]) -> "Piece":
        """Hashes several pieces, in order, as one."""
        digest = blake2b(b"".join(piece.digest for piece in pieces), digest_size=8).digest()
        return cls(digest, sum(piece.words for piece in pieces))


@dataclass(frozen=True)
class Text:
    """A text's pieces: the whole, its longer lines and its sentences."""

    whole: Piece
    lines: list[Piece]
    sentences: list[Piece]

    @classmethod
    def of(cls, text: str) -> "Text":
        """Splits a text and hashes its pieces."""
        lines = [list(map(words_of, SENTENCE_END.split(line))) for line in text.splitlines()]
        by_line = [[word for sentence in line for word in sentence] for line in lines]
        return cls(
            Piece.of([word for line in by_line for word in line]),
            [Piece.of(line) for line in by_line if len(line) >= MIN_WORDS_PER_LINE],
            [Piece.of(sentence) for line in lines for sentence in line if sentence],
        )


@dataclass(frozen=True)
class Input:
    """A row's own text before the response, regardless of case, spacing and punctuation."""

    prompt: Text
    context: list[tuple[str, Text]]
    """Each earlier turn with its role, each passage as `context`, and other cells as `field`."""

    @property
    def whole(self) -> Piece:
        """The prompt and its context as one piece."""
        return Piece.joining([self.prompt.whole, *(text.whole for _, text in self.context)])

    def openings(self) -> Iterator[Piece]:
        """Yields the conversation up to each user turn; the last is the whole of it."""
        so_far: list[Piece] = []
        for role, text in [*self.context, ("user", self.prompt)]:
            if role == "user" or (role == "assistant" and so_far):
                so_far = [Piece.joining([*so_far, text.whole])]
            if role == "user":
                yield so_far[0]


def words_of(text: str) -> list[str]:
    """Splits a text into words and symbols, without case or the punctuation of sentences."""
    return TOKEN.findall(PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold()))


def read_inputs(prompts: Sequence[str], contexts: Sequence[str]) -> list[Input]:
    """Reads each distinct text once. A context is a JSON list of `{role, content}`."""
    texts: dict[str, Text] = {}

    def read(text: str) -> Text:
        if text not in texts:
            texts[text] = Text.of(text)
        return texts[text]

    return [
        Input(read(prompt), [(part["role"], read(part["content"])) for part in json.loads(context)])
        for prompt, context in zip(prompts, contexts, strict=True)
    ]


def find_overlaps(inputs: Sequence[Input]) -> list[Overlap]:
    """Lists what distinct inputs share, the strongest first, without comparing them in pairs."""
    continued = {opening for row in inputs for opening in list(row.openings())[:-1]}
    holders: defaultdict[tuple[Kind, Piece], list[int]] = defaultdict(list)
    for index, row in enumerate(inputs):
        for shared in set(_whole_pieces(row, continued)):
            holders[shared].append(index)
    sizes = [row.whole.words for row in inputs]

    def is_bulk(words: int, members: Sequence[int]) -> bool:
        return 2 * words * len(members) >= sum(sizes[index] for index in members)

    overlaps = set()
    for (kind, piece), members in holders.items():
        if len(members) > 1:
            is_subject = {
                Kind.CONVERSATION: piece.words >= MIN_WORDS_PER_LINE,
                Kind.CONTEXT: piece.words >= MIN_WORDS_PER_PASSAGE,
                Kind.QUESTION: is_bulk(piece.words, members),
            }.get(kind, False)
            overlaps.add(Overlap(kind, tuple(members), is_subject))
    for group, (words, in_context) in _passages(inputs).items():
        if words >= MIN_WORDS_PER_PASSAGE:
            is_subject = in_context >= MIN_WORDS_PER_PASSAGE and is_bulk(in_context, group)
            overlaps.add(Overlap(Kind.PASSAGE, group, is_subject))
    return sorted(overlaps, key=lambda found: (not found.is_subject, found.kind, found.holders))


def _whole_pieces(row: Input, continued: set[Piece]) -> Iterator[tuple[Kind, Piece]]:
    yield from ((Kind.CONVERSATION, start) for start in row.openings() if start in continued)
    passages = [text.whole for role, text in row.context if role == "context" and text.whole.words]
    if passages:
        yield Kind.CONTEXT, Piece.joining(sorted(passages, key=lambda piece: piece.digest))
    first, *later = [text for role, text in row.context if role == "user"] + [row.prompt]
    yield Kind.QUESTION, first.whole
    yield from (
        (Kind.QUESTION, text.whole) for text in later if text.whole.words >= MIN_WORDS_PER_LINE
    )
    for role, text in row.context:
        if role in ("user", "assistant") or text.whole.words < MIN_WORDS_PER_LINE:
            continue
        if role == "context":
            yield from ((Kind.PASSAGE, piece) for piece in [text.whole, *text.lines])
        else:
            yield Kind.FIELD, text.whole


def _passages(inputs: Sequence[Input]) -> dict[tuple[int, ...], list[int]]:
    """For the sentences that exactly the same inputs hold: their words, and those in a context.

    So a passage is found wherever it stands, and however it is numbered or cut.
    """
    holders: defaultdict[Piece, list[int]] = defaultdict(list)
    in_a_context: set[Piece] = set()
    for index, row in enumerate(inputs):
        sentences = {sentence for _, text in row.context for sentence in text.sentences}
        in_a_context |= sentences
        for sentence in sentences.union(row.prompt.sentences):
            holders[sentence].append(index)
    passages: defaultdict[tuple[int, ...], list[int]] = defaultdict(lambda: [0, 0])
    for sentence, members in holders.items():
        if len(members) > 1:
            words = passages[tuple(members)]
            words[0] += sentence.words
            words[1] += sentence.words * (sentence in in_a_context)
    return passages
