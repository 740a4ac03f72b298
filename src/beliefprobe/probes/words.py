"""The bag-of-words baseline: TF-IDF and logistic regression on the text that the probe read."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from beliefprobe.probes.base import Probe, Scores, Setting, Training, paths_along, settings_of

UNITS = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
    "characters": {"ngram_range": (1, 4), "analyzer": "char_wb"},
}
STRENGTHS = [1.0, 10.0]


def bag_of_words(texts: dict[str, list[str]]) -> tuple[Probe, list[Setting]]:
    """A probe whose features are row numbers, and its grid, which includes the choice of text."""
    counts = {(text, unit): _count(texts[text], unit) for text in texts for unit in UNITS}

    def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
        scores = np.zeros((len(settings), len(test)))
        for path in paths_along("C", settings):
            matrix = counts[settings[path[0]]["text"], settings[path[0]]["unit"]]
            train = matrix[training.features]
            # Only terms in the training rows exist, as if they alone had been counted.
            terms = np.unique(train.indices)
            if not len(terms):
                continue
            weighting = TfidfTransformer(sublinear_tf=True)
            train = weighting.fit_transform(train[:, terms])
            queries = weighting.transform(matrix[test][:, terms])
            for index in path:
                model = LogisticRegression(
                    C=settings[index]["C"], solver="liblinear", dual=True, random_state=0, tol=1e-2
                )
                scores[index] = model.fit(train, training.labels).decision_function(queries)
        return scores

    return score, settings_of({"text": list(texts), "unit": list(UNITS), "C": STRENGTHS})


def _count(texts: Sequence[str], unit: str) -> sparse.csr_matrix:
    if not any(text.strip() for text in texts):
        return sparse.csr_matrix((len(texts), 1))
    return CountVectorizer(**UNITS[unit]).fit_transform(texts)
