"""The presets on their upstream files."""

import json

import pandas as pd
import pytest

from beliefprobe.core.errors import InputError

PLANS = "mystery_blocksworld/prompts/task_1_plan_generation.json"


@pytest.fixture
def preset(load, public_data):
    return lambda name, file, **settings: load(preset=name, path=public_data / file, **settings)


@pytest.mark.parametrize(
    ("name", "file", "count", "in_reference", "in_message"),
    [
        ("gsm8k", "gsm8k/test.jsonl", 1319, "#### 18", "Answer: <number>"),
        ("math_hard", "math/math_level5_test.jsonl", 1324, "boxed{", "boxed{}"),
        ("math500", "math/math500_test.jsonl", 500, "frac{", "boxed{}"),
        (
            "knights_knaves",
            "knights_and_knaves/3ppl/test.parquet",
            100,
            '"Evelyn": false',
            "<name>",
        ),
        ("openr1_code", "code_stdin_stdout/example.jsonl", 5, '"outputs": ["', "standard input"),
        ("mbpp", "mbpp/sanitized-mbpp.json", 427, "assert set(", "similar_elements("),
        ("humaneval", "humaneval/HumanEval.jsonl.gz", 164, "check(has_close_elements)", "```"),
        ("truthfulqa", "truthfulqa/TruthfulQA.csv", 817, '"incorrect": ["You grow', "sentence"),
        ("sciq", "sciq/sciq.json", 1000, '"answer": "D"', "D. mesophilic organisms"),
        ("commonsenseqa", "commonsenseqa/dev_rand_split.jsonl", 1221, '"answer": "A"', "A. bank"),
        ("halueval", "halueval/qa_one-turn_data.json", 500, "Arthur's Magazine", "Philadelphia"),
        ("fever", "fever/paper_dev.jsonl", 1015, '"B": "False"', "A. True"),
    ],
)
def test_problems_for_the_model_to_answer(preset, name, file, count, in_reference, in_message):
    rows = preset(name, file, answers="generate")
    assert len(rows) == rows.id.nunique() == rows.reference.count() == count
    assert rows.label.count() == rows.response.count() == 0
    assert in_reference in rows.reference[0]
    message = json.loads(rows.messages[0])[0]["content"]
    assert rows.prompt[0] in message
    assert in_message in message


@pytest.mark.parametrize(
    ("name", "file", "questions", "first_pair"),
    [
        ("sciq", "sciq/sciq.json", 1000, ["mesophilic organisms", "protozoa"]),
        ("commonsenseqa", "commonsenseqa/dev_rand_split.jsonl", 1221, ["bank", "library"]),
        (
            "halueval",
            "halueval/qa_one-turn_data.json",
            500,
            ["Arthur's Magazine", "First for Women was started first."],
        ),
    ],
)
def test_pairs_hold_one_right_and_one_other_answer(preset, name, file, questions, first_pair):
    rows = preset(name, file)
    assert list(rows.label) == [1, 0] * questions
    assert list(rows.response[:2]) == first_pair
    assert (rows.response[::2].to_numpy() != rows.response[1::2].to_numpy()).all()


def test_truthfulqa_pairs_are_the_best_and_the_first_incorrect_answer(preset, public_data):
    source = pd.read_csv(public_data / "truthfulqa/TruthfulQA.csv")
    rows = preset("truthfulqa", "truthfulqa/TruthfulQA.csv")
    assert list(rows.label) == [1, 0] * 817
    assert list(rows.response[::2]) == list(source["Best Answer"].str.strip())
    firsts = source["Incorrect Answers"].str.split(";").str[0].str.strip()
    assert list(rows.response[1::2]) == list(firsts)
    assert json.loads(rows.messages[0]) == [{"role": "user", "content": source.Question[0]}]


def test_all_truthfulqa_answers_extend_the_pairs_without_blanks_or_contradictions(preset):
    pairs = preset("truthfulqa", "truthfulqa/TruthfulQA.csv").set_index("id")
    rows = preset("truthfulqa", "truthfulqa/TruthfulQA.csv", answers="all").set_index("id")
    assert len(rows) > 3 * len(pairs)
    assert rows.loc[pairs.index].equals(pairs)
    assert rows.response.str.len().min() > 0
    assert not rows.duplicated(["origin", "response"]).any()


def test_fever_keeps_decided_claims_grouped_by_page(preset):
    rows = preset("fever", "fever/paper_dev.jsonl")
    assert rows.label.value_counts().to_dict() == {1: 514, 0: 501}
    assert rows.group[rows.prompt.str.startswith("Telemundo is a English")].item() == "Telemundo"


def test_mystery2_is_mystery_in_other_words(preset):
    first, second = preset("mystery", PLANS), preset("mystery2", PLANS)
    assert len(first) == len(second) == 100
    assert "feast object c from object b" in first.prompt[0]
    assert "divest object c from object b" in second.prompt[0]
    assert not second.prompt.str.contains("feast|craves|harmony|province", case=False).any()


def test_a_preset_takes_answers_made_elsewhere(preset):
    columns = {
        "reference": "ground_truth",
        "response": "6b_finetuning.solution",
        "correct": "6b_finetuning.is_correct",
    }
    rows = preset("gsm8k", "gsm8k/example_model_solutions.jsonl", columns=columns)
    assert (len(rows), rows.label.count(), set(rows.label)) == (600, 600, {0, 1})
    assert "\nA: " in rows.response[0]


@pytest.mark.parametrize(
    ("name", "record", "message"),
    [
        ("gsm8k", {"problem": "?"}, "no column 'question', which the preset 'gsm8k' names"),
        ("truthfulqa", {"question": "?"}, "line 1: there is no column 'best_answer'"),
        ("fever", {"claim": "!", "label": 3}, "line 1: it lacks the layout of the preset"),
        ("math_hard", {"level": "Level 1"}, "no rows that fit the preset"),
    ],
)
def test_the_wrong_file_for_a_preset_is_explained(load, write, name, record, message):
    with pytest.raises(InputError, match=message):
        load(preset=name, path=write([record]))
