"""A response as it grows: what was asked, how its next token is chosen, and when it ends."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

import torch
from jaxtyping import Float
from torch import Tensor
from transformers import TopKLogitsWarper, TopPLogitsWarper

from beliefprobe.config.model import Sampling
from beliefprobe.core.errors import InputError
from beliefprobe.lm.intervene import Intervention


@dataclass(frozen=True)
class Request:
    """One prompt to generate a response to."""

    prompt: Sequence[int]
    max_new_tokens: int
    seed: str = ""
    """Draws depend on this alone, never on the rest of the batch."""
    intervention: Intervention | None = None
    turn: int = 0
    """Lower turns start first, so that a block of requests ends early and can be saved."""


@dataclass(frozen=True)
class Decoding:
    """How tokens are chosen and when responses end, for all requests of a call."""

    stop_tokens: frozenset[int]
    sampling: Sampling | None = None
    stop_text_at: Callable[[list[int]], int | None] = lambda tokens: None
    """How many tokens to keep, if they end in a stop string."""
    choose: Callable[[Sequence["Answer"], Tensor], list[int]] | None = None
    """Picks the next tokens from the answers and their logits, in place of the usual rule."""


@dataclass
class Answer:
    """The response to one request, so far."""

    row: int
    request: Request
    tokens: list[int] = field(default_factory=list)
    """Without the stop token."""
    stop_token: int | None = None
    cut_off: bool = False
    finished: bool = False

    def __post_init__(self) -> None:
        self._random = Random(self.request.seed)

    @property
    def length(self) -> int:
        """The number of tokens in the prompt and the response together."""
        return len(self.request.prompt) + len(self.tokens)

    def draw(self) -> float:
        """Draws the next uniform number from this request's seed."""
        return self._random.random()

    def add(self, token: int, decoding: Decoding) -> None:
        """Appends a token, and ends the answer at a stop token, a stop string or the limit."""
        if token in decoding.stop_tokens:
            self.stop_token, self.finished = token, True
            return
        self.tokens.append(token)
        if (kept := decoding.stop_text_at(self.tokens)) is not None:
            del self.tokens[kept:]
            self.finished = True
        elif len(self.tokens) >= self.request.max_new_tokens:
            self.cut_off = self.finished = True


def extend(
    answers: Sequence[Answer], logits: Float[Tensor, "answer vocabulary"], decoding: Decoding
) -> list[int]:
    """Chooses each answer's next token and adds it, unless the answer has ended."""
    best, chosen = _greatest(logits)
    if not best.isfinite().all():
        raise InputError("The model's logits overflow. Set `dtype` to bfloat16 or float32.")
    if decoding.sampling:
        chosen = _sample(logits, [answer.draw() for answer in answers], decoding.sampling)
    tokens = decoding.choose(answers, logits) if decoding.choose else chosen.tolist()
    for answer, token in zip(answers, tokens, strict=True):
        if not answer.finished:
            answer.add(token, decoding)
    return tokens


def _greatest(logits: Tensor) -> tuple[Tensor, Tensor]:
    if logits.device.type != "cpu":
        return logits.max(-1)
    # numpy's argmax is vectorised and torch's is not.
    chosen = torch.from_numpy(logits.float().numpy().argmax(-1))
    return logits.gather(-1, chosen[:, None]), chosen


def _sample(logits: Tensor, draws: list[float], sampling: Sampling) -> Tensor:
    scores = logits.float() / sampling.temperature
    if sampling.top_k:
        scores = TopKLogitsWarper(sampling.top_k)(None, scores)
    if sampling.top_p < 1:
        scores = TopPLogitsWarper(sampling.top_p)(None, scores)
    cumulative = scores.softmax(-1).cumsum(-1, dtype=torch.float64)
    thresholds = cumulative.new_tensor(draws)[:, None] * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds, right=True)[:, 0]
