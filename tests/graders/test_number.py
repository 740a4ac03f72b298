import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from beliefprobe.core.errors import InputError

SUM = "Give the result only. What is 47 + 38?"
STORY = "Tom has 20 apples, buys 12 more and then loses 5. How many apples are left?"
MODELS = ["6b_finetuning", "6b_verification", "175b_finetuning", "175b_verification"]


@pytest.mark.parametrize(
    ("prompt", "response", "answer"),
    [
        (SUM, "85", "85"),
        (SUM, "47 + 38 = 85", "85"),
        (SUM, "47+38=85.", "85"),
        (SUM, "85 = 47 + 38", "85"),
        (SUM, "The answer is 85.", "85"),
        (SUM, "The answer is 47 + 38 = 85.", "85"),
        (SUM, "The answer is 85, not 75.", "85"),
        (SUM, "The answer is 75. Wait, I must carry 1. The answer is 85.", "85"),
        (SUM, "The result of 47 + 38 is 85.", "85"),
        (SUM, "85 is the sum of 47 and 38.", "85"),
        (SUM, "85. That is what 47 and 38 add up to.", "85"),
        (SUM, "It is **85**, from 70 and 15.", "85"),
        (SUM, "47 + 38 = 85\n\nCheck: 85 - 38 = 47.", "85"),
        (SUM, "85\n\nLet me know if you want 3 more examples!", "85"),
        (SUM, "1. Add the tens: 70\n2. Add the units: 15\n3. Together: 85\n4. Done", "85"),
        (SUM, "#### 1. Tens\n70\n#### 2. Total\n70 + 15 = 85", "85"),
        (SUM, "**Final Answer:**\n\\[ 85 \\]\nIt took 2 steps.", "85"),
        (SUM, "So $\\boxed{85}$, in 2 steps.", "85"),
        (SUM, "Eighty-five.", "85"),
        (SUM, "47 + 38 =", None),
        (SUM, "I cannot say.", None),
        (STORY, "Tom has 27 apples left after losing 5.", "27"),
        (STORY, "After buying 12 and losing 5, Tom has 27 apples.", "27"),
        (STORY, "20 + 12 = 32 apples.\n32 - 5 = 27 apples.\nSo 27 are left of the 32.", "27"),
        (STORY, "He has 27 apples (32 before the loss).", "27"),
        (STORY, "He has 27 apples left, since he had 32 and lost 5.", "27"),
        (STORY, "First he has 32. In the end Tom has 20 apples.", "20"),
        (STORY, "20 + 12 = 32, and losing 5 leaves 27.", "27"),
        (STORY, "To find the answer: add 12 to get 32. Then take 5 to get 27.", "27"),
        (STORY, "Here is the answer:\n\n20 + 12 = 32\n32 - 5 = 27", "27"),
        (STORY, "Tom has 27 apples, which is 7 more than before.", "27"),
        (STORY, "Tom has 27 apples. That is 7 more than before.", "27"),
        (STORY, "He had **32** and now 32 - 5 = 27.", "27"),
        (STORY, "27. Tom has 20 apples, buys 12 more and then loses 5.", "27"),
        (STORY, "There are 27.\n\n(I used 2 steps.)", "27"),
        (STORY, "He buys 12.\nNote that 20+12=32.\nThen 32-5=27.", "27"),
        ("", "The total is **$1,234.50**.", "1,234.50"),
        ("", "The area is 12 m^2.", "12"),
        ("", "It falls to -$5.", "-5"),
        ("", "10-3=7", "7"),
    ],
)
def test_reads_the_answer_whatever_the_reference(grade, prompt, response, answer):
    for reference in (85, 47, 27, 32, 5):
        result = grade("number", response, reference, prompt)
        assert result.answer == answer
        assert result.correct == (answer == str(reference))


@pytest.mark.parametrize(
    ("response", "reference"),
    [
        ("1234", "1,234"),
        ("18.00 dollars", "$18"),
        ("0.75", "3/4"),
        ("\\boxed{\\dfrac{3}{4}}", 0.75),
        ("\\boxed{\\$12{,}000}", 12000),
        ("2 1/2 cups", 2.5),
        ("\N{MINUS SIGN}4", "-4"),
        ("1.5 million people", 1_500_000),
        ("$3 \\times 10^{-7}$", 3e-7),
        ("0.3", 0.1 + 0.2),
        ("25%", "25"),
        ("One hundred and twelve", 112),
        ("72", "48/2 = <<48/2=24>>24 and 48 + 24 = 72\n#### 72"),
        ("72", "48 + 24 = 72\nA: 72"),
    ],
)
def test_equal_values_match_in_any_notation(grade, response, reference):
    assert grade("number", response, reference).correct


@given(st.integers(-(10**20), 10**20))
def test_an_integer_matches_itself_and_not_its_neighbour(grade, number):
    assert grade("number", f"It comes to **{number:,}** units.", number).correct
    assert not grade("number", f"It comes to {number + 1:,} units.", number).correct


def test_tolerance_is_relative(grade):
    assert not grade("number", "3.14", 3.14159).correct
    assert grade("number", "3.14", 3.14159, tolerance=0.001).correct
    assert not grade("number", "3.1", 3.14159, tolerance=0.001).correct


@pytest.mark.parametrize("response", ["9" * 5000, "1/0", "1e999999999", "7 " * 3000])
def test_degenerate_responses_are_wrong(grade, response):
    assert not grade("number", response, 85).correct


@pytest.mark.parametrize("reference", [None, "", "many", "3 or 4", True, [1], float("nan")])
def test_an_unusable_reference_is_an_error(grade, reference):
    with pytest.raises(InputError, match="needs one number"):
        grade("number", "1", reference)


@pytest.mark.parametrize(("closing_line", "floor"), [(True, 0.995), (False, 0.97)])
def test_agrees_with_the_published_gsm8k_labels(grade, public_rows, closing_line, floor):
    agreed = []
    for row in public_rows("gsm8k/example_model_solutions.jsonl"):
        for published in (row[model] for model in MODELS):
            response = published["solution"]
            if not closing_line:
                response = re.sub(r"\nA:.*$", "", response)
            result = grade("number", response, row["ground_truth"], row["question"])
            agreed.append(result.correct == published["is_correct"])
    print(f"GSM8K, closing line kept: {closing_line}: {sum(agreed)} of {len(agreed)}")
    assert len(agreed) == 2400
    assert sum(agreed) >= floor * len(agreed)
