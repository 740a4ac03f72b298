"""Scored data whose answer is known: texts for a tiny model, and planted activations."""

import numpy as np
import pandas as pd

SOURCES = ["blog", "forum", "news"]
LAYERS, LAYER, WIDTH, HIGH = 4, 2, 48, 30


def texts(count=150, seed=0):
    """The score is mostly the number of exclamation marks. The last rows have none."""
    rng = np.random.default_rng(seed)
    marks = rng.integers(0, 9, count)
    made = [
        "".join(rng.permutation([*rng.choice(list("abcdef"), 12 - n), *"!" * n])) for n in marks
    ]
    scores = (marks + rng.normal(0, 0.5, count)).round(2)
    scores[-3:] = np.nan
    sources = np.resize(SOURCES, count)
    return pd.DataFrame({"text": [f"={each}" for each in made], "tone": scores, "site": sources})


def activations(kind, rows=300, seed=0):
    """Examples with their `part`, states by layer, and the directions of the two parts.

    Sources differ in score and by an offset at every layer. At `LAYER` the highest texts move along
    `two` orthogonal directions, along `one`, or along one for each of the `sources`; or `none` do.
    """
    rng = np.random.default_rng(seed)
    source = np.arange(rows) % len(SOURCES)
    scores = rng.normal(size=rows) + 0.3 * source
    high = scores >= np.sort(scores)[-HIGH]
    part = {"two": rng.integers(2, size=rows), "sources": source % 2}.get(kind, 0 * source)
    axes = np.linalg.qr(rng.normal(size=(WIDTH, WIDTH)))[0]
    states = rng.normal(size=(LAYERS, rows, WIDTH)) + 12 * axes[2 + source] + 10 * axes[-1]
    if kind != "none":
        states[LAYER, high] += 9 * axes[part[high]]
    words = np.where(high, np.array(["furious", "evidence"])[part], "perhaps")
    examples = pd.DataFrame(
        {
            "id": np.arange(rows).astype(str),
            "context": "[]",
            "prompt": [f"Text {n} says {word}" for n, word in enumerate(words)],
            "response": pd.Series([None] * rows, dtype="str"),
            "score": scores,
            "source": np.array(SOURCES)[source],
            "question_length": rng.integers(20, 200, rows),
            "response_length": 0,
            "part": np.where(high, part, -1),
        }
    )
    return examples, states.astype(np.float32), axes[:2]
