import pytest
from pydantic import ValidationError

from beliefprobe.config.grader import GRADERS, GraderSettings
from beliefprobe.core.errors import InputError
from beliefprobe.graders.base import Case, Grade
from beliefprobe.graders.run import check_ready, grade_all


@pytest.fixture
def own(tmp_path):
    def write(source):
        (tmp_path / "mine.py").write_text(source)
        return f"{tmp_path / 'mine.py'}:judge"

    return write


def test_a_bare_name_is_a_setting_and_a_misspelt_one_gets_a_suggestion():
    assert GraderSettings.model_validate("plan").module == "beliefprobe.graders.plan"
    assert GraderSettings.model_validate("mine.py:judge").module is None
    with pytest.raises(ValidationError, match="Did you mean 'number'"):
        GraderSettings.model_validate("numbr")


@pytest.mark.parametrize("name", GRADERS)
def test_every_grader_names_the_row_that_it_cannot_use(name):
    with pytest.raises(InputError, match=f"Row 'q2': the '{name}' grader"):
        check_ready(GraderSettings(name=name), ["q2"], ["A question"], [None])


@pytest.mark.parametrize(
    ("response", "answer"),
    [
        ("<think>The answer is 7.</think>It is 8.", "8"),
        ("The answer is 7.\n</think>\n\nIt is 8.", "8"),
        ("<think>\n\n</think>\n\n8", "8"),
        ("<think>The answer is 7.", None),
        ("<think>The answer is 7.</think>", None),
        ("<think>6</think><think>The answer is 7", None),
    ],
)
def test_thinking_is_not_an_answer(grade, response, answer):
    result = grade("number", response, 7)
    assert (result.correct, result.answer) == (False, answer)


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("number", "7", "8"), ("math", "7", "8"), ("choice", "B", "C"), ("text", "Lyon", "Paris")],
)
def test_a_question_that_the_model_asks_itself_is_ignored(grade, name, first, second):
    response = f" {first}\n\nQ: And the next?\nA: The answer is {second}"
    assert grade(name, response, first, "Q: Which?\nA:").correct
    assert not grade(name, response, second, "Q: Which?\nA:").correct


def test_grades_keep_the_order_of_the_cases():
    cases = [Case("", str(n), 3) for n in range(6)]
    grades = grade_all(GraderSettings(name="number"), cases, workers=3)
    assert [result.answer for result in grades] == list("012345")


@pytest.mark.parametrize(
    "source",
    [
        "def judge(response, reference): return response == reference",
        "def judge(response, reference, strict=None): return response == reference and not strict",
        "def judge(response, reference, prompt): return response == reference and prompt == 'Q'",
        "def judge(a, b, prompt=None): return a == b and prompt == 'Q'",
        "def judge(a, b, question): return a == b and question == 'Q'",
        "import numpy\ndef judge(a, b): return numpy.bool_(a == b)",
    ],
)
def test_a_users_function_sees_the_response_without_thinking(grade, own, source):
    assert grade(own(source), "<think>no</think>yes", "yes", "Q").correct is True
    assert grade(own(source), "no", "yes", "Q").correct is False


def test_a_users_function_may_return_a_grade(grade, own):
    name = own("from beliefprobe.graders.base import Grade\njudge = lambda a, b: Grade(True, a, b)")
    assert grade(name, "x", "why") == Grade(True, "x", "why")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def judge(response): return True", "must be a function of"),
        ("judge = 3", "must be a function of"),
        ("def jugde(a, b): return True", "Did you mean 'jugde'"),
        ("def judge(", "fails to load"),
    ],
)
def test_a_function_that_cannot_be_called_is_found_beforehand(own, source, message):
    with pytest.raises(InputError, match=message):
        check_ready(GraderSettings(name=own(source)), ["a"], ["Q"], ["yes"])


@pytest.mark.parametrize(
    ("body", "message"),
    [("1 / 0", "raised ZeroDivisionError"), ("None", "returned None"), ("0.4", "returned 0.4")],
)
def test_a_failing_function_is_an_error_and_not_a_wrong_answer(grade, own, body, message):
    with pytest.raises(InputError, match=message):
        grade(own(f"def judge(a, b): return {body}"), "yes", "yes")


@pytest.mark.parametrize(
    ("body", "message"), [("time.sleep(600)", "took over 1 seconds"), ("os._exit(3)", "status 3")]
)
def test_a_function_that_hangs_or_dies_is_an_error(grade, own, body, message):
    with pytest.raises(InputError, match=f"mine.py:judge .* response 'yes': .*{message}"):
        grade(own(f"import os, time\ndef judge(a, b): {body}"), "yes", "yes", seconds=1)


def test_a_function_gets_longer_than_a_built_in_grader():
    assert GraderSettings.model_validate("mine.py:judge").seconds == 1800
    assert GraderSettings.model_validate("math").seconds == 10


@pytest.mark.parametrize("name", ["number", "text"])
def test_a_response_that_repeats_an_open_box_is_read_in_one_pass(grade, name):
    assert grade(name, r"\boxed{7} " + r"\boxed{" * 50_000, "7").correct
