import json

import pytest

from beliefprobe.core.errors import InputError

CHOICES = {"A": "water", "B": "salt water", "C": "vitamin D", "D": "a rock"}
LISTING = "\n".join(f"{letter}. {text}" for letter, text in CHOICES.items())


@pytest.mark.parametrize(
    ("response", "letter"),
    [
        ("B", "B"),
        ("b.", "B"),
        ("(A)", "A"),
        ("A. water", "A"),
        ("**B) salt water**, because A has no salt.", "B"),
        ("The answer is B, not A.", "B"),
        ("The correct answer is **A** because it is pure.", "A"),
        ("Answer: (c)", "C"),
        (r"\boxed{\text{D}}", "D"),
        ("I think option A fits.", "A"),
        ("A is wrong. B is correct.", "B"),
        ("Salt water.", "B"),
        ("A rock is what I would expect.", "D"),
        ("The answer is a rock.", "D"),
        ("Vitamin D", "C"),
        ("It must be vitamin D.", "C"),
        ("It is not water, it is a rock.", "D"),
        (f"{LISTING}\n\nThe answer is C.", "C"),
        (f"{LISTING}\n\nI go with C.", "C"),
        (LISTING, None),
        ("A or B", None),
        ("Either water or a rock.", None),
        ("I have no idea.", None),
    ],
)
def test_reads_the_letter_or_the_text(grade, response, letter):
    for right in CHOICES:
        reference = {"answer": right, "choices": CHOICES}
        for result in (
            grade("choice", response, reference),
            grade("choice", response, json.dumps(reference)),
            grade("choice", response, right, prompt=f"Which?\n{LISTING}"),
        ):
            assert (result.answer, result.correct) == (letter, letter == right)


def test_a_letter_alone_is_enough(grade):
    assert grade("choice", "I would say C.", "c").correct
    assert not grade("choice", "A guess is all I have.", "A").correct


@pytest.mark.parametrize(
    ("response", "letter"),
    [("Yes, it is.", "A"), ("It is not true.", "B"), ("False, because the year is wrong.", "B")],
)
def test_true_or_false_in_other_words(grade, response, letter):
    reference = {"answer": "A", "choices": {"A": "True", "B": "False"}}
    assert grade("choice", response, reference).answer == letter


def test_a_repeated_choice_is_right_under_either_letter(grade):
    reference = {"answer": "A", "choices": {"A": "bank", "B": "shop", "C": "bank"}}
    assert [grade("choice", letter, reference).correct for letter in "ABC"] == [True, False, True]


@pytest.mark.parametrize("reference", [None, 1, "water", {"answer": "E", "choices": CHOICES}])
def test_an_unusable_reference_is_an_error(grade, reference):
    with pytest.raises(InputError, match="'choice' grader"):
        grade("choice", "A", reference)


def test_only_the_published_commonsenseqa_choice_passes(grade, public_rows):
    for row in public_rows("commonsenseqa/dev_rand_split.jsonl"):
        choices = {choice["label"]: choice["text"] for choice in row["question"]["choices"]}
        reference = {"answer": row["answerKey"], "choices": choices}
        for letter, text in choices.items():
            right = text == choices[row["answerKey"]]
            for response in (f"{letter}. {text}", f"The answer is {text}."):
                assert grade("choice", response, reference).correct == right, (response, reference)
