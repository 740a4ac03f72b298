"""What a reader needs to name a cluster: its exemplars, its words, and its place on a map."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from beliefprobe.experiments.components.clusters import Labels
from beliefprobe.experiments.finetune.splits import scored_texts
from beliefprobe.geometry.directions import cosines
from beliefprobe.geometry.embedding import tsne_layout
from beliefprobe.geometry.gram import Points, gram_of
from beliefprobe.pipeline.examples import brief

EXEMPLARS_PER_CLUSTER = 3
MAX_EXEMPLAR_CHARACTERS = 300
MAX_WORDS = 8


def lengths_of(examples: pd.DataFrame) -> pd.Series:
    """Returns the length of each scored text, in tokens."""
    return examples.response_length.where(examples.response_length > 0, examples.question_length)


def summarise_clusters(high: pd.DataFrame, labels: Labels) -> pd.DataFrame:
    """Returns each cluster's size, scores, sources and distinctive words."""
    texts, rows = scored_texts(high), []
    for number in range(1, labels.max() + 1):
        inside = labels == number
        members = high[inside]
        sources = members.source.value_counts()
        rows.append(
            {
                "cluster": number,
                "n": len(members),
                "score_mean": members.score.mean(),
                "median_tokens": lengths_of(members).median(),
                "sources": ", ".join(f"{name} {count}" for name, count in sources.items()),
                "words": ", ".join(distinctive_words(texts[inside], texts[~inside])),
            }
        )
    return pd.DataFrame(rows)


def exemplars(high: pd.DataFrame, vectors: Points, labels: Labels) -> pd.DataFrame:
    """Returns the texts whose vectors point most nearly along their cluster's mean."""
    texts, rows = scored_texts(high), []
    for number in range(1, labels.max() + 1):
        inside = labels == number
        closeness = cosines(vectors[inside], vectors[inside].mean(0, keepdims=True))[:, 0]
        nearest = high[inside].iloc[np.argsort(-closeness)[:EXEMPLARS_PER_CLUSTER]]
        rows += [
            {"cluster": number, **row, "text": brief(texts[index], MAX_EXEMPLAR_CHARACTERS)}
            for index, row in nearest[["id", "source", "score"]].to_dict("index").items()
        ]
    return pd.DataFrame(rows)


def distinctive_words(inside: pd.Series, outside: pd.Series) -> list[str]:
    """Returns the words whose share of the cluster's texts most exceeds that of the others."""
    in_cluster, elsewhere = _document_frequencies(inside), _document_frequencies(outside)
    excess = {
        word: count / len(inside) - elsewhere[word] / len(outside)
        for word, count in in_cluster.items()
        if count > 1
    }
    words = [word for word in excess if excess[word] > 0]
    return sorted(words, key=lambda word: (-excess[word], word))[:MAX_WORDS]


def cluster_map(examples: pd.DataFrame, profiles: Points, seed: int) -> pd.DataFrame:
    """Lays the texts out by t-SNE of their states alone. The clusters are found without it."""
    x, y = tsne_layout(gram_of(profiles), seed).T
    return examples[["id", "source", "score", "side", "cluster"]].assign(x=x, y=y)


def _document_frequencies(texts: pd.Series) -> Counter[str]:
    return Counter(word for text in texts for word in set(re.findall(r"\w[\w']*", text.casefold())))
