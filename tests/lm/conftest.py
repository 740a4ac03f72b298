import numpy as np
import pytest
import tiny


@pytest.fixture(scope="session")
def branching_texts():
    """Texts past the sliding window, with shared prefixes, a repeat and one inside another."""
    rng = np.random.default_rng(0)

    def tokens(count):
        return rng.integers(len(tiny.SPECIALS), tiny.VOCABULARY, count).tolist()

    system = [tiny.BOS, *tokens(4)]
    questions = [system + tokens(length) for length in (1, 5, 9, 22)]
    texts = [question + tokens(length) for question in questions for length in (0, 3, 8)]
    return [*texts, texts[4]]
