"""The controls on the words that the model read: a bag of them, and the response's new ones."""

import threading
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression

from beliefprobe.data.overlap import words_of
from beliefprobe.probes.base import Probe, Scores, Setting, Training, paths_along, settings_of

UNITS = {
    "words": {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"},
    "characters": {"ngram_range": (1, 4), "analyzer": "char_wb"},
}
C_VALUES = [1.0, 10.0]
# liblinear has one random generator for the process, and jobs run in threads of one.
_fitting = threading.Lock()


def bag_of_words(texts: dict[str, list[str]]) -> tuple[Probe, list[Setting]]:
    """Returns TF-IDF with logistic regression, as a probe whose features are row numbers.

    Its grid chooses between the first text alone and all of them, each with terms of its own.
    """
    counts = {(name, unit): count_terms(texts[name], unit) for name in texts for unit in UNITS}

    def score(training: Training, test: np.ndarray, settings: Sequence[Setting]) -> Scores:
        scores = np.zeros((len(settings), len(test)))
        for path in paths_along("C", settings):
            names, unit = settings[path[0]]["texts"], settings[path[0]]["unit"]
            weighted = (tfidf(counts[name, unit], training.features, test) for name in names)
            blocks = list(filter(None, weighted))
            if not blocks:
                continue
            train, queries = (sparse.hstack(side, "csr") for side in zip(*blocks, strict=True))
            for index in path:
                model = LogisticRegression(
                    C=settings[index]["C"], solver="liblinear", dual=True, random_state=0, tol=1e-2
                )
                with _fitting:
                    model.fit(train, training.labels)
                scores[index] = model.decision_function(queries)
        return scores

    choices = list(dict.fromkeys([tuple(texts)[:1], tuple(texts)]))
    return score, settings_of({"texts": choices, "unit": list(UNITS), "C": C_VALUES})


def novel_words(inputs: Sequence[str], responses: Sequence[str]) -> Float[np.ndarray, "row 2"]:
    """Counts each response's words that its input lacks: the count's logarithm, and their share."""
    counts = np.empty((len(responses), 2))
    for row, (model_input, response) in enumerate(zip(inputs, responses, strict=True)):
        known, words = set(words_of(model_input)), words_of(response)
        counts[row] = sum(word not in known for word in words), max(len(words), 1)
    return np.stack([np.log1p(counts[:, 0]), counts[:, 0] / counts[:, 1]], axis=1)


def tfidf(
    counts: sparse.csr_matrix, train: np.ndarray, test: np.ndarray
) -> tuple[sparse.csr_matrix, sparse.csr_matrix] | None:
    """Weights the training and the test rows' counts, or returns None if training has no term.

    Only terms in the training rows exist, as if they alone had been counted.
    """
    seen = counts[train]
    terms = np.flatnonzero(seen.getnnz(axis=0))
    if not len(terms):
        return None
    weighting = TfidfTransformer(sublinear_tf=True)
    return weighting.fit_transform(seen[:, terms]), weighting.transform(counts[test][:, terms])


def count_terms(texts: Sequence[str], unit: str) -> sparse.csr_matrix:
    """Counts each text's n-grams of one of the `UNITS`."""
    if not any(text.strip() for text in texts):
        return sparse.csr_matrix((len(texts), 1))
    vectorizer = CountVectorizer(**UNITS[unit], dtype=np.float32)
    if unit == "words":
        return vectorizer.fit_transform(texts)
    # No n-gram crosses a space, so each distinct word need be cut up only once.
    splitter = CountVectorizer(analyzer=str.split, dtype=np.float32)
    words = splitter.fit_transform(texts)
    return words @ vectorizer.fit_transform(sorted(splitter.vocabulary_))
