import numpy as np
import pandas as pd
import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from beliefprobe.data.arithmetic import KINDS, problems
from beliefprobe.data.curation import curate
from beliefprobe.data.folds import assign_folds, link_groups
from beliefprobe.probes import logistic
from beliefprobe.probes.nested import validate


def before_and_after(cause, rows=3000):
    """States encode length, topic and one thing more; the label depends on `cause` alone."""
    rng = np.random.default_rng(0)
    length, topic, other = (
        rng.integers(10, 200, rows),
        rng.integers(4, size=rows),
        rng.normal(size=rows),
    )
    pull = {"length": (length - 105) / 30, "topic": 1.2 * (topic - 1.5), "other": 2 * other}[cause]
    design = planted.cv_split(rng.logistic(size=rows) < pull)
    encoded = np.column_stack([length / 50, np.eye(4)[topic], other])
    states = encoded @ rng.normal(size=(6, 16)) + 0.1 * rng.normal(size=(rows, 16))
    table = pd.DataFrame({"label": design.labels, "fold": design.folds, "length": length})
    table = table.assign(prompt="Solve it.", topic=topic.astype(str))
    kept, audit = curate(table, ["length"], seed=0)
    assert audit.removed.sum() == (~kept).sum()
    return [
        each.auc(validate(logistic.score, [{"C": 1.0}], states, each).scores).interval()
        for each in (design, design.only(kept.to_numpy()))
    ]


@pytest.mark.parametrize("cause", ["length", "topic"])
def test_a_probe_that_reads_only_a_confound_falls_to_chance(cause):
    before, after = before_and_after(cause)
    assert before.low > 0.75
    assert after.low < 0.5 < after.high


def test_a_real_signal_survives():
    assert before_and_after("other")[1].low > 0.75


def test_format_cues_are_dropped():
    cued = ["True or false: cats fly.", "Which of the following is red?", "Who was Kant?"]
    plain = [f"Explain {'why ' * n}it rains." for n in range(20)]
    table = pd.DataFrame({"prompt": np.repeat(cued + plain, 2), "label": [0, 1] * 23})
    kept, _ = curate(table.assign(fold=0, topic="a", length=5), ["length"], seed=0)
    assert set(table.prompt[kept]) == set(plain)


@given(
    st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from([None, *"xyz"])), min_size=1)
)
def test_rows_that_share_a_prompt_or_a_group_share_a_fold_in_any_order(rows):
    linked = link_groups(*zip(*rows, strict=True))
    assert link_groups(*zip(*rows[::-1], strict=True)) == linked[::-1]
    table = pd.DataFrame(rows).assign(fold=assign_folds(linked, seed=0))
    assert all((table.groupby(column).fold.nunique() == 1).all() for column in (0, 1))


@pytest.mark.parametrize("kind", KINDS)
def test_generated_problems_are_distinct(kind):
    assert len({each["prompt"] for each in problems(kind, 300, seed=0)}) == 300


def test_the_audit_gives_welchs_p_value_and_a_single_pair_is_enough_to_match():
    rng, correct = np.random.default_rng(0), np.arange(60) < 20
    lengths = np.where(correct, rng.integers(5, 90, 60), rng.integers(30, 40, 60))
    table = pd.DataFrame({"label": correct.astype(int), "length": lengths})
    table = table.assign(prompt="Solve it.", fold=0, topic="a")
    expected = ttest_ind(lengths[correct], lengths[~correct], equal_var=False).pvalue
    assert curate(table, ["length"], seed=0)[1].length_p_value[0] == pytest.approx(expected)
    assert curate(table.iloc[[0, -1]].assign(length=5), ["length"], seed=0)[0].all()
