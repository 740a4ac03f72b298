"""What a reader needs to name a cluster: its exemplars, its words, and its place on a map."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from beliefprobe.experiments.components.clusters import Labels
from beliefprobe.geometry.directions import cosines
from beliefprobe.geometry.embedding import embed
from beliefprobe.geometry.gram import Points, gram_of
from beliefprobe.pipeline.examples import brief

EXEMPLARS, EXEMPLAR_CHARACTERS, WORDS = 3, 300, 8


def lengths_of(examples: pd.DataFrame) -> pd.Series:
    """Of the scored text, in tokens."""
    return examples.response_length.where(examples.response_length > 0, examples.question_length)


def describe(high: pd.DataFrame, vectors: Points, labels: Labels) -> dict[str, pd.DataFrame]:
    texts = high.response.where(high.response_length > 0, high.prompt)
    clusters, exemplars = [], []
    for number in range(1, labels.max() + 1):
        inside = labels == number
        own = high[inside]
        sources = own.source.value_counts()
        clusters.append(
            {
                "cluster": number,
                "n": len(own),
                "score_mean": own.score.mean(),
                "median_tokens": lengths_of(own).median(),
                "sources": ", ".join(f"{name} {count}" for name, count in sources.items()),
                "words": ", ".join(distinctive_words(texts[inside], texts[~inside])),
            }
        )
        closeness = cosines(vectors[inside], vectors[inside].mean(0, keepdims=True))[:, 0]
        nearest = own.iloc[np.argsort(-closeness)[:EXEMPLARS]]
        exemplars += [
            {"cluster": number, **row, "text": brief(texts[index], EXEMPLAR_CHARACTERS)}
            for index, row in nearest[["id", "source", "score"]].to_dict("index").items()
        ]
    return {"clusters": pd.DataFrame(clusters), "exemplars": pd.DataFrame(exemplars)}


def distinctive_words(inside: pd.Series, outside: pd.Series) -> list[str]:
    """Those that the most texts of the cluster use, less the share of other texts that do."""
    own, others = (
        Counter(word for text in texts for word in set(re.findall(r"\w[\w']*", text.casefold())))
        for texts in (inside, outside)
    )
    leads = {w: n / len(inside) - others[w] / len(outside) for w, n in own.items() if n > 1}
    return sorted((w for w in leads if leads[w] > 0), key=lambda w: (-leads[w], w))[:WORDS]


def map_of(examples: pd.DataFrame, profiles: Points, seed: int) -> pd.DataFrame:
    """t-SNE of the states alone; the clusters are found without it."""
    x, y = embed(gram_of(profiles), seed)["t-SNE"].T
    return examples[["id", "source", "score", "side", "cluster"]].assign(x=x, y=y)
