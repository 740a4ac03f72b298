import numpy as np
import pandas as pd
import pytest

from beliefprobe.experiments.steering.verdicts import Contrast, judge


def trials(correct, intact=True):
    flags = dict.fromkeys(["refusal", "degenerate", "cut_off"], False)
    others = {"answer": "", "belief": 0.5, "later_belief": 0.5, "group": range(len(correct))}
    return pd.DataFrame({"correct": correct, "intact": intact, **flags, **others})


def verdicts(before, learned, controls):
    contrasts = [Contrast(before, after, "one") for after in learned]
    contrasts += [Contrast(before, after, "one", is_control=True) for after in controls]
    return judge(contrasts, margin=0.05).verdict.tolist()


def first(count, size=200):
    return np.arange(size) < count


@pytest.mark.parametrize(
    ("steered", "control", "verdict"),
    [
        (130, 100, "effect"),
        (70, 130, "effect"),
        (130, 128, "explained_by_control"),
        (101, 100, "no_effect"),
        (105, 100, "inconclusive"),
        (108, 104, "inconclusive"),
    ],
)
def test_each_verdict_on_planted_answers(steered, control, verdict):
    found = verdicts(trials(first(100)), [trials(first(steered))], [trials(first(control))])
    assert found == [verdict, "measured"]


def test_a_loss_through_broken_text_is_no_effect_of_belief():
    before, broken = trials(first(100)), trials(first(40), intact=first(40))
    assert verdicts(before, [broken], [before])[0] == "broken_text"


def test_twenty_unchanged_problems_are_inconclusive():
    same = trials(first(10, size=20))
    assert verdicts(same, [same], [same])[0] == "inconclusive"


def test_verdicts_allow_for_their_number():
    before, steered = trials(first(100)), trials(first(107))
    assert verdicts(before, [steered], [before])[0] == "effect"
    assert verdicts(before, [steered, *[before] * 5], [before])[0] == "inconclusive"


@pytest.mark.parametrize("start", [0.5, 0.0], ids=["all problems", "chosen for being wrong"])
def test_a_true_null_is_seldom_called_an_effect(start):
    """Every direction redraws a third of the answers, which by itself mends wrong ones."""
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        before = rng.random(100) < start
        arms = np.where(rng.random((3, 100)) < 1 / 3, rng.random((3, 100)) < 0.5, before)
        found.append(verdicts(trials(before), map(trials, arms[:2]), [trials(arms[2])]))
    assert np.mean(["effect" in draw for draw in found]) <= 0.05
