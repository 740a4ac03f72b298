"""Tells a detector's model from others by what it computes on one fixed text.

A name or a checksum would refuse the same model in another folder or dtype, and would say nothing
of a model that is already in memory.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from jaxtyping import Float

from beliefprobe.core.errors import InputError
from beliefprobe.detection.saved import Card
from beliefprobe.lm.capture import Text, capture
from beliefprobe.lm.hooks import visiting
from beliefprobe.lm.model import LanguageModel
from beliefprobe.lm.tokens import Encoder

QUESTION, ANSWER = "What is 17 + 25?", "It is 42, as any river stone knows."
TOKENS = 8
TOLERANCE = 0.15
States = Float[np.ndarray, "token hidden"]


def fixed_tokens(encoder: Encoder) -> list[int]:
    """Tokenises the fixed text as a row, so that a change of chat template shows too."""
    messages = [{"role": "user", "content": QUESTION}]
    return list(encoder.encode(QUESTION, messages, None, ANSWER).token_ids)


def captured(lm: LanguageModel, tokens: list[int], layer: int) -> States:
    """Computes the fingerprint: the states of the last `TOKENS` tokens at `layer`."""
    stops = np.arange(len(tokens))[-TOKENS:] + 1
    [(_, states)] = capture(lm, [Text(tokens, np.stack([stops - 1, stops], 1))], [layer])
    return states[:, 0]


@torch.inference_mode()
def hooked(model: Any, blocks: torch.nn.ModuleList, tokens: list[int], layer: int) -> States:
    """Computes the fingerprint of a model that the user has loaded."""
    seen: list[torch.Tensor] = []
    # Of a model spread over cards, this is the one that reads tokens. Offloaded weights have none.
    embeddings = model.get_input_embeddings().weight
    ids = torch.tensor([tokens], device="cpu" if embeddings.is_meta else embeddings.device)
    with visiting(blocks, [layer], lambda _, states: seen.append(states[0, -TOKENS:].float())):
        model(input_ids=ids, attention_mask=torch.ones_like(ids), use_cache=False)
    return seen[0].cpu().numpy()


def check(
    card: Card, expected: States, config: Any, states: Callable[[list[int], int], States]
) -> None:
    """Refuses a model unless its `states` for the card's tokens and layer are as expected."""
    model, asked = card["model"], card["witness"]
    shape = config.num_hidden_layers, config.hidden_size
    if shape != (model["layers"], model["width"]) or max(asked["tokens"]) >= config.vocab_size:
        raise refusal(model, "another shape")
    difference = distance(states(asked["tokens"], asked["layer"]), expected)
    if not difference <= TOLERANCE:
        raise refusal(model, f"activations that differ by {difference:.0%}")


def distance(found: States, expected: States) -> float:
    """Computes the relative distance between two fingerprints, each less its mean.

    A few huge features dominate the mean, in related models alike.
    """
    found, expected = (states - states.mean(0) for states in (found, expected))
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def refusal(model: dict[str, Any], difference: str) -> InputError:
    """Makes the error for a model that is not the detector's."""
    revision = f" at revision {model['revision']}" if model["revision"] else ""
    return InputError(
        f"This detector was fitted on {model['source']}{revision}, and the model given has "
        f"{difference}. Use that model, or fit a detector for this one."
    )
