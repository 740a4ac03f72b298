import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from beliefprobe.lm.tree import pack

TEXTS = st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=7), min_size=1, max_size=12)


@given(TEXTS, st.integers(1, 30))
def test_each_node_sees_exactly_its_texts_earlier_tokens(texts, budget):
    trees = list(pack([np.array(text) for text in texts], budget))
    assert sorted(row for tree in trees for row in tree.rows) == list(range(len(texts)))
    for tree in trees:
        held = [texts[row] for row in tree.rows]
        assert len(tree.symbols) == len({tuple(t[: n + 1]) for t in held for n in range(len(t))})
        for text, path in zip(held, tree.paths, strict=True):
            assert tree.positions[path].tolist() == list(range(len(text)))
            for length, node in enumerate(path, 1):
                visible = [key for key in range(node + 1) if node < tree.ends[key]]
                assert tree.symbols[visible].tolist() == text[:length]
