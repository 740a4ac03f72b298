"""What a model's outputs say of a response, all from one pass over it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from jaxtyping import Float

from beliefprobe.core.errors import InputError
from beliefprobe.core.positions import Layout
from beliefprobe.lm.intervene import Editor
from beliefprobe.lm.logits import logits_of
from beliefprobe.lm.memory import within_memory
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.passes import Pass, passes
from beliefprobe.lm.self_check import SelfCheck

LOGITS_AT_ONCE = 2**24
# The columns of what `_by_token` returns.
LOG_CHANCE, ENTROPY, LOG_ODDS = range(3)


@dataclass(frozen=True)
class Confidence:
    """The output baselines of one response."""

    log_likelihood: float
    """The mean over the response's tokens, in nats, as is `entropy`."""
    entropy: float
    true_log_odds: float
    """Of yes against no. NaN where the context has no room for the question."""


def confidences(
    lm: LanguageModel, texts: Sequence[Layout], check: SelfCheck
) -> Iterator[tuple[int, Confidence]]:
    """Yields each text's number and confidence as it is computed. No response may be empty."""
    editor = Editor([None] * len(texts))

    def tokens(text: Layout) -> np.ndarray:
        fits = not lm.context or text.response_stop + len(check.question) <= lm.context
        question = check.question if fits else []
        return np.array([*text.token_ids[: text.response_stop], *question], np.int64)

    def work(rows: list[int]) -> Iterator[tuple[int, Confidence]]:
        for batch in passes(lm, [tokens(texts[row]) for row in rows], editor):
            members = [rows[index] for index in batch.rows]
            found = _summarise(lm, batch, [texts[row] for row in members], check)
            yield from zip(members, found, strict=True)

    return within_memory(lm.batch, len(texts), work)


def token_chances(lm: LanguageModel, text: Layout) -> Float[np.ndarray, " response_token"]:
    """Computes the probability that the model gives each token of the response."""
    tokens = np.array(text.token_ids[: text.response_stop], np.int64)
    [batch] = passes(lm, [tokens], Editor([None]))
    no_question = SelfCheck(question=[], yes=[0], no=[0])
    [values] = _by_token(lm, batch, [text], no_question)
    return np.exp(values[:-1, LOG_CHANCE])


def _summarise(
    lm: LanguageModel, batch: Pass, texts: list[Layout], check: SelfCheck
) -> list[Confidence]:
    parts = _by_token(lm, batch, texts, check)
    return [
        Confidence(
            float(part[:-1, LOG_CHANCE].mean()),
            float(part[:-1, ENTROPY].mean()),
            float(part[-1, LOG_ODDS]) if len(path) > text.response_stop else np.nan,
        )
        for part, text, path in zip(parts, texts, batch.paths, strict=True)
    ]


@torch.inference_mode()
def _by_token(
    lm: LanguageModel, batch: Pass, texts: list[Layout], check: SelfCheck
) -> list[Float[np.ndarray, "token log_chance+entropy+odds"]]:
    # For each text: the states that choose its response's tokens, then its last state.
    nodes, chosen = [], []
    for text, path in zip(texts, batch.paths, strict=True):
        nodes += [*path[text.prompt_length - 1 : text.response_stop - 1], path[-1]]
        chosen += [*text.token_ids[text.prompt_length : text.response_stop], 0]
    output = batch.run()
    states = output.last_hidden_state.flatten(0, 1)[np.array(nodes)]
    step, pieces = max(1, LOGITS_AT_ONCE // lm.config.vocab_size), []
    for some, tokens in zip(states.split(step), torch.tensor(chosen).split(step), strict=True):
        logs = logits_of(lm, output, some).float().log_softmax(-1)
        log_chances = logs.gather(-1, tokens.to(logs.device)[:, None])[:, 0]
        odds = logs[:, check.yes].logsumexp(-1) - logs[:, check.no].logsumexp(-1)
        entropies = -logs.exp().mul_(logs).nansum(-1)
        pieces.append(torch.stack([log_chances, entropies, odds], 1).cpu())
    values = torch.cat(pieces).numpy()
    if np.isnan(values).any():
        raise InputError("The model's logits overflow. Set `dtype` to bfloat16 or float32.")
    return np.split(values, np.cumsum([text.response_length + 1 for text in texts])[:-1])
