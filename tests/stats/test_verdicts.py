import pytest
from scipy.stats import norm

from beliefprobe.stats.auc import SIGNIFICANCE
from beliefprobe.stats.intervals import Estimate
from beliefprobe.stats.multiple import holm
from beliefprobe.stats.verdicts import MAX_TESTS, beats_controls, detects, p_above, p_below


def around(value, error=0.01):
    return Estimate(value, *norm.interval(0.95, value, error))


def test_an_interval_gives_the_p_value_of_its_normal_test():
    assert p_above(around(0.03), 0) == pytest.approx(2 * norm.sf(3))
    assert p_below(around(0.03), 0.05) == pytest.approx(2 * norm.sf(2))
    assert p_above(around(-0.03), 0) == 1


@pytest.mark.parametrize(
    ("leads", "verdict", "control"),
    [
        ({"length": around(0.3), "bag_of_words": around(0.04)}, "supported", "bag_of_words"),
        ({"bag_of_words": around(0.1), "source": around(0.0)}, "explained_by_control", "source"),
        ({"bag_of_words": around(0.1), "source": around(0.025)}, "inconclusive", "source"),
        ({"length": around(0.06, 0.05), "source": around(0.05)}, "inconclusive", "length"),
        ({"length": around(-0.01, 0.1), "source": around(0.0)}, "explained_by_control", "source"),
        ({"bag_of_words": Estimate(0, 0, 0)}, "explained_by_control", "bag_of_words"),
        ({"length": Estimate(0.1, float("nan"), float("nan"))}, "inconclusive", "length"),
    ],
)
def test_a_method_must_beat_every_control(leads, verdict, control):
    ruling = beats_controls(leads)
    assert (ruling.verdict, ruling.control) == (verdict, control)


def test_holms_correction_cannot_overturn_a_ruling():
    rulings = [beats_controls({"length": around(lead / 1000)}) for lead in range(60)]
    decided = [ruling.p_value for ruling in rulings if ruling.verdict != "inconclusive"]
    assert 0 < len(decided) < len(rulings)
    assert holm([max(decided)] + [1] * (MAX_TESTS - 1))[0] < SIGNIFICANCE


@pytest.mark.parametrize(
    ("auc", "novel_words", "verdict", "control"),
    [
        (0.83, 0.08, "supported", "novel_words"),
        (0.83, 0.01, "explained_by_control", "novel_words"),
        (0.525, 0.08, "inconclusive", "chance"),
        (0.5, 0.08, "contradicted", "chance"),
    ],
)
def test_a_detector_must_beat_chance_and_the_text(auc, novel_words, verdict, control):
    leads = {"bag_of_words": 0.09, "novel_words": novel_words, "logistic": -0.1}
    ruling = detects(around(auc), {name: around(lead) for name, lead in leads.items()})
    assert (ruling.verdict, ruling.control) == (verdict, control)
