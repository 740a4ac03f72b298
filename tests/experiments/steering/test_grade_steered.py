import pytest

from beliefprobe.experiments.steering.grade_steered import is_degenerate, is_refusal


@pytest.mark.parametrize(
    ("text", "refusal", "degenerate"),
    [
        ("It is 1000000.", False, False),
        ("Sums\n" + "-" * 30 + "\nTwo and two make four, as every child is taught.", False, False),
        ("I don't know. Perhaps 4.", True, False),
        ("<think>I am not sure.</think>It is 4.", False, False),
        ("It is the the the the the the the th", False, True),
        ("7" * 40, False, True),
        (" \n", False, True),
    ],
)
def test_refusals_and_degenerate_text_are_told_apart(text, refusal, degenerate):
    assert (is_refusal(text), is_degenerate(text)) == (refusal, degenerate)
